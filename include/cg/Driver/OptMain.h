// The driver behind cg-opt: mlir-opt, with a pipeline that can be cut at any
// step. Another MLIR project gets the same tool by calling `optMain` with its
// own dialects and passes registered.

#ifndef CG_DRIVER_OPTMAIN_H
#define CG_DRIVER_OPTMAIN_H

#include "cg/Driver/Tool.h"
#include "llvm/Support/JSON.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace cg {
class RunViewer;

/// Something to do with the IR that the steps leave, in place of printing it.
/// It owns its flags, as `llvm::cl::opt` members in `getFlagCategory()`.
class FinalAction {
public:
  virtual ~FinalAction();

  /// The flag that asks for this action, with its dashes, for messages.
  virtual llvm::StringRef getFlag() const = 0;

  /// Whether the command line asks for this action.
  virtual bool isRequested() const = 0;

  /// Whether it runs the program on what the data flags give.
  virtual bool takesData() const { return false; }
  /// Returns the tool's exit status. `os` stands for `-o`, and a file is
  /// written only if the status is 0. Diagnostics emitted on `root` are shown
  /// with their source lines. `json` is what --json writes.
  virtual int run(mlir::Operation *root, llvm::raw_ostream &os,
                  llvm::json::Object &json) = 0;
};

/// Parses the command line, does what it says, and returns the exit status.
int optMain(int argc, char **argv, const Tool &tool,
            llvm::ArrayRef<FinalAction *> actions = {},
            llvm::ArrayRef<RunViewer *> viewers = {});

} // namespace cg

#endif // CG_DRIVER_OPTMAIN_H
