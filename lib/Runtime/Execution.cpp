#include "Execution.h"

#include "Errors.h"
#include "PrintCommands.h"
#include "Printing.h"
#include "ProgramState.h"
#include "llvm/Support/MathExtras.h"

using namespace cg;
using namespace llvm;

namespace {
class Executor {
public:
  Executor(const Bundle &bundle, const Call &call, Device &device,
           bool benchmark, raw_ostream &out)
      : state(bundle, call, device), call(call), device(device),
        benchmark(benchmark), out(out) {}

  Expected<Execution> run(const HostProgram &program);

private:
  Error uploadArguments();
  Error downloadOutputs(const HostProgram &program);
  Error timeWork();

  Error perform(const command::Allocate &allocate);
  Error perform(const command::Free &free);
  Error perform(const command::Copy &copy);
  Error perform(const command::Load &load);
  Error perform(const command::Store &store);
  Error perform(const command::MapTensor &map) {
    return perform(command::MapTiles{map, /*swizzleBytes=*/128});
  }
  Error perform(const command::MapTiles &map);
  Error perform(const command::Launch &launch,
                std::optional<Extents> cluster = std::nullopt);
  Error perform(const command::LaunchClusters &launch);
  Error perform(const command::PrintMemref &print);
  Error perform(const command::PrintLog &print);
  Error perform(const command::Check &check);
  Error perform(const command::Fail &fail) {
    return failWith("{0}", fail.message);
  }

  Expected<DeviceAddress> allocate(uint64_t bytes);
  Expected<HostTensor> read(const BufferView &view);
  Error submit(DeviceWork work);

  ProgramState state;
  const Call &call;
  Device &device;
  bool benchmark;
  raw_ostream &out;
  std::map<uint64_t, DeviceAddress> liveAllocations;
  std::vector<DeviceWork> submitted;
  Execution execution;
};
} // namespace

Expected<DeviceAddress> Executor::allocate(uint64_t bytes) {
  Expected<DeviceAddress> address = device.allocate(bytes);
  if (address)
    liveAllocations[address->allocation] = *address;
  return address;
}

Expected<HostTensor> Executor::read(const BufferView &view) {
  ResolvedView resolved;
  HostTensor span;
  CG_TRY(state.resolve(view).moveInto(resolved));
  CG_TRY(HostTensor::create({view.element, {resolved.spanElements}})
             .moveInto(span));
  CG_TRY(device.download(resolved.span.address, span.bytes));
  return gather(std::move(span), resolved.offset, resolved.type.shape,
                resolved.strides);
}

Error Executor::submit(DeviceWork work) {
  // A driver prints for its kernels through the C library.
  out.flush();
  Error error = device.run(submitted.emplace_back(std::move(work)));
  std::fflush(stdout);
  return error;
}

/// A kernel updates a packed element through the 32-bit word around it.
static uint64_t padToWord(uint64_t bytes, ElementType element) {
  return element.getStorageBits() < 8 ? alignTo(bytes, 4) : bytes;
}

Error Executor::perform(const command::Allocate &command) {
  HostType type;
  CG_TRY(state.resolveType(command).moveInto(type));
  DeviceBuffer &buffer = state.buffers[command.buffer];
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
  CG_TRY(state.findBuffer(free.buffer).moveInto(buffer));
  state.buffers.erase(free.buffer);
  // A replay needs every buffer at once, and arguments may share their memory.
  if (benchmark || uint64_t(free.buffer) < call.arguments.size() ||
      !liveAllocations.erase(buffer.address.allocation))
    return Error::success();
  return device.release(buffer.address);
}

Error Executor::perform(const command::Copy &copy) {
  ResolvedView source, target;
  CG_TRY(state.resolve(copy.source).moveInto(source));
  CG_TRY(state.resolve(copy.target).moveInto(target));
  if (source.type != target.type)
    return failWith("the host program copies {0} to {1}", source.type.str(),
                    target.type.str());
  if (source.type.getNumElements() == 0)
    return Error::success();
  for (const ResolvedView *view : {&source, &target})
    if (view->offset || !isRowMajor(view->type.shape, view->strides))
      return failWith("the host program copies a view of {0} that is not "
                      "contiguous from the start of a byte",
                      view->type.str());
  // Packed elements that end inside a byte share it with others.
  uint64_t bits = source.spanElements * source.type.element.getStorageBits();
  uint64_t bytes = bits / 8;
  uint8_t tail = 0, shared = 0, mask = maxUIntN(bits % 8);
  if (mask) {
    CG_TRY(device.download(source.span.address + bytes, tail));
    CG_TRY(device.download(target.span.address + bytes, shared));
  }
  if (bytes)
    CG_TRY(submit(DeviceCopy{source.span.address, target.span.address, bytes}));
  if (!mask)
    return Error::success();
  shared = (shared & ~mask) | (tail & mask);
  return device.upload(shared, target.span.address + bytes);
}

Error Executor::perform(const command::Load &load) {
  HostTensor scalar;
  CG_TRY(read(load.source).moveInto(scalar));
  return scalar.getScalarBits().moveInto(state.variables[load.variable]);
}

Error Executor::perform(const command::MapTiles &map) {
  ResolvedView source;
  DeviceBuffer target;
  CG_TRY(state.resolve(map.source).moveInto(source));
  CG_TRY(state.findBuffer(map.target).moveInto(target));
  if (source.type.element.getStorageBits() < 8 || source.strides.empty() ||
      source.offset ||
      (source.strides.back() != 1 && source.type.shape.back() > 1) ||
      map.box.size() != source.strides.size() || target.bytes < tensorMapBytes)
    return failWith("the host program cannot make a tensor map of {0}",
                    source.type.str());
  return device.writeTensorMap({source.span.address, source.type.element,
                                source.type.shape, source.strides, map.box,
                                map.steps, map.swizzleBytes, map.fillsNan},
                               target.address);
}

Error Executor::perform(const command::Store &store) {
  ResolvedView target;
  HostTensor span;
  int64_t value = 0;
  CG_TRY(state.evaluate(store.value, value));
  CG_TRY(state.resolve(store.target).moveInto(target));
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

Error Executor::perform(const command::Launch &command,
                        std::optional<Extents> cluster) {
  std::optional<DeviceLaunch> launch;
  CG_TRY(state.resolveLaunch(command).moveInto(launch));
  if (!launch)
    return Error::success();
  launch->cluster = cluster;
  execution.launches.push_back({*launch->kernel, launch->grid, launch->block,
                                launch->dynamicSharedBytes, std::nullopt});
  return inContext("kernel " + command.kernel, submit(std::move(*launch)));
}

Error Executor::perform(const command::LaunchClusters &launch) {
  if (!StringRef(device.getInfo().arch).starts_with("sm_"))
    return failWith("kernel {0} runs in clusters, which device {1} lacks",
                    launch.kernel, device.getInfo().name);
  Extents cluster = {};
  for (auto [size, value] : zip(launch.cluster, cluster)) {
    CG_TRY(state.evaluate(size, value));
    if (value < 1 || value > INT32_MAX)
      return failWith("kernel {0} has clusters of size {1}", launch.kernel,
                      value);
  }
  return perform(launch, cluster);
}

Error Executor::perform(const command::PrintMemref &print) {
  ResolvedView view;
  int64_t offset = 0;
  HostTensor elements;
  CG_TRY(state.resolve(print.source).moveInto(view));
  CG_TRY(state.evaluate(print.source.offset, offset));
  if (print.conversion)
    CG_TRY(read(print.source).moveInto(elements));
  out << print.title << describeMemref(offset, view.type.shape, view.strides);
  if (print.conversion)
    printElements(elements, *print.conversion, out);
  out << "\n";
  return Error::success();
}

Error Executor::perform(const command::PrintLog &print) {
  ResolvedView log;
  HostTensor count, records;
  BufferView part = print.source;
  CG_TRY(state.resolve(part).moveInto(log));
  part.sizes = {1};
  CG_TRY(read(part).moveInto(count));
  int64_t used = count.getBits(0), room = log.type.shape.front() - 1;
  part.offset = part.offset + part.strides.front();
  part.sizes = {std::min(used, room)};
  CG_TRY(read(part).moveInto(records));
  return printRecords(records, used > room, print.formats, out);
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
    state.buffers[index] = {addresses[place.storage] + place.byteOffset,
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
  CG_TRY(state.checkLaunches(program));
  CG_TRY(uploadArguments());
  for (const Command &command : program.commands) {
    int64_t condition = 0;
    CG_TRY(state.evaluate(command.condition, condition));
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
                                const HostProgram &program, const Call &call,
                                Device &device, bool benchmark,
                                raw_ostream &out) {
  return Executor(bundle, call, device, benchmark, out).run(program);
}
