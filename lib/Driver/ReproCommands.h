// The commands that replay a repro: in its RUN lines, and before cg-reduce
// ends.

#ifndef CG_DRIVER_REPROCOMMANDS_H
#define CG_DRIVER_REPROCOMMANDS_H

#include "Reduce/Oracle.h"
#include "Reduce/Repro.h"

namespace cg {

class ReproCommands {
public:
  /// `arguments` is the command line of this process.
  ReproCommands(llvm::ArrayRef<std::string> arguments,
                llvm::StringRef reduceName, llvm::StringRef optName,
                const Setup &setup);

  /// If set, a shorter form of the command that shows the failure, with `%s`.
  RunLine shortCommand;

  std::vector<RunLine> getRunLines(const Repro &repro) const;

  /// Whether `--check` passes on the file in a fresh process; and for our own
  /// passes, whether the opt tool fails on it alike.
  bool replay(llvm::StringRef file) const;

private:
  /// The flags without which `--check` cannot or will not replay the repro.
  std::vector<std::string> getCheckFlags(const Repro &repro) const;

  llvm::StringRef reduceName, optName;
  const Setup &setup;
  std::string ownPath;
  /// The flags that add dialects and passes.
  std::vector<std::string> loadFlags, interpreterFlags;
};

} // namespace cg

#endif // CG_DRIVER_REPROCOMMANDS_H
