// What cg-run does.

#ifndef CG_RUNTIME_RUNBUNDLE_H
#define CG_RUNTIME_RUNBUNDLE_H

#include "cg/Runtime/DataFlags.h"

namespace cg {

struct BundleRunOptions {
  std::string bundlePath;
  /// Empty for the first device of the kind that the bundle is for.
  std::string device;
  /// Empty for the driver's usual names.
  std::string driverLibrary;
  std::string jsonPath;
  bool benchmark = false;
  DataOptions data;
};

enum class RunStatus { Passed = 0, Failed = 1, Unavailable = 2 };

/// Runs the chosen functions of a bundle. Results go to `out`, errors to `err`.
RunStatus runBundle(const BundleRunOptions &options, llvm::raw_ostream &out,
                    llvm::raw_ostream &err);

/// Prints a line for each device, or for an API without any, the reason.
void listDevices(llvm::StringRef driverLibrary, llvm::raw_ostream &out);

} // namespace cg

#endif // CG_RUNTIME_RUNBUNDLE_H
