#include "cg/Runtime/Execution.h"

#include "Errors.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/MathExtras.h"

#include <map>

using namespace cg;
using namespace llvm;

namespace {
/// A `BufferView` with its numbers, and the bytes that it spans.
struct ResolvedView {
  HostType type;
  Shape strides;
  DeviceBuffer span;
  /// Where the view's first element is in the span.
  int64_t offset = 0;
  int64_t spanElements = 0;
};

class Executor {
public:
  Executor(const Bundle &bundle, Call &call, Device &device, bool benchmark)
      : bundle(bundle), call(call), device(device), benchmark(benchmark) {}

  Expected<Execution> run(const HostProgram &program);

private:
  Error checkLaunches(const HostProgram &program);
  Error uploadArguments();
  Error downloadOutputs(const HostProgram &program);
  Error timeWork();

  Error perform(const command::Allocate &allocate);
  Error perform(const command::Free &free);
  Error perform(const command::Copy &copy);
  Error perform(const command::Load &load);
  Error perform(const command::Store &store);
  Error perform(const command::MapTensor &map);
  Error perform(const command::Launch &launch);
  Error perform(const command::Check &check);
  Error perform(const command::Fail &fail) {
    return failWith("{0}", fail.message);
  }

  Error evaluate(const Expr &expr, int64_t &value) const;
  Error evaluate(ArrayRef<Expr> exprs, MutableArrayRef<int64_t> values) const;
  Expected<DeviceBuffer> findBuffer(int64_t buffer) const;
  Expected<const DeviceKernel *> findKernel(const command::Launch &launch);
  Error addParameter(const command::Parameter &parameter,
                     DeviceLaunch &launch) const;
  /// Gives nothing for an empty grid.
  Expected<std::optional<DeviceLaunch>>
  resolveLaunch(const command::Launch &command);
  Expected<HostType> resolveType(const command::Allocate &command) const;
  Expected<DeviceAddress> allocate(uint64_t bytes);
  Expected<ResolvedView> resolve(const BufferView &view) const;
  Expected<HostTensor> read(const BufferView &view);
  Error submit(DeviceWork work);

  const Bundle &bundle;
  Call &call;
  Device &device;
  bool benchmark;
  std::map<int64_t, DeviceBuffer> buffers;
  std::map<int64_t, int64_t> variables;
  std::map<std::pair<int64_t, std::string>, DeviceKernel> kernels;
  std::map<uint64_t, DeviceAddress> liveAllocations;
  std::vector<DeviceWork> submitted;
  Execution execution;
};
} // namespace

Error Executor::evaluate(const Expr &expr, int64_t &value) const {
  auto lookup = [&](int64_t index,
                    std::optional<int64_t> axis) -> Expected<int64_t> {
    if (auto found = variables.find(index); found != variables.end())
      return found->second;
    return call.lookUp(index, axis);
  };
  return expr.evaluate(lookup).moveInto(value);
}

Error Executor::evaluate(ArrayRef<Expr> exprs,
                         MutableArrayRef<int64_t> values) const {
  for (auto [expr, value] : zip(exprs, values))
    CG_TRY(evaluate(expr, value));
  return Error::success();
}

Expected<DeviceBuffer> Executor::findBuffer(int64_t buffer) const {
  auto found = buffers.find(buffer);
  if (found == buffers.end())
    return failWith(
        "the host program uses buffer {0} while it is not allocated", buffer);
  return found->second;
}

Expected<DeviceAddress> Executor::allocate(uint64_t bytes) {
  Expected<DeviceAddress> address = device.allocate(bytes);
  if (address)
    liveAllocations[address->allocation] = *address;
  return address;
}

Expected<ResolvedView> Executor::resolve(const BufferView &view) const {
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

Expected<HostTensor> Executor::read(const BufferView &view) {
  ResolvedView resolved;
  HostTensor span;
  CG_TRY(resolve(view).moveInto(resolved));
  CG_TRY(HostTensor::create({view.element, {resolved.spanElements}})
             .moveInto(span));
  CG_TRY(device.download(resolved.span.address, span.bytes));
  return gather(std::move(span), resolved.offset, resolved.type.shape,
                resolved.strides);
}

Error Executor::submit(DeviceWork work) {
  return device.run(submitted.emplace_back(std::move(work)));
}

/// A kernel updates a packed element through the 32-bit word around it.
static uint64_t padToWord(uint64_t bytes, ElementType element) {
  return element.getStorageBits() < 8 ? alignTo(bytes, 4) : bytes;
}

Expected<HostType>
Executor::resolveType(const command::Allocate &command) const {
  HostType type{command.element, {0}};
  CG_TRY(evaluate(command.count, type.shape.front()));
  CG_TRY(type.verify());
  return type;
}

Error Executor::perform(const command::Allocate &command) {
  HostType type;
  CG_TRY(resolveType(command).moveInto(type));
  DeviceBuffer &buffer = buffers[command.buffer];
  buffer.bytes = type.getNumBytes();
  CG_TRY(
      allocate(padToWord(buffer.bytes, type.element)).moveInto(buffer.address));
  StringRef contents = command.contents;
  if (contents.empty())
    return device.fill(buffer.address, getPoisonByte(type.element),
                       buffer.bytes);
  CG_TRY(checkHostMemory(buffer.bytes));
  std::vector<uint8_t> bytes(buffer.bytes);
  for (size_t at = 0; at < bytes.size(); at += contents.size())
    copy(contents.take_front(bytes.size() - at), bytes.begin() + at);
  return device.upload(bytes, buffer.address);
}

Error Executor::perform(const command::Free &free) {
  DeviceBuffer buffer;
  CG_TRY(findBuffer(free.buffer).moveInto(buffer));
  buffers.erase(free.buffer);
  // A replay needs every buffer at once, and arguments may share their memory.
  if (benchmark || uint64_t(free.buffer) < call.arguments.size() ||
      !liveAllocations.erase(buffer.address.allocation))
    return Error::success();
  return device.release(buffer.address);
}

Error Executor::perform(const command::Copy &copy) {
  ResolvedView source, target;
  CG_TRY(resolve(copy.source).moveInto(source));
  CG_TRY(resolve(copy.target).moveInto(target));
  if (source.type != target.type)
    return failWith("the host program copies {0} to {1}", source.type.str(),
                    target.type.str());
  if (source.type.getNumElements() == 0)
    return Error::success();
  for (const ResolvedView *view : {&source, &target})
    if (view->offset || !isRowMajor(view->type.shape, view->strides))
      return failWith("the host program copies a view of {0} that is not a run "
                      "of whole bytes",
                      view->type.str());
  return submit(
      DeviceCopy{source.span.address, target.span.address, source.span.bytes});
}

Error Executor::perform(const command::Load &load) {
  HostTensor scalar;
  CG_TRY(read(load.source).moveInto(scalar));
  return scalar.getScalarBits().moveInto(variables[load.variable]);
}

Error Executor::perform(const command::MapTensor &map) {
  ResolvedView source;
  DeviceBuffer target;
  CG_TRY(resolve(map.source).moveInto(source));
  CG_TRY(findBuffer(map.target).moveInto(target));
  if (source.type.element.getWidth() != 16 ||
      !isRowMajor(source.type.shape, source.strides) ||
      map.box.size() != source.strides.size() || target.bytes < tensorMapBytes)
    return failWith("the host program cannot make a tensor map of {0}",
                    source.type.str());
  return device.writeTensorMap(
      {source.span.address, source.type.shape, map.box}, target.address);
}

Error Executor::perform(const command::Store &store) {
  ResolvedView target;
  HostTensor span;
  int64_t value = 0;
  CG_TRY(evaluate(store.value, value));
  CG_TRY(resolve(store.target).moveInto(target));
  if (!target.type.shape.empty())
    return failWith("the host program stores a scalar to {0}",
                    target.type.str());
  CG_TRY(HostTensor::create({target.type.element, {target.spanElements}})
             .moveInto(span));
  // A packed element shares its byte.
  CG_TRY(device.download(target.span.address, span.bytes));
  span.setBits(target.offset, value);
  return device.upload(span.bytes, target.span.address);
}

Expected<const DeviceKernel *>
Executor::findKernel(const command::Launch &launch) {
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

Error Executor::addParameter(const command::Parameter &parameter,
                             DeviceLaunch &launch) const {
  if (const auto *pointer =
          std::get_if<command::PointerParameter>(&parameter)) {
    DeviceBuffer buffer;
    CG_TRY(findBuffer(pointer->buffer).moveInto(buffer));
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
Executor::resolveLaunch(const command::Launch &command) {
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

Error Executor::perform(const command::Launch &command) {
  std::optional<DeviceLaunch> launch;
  CG_TRY(resolveLaunch(command).moveInto(launch));
  if (!launch)
    return Error::success();
  execution.launches.push_back({*launch->kernel, launch->grid, launch->block,
                                launch->dynamicSharedBytes, std::nullopt});
  return inContext("kernel " + command.kernel, submit(std::move(*launch)));
}

/// Before anything is allocated, reports each launch that the device cannot
/// run. Those after the host first reads a buffer are checked in their turn.
Error Executor::checkLaunches(const HostProgram &program) {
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

Error Executor::perform(const command::Check &check) {
  HostTensor actual, expected;
  CG_TRY(read(check.actual).moveInto(actual));
  CG_TRY(read(check.expected).moveInto(expected));
  ++execution.checks;
  if (auto mismatch = findMismatch(actual, expected, check.tolerance))
    execution.failedChecks.push_back(check.location +
                                     ": check failed: " + *mismatch);
  return Error::success();
}

/// A view's address keeps the low bits of its offset in the binding, so that a
/// kernel which assumes more alignment than it has faults here too. It keeps
/// none that would only make the device copy it.
Error Executor::uploadArguments() {
  std::vector<DeviceAddress> addresses;
  for (auto [index, storage] : enumerate(call.storages)) {
    uint64_t lead =
        alignDown(storage.bindingOffset % Device::allocationAlignment,
                  device.getInfo().bufferAlignment);
    uint64_t bytes = lead + storage.bytes.size();
    for (const Placement &place : call.arguments)
      if (place.storage == index)
        bytes = padToWord(bytes, place.type.element);
    DeviceAddress address;
    CG_TRY(allocate(bytes).moveInto(address));
    CG_TRY(
        device.upload(storage.bytes, addresses.emplace_back(address + lead)));
  }
  for (auto [index, place] : enumerate(call.arguments))
    buffers[index] = {addresses[place.storage] + place.byteOffset,
                      place.type.getNumBytes()};
  return Error::success();
}

Error Executor::downloadOutputs(const HostProgram &program) {
  for (const BufferView &result : program.results)
    CG_TRY(read(result).moveInto(execution.outputs.emplace_back()));
  for (auto [index, argument] : enumerate(program.signature.arguments)) {
    if (!argument.isOutput)
      continue;
    const HostType &type = call.arguments[index].type;
    auto view = BufferView::getDense(index, type.element,
                                     {type.shape.begin(), type.shape.end()});
    CG_TRY(read(view).moveInto(execution.outputs.emplace_back()));
  }
  return Error::success();
}

Error Executor::timeWork() {
  CG_TRY(measure(device, submitted).moveInto(execution.timing));
  auto record = execution.launches.begin();
  for (const DeviceWork &work : submitted) {
    if (!std::holds_alternative<DeviceLaunch>(work))
      continue;
    std::optional<Timing> &timing = record++->timing;
    if (submitted.size() == 1)
      timing = execution.timing;
    else
      CG_TRY(measure(device, work).moveInto(timing));
  }
  return Error::success();
}

Expected<Execution> Executor::run(const HostProgram &program) {
  CG_TRY(checkLaunches(program));
  CG_TRY(uploadArguments());
  for (const Command &command : program.commands) {
    int64_t condition = 0;
    CG_TRY(evaluate(command.condition, condition));
    if (condition)
      CG_TRY(std::visit([&](const auto &action) { return perform(action); },
                        command.action));
  }
  CG_TRY(downloadOutputs(program));
  if (benchmark)
    CG_TRY(timeWork());
  for (DeviceAddress address : make_second_range(liveAllocations))
    CG_TRY(device.release(address));
  return std::move(execution);
}

Expected<Execution> cg::execute(const Bundle &bundle,
                                const HostProgram &program, Call call,
                                Device &device, bool benchmark) {
  return Executor(bundle, call, device, benchmark).run(program);
}
