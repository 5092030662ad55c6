#include "TextStore.h"

#include "Outline.h"
#include "ToolCommand.h"

using namespace mlir;
using namespace cg;
using Elision = ConstantPool::Elision;

/// Only a dump of the root has the data of resources.
static bool lacksResources(StringRef part, StringRef root) {
  while (!(part = part.split("dense_resource<").second).empty())
    if (StringRef name = part.split('>').first;
        name != "__elided__" && !root.contains((" " + name + ": \"0x").str()))
      return true;
  return false;
}

std::optional<std::string> TextStore::splice(Version version) const {
  Parts parts = collect(version);
  if (parts.empty())
    return std::nullopt;
  StringRef root = parts.begin()->second,
            resources = root.substr(root.find("{-#"));
  for (StringRef part : llvm::make_second_range(llvm::drop_begin(parts)))
    if (lacksResources(part, resources))
      return std::nullopt;
  return spliceOps(parts);
}

std::optional<std::string> TextStore::assemble(Version version,
                                               Elision elision) {
  std::optional<std::string> text = splice(version);
  if (!text)
    return fetch ? fetch(version) : std::nullopt;
  text = reader->constants.putBack(*text, elision);
  text->resize(StringRef(*text).rtrim().size());
  *text += '\n';
  return text;
}

std::optional<std::string> TextStore::getBytes(Version version) {
  return assemble(version, Elision::None);
}

SharedIR TextStore::read(Version version) {
  std::optional<std::string> text = assemble(version, Elision::Resources);
  SharedIR ir = text ? reader->read(*text) : nullptr;
  if (ir)
    reader->constants.fillResources(ir.get());
  return ir;
}

std::optional<std::string> TextStore::getText(Version version,
                                              PrintOptions options) {
  if (options != printedAs || !printed.contains(version))
    printFrom(version, options);
  return printed[version];
}

/// Only the tool knows the custom form of its ops. It prints many versions in
/// one run; what it cannot print stays in generic form.
void TextStore::printFrom(Version first, PrintOptions options) {
  constexpr size_t maxBatchBytes = 32 << 20;
  constexpr StringLiteral marker = "// -----\n";
  // Whoever asks twice, or for a page, goes through them all.
  bool wantsMore = options.elidesConstants || options == printedAs;
  printedAs = options;
  printed.clear();
  std::string batch;
  for (Version version = first;
       version == first ||
       (wantsMore && version < countVersions() && batch.size() < maxBatchBytes);
       ++version)
    if (const auto &text = printed[version] = assemble(
            version, options.elidesConstants ? Elision::All : Elision::None))
      (batch += batch.empty() ? "" : marker) += *text;
  if (batch.empty())
    return;
  std::vector<std::string> flags = getPrintFlags(options);
  if (printed.size() > 1)
    flags.emplace_back("--split-input-file");
  std::string output;
  runTool(command, flags, batch, {.time = {.least = 600}},
          [&](std::string &piece, bool isLog) {
            if (!isLog)
              output += std::exchange(piece, "");
            return false;
          });
  auto texts = llvm::make_filter_range(
      llvm::make_second_range(printed),
      [](const auto &text) { return text.has_value(); });
  SmallVector<StringRef> pieces;
  StringRef(output).split(pieces, marker);
  if (std::ssize(pieces) == std::distance(texts.begin(), texts.end()))
    for (auto [text, piece] : llvm::zip_equal(texts, pieces))
      if (!piece.trim().empty())
        text = piece.trim().str() + "\n";
}
