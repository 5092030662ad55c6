#include "PasteImporter.h"

#include "IREE/Launch.h"
#include "ParsePaste.h"
#include "Support/PastedText.h"
#include "Support/Text.h"
#include "Syntax/ForeignDialects.h"
#include "Trace/Banner.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace cg;
namespace cl = llvm::cl;

PasteImporter::PasteImporter(cl::OptionCategory &category)
    : workgroupSize("workgroup-size",
                    cl::desc("The threads in a workgroup of a pasted dispatch"),
                    cl::value_desc("x,y,z"), cl::cat(category)),
      workgroupCount("workgroup-count",
                     cl::desc("The grid of a pasted dispatch"),
                     cl::value_desc("x,y,z"), cl::cat(category)) {}

namespace {
struct Paste {
  std::string contents;
  /// Whether that differs from the file in more than its line ends.
  bool wasCleaned = false;
  int banners = 0;
};
} // namespace

static Paste cleanPaste(StringRef bytes) {
  Paste paste;
  if (isBytecode({bytes, ""})) {
    paste.contents = bytes;
    return paste;
  }
  std::string text = cleanPastedText(bytes);
  paste.wasCleaned = text != bytes;
  llvm::ListSeparator newline("\n");
  for (StringRef line : llvm::split(text, '\n')) {
    paste.contents += newline;
    std::optional<Banner> banner = Banner::find(line);
    if (banner && banner->before.empty()) {
      ++paste.banners;
      paste.wasCleaned |=
          !line.ltrim().starts_with("//") || !banner->after.empty();
      paste.contents.append(line.size() - banner->after.size(), ' ');
      line = banner->after;
    }
    paste.contents += line;
  }
  return paste;
}

/// The op, type or attribute that `message` says the parser does not know.
static std::optional<std::string> getUnknownName(StringRef message) {
  static const llvm::Regex patterns[] = {
      llvm::Regex("^custom op '([^']*\\.[^']*)' is unknown"),
      llvm::Regex("^Dialect `[^']*' not found for custom op '([^']*)'"),
      llvm::Regex("^unregistered operation '([^']*)'"),
      llvm::Regex(
          "^([#!].*) (attribute|type) created with unregistered dialect"),
      llvm::Regex("^operation being parsed with an unregistered dialect()")};
  for (const llvm::Regex &pattern : patterns)
    if (SmallVector<StringRef> groups; pattern.match(message, &groups))
      return groups[1].str();
  return std::nullopt;
}

static bool isOfIreeFrontEnd(StringRef dialect) {
  return llvm::is_contained<StringRef>(
      {"stablehlo", "chlo", "vhlo", "torch", "torch_c", "tm_tensor"},
      dialect.ltrim("!#").split('<').first);
}

/// Emits `error` with what a user can do about it. Returns false, and emits
/// nothing, if there is nothing to add.
static bool explainError(Diagnostic &error, StringRef file, const Paste &paste,
                         MLIRContext &context) {
  std::optional<std::string> name = getUnknownName(error.str());
  StringRef dialect = name ? StringRef(*name).split('.').first : "";
  if (name && isForeignDialect(dialect)) {
    emitError(error.getLocation())
        << "'" << *name << "' is outside the part of "
        << (dialect == "rock" || dialect == "migraphx" ? "rocMLIR" : "IREE")
        << " that can be read here; use --tool to run the steps in a tool that "
           "knows it";
    return true;
  }
  if (paste.banners > 1)
    error.attachNote() << "this file is a log of " << paste.banners
                       << " dumps; read it with --from-log";
  else if (isOfIreeFrontEnd(dialect))
    error.attachNote() << "IREE converts this dialect to IR that can be read "
                          "here:\n  iree-compile "
                       << shellQuote(file) << " --compile-to=input -o "
                       << shellQuote(llvm::sys::path::stem(file).str() +
                                     ".input.mlir");
  else if (name && !context.getLoadedDialect(dialect))
    error.attachNote()
        << "use --tool to run the steps in a tool that knows this dialect";
  else
    return false;
  context.getDiagEngine().emit(std::move(error));
  return true;
}

static void printImportNotes(StringRef file, const UpgradeLog &log) {
  auto note = [&]() -> raw_ostream & {
    return llvm::WithColor::note(llvm::errs(), file);
  };
  if (!log.upgraded.empty())
    note() << "upgraded to the syntax of MLIR 22: "
           << llvm::join(log.upgraded, ", ") << "\n";
  if (!log.unread.empty())
    note() << "read only the operands, results and regions of "
           << llvm::join(log.unread, ", ") << "\n";
  if (log.hostOps)
    note() << "read the executables only, and left out " << log.hostOps
           << " top-level " << (log.hostOps == 1 ? "op" : "ops")
           << " of host code\n";
}

std::optional<OwningOpRef<Operation *>>
PasteImporter::import(const std::shared_ptr<llvm::SourceMgr> &sources,
                      const ParserConfig &config) {
  MLIRContext &context = *config.getContext();
  const llvm::MemoryBuffer &file =
      *sources->getMemoryBuffer(sources->getMainFileID());
  StringRef whole = file.getBuffer(), name = file.getBufferIdentifier();
  StringRef piece =
      sources->getMemoryBuffer(sources->getNumBuffers())->getBuffer();
  Paste paste = cleanPaste(piece);
  // One piece of a split file keeps its line numbers.
  if (piece.begin() > whole.begin() && piece.end() <= whole.end())
    paste.contents.insert(0, std::count(whole.begin(), piece.begin(), '\n'),
                          '\n');

  UpgradeLog log;
  std::vector<Diagnostic> held;
  OwningOpRef<Operation *> root;
  {
    ScopedDiagnosticHandler holder(&context, [&](Diagnostic &diagnostic) {
      held.push_back(std::move(diagnostic));
    });
    root = parsePaste(paste.contents, name, config, log, /*mustReturn=*/false);
    if (root && config.shouldVerifyAfterParse() && failed(verify(*root)))
      root = nullptr;
  }
  printImportNotes(name, log);
  if (!root && !held.empty() &&
      explainError(held.front(), name, paste, context))
    return root;
  bool sawForeign =
      llvm::any_of(context.getLoadedDialects(), [](Dialect *dialect) {
        return isForeignDialect(dialect->getNamespace());
      });
  if (!root && !sawForeign && !paste.wasCleaned && log.upgraded.empty())
    return std::nullopt;
  for (Diagnostic &diagnostic : held)
    context.getDiagEngine().emit(std::move(diagnostic));
  return root;
}

/// `x`, `x,y` or `x,y,z`; what is left out is 1.
static std::optional<SmallVector<int64_t>> parseExtents(StringRef text) {
  SmallVector<int64_t> extents;
  for (StringRef word : llvm::split(text, ','))
    if (word.trim().getAsInteger(10, extents.emplace_back()) ||
        extents.back() < 1 || extents.back() > INT32_MAX || extents.size() > 3)
      return std::nullopt;
  extents.resize(3, 1);
  return extents;
}

LogicalResult PasteImporter::annotate(Operation *root) {
  Builder builder(root->getContext());
  for (auto [flag, attrName] :
       {std::pair(&workgroupSize, workgroupSizeAttrName),
        std::pair(&workgroupCount, workgroupCountAttrName)}) {
    if (flag->getNumOccurrences() == 0)
      continue;
    std::optional<SmallVector<int64_t>> extents = parseExtents(*flag);
    if (!extents)
      return emitError(builder.getUnknownLoc())
             << "--" << flag->ArgStr << "=" << *flag
             << ": expected up to three positive numbers, as in 32,8,1";
    // A resumed run has the flags too, and by then a launch.
    bool hasUse = false;
    root->walk([&](Operation *op) {
      bool takesFlag = needsLaunch(op);
      if (takesFlag)
        op->setAttr(attrName, builder.getDenseI64ArrayAttr(*extents));
      auto kernel = dyn_cast<gpu::GPUFuncOp>(op);
      if (kernel && kernel.isKernel() &&
          SymbolTable::symbolKnownUseEmpty(op, root))
        op->setAttr(flag == &workgroupSize ? kernel.getKnownBlockSizeAttrName()
                                           : kernel.getKnownGridSizeAttrName(),
                    builder.getDenseI32ArrayAttr(
                        llvm::to_vector_of<int32_t>(*extents)));
      hasUse |=
          takesFlag || kernel || isa<gpu::LaunchOp, gpu::LaunchFuncOp>(op);
    });
    if (!hasUse)
      emitWarning(builder.getUnknownLoc())
          << "--" << flag->ArgStr
          << " has no effect, as no function uses workgroup or thread ids";
  }
  return success();
}
