#include "TextStore.h"

#include "Outline.h"
#include "ToolCommand.h"

using namespace mlir;
using namespace cg;
using Elision = ConstantPool::Elision;

namespace {
class TextStore final : public PatchStore {
public:
  TextStore(std::shared_ptr<IRReader> reader, ArrayRef<std::string> command)
      : PatchStore(std::move(reader)), command(command) {}

  std::optional<std::string> getBytes(Version version) override {
    return assemble(version, Elision::None);
  }

  std::optional<std::string> getText(Version version,
                                     PrintOptions options) override {
    if (options != printedAs || !printed.contains(version))
      printFrom(version, options);
    return printed[version];
  }

private:
  SharedIR read(Version version) override {
    std::optional<std::string> text = assemble(version, Elision::Resources);
    SharedIR ir = text ? reader->read(*text) : nullptr;
    if (ir)
      reader->constants.fillResources(ir.get());
    return ir;
  }

  std::optional<std::string> assemble(Version version, Elision elision) {
    Parts parts = collect(version);
    if (parts.empty())
      return std::nullopt;
    std::string text = reader->constants.putBack(spliceOps(parts), elision);
    text.resize(StringRef(text).rtrim().size());
    text += '\n';
    return text;
  }

  /// Only the tool knows the custom form of its ops. It prints many versions in
  /// one run; what it cannot print stays in generic form.
  void printFrom(Version first, PrintOptions options) {
    constexpr size_t maxBatchBytes = 32 << 20;
    constexpr StringLiteral marker = "// -----\n";
    // Whoever asks twice, or for a page, goes through them all.
    bool wantsMore = options.elidesConstants || options == printedAs;
    printedAs = options;
    printed.clear();
    std::string batch;
    for (Version version = first;
         version == first || (wantsMore && version < countVersions() &&
                              batch.size() < maxBatchBytes);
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

  std::vector<std::string> command;
  std::optional<PrintOptions> printedAs;
  std::map<Version, std::optional<std::string>> printed;
};
} // namespace

std::shared_ptr<PatchStore>
cg::createTextStore(std::shared_ptr<IRReader> reader,
                    ArrayRef<std::string> command) {
  return std::make_shared<TextStore>(std::move(reader), command);
}
