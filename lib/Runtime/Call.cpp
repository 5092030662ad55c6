#include "cg/Runtime/Call.h"

#include "DataSpec.h"
#include "Errors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace cg;
using namespace llvm;

uint8_t cg::getPoisonByte(ElementType type) {
  return type.isFloat() ? 0xFF : 0xA5;
}

HostTensor Call::readArgument(size_t index) const {
  const Placement &place = arguments[index];
  auto begin = storages[place.storage].bytes.begin() + place.byteOffset;
  return {place.type, {begin, begin + place.type.getNumBytes()}};
}

static Expected<int64_t> readExtent(const HostType &type, uint64_t axis) {
  if (axis >= type.shape.size())
    return failWith("a size depends on axis {0} of {1}", axis, type.str());
  return type.shape[axis];
}

Expected<int64_t> Call::lookUp(uint64_t index,
                               std::optional<int64_t> axis) const {
  if (index >= arguments.size())
    return failWith("a size depends on the absent argument {0}", index);
  return axis ? readExtent(arguments[index].type, *axis)
              : readArgument(index).getScalarBits();
}

namespace {
/// Makes a tensor for each argument, then lays those out in storage.
class CallBuilder {
public:
  CallBuilder(const Signature &signature, const DataOptions &options)
      : signature(signature), options(options),
        values(signature.arguments.size()) {}

  Expected<Call> build();

private:
  /// The bytes that a view takes in its binding.
  struct Range {
    int64_t set, binding, begin, end;
    size_t argument;
    auto operator<=>(const Range &) const = default;
  };

  Error checkFlags() const;
  Error makeValue(size_t index);
  Error checkRequirements() const;
  Expected<HostTensor> makeConstant(const Argument &argument) const;
  Expected<HostTensor> makeInput(const Port &port, size_t input) const;
  Expected<HostType> resolveType(const Port &port, const HostType *given) const;
  Expected<int64_t> evaluate(const Expr &expr) const;
  Expected<std::vector<Range>> getSortedRanges() const;
  Error placeViews(ArrayRef<Range> overlapping, Call &call);

  const Signature &signature;
  const DataOptions &options;
  std::vector<std::optional<HostTensor>> values;
};
} // namespace

static std::string listPorts(ArrayRef<const Port *> ports, StringRef noun) {
  std::string list =
      join(map_range(ports, [](const Port *p) { return p->str(); }), ", ");
  return countOf(ports.size(), noun) + (list.empty() ? "" : " (" + list + ")");
}

Error CallBuilder::checkFlags() const {
  auto mismatch = [&](ArrayRef<const Port *> ports, StringRef noun,
                      StringRef flag, size_t given) {
    return failWith("'{0}' has {1}, and {2} is given {3}", signature.name,
                    listPorts(ports, noun), flag, countOf(given, "time"));
  };
  std::vector<const Port *> inputs = signature.getInputs();
  std::vector<const Port *> outputs = signature.getOutputs();
  if (size_t given = options.inputs.size(); given && given != inputs.size())
    return mismatch(inputs, "input", "--input", given);
  if (size_t given = options.outputs.size(); given > outputs.size())
    return mismatch(outputs, "output", "--output", given);
  if (size_t given = options.expectedOutputs.size();
      given && given != outputs.size())
    return mismatch(outputs, "output", "--expected-output", given);
  for (StringRef output : options.outputs)
    if (output != skippedOutput && (!output.starts_with("@") || output == "@"))
      return failWith("cannot read --output={0}; write --output=@file.npy",
                      output);
  if (!(options.rtol.value_or(0) >= 0 && options.atol.value_or(0) >= 0))
    return failWith("--rtol and --atol must be 0 or more");

  size_t slots = 0;
  for (const Argument &argument : signature.arguments)
    slots = std::max<size_t>(slots, argument.constantSlot.value_or(-1) + 1);
  if (options.constants.size() < slots ||
      (!slots && !options.constants.empty()))
    return failWith("'{0}' reads {1}, and --constants gives {2}",
                    signature.name, countOf(slots, "push constant"),
                    options.constants.size());
  return Error::success();
}

Expected<int64_t> CallBuilder::evaluate(const Expr &expr) const {
  return expr.evaluate(
      [&](uint64_t index, std::optional<int64_t> axis) -> Expected<int64_t> {
        if (index >= values.size() || !values[index])
          return failWith("a size depends on argument {0}, which is not known "
                          "yet",
                          index);
        return axis ? readExtent(values[index]->type, *axis)
                    : values[index]->getScalarBits();
      });
}

/// The type that `port` has in this call. Free extents come from `given`.
Expected<HostType> CallBuilder::resolveType(const Port &port,
                                            const HostType *given) const {
  HostType type{port.element, {}};
  for (auto [axis, extent] : enumerate(port.shape)) {
    if (!extent && !given)
      return failWith("the shape of {0} is dynamic; give it with --input",
                      port.str());
    Expected<int64_t> value = extent ? evaluate(*extent) : given->shape[axis];
    if (!value)
      return value.takeError();
    type.shape.push_back(*value);
  }
  return type;
}

Expected<HostTensor> CallBuilder::makeConstant(const Argument &argument) const {
  ElementType type = argument.port.element;
  StringRef text = options.constants[*argument.constantSlot];
  std::optional<uint64_t> bits = type.parseValue(text.trim());
  if (!bits)
    return failWith("'{0}' is not a value of type {1}", text, type.str());
  HostTensor scalar = cantFail(HostTensor::create({type, {}}));
  scalar.setBits(0, *bits);
  return scalar;
}

static Expected<HostTensor> createResolved(Expected<HostType> type) {
  if (!type)
    return type.takeError();
  return HostTensor::create(*type);
}

Expected<HostTensor> CallBuilder::makeInput(const Port &port,
                                            size_t input) const {
  bool isGiven = !options.inputs.empty();
  Expected<HostTensor> tensor =
      isGiven ? readDataSpec(options.inputs[input], port)
              : createResolved(resolveType(port, nullptr));
  if (tensor && isGiven && hasLogicalShape(*tensor, port))
    tensor = applyLayout(*tensor, port);
  if (!tensor)
    return tensor;
  if (!isGiven || asksForRandomData(options.inputs[input]))
    tensor->fillRandom(options.seed, input);

  std::string wanted = port.str();
  if (tensor->type.shape.size() == port.shape.size()) {
    Expected<HostType> type = resolveType(port, &tensor->type);
    if (!type)
      return type.takeError();
    if (*type == tensor->type)
      return tensor;
    wanted = type->str();
  }
  if (port.layout)
    wanted += " or " + HostType{port.element, port.layout->sizes}.str();
  return failWith("'{0}' takes {1}, and {2} is {3}", signature.name, wanted,
                  options.inputs[input], tensor->type.str());
}

Error CallBuilder::makeValue(size_t index) {
  const Argument &argument = signature.arguments[index];
  auto keep = [&](const Twine &name, Expected<HostTensor> value) {
    return inContext(name, std::move(value).moveInto(values[index]));
  };
  if (argument.constantSlot)
    return keep("push constant " + Twine(*argument.constantSlot),
                makeConstant(argument));
  if (argument.isInput) {
    size_t input = count_if(ArrayRef(signature.arguments).take_front(index),
                            [](const Argument &a) { return a.isInput; });
    return keep("input " + Twine(input), makeInput(argument.port, input));
  }
  CG_TRY(keep("argument " + Twine(index),
              createResolved(resolveType(argument.port, nullptr))));
  fill(values[index]->bytes, getPoisonByte(argument.port.element));
  return Error::success();
}

/// Checks those that depend only on arguments made so far.
Error CallBuilder::checkRequirements() const {
  for (const Requirement &requirement : signature.requirements)
    if (expectedToOptional(evaluate(requirement.condition)) == 0)
      return failWith("'{0}' cannot run on this data: {1}", signature.name,
                      requirement.message);
  return Error::success();
}

Expected<std::vector<CallBuilder::Range>> CallBuilder::getSortedRanges() const {
  std::vector<Range> ranges;
  for (auto [index, argument] : enumerate(signature.arguments)) {
    if (!argument.view)
      continue;
    Expected<int64_t> begin = evaluate(argument.view->byteOffset);
    if (!begin)
      return begin.takeError();
    int64_t elementBytes = argument.port.element.getStorageBytes(1), end;
    if (*begin < 0 || *begin % elementBytes ||
        AddOverflow<int64_t>(*begin, values[index]->bytes.size(), end))
      return failWith("a view of {0} cannot start at byte {1} of binding {2}",
                      argument.port.str(), *begin, argument.view->binding);
    ranges.push_back(
        {argument.view->set, argument.view->binding, *begin, end, index});
  }
  sort(ranges);
  return ranges;
}

Error CallBuilder::placeViews(ArrayRef<Range> overlapping, Call &call) {
  int64_t begin = overlapping.front().begin, end = begin;
  Storage storage;
  for (const Range &range : overlapping) {
    const Argument &argument = signature.arguments[range.argument];
    end = std::max(end, range.end);
    storage.alignment =
        std::max<int64_t>({storage.alignment, argument.view->alignment,
                           int64_t(argument.port.element.getStorageBytes(1))});
    call.arguments[range.argument] = {values[range.argument]->type,
                                      call.storages.size(),
                                      uint64_t(range.begin - begin)};
  }
  storage.bindingOffset = begin;
  CG_TRY(checkHostMemory(end - begin));
  storage.bytes.resize(end - begin);

  // Inputs overwrite poison, and a later input an earlier one.
  std::vector<Range> ordered = overlapping.vec();
  sort(ordered, [&](const Range &a, const Range &b) {
    return std::pair(signature.arguments[a.argument].isInput, a.argument) <
           std::pair(signature.arguments[b.argument].isInput, b.argument);
  });
  for (const Range &range : ordered) {
    copy(values[range.argument]->bytes,
         storage.bytes.begin() + (range.begin - begin));
    values[range.argument].reset();
  }
  call.storages.push_back(std::move(storage));
  return Error::success();
}

Expected<Call> CallBuilder::build() {
  CG_TRY(checkFlags());
  // Scalars come first, since the sizes of buffers may depend on them.
  for (bool scalars : {true, false}) {
    for (auto [index, argument] : enumerate(signature.arguments))
      if (argument.port.shape.empty() == scalars)
        CG_TRY(makeValue(index));
    CG_TRY(checkRequirements());
  }

  Expected<std::vector<Range>> ranges = getSortedRanges();
  if (!ranges)
    return ranges.takeError();
  Call call;
  call.arguments.resize(values.size());
  for (ArrayRef<Range> rest = *ranges; !rest.empty();) {
    size_t count = 1;
    for (int64_t end = rest[0].end;
         count < rest.size() && rest[count].set == rest[0].set &&
         rest[count].binding == rest[0].binding && rest[count].begin < end;
         ++count)
      end = std::max(end, rest[count].end);
    CG_TRY(placeViews(rest.take_front(count), call));
    rest = rest.drop_front(count);
  }
  for (auto [value, place] : zip(values, call.arguments)) {
    if (!value)
      continue;
    place = {value->type, call.storages.size()};
    call.storages.push_back({std::move(value->bytes)});
  }
  return call;
}

Expected<Call> cg::prepareCall(const Signature &signature,
                               const DataOptions &options) {
  return CallBuilder(signature, options).build();
}
