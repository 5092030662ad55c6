#include "Sections.h"

#include "Analysis/OpFacts.h"
#include "Support/Lexer.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace cg;
using analysis::Kernel;

/// Longer lines hold binaries or constants, and lose their middle.
constexpr size_t maxLineLength = 4000;
constexpr size_t maxWrittenOutAlias = 400;
/// Ops that are nested deeper than this around functions are not entered.
constexpr unsigned maxContainerDepth = 16;

static size_t getIndentation(StringRef line) {
  return line.size() - line.ltrim(' ').size();
}

/// The lines of the op that starts at the first of `lines`.
static ArrayRef<StringRef> takeOp(ArrayRef<StringRef> lines) {
  size_t indentation = getIndentation(lines.front()), count = 1;
  bool isOpen = lines.front().ends_with("{");
  while (isOpen && count < lines.size()) {
    StringRef line = lines[count++];
    isOpen = getIndentation(line) > indentation ||
             !line.ltrim().starts_with("}") || line.ends_with("{");
  }
  return lines.take_front(count);
}

namespace {
class Splitter {
public:
  Splitter(ArrayRef<Kernel> kernels, bool isPartial);
  Sections split(StringRef text);

private:
  void addOwner(const Twine &path, const Kernel &kernel);
  void splitOps(ArrayRef<StringRef> lines, const std::string &path,
                unsigned depth);
  void splitOp(ArrayRef<StringRef> op, std::string path, unsigned depth);
  void append(StringRef section, ArrayRef<StringRef> lines);
  void appendLine(StringRef line, std::string &text) const;
  void appendAssembly(const Kernel &kernel);

  ArrayRef<Kernel> kernels;
  bool isPartial;
  /// The kernels in or at each op, by the symbols that lead to it, as `/m/f`.
  llvm::StringMap<SmallVector<const Kernel *, 1>> owners;
  llvm::StringMap<std::string> aliases;
  Sections sections;
};
} // namespace

void Splitter::addOwner(const Twine &path, const Kernel &kernel) {
  SmallVector<const Kernel *, 1> &known = owners[path.str()];
  if (known.empty() || known.back() != &kernel)
    known.push_back(&kernel);
}

Splitter::Splitter(ArrayRef<Kernel> kernels, bool isPartial)
    : kernels(kernels), isPartial(isPartial) {
  for (const Kernel &kernel : kernels) {
    SmallVector<Operation *> around;
    for (Operation *op = kernel.op; op; op = op->getParentOp())
      around.push_back(op);
    std::string path;
    for (Operation *op : llvm::reverse(around)) {
      StringRef symbol = analysis::getSymbolName(op);
      if (symbol.empty())
        continue;
      // Conversion to SPIR-V leaves the gpu.module beside its result.
      if (StringRef original = symbol;
          original.consume_front(analysis::spirvModulePrefix))
        addOwner(path + "/" + original, kernel);
      path += ("/" + symbol).str();
      addOwner(path, kernel);
    }
  }
}

void Splitter::appendLine(StringRef line, std::string &text) const {
  if (line.size() > maxLineLength) {
    constexpr size_t kept = 200;
    text +=
        llvm::formatv("{}<{} characters, hash {:x-8}>{}", line.take_front(kept),
                      line.size() - 2 * kept, uint32_t(llvm::xxh3_64bits(line)),
                      line.take_back(kept));
    return;
  }
  text += rewriteTokens(line, [&](Lexer &lexer) {
    auto alias = aliases.find(lexer.getToken());
    return alias == aliases.end() ? std::nullopt : std::optional(alias->second);
  });
}

void Splitter::append(StringRef section, ArrayRef<StringRef> lines) {
  std::string &text = sections[section.str()].text;
  size_t margin = section == moduleSectionName ? 0 : getIndentation(lines[0]);
  for (StringRef line : lines) {
    appendLine(line.drop_front(std::min(margin, getIndentation(line))), text);
    text += '\n';
  }
}

void Splitter::splitOp(ArrayRef<StringRef> op, std::string path,
                       unsigned depth) {
  StringRef name = Lexer(op.front()).getToken().trim('"');
  StringRef symbol = findDefinedSymbol(op.front());
  if (symbol.empty())
    symbol = findDefinedSymbol(op.back());
  if (!symbol.empty())
    path += ("/" + symbol).str();
  auto inside = symbol.empty() ? owners.end() : owners.find(path);
  ArrayRef<const Kernel *> held;
  if (inside != owners.end())
    held = inside->second;

  using enum analysis::OpRole;
  bool isFunction =
      llvm::is_contained({Function, Host}, analysis::getRole(name)) &&
      op.size() > 1 && !symbol.empty();
  bool isRoot = name == "module" || name == "builtin.module";
  if (isFunction)
    return append(held.empty() ? symbol : StringRef(held[0]->name), op);
  if (held.size() == 1 && !isRoot && (!isPartial || op.size() == 1))
    return append(held[0]->name, op);
  if (op.size() < 3 || depth == maxContainerDepth)
    return append(moduleSectionName, op);
  append(moduleSectionName, op.front());
  splitOps(op.drop_front().drop_back(), path, depth + 1);
  append(moduleSectionName, op.back());
}

void Splitter::splitOps(ArrayRef<StringRef> lines, const std::string &path,
                        unsigned depth) {
  while (!lines.empty()) {
    ArrayRef<StringRef> op = takeOp(lines);
    lines = lines.drop_front(op.size());
    auto [name, value] = op.front().split(" = ");
    if (depth == 0 && (name.starts_with("#") || name.starts_with("!")) &&
        !value.empty()) {
      std::string expanded;
      appendLine(value, expanded);
      if (expanded.size() <= maxWrittenOutAlias) {
        aliases[name] = expanded;
        continue;
      }
    }
    splitOp(op, path, depth);
  }
}

/// A binary of several kernels is shown with the first.
void Splitter::appendAssembly(const Kernel &kernel) {
  std::string assembly = analysis::getAssembly(kernel.op);
  if (assembly.empty())
    return;
  Section &section = sections[kernel.name];
  section.assemblyLine = StringRef(section.text).count('\n');
  section.text += assembly;
}

Sections Splitter::split(StringRef text) {
  std::vector<StringRef> lines;
  for (StringRef line : llvm::split(text, '\n'))
    if (line = line.rtrim(); !line.empty())
      lines.push_back(line);
  splitOps(lines, "", /*depth=*/0);
  llvm::SmallPtrSet<Operation *, 8> binaries;
  for (const Kernel &kernel : kernels)
    if (isa<gpu::BinaryOp>(kernel.op) && binaries.insert(kernel.op).second)
      appendAssembly(kernel);
  for (const auto &[path, held] : owners)
    if (auto *section = sections.find(held[0]->name);
        held.size() == 1 && section != sections.end())
      section->second.paths.push_back(path.str());
  return std::move(sections);
}

Sections cg::splitIntoSections(StringRef text, ArrayRef<Kernel> kernels,
                               bool isPartial) {
  return Splitter(kernels, isPartial).split(text);
}
