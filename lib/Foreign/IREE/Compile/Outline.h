// The passes of a compile, from a run that prints only the first line of each
// op that a pass runs on.

#ifndef CG_FOREIGN_IREE_COMPILE_OUTLINE_H
#define CG_FOREIGN_IREE_COMPILE_OUTLINE_H

#include "CommandLine.h"
#include "Foreign/Command/Steering.h"

namespace cg::iree {

/// The runs of passes that configure and translate each executable, by its
/// name, with those that they run.
using Lowerings = llvm::MapVector<llvm::StringRef, std::vector<size_t>>;
Lowerings findLowerings(llvm::ArrayRef<DumpLog::Run> runs);

/// Passes are named by their indices in `log.runs`.
class Outline {
public:
  static llvm::Expected<Outline>
  read(const CommandLine &line, const Limits &limits, ScratchFolder &folder);

  /// The executable in whose lowering the pass ran; empty if in none.
  llvm::StringRef getExecutable(size_t run) const { return executables[run]; }

  /// The dispatches that passes ran on in that lowering.
  std::vector<std::string> getFunctions(llvm::StringRef executable) const;

  struct Selection {
    std::vector<size_t> steps;
    /// Whether it has no function of the host, only dispatches.
    bool isOfDispatches = false;
  };
  /// The steps that ran on `function`, on what is named after it, or on
  /// something around those, up to the first that fails. All, for no name.
  llvm::Expected<Selection> select(llvm::StringRef function) const;

  Pipeline makePipeline(llvm::ArrayRef<size_t> chosen,
                        llvm::StringRef scratchPath) const;
  Outcome findOutcome(llvm::ArrayRef<size_t> chosen) const;

  /// A pass that runs other steps is itself a step after them.
  Cut getCutBefore(size_t run) const;

  DumpLog log;
  Lowerings lowerings;
  /// All passes that are steps, in the order in which they end.
  std::vector<size_t> steps;
  /// Where the compile has left the code objects that it made.
  std::string binariesFolder;

private:
  void listSteps();
  bool endsCompile(size_t run) const;

  Outcome ending;
  std::vector<llvm::StringRef> executables;
  /// The innermost pass that was running when the compile ended.
  std::optional<size_t> unfinished;
};

} // namespace cg::iree

#endif // CG_FOREIGN_IREE_COMPILE_OUTLINE_H
