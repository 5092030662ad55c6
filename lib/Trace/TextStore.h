// The IR of a run of another tool's passes.

#ifndef CG_TRACE_TEXTSTORE_H
#define CG_TRACE_TEXTSTORE_H

#include "Recording.h"

namespace cg {

/// Its patches are text in generic form, and their paths count as `Outline`
/// does.
class TextStore final : public PatchStore {
public:
  /// `command` is the tool, which prints the IR for people.
  TextStore(std::shared_ptr<IRReader> reader,
            llvm::ArrayRef<std::string> command)
      : PatchStore(std::move(reader)), command(command) {}

  std::optional<std::string> getBytes(Version version) override;
  std::optional<std::string> getText(Version version,
                                     PrintOptions options) override;

  /// With the keys of its constants. None if the patches do not tell all of it.
  std::optional<std::string> splice(Version version) const;

  /// Gets such a version in another way, if there is one.
  std::function<std::optional<std::string>(Version)> fetch;

private:
  SharedIR read(Version version) override;
  std::optional<std::string> assemble(Version version,
                                      ConstantPool::Elision elision);
  void printFrom(Version first, PrintOptions options);

  std::vector<std::string> command;
  std::optional<PrintOptions> printedAs;
  std::map<Version, std::optional<std::string>> printed;
};

} // namespace cg

#endif // CG_TRACE_TEXTSTORE_H
