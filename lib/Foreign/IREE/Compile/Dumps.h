// The IR of a compile, each part of it from a run of its own: the program on
// tensors, its host code before and after the lowering, and each executable.
// A part is run when its IR is first asked for.

#ifndef CG_FOREIGN_IREE_COMPILE_DUMPS_H
#define CG_FOREIGN_IREE_COMPILE_DUMPS_H

#include "Outline.h"

#include <list>

namespace cg::iree {

/// The flags under which the source of one executable is lowered.
inline const Words loweringFlags = {"--compile-from=executable-sources",
                                    "--compile-to=executable-targets"};

class Dumps {
public:
  Dumps(CommandLine line, Outline outline, Limits limits,
        std::shared_ptr<ScratchFolder> folder)
      : line(std::move(line)), outline(std::move(outline)), limits(limits),
        folder(std::move(folder)) {}

  /// In a lowering, a module with that executable. On tensors, the program.
  /// Elsewhere, the op that the pass ran on. Large constants may be elided.
  std::optional<std::string> read(Cut cut, PrintOptions form);

  /// The whole program, with all its constants.
  std::optional<std::string> readProgram(Cut cut, PrintOptions form,
                                         const Words &flags = {});

  /// The program just before the lowering, in IREE's own syntax.
  llvm::StringRef getHostCode();

  /// Whether the pass ran before dispatches became executables.
  bool isOnTensors(size_t run, PrintOptions form);

  /// Whether the pass is in a lowering that can be run by itself.
  bool isInLowering(size_t run) const {
    return line.startsAtSource && !outline.getExecutable(run).empty();
  }

  struct Part {
    DumpLog log;
    /// For a run of the outline, the same one in `log`.
    llvm::DenseMap<size_t, size_t> runs;
  };
  /// Valid until the next call of any of these.
  const Part &getLowering(llvm::StringRef executable, PrintOptions form);

  /// The file with the executable before its lowering; empty if there is none.
  std::string findSource(llvm::StringRef executable);

  /// Returns whether the command passes.
  bool run(const Words &command) const;

  const CommandLine line;
  const Outline outline;
  const Limits limits;
  const std::shared_ptr<ScratchFolder> folder;

private:
  enum class Kind { Tensors, BeforeLowering, Lowering, AfterLowering, Whole };
  const Part &getPart(Kind kind, PrintOptions form,
                      llvm::StringRef executable = "");
  Words getCommand(Kind kind, llvm::StringRef executable);
  void matchRuns(Part &part, Kind kind, llvm::StringRef executable) const;

  struct CachedPart {
    Kind kind;
    PrintOptions form;
    llvm::StringRef executable;
    Part part;
  };
  /// The last that was used comes first.
  std::list<CachedPart> parts;
  std::optional<llvm::StringMap<std::string>> sources;
  std::optional<std::string> hostCode;
};

} // namespace cg::iree

#endif // CG_FOREIGN_IREE_COMPILE_DUMPS_H
