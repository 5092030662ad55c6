// Runs a host program on a device.

#ifndef CG_RUNTIME_EXECUTION_H
#define CG_RUNTIME_EXECUTION_H

#include "Device.h"
#include "cg/Runtime/Call.h"

namespace cg {

/// Seconds for one run of some work, over several samples.
struct Timing {
  double median = 0;
  double min = 0;
  double max = 0;
  /// How many runs were timed.
  int64_t runs = 0;
};

struct LaunchRecord {
  DeviceKernel kernel;
  Extents grid = {};
  Extents block = {};
  int64_t dynamicSharedBytes = 0;
  std::optional<Timing> timing;
};

struct Execution {
  std::vector<HostTensor> outputs;
  std::vector<LaunchRecord> launches;
  int64_t checks = 0;
  std::vector<std::string> failedChecks;
  /// Of all the launches and copies together.
  std::optional<Timing> timing;
};

/// With `benchmark`, the device's work is replayed and timed after the outputs
/// have been read. What the program prints goes to `out`.
llvm::Expected<Execution> execute(const Bundle &bundle,
                                  const HostProgram &program, const Call &call,
                                  Device &device, bool benchmark,
                                  llvm::raw_ostream &out);

/// Times `work` in batches long enough that submitting them does not count.
llvm::Expected<Timing> measure(Device &device, llvm::ArrayRef<DeviceWork> work);

} // namespace cg

#endif // CG_RUNTIME_EXECUTION_H
