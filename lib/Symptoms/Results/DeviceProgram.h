// Running the entry functions of compiled IR on a device.

#ifndef CG_SYMPTOMS_RESULTS_DEVICEPROGRAM_H
#define CG_SYMPTOMS_RESULTS_DEVICEPROGRAM_H

#include "Executor.h"

namespace cg::symptoms {

/// Runs compiled IR through cg-run, since a driver has to stay out of a process
/// that holds LLVM.
class DeviceProgram {
public:
  /// Fails if the kernels in `root` are not compiled.
  static llvm::Expected<DeviceProgram> create(mlir::Operation *root,
                                              const Conditions &conditions);

  /// Of another compiler, whose `runner` stands in for cg-run and the bundle.
  DeviceProgram(std::vector<std::string> runner, const Conditions &conditions)
      : runner(std::move(runner)), conditions(&conditions) {}

  /// Fails if there is no such device, or the program cannot be launched.
  llvm::Expected<CallResult> call(const Signature &signature,
                                  const Call &data) const;

  /// In microseconds: under an empty name for all of the functions that the
  /// data flags choose, and under its name for each kernel.
  using Times = std::map<std::string, double>;
  llvm::Expected<Times> time() const;

  bool operator==(const DeviceProgram &other) const {
    return bundle == other.bundle;
  }

private:
  DeviceProgram(std::string bundle, const Conditions &conditions)
      : bundle(std::move(bundle)), conditions(&conditions) {}

  /// Runs cg-run in a folder of its own. `prepare` gives its data flags, and
  /// what `collect` gives once it has passed is the output.
  llvm::Expected<ContainedResult>
  run(llvm::function_ref<DataOptions(const std::string &folder)> prepare,
      bool benchmark,
      llvm::function_ref<std::string(const std::string &folder)> collect) const;

  std::string bundle;
  std::vector<std::string> runner;
  const Conditions *conditions;
};

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_DEVICEPROGRAM_H
