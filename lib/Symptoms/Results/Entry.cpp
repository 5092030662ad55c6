#include "Entry.h"

#include "Bindings.h"
#include "Interpreter/Core/Hardware.h"
#include "Interpreter/Core/Observer.h"
#include "Signatures.h"
#include "cg/Emit/EntrySignature.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;
using llvm::Expected;

std::string Entry::nameOutput(size_t output) const {
  size_t own = signature.getOutputs().size();
  return output < own               ? "output " + std::to_string(output)
         : output < countOutputs()  ? "the global @" + globals[output - own]
         : output == countOutputs() ? "what the program prints"
                                    : "what the program checks";
}

/// Of the `positions` in `outputs`, the one that is most like `wanted`.
static std::optional<size_t> chooseOutput(ArrayRef<size_t> positions,
                                          ArrayRef<HostTensor> outputs,
                                          const HostTensor &wanted) {
  std::optional<size_t> best;
  int64_t mostAlike = -1;
  for (size_t position : positions) {
    const HostTensor &got = outputs[position];
    if (got.type.element != wanted.type.element ||
        got.type.shape.size() != wanted.type.shape.size())
      continue;
    int64_t alike = got.type == wanted.type;
    for (int64_t i = 0;
         positions.size() > 1 && alike && i < got.type.getNumElements(); ++i)
      alike += !(std::abs(got.getDouble(i) - wanted.getDouble(i)) >
                 0.01 * std::abs(wanted.getDouble(i)));
    if (alike > mostAlike)
      std::tie(best, mostAlike) = std::pair(position, alike);
  }
  return best;
}

static HostTensor toTensor(const interp::Shadows &shadows) {
  ElementType f64 = *ElementType::parse("f64");
  HostTensor tensor =
      llvm::cantFail(HostTensor::create({f64, {std::ssize(shadows.values)}}));
  for (auto [i, value] : llvm::enumerate(shadows.values))
    tensor.setBits(i, f64.fromDouble(value));
  return tensor;
}

/// What `result` has in the global `name`, in the shape of `like` if there is
/// one. A step may drop a global or change its type, and a device does not show
/// it; all its elements are then unknown.
static interp::GlobalState takeGlobal(CallResult &result, StringRef name,
                                      const HostTensor *like) {
  auto found = result.globals.find(name);
  bool isFound = found != result.globals.end();
  if (!like)
    return isFound ? std::move(found->second)
                   : interp::GlobalState{toTensor({}), {}};
  size_t count = like->type.getNumElements();
  if (isFound && found->second.values.type.element == like->type.element &&
      found->second.values.unknown.size() == count) {
    found->second.values.type = like->type;
    return std::move(found->second);
  }
  interp::GlobalState absent{
      *like, {std::vector<double>(count), std::vector<double>(count)}};
  absent.values.unknown.assign(count, true);
  return absent;
}

Expected<CallResult> Entry::run(const Program &program, const Call &call,
                                ArrayRef<HostTensor> like, bool isInterpreted,
                                Execute execute) const {
  func::FuncOp function = program.findEntry(signature.name);
  FailureOr<Signature> own =
      function ? getSignature(function) : FailureOr<Signature>();
  if (!program.getModule())
    return CallResult{.problem = program.describeAbsence()};
  if (failed(own))
    return CallResult{.problem = "@" + signature.name +
                                 " is no function that can be interpreted"};
  std::unique_ptr<SourceViews> views =
      isInterpreted && !like.empty()
          ? SourceViews::add(function, *own, signature, call, conditions.data)
          : nullptr;
  if (views)
    own = views->signature;
  std::optional<Call> data =
      views ? views->call
            : adaptCall(call, like.take_front(signature.results.size()), *own);
  if (!data)
    return CallResult{.problem =
                          "the arguments of @" + own->name + " have changed"};
  CallResult result;
  if (llvm::Error error = execute(function, *own, *data).moveInto(result))
    return error;
  if (!result.hasOutputs())
    return result;

  size_t outputCount = signature.getOutputs().size();
  if (!like.empty()) {
    std::vector<HostTensor> outputs = std::exchange(result.outputs, {});
    std::vector<interp::Shadows> shadows = std::exchange(result.shadows, {});
    for (auto [output, wanted] :
         llvm::enumerate(like.take_front(outputCount))) {
      std::optional<size_t> position =
          chooseOutput(findOutput(signature, output, *own), outputs, wanted);
      if (!position)
        return CallResult{.problem = nameOutput(output) +
                                     " is gone, or has another type"};
      result.outputs.push_back(outputs[*position]);
      if (!shadows.empty())
        result.shadows.push_back(shadows[*position]);
    }
    llvm::append_range(result.shadows, ArrayRef(shadows).take_back(2));
  }
  for (auto [number, name] : llvm::enumerate(globals)) {
    interp::GlobalState state = takeGlobal(
        result, name, like.empty() ? nullptr : &like[outputCount + number]);
    result.outputs.push_back(std::move(state.values));
    if (!result.shadows.empty())
      result.shadows.insert(result.shadows.end() - 2, std::move(state.shadows));
  }
  for (const interp::Shadows &extra : ArrayRef(result.shadows).take_back(2))
    result.outputs.push_back(toTensor(extra));
  return result;
}

static void sortByValue(interp::Shadows &shadows) {
  auto pairs = llvm::to_vector_of<std::tuple<double, double>>(
      llvm::zip(shadows.values, shadows.errors));
  llvm::sort(pairs, [](auto a, auto b) {
    return std::strong_order(std::get<0>(a), std::get<0>(b)) < 0;
  });
  for (auto [i, pair] : llvm::enumerate(pairs))
    std::tie(shadows.values[i], shadows.errors[i]) = pair;
}

CallResult Entry::interpret(const Program &program, const Call &call,
                            ArrayRef<HostTensor> like,
                            const interp::Shadowing *shadowing,
                            interp::Observer *observer) {
  constexpr int64_t sampledWorkgroups = 8;
  interp::Options options = conditions.interpreter;
  options.seed = conditions.data.seed;
  options.jobs = observer && observer->looksIntoKernels() ? 1 : conditions.jobs;
  options.observer = observer;
  options.shadowing = shadowing;
  options.maxSteps = budget.limit;
  options.checks &= isChecked;
  auto execute = [&](func::FuncOp function, const Signature &own,
                     const Call &data) {
    if (!options.subgroupSize && laterSubgroupSize &&
        !interp::Hardware::find(function).isSubgroupSizeKnown)
      options.subgroupSize = laterSubgroupSize;
    while (true) {
      options.sample = tooLarge.contains(program.id) ? sampledWorkgroups : 0;
      CallResult result = interpretCall(function, own, data, options);
      if (printsInAnyOrder && !result.shadows.empty())
        sortByValue(result.shadows.end()[-2]);
      budget.totalUsed += result.steps;
      if (result.kind != CallResult::Kind::OutOfSteps) {
        budget.mostUsed = std::max(budget.mostUsed, result.steps);
        return result;
      }
      // A lower limit is for data that makes a short program long.
      if (result.isEndless() ||
          budget.limit < conditions.interpreter.maxSteps ||
          !program.hasLaunches() || !tooLarge.insert(program.id).second)
        return result;
    }
  };
  return llvm::cantFail(
      run(program, call, like, /*isInterpreted=*/true, execute));
}

Expected<CallResult> Entry::launch(const Program &program,
                                   const DeviceProgram &device,
                                   const Call &call,
                                   ArrayRef<HostTensor> like) const {
  return run(program, call, like, /*isInterpreted=*/false,
             [&](func::FuncOp, const Signature &own, const Call &data) {
               return device.call(own, data);
             });
}
