// Flags of an opt tool that show a whole run, such as --metrics and --report.

#ifndef CG_DRIVER_RUNVIEWER_H
#define CG_DRIVER_RUNVIEWER_H

#include "cg/Report/ObservedRun.h"

namespace cg {

/// It owns its flags, as `llvm::cl::opt` members in `getFlagCategory()`.
/// Several viewers may be requested together, and with --blame. The IR is
/// then written only where -o names a file.
class RunViewer {
public:
  virtual ~RunViewer() = default;

  virtual bool isRequested() const = 0;

  /// `os` is standard output.
  virtual llvm::Error view(const ObservedRun &run, llvm::raw_ostream &os) = 0;
};

} // namespace cg

#endif // CG_DRIVER_RUNVIEWER_H
