// The buffers, variables and kernels of a running host program, which give its
// expressions, views and launches their numbers.

#ifndef CG_LIB_RUNTIME_PROGRAMSTATE_H
#define CG_LIB_RUNTIME_PROGRAMSTATE_H

#include "Device.h"
#include "cg/Runtime/Call.h"

#include <map>

namespace cg {

/// A `BufferView` with its numbers, and the bytes that it spans.
struct ResolvedView {
  HostType type;
  Shape strides;
  DeviceBuffer span;
  /// Where the view's first element is in the span.
  int64_t offset = 0;
  int64_t spanElements = 0;
};

class ProgramState {
public:
  ProgramState(const Bundle &bundle, const Call &call, Device &device)
      : bundle(bundle), call(call), device(device) {}

  llvm::Error evaluate(const Expr &expr, int64_t &value) const;
  llvm::Expected<DeviceBuffer> findBuffer(int64_t buffer) const;
  /// Fails if the view leaves its buffer.
  llvm::Expected<ResolvedView> resolve(const BufferView &view) const;
  llvm::Expected<HostType> resolveType(const command::Allocate &command) const;
  /// Gives nothing for an empty grid. Fails if the device cannot run it.
  llvm::Expected<std::optional<DeviceLaunch>>
  resolveLaunch(const command::Launch &command);

  /// Before anything is allocated, reports each launch that the device cannot
  /// run. It stops where the host first reads a buffer.
  llvm::Error checkLaunches(const HostProgram &program);

  std::map<int64_t, DeviceBuffer> buffers;
  std::map<int64_t, int64_t> variables;

private:
  llvm::Error evaluate(llvm::ArrayRef<Expr> exprs,
                       llvm::MutableArrayRef<int64_t> values) const;
  llvm::Expected<const DeviceKernel *>
  findKernel(const command::Launch &launch);
  llvm::Error addParameter(const command::Parameter &parameter,
                           DeviceLaunch &launch) const;

  const Bundle &bundle;
  const Call &call;
  Device &device;
  std::map<std::pair<int64_t, std::string>, DeviceKernel> kernels;
};

} // namespace cg

#endif // CG_LIB_RUNTIME_PROGRAMSTATE_H
