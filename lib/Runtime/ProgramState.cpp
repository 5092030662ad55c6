#include "ProgramState.h"

#include "Errors.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/MathExtras.h"

using namespace cg;
using namespace llvm;

Error ProgramState::evaluate(const Expr &expr, int64_t &value) const {
  auto lookup = [&](int64_t index,
                    std::optional<int64_t> axis) -> Expected<int64_t> {
    if (auto found = variables.find(index); found != variables.end())
      return found->second;
    return call.lookUp(index, axis);
  };
  return expr.evaluate(lookup).moveInto(value);
}

Error ProgramState::evaluate(ArrayRef<Expr> exprs,
                             MutableArrayRef<int64_t> values) const {
  for (auto [expr, value] : zip(exprs, values))
    CG_TRY(evaluate(expr, value));
  return Error::success();
}

Expected<DeviceBuffer> ProgramState::findBuffer(int64_t buffer) const {
  auto found = buffers.find(buffer);
  if (found == buffers.end())
    return failWith(
        "the host program uses buffer {0} while it is not allocated", buffer);
  return found->second;
}

Expected<ResolvedView> ProgramState::resolve(const BufferView &view) const {
  DeviceBuffer buffer;
  ResolvedView resolved;
  resolved.type = {view.element, Shape(view.sizes.size())};
  resolved.strides.resize(view.sizes.size());
  CG_TRY(findBuffer(view.buffer).moveInto(buffer));
  CG_TRY(evaluate(view.offset, resolved.offset));
  CG_TRY(evaluate(view.sizes, resolved.type.shape));
  CG_TRY(evaluate(view.strides, resolved.strides));
  CG_TRY(resolved.type.verify());
  if (resolved.type.getNumElements() == 0)
    return resolved;

  int64_t first = resolved.offset, last = first;
  bool overflows = false;
  for (auto [size, stride] : zip(resolved.type.shape, resolved.strides)) {
    int64_t reach, &end = stride < 0 ? first : last;
    overflows |=
        MulOverflow(size - 1, stride, reach) || AddOverflow(end, reach, end);
  }
  int64_t bits = view.element.getStorageBits();
  if (overflows || first < 0 || last >= int64_t(buffer.bytes) * 8 / bits)
    return failWith("a view of {0} reaches elements {1} to {2} of a buffer of "
                    "{3:N} bytes",
                    resolved.type.str(), first, last, buffer.bytes);
  uint64_t skippedBytes = first * bits / 8;
  int64_t skippedElements = skippedBytes * 8 / bits;
  resolved.offset -= skippedElements;
  resolved.spanElements = last + 1 - skippedElements;
  resolved.span = {buffer.address + skippedBytes,
                   view.element.getStorageBytes(resolved.spanElements)};
  return resolved;
}

Expected<HostType>
ProgramState::resolveType(const command::Allocate &command) const {
  HostType type{command.element, {0}};
  CG_TRY(evaluate(command.count, type.shape.front()));
  CG_TRY(type.verify());
  return type;
}

Expected<const DeviceKernel *>
ProgramState::findKernel(const command::Launch &launch) {
  if (uint64_t(launch.module) >= bundle.modules.size())
    return failWith("the bundle has no module {0}", launch.module);
  std::pair key(launch.module, launch.kernel);
  if (!kernels.contains(key)) {
    DeviceKernel kernel;
    CG_TRY(device.loadKernel(bundle.modules[launch.module], launch.kernel)
               .moveInto(kernel));
    kernels[key] = std::move(kernel);
  }
  return &kernels[key];
}

Error ProgramState::addParameter(const command::Parameter &parameter,
                                 DeviceLaunch &launch) const {
  if (const auto *pointer =
          std::get_if<command::PointerParameter>(&parameter)) {
    DeviceBuffer buffer;
    CG_TRY(findBuffer(pointer->buffer).moveInto(buffer));
    if (pointer->maxBytes && buffer.bytes > uint64_t(*pointer->maxBytes))
      return failWith("kernel {0} can address {1:N} bytes of a buffer, and is "
                      "given {2:N}",
                      launch.kernel->name, *pointer->maxBytes, buffer.bytes);
    launch.parameters.emplace_back(buffer);
    return Error::success();
  }
  const auto &scalar = std::get<command::ScalarParameter>(parameter);
  int64_t bits = 0;
  CG_TRY(evaluate(scalar.value, bits));
  launch.parameters.emplace_back(DeviceScalar{bits, scalar.bytes});
  return Error::success();
}

Expected<std::optional<DeviceLaunch>>
ProgramState::resolveLaunch(const command::Launch &command) {
  DeviceLaunch launch;
  CG_TRY(evaluate(command.grid, launch.grid));
  if (is_contained(launch.grid, 0))
    return std::nullopt;
  CG_TRY(evaluate(command.block, launch.block));
  CG_TRY(evaluate(command.dynamicSharedBytes, launch.dynamicSharedBytes));
  CG_TRY(findKernel(command).moveInto(launch.kernel));
  for (const command::Parameter &parameter : command.parameters)
    CG_TRY(addParameter(parameter, launch));
  CG_TRY(checkLimits(launch, device.getInfo()));
  return launch;
}

Error ProgramState::checkLaunches(const HostProgram &program) {
  scope_exit forgetBuffers([&] { buffers.clear(); });
  for (auto [index, place] : enumerate(call.arguments))
    buffers[index].bytes = place.type.getNumBytes();
  std::vector<std::string> problems;
  for (const auto &[action, condition] : program.commands) {
    int64_t isTaken = 0;
    CG_TRY(evaluate(condition, isTaken));
    if (!isTaken)
      continue;
    if (std::holds_alternative<command::Load>(action) ||
        std::holds_alternative<command::Fail>(action))
      break;
    if (const auto *allocation = std::get_if<command::Allocate>(&action)) {
      HostType type;
      CG_TRY(resolveType(*allocation).moveInto(type));
      buffers[allocation->buffer].bytes = type.getNumBytes();
    }
    if (const auto *launch = std::get_if<command::Launch>(&action))
      if (Error error = resolveLaunch(*launch).takeError())
        if (std::string text = toString(std::move(error));
            !is_contained(problems, text))
          problems.push_back(text);
  }
  Error all = Error::success();
  for (const std::string &problem : problems)
    all = joinErrors(std::move(all), createStringError(problem));
  return all;
}
