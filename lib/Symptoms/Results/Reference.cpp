#include "Reference.h"

#include "cg/Emit/EntrySignature.h"
#include "cg/Interpreter/Interpreter.h"

#include <random>

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

/// How many times the typical rounding error an element may be off.
constexpr double roundingMargin = 4;

Judgement Judgement::of(const CallResult &unfinished) {
  if (unfinished.kind != CallResult::Kind::Faulted)
    return unknown(unfinished.problem);
  return {Kind::Wrong,
          {.place = unfinished.place,
           .detail = unfinished.problem,
           .notes = unfinished.notes,
           .signature = unfinished.faultKind}};
}

static std::optional<Signature> findSignature(func::FuncOp function) {
  return function ? std::optional<Signature>(getSignature(function))
                  : std::nullopt;
}

Expected<std::unique_ptr<Reference>>
Reference::create(SharedIR root, StringRef name, const Conditions &conditions,
                  StepBudget &budget) {
  std::unique_ptr<Reference> reference(
      new Reference(std::move(root), conditions, budget));
  if (Error error = reference->establish(name))
    return error;
  return reference;
}

Error Reference::establish(StringRef name) {
  Program program(root.get());
  func::FuncOp function = program.findEntry(name);
  std::optional<Signature> own = findSignature(function);
  if (!own)
    return createStringError("the host cannot pass the arguments or results "
                             "of '" +
                             name + "'");
  signature = std::move(*own);
  if (auto refusal =
          interp::checkArgumentSizes(function, signature, conditions.data, {}))
    return createStringError(refusal->getMessage());
  if (Error error = prepareCall(signature, conditions.data).moveInto(call))
    return error;
  int64_t longestExtent = 64;
  for (const Placement &argument : call.arguments)
    for (int64_t extent : argument.type.shape)
      longestExtent = std::max(longestExtent, extent);
  rounding = Rounding::estimate(program.getModule(), longestExtent);

  expected = interpret(function, signature, call, /*runWhole=*/false);
  if (expected.kind != CallResult::Kind::Finished)
    standing = Judgement::of(expected);
  else if (!conditions.data.expectedOutputs.empty())
    applyExpectedOutputs();
  lastAccepted = expected.outputs;
  return Error::success();
}

/// The input program itself may not give what the user expects.
void Reference::applyExpectedOutputs() {
  std::string report;
  llvm::raw_string_ostream os(report);
  DataOptions data = conditions.data;
  data.outputs.clear();
  Expected<bool> matches = reportOutputs(signature, expected.outputs, data, os);
  if (!matches)
    standing = Judgement::unknown(toString(matches.takeError()));
  else if (!*matches)
    standing = {Judgement::Kind::Wrong,
                {.place = {"@" + signature.name},
                 .detail = StringRef(report).split('\n').first.str()}};
}

CallResult Reference::interpret(func::FuncOp function, const Signature &own,
                                const Call &data, bool runWhole,
                                interp::Observer *observer) {
  constexpr int64_t quickSteps = 50'000'000, sampledWorkgroups = 8;
  interp::Options options;
  options.seed = conditions.data.seed;
  options.jobs = observer ? 1 : conditions.jobs;
  options.observer = observer;
  bool launches = function->getParentOp()
                      ->walk([](Operation *op) {
                        return isa<gpu::LaunchOp, gpu::LaunchFuncOp>(op)
                                   ? WalkResult::interrupt()
                                   : WalkResult::advance();
                      })
                      .wasInterrupted();
  auto run = [&] {
    CallResult result = interpretCall(function, own, data, options);
    if (result.kind != CallResult::Kind::OutOfSteps)
      budget.mostUsed = std::max(budget.mostUsed, result.steps);
    return result;
  };
  bool maySample = launches && !runWhole;
  if (maySample && !isLarge) {
    options.maxSteps = std::min(quickSteps, budget.limit);
    if (CallResult result = run(); result.kind != CallResult::Kind::OutOfSteps)
      return result;
    isLarge = true;
  }
  options.maxSteps = budget.limit;
  options.sample = maySample ? sampledWorkgroups : 0;
  return run();
}

std::pair<Call, CallResult>
Reference::rerun(function_ref<uint64_t(ElementType, uint64_t)> change) {
  Call other = call;
  for (auto [index, argument] : llvm::enumerate(signature.arguments)) {
    if (!argument.isInput || !argument.port.element.isFloat())
      continue;
    HostTensor tensor = call.readArgument(index);
    for (int64_t i = 0, end = tensor.type.getNumElements(); i < end; ++i)
      tensor.setBits(i, change(tensor.type.element, tensor.getBits(i)));
    const Placement &place = other.arguments[index];
    llvm::copy(tensor.bytes,
               other.storages[place.storage].bytes.begin() + place.byteOffset);
  }
  Program program(root.get());
  CallResult result = interpret(program.findEntry(signature.name), signature,
                                other, /*runWhole=*/false);
  return {std::move(other), std::move(result)};
}

static bool canHold(const Port &port, const HostType &type) {
  return port.element == type.element &&
         llvm::equal(port.shape, type.shape,
                     [](const std::optional<Expr> &extent, int64_t size) {
                       return !extent ||
                              extent->getLiteral().value_or(size) == size;
                     });
}

std::optional<Call> Reference::adapt(const Call &data,
                                     const Signature &own) const {
  Call adapted = data;
  // Results may have become further arguments.
  ArrayRef<HostTensor> results =
      ArrayRef(expected.outputs).take_front(signature.results.size());
  for (const Argument &argument :
       llvm::drop_begin(own.arguments, std::min(own.arguments.size(),
                                                data.arguments.size()))) {
    results = results.drop_until([&](const HostTensor &result) {
      return canHold(argument.port, result.type);
    });
    if (results.empty())
      return std::nullopt;
    const HostType &type = results.consume_front().type;
    adapted.arguments.push_back({type, adapted.storages.size()});
    adapted.storages.push_back({std::vector<uint8_t>(
        type.getNumBytes(), getPoisonByte(type.element))});
  }
  if (!llvm::equal(own.arguments, adapted.arguments,
                   [](const Argument &argument, const Placement &place) {
                     return canHold(argument.port, place.type);
                   }))
    return std::nullopt;
  return adapted;
}

Allowance Reference::getAllowance(ElementType type) const {
  const DataOptions &data = conditions.data;
  if (data.rtol || data.atol) {
    Tolerance given = Tolerance::get(type, data.rtol, data.atol);
    return {given.rtol, given.atol, /*isPerElement=*/true};
  }
  if (!type.isFloat() || rounding.relative == 0)
    return {};
  // An expansion of `exp` or `tanh` is good to some units in the last place of
  // an f32.
  constexpr double approximation = 1e-5;
  return {roundingMargin * rounding.relative +
          (rounding.approximates ? approximation : 0)};
}

/// Cancellation, a steep function or a near tie makes much of a small rounding
/// error. How much shows when the inputs change in their last bit.
Allowance Reference::widen(size_t output, Allowance allowance) {
  constexpr unsigned runs = 3;
  constexpr double noiseMargin = 4, mostWidening = 64;
  if (allowance.isPerElement || rounding.relative == 0)
    return allowance;
  if (!perturbed) {
    std::mt19937 random(conditions.data.seed);
    perturbed.emplace();
    for (unsigned run = 0; run < runs; ++run)
      if (CallResult result = rerun([&](ElementType type, uint64_t bits) {
                                bool isPlain =
                                    std::isnormal(type.toDouble(bits));
                                return bits ^ (isPlain ? random() % 2 : 0);
                              }).second;
          result.kind == CallResult::Kind::Finished)
        perturbed->push_back(std::move(result.outputs));
  }
  const HostTensor &wanted = expected.outputs[output];
  double noise = 0;
  for (const std::vector<HostTensor> &outputs : *perturbed) {
    const HostTensor &other = outputs[output];
    for (int64_t i = 0, end = wanted.type.getNumElements();
         other.type == wanted.type && i < end; ++i) {
      double change = std::abs(other.getDouble(i) - wanted.getDouble(i));
      if (!other.isKnown(i) || !wanted.isKnown(i) || !std::isfinite(change))
        continue;
      noise = std::max(noise, change);
      allowance.flips += change != 0 && rounding.longestSum > 1;
    }
  }
  allowance.absolute +=
      std::min(noiseMargin * noise, mostWidening * allowance.relative *
                                        std::max(getTypicalSize(wanted), 1.0));
  return allowance;
}

/// A long sum in a narrow type rounds away more than one of its terms. On small
/// integers it rounds nothing, in any order.
const std::optional<Reference::ExactProbe> &Reference::getExactProbe() {
  if (exactProbe)
    return *exactProbe;
  exactProbe.emplace();
  const DataOptions &data = conditions.data;
  bool isRandom = llvm::none_of(data.inputs, [](StringRef input) {
    return input.contains('=') || input.contains('@');
  });
  if (!isRandom || data.rtol || data.atol || rounding.approximates ||
      rounding.longestSum == 1 || call.arguments.empty())
    return *exactProbe;
  double largest = std::ldexp(0.5, rounding.precision);
  auto isExact = [&](const HostTensor &output) {
    return !output.type.element.isFloat() ||
           llvm::all_of(llvm::seq(output.type.getNumElements()),
                        [&](int64_t i) {
                          double value = output.getDouble(i);
                          return value == std::round(value) &&
                                 std::abs(value) <= largest;
                        });
  };
  for (double threshold : {0.25, 0.875}) {
    auto [integers, result] = rerun([&](ElementType type, uint64_t bits) {
      double value = type.toDouble(bits);
      return type.fromDouble((value > threshold) - (value < -threshold));
    });
    if (result.kind == CallResult::Kind::Finished &&
        llvm::all_of(result.outputs, isExact))
      return *exactProbe = {std::move(integers), std::move(result.outputs)};
  }
  return *exactProbe;
}

/// The positions among the outputs of `own` at which that output of `original`
/// may be. Bufferization makes outputs of inputs, and may drop results or turn
/// them into arguments.
static SmallVector<size_t> findOutput(const Signature &original, size_t output,
                                      const Signature &own) {
  auto listWritten = [](const Signature &signature) {
    SmallVector<size_t> indices;
    for (auto [index, argument] : llvm::enumerate(signature.arguments))
      if (argument.isOutput)
        indices.push_back(index);
    return indices;
  };
  SmallVector<size_t> written = listWritten(own);
  if (output >= original.results.size()) {
    auto *found = llvm::find(
        written, listWritten(original)[output - original.results.size()]);
    if (found == written.end())
      return {};
    return {own.results.size() + (found - written.begin())};
  }
  if (own.results.size() == original.results.size())
    return {output};
  return llvm::to_vector(
      llvm::reverse(llvm::seq(own.results.size() + written.size())));
}

Judgement Reference::compare(const Signature &own, ArrayRef<HostTensor> actual,
                             ArrayRef<HostTensor> wanted,
                             function_ref<Allowance(size_t)> allow) const {
  Judgement overall;
  for (auto [output, want] : llvm::enumerate(wanted)) {
    std::string name = "output " + std::to_string(output);
    Judgement best = Judgement::unknown(name + " is gone, or has another type");
    for (size_t position : findOutput(signature, output, own)) {
      const HostTensor &got = actual[position];
      if (got.type.element != want.type.element ||
          got.type.shape.size() != want.type.shape.size() || best.isRight())
        continue;
      std::optional<Mismatch> mismatch =
          got.type == want.type
              ? compareWithin(got, want, allow(output))
              : Mismatch{"it is " + got.type.str() + ", not " + want.type.str(),
                         ""};
      if (!mismatch) {
        best = {};
      } else if (best.kind == Judgement::Kind::Unknown) {
        best = {Judgement::Kind::Wrong,
                {.place = {"@" + signature.name},
                 .detail = name + " differs: " + mismatch->first,
                 .signature = "mismatch"}};
        if (!mismatch->extent.empty())
          best.finding.notes.push_back(mismatch->extent);
      }
    }
    if (best.kind > overall.kind)
      overall = std::move(best);
  }
  return overall;
}

/// Numbers are printed with six digits, and threads print in any order.
static bool isPrintedAlike(StringRef actual, StringRef wanted,
                           double relative) {
  auto getSortedLines = [](StringRef text) {
    SmallVector<StringRef> lines(llvm::split(text, '\n'));
    llvm::sort(lines);
    return lines;
  };
  SmallVector<StringRef> got, want;
  llvm::SplitString(actual, got, " \n,()[]");
  llvm::SplitString(wanted, want, " \n,()[]");
  auto isAlike = [&](StringRef a, StringRef b) {
    double x = 0, y = 0;
    return a == b || a.starts_with("0x") ||
           (relative > 0 && !a.getAsDouble(x) && !b.getAsDouble(y) &&
            std::abs(x - y) <= (relative + 1e-5) * std::max(std::abs(y), 1.0));
  };
  return llvm::equal(got, want, isAlike) ||
         getSortedLines(actual) == getSortedLines(wanted);
}

Judgement Reference::judge(const Signature &own, Execute execute,
                           bool isOnDevice) {
  std::optional<Call> data = adapt(call, own);
  if (!data)
    return Judgement::unknown("the arguments of @" + own.name +
                              " have changed");
  CallResult result = execute(*data);
  constexpr int64_t endlessFactor = 1000;
  if (result.kind == CallResult::Kind::OutOfSteps &&
      StringRef(result.problem).contains("loop has not ended") &&
      result.steps / endlessFactor > expected.steps)
    result.kind = CallResult::Kind::Faulted;
  if (result.kind != CallResult::Kind::Finished)
    return Judgement::of(result);

  auto allow = [&](size_t output) {
    // What Vulkan promises of `sin` or `exp`.
    constexpr double deviceApproximation = 1e-3;
    Allowance allowance = getAllowance(expected.outputs[output].type.element);
    if (isOnDevice && rounding.approximates && !allowance.isPerElement)
      allowance.relative += deviceApproximation;
    return allowance;
  };
  Judgement judgement = compare(own, result.outputs, expected.outputs, allow);
  if (judgement.kind == Judgement::Kind::Wrong)
    judgement =
        compare(own, result.outputs, expected.outputs,
                [&](size_t output) { return widen(output, allow(output)); });
  if (!judgement.isRight())
    return judgement;
  if (result.printed && expected.printed &&
      !isPrintedAlike(*result.printed, *expected.printed,
                      roundingMargin * rounding.relative))
    return {Judgement::Kind::Wrong,
            {.place = {"@" + own.name},
             .detail = "the program prints something else",
             .signature = "print"}};

  auto allowNothing = [](size_t) { return Allowance(); };
  if (!compare(own, result.outputs, lastAccepted, allowNothing).isRight() &&
      getExactProbe()) {
    CallResult exact = execute(*adapt(getExactProbe()->call, own));
    if (exact.kind == CallResult::Kind::Finished)
      judgement =
          compare(own, exact.outputs, getExactProbe()->outputs, allowNothing);
    if (!judgement.isRight()) {
      judgement.finding.notes.emplace_back(
          "that is with the inputs rounded to -1, 0 and 1, on which all sums "
          "are exact");
      return judgement;
    }
    if (result.outputs.size() == lastAccepted.size())
      lastAccepted = result.outputs;
  }
  return {result.isSampled ? Judgement::Kind::RightInSample
                           : Judgement::Kind::Right};
}

Judgement Reference::judge(const Program &program, bool runWhole) {
  func::FuncOp function = program.findEntry(signature.name);
  std::optional<Signature> own = findSignature(function);
  if (!own)
    return Judgement::unknown("@" + signature.name +
                              " is no function that can be interpreted");
  return judge(
      *own,
      [&](const Call &data) {
        return interpret(function, *own, data, runWhole);
      },
      /*isOnDevice=*/false);
}

Expected<Judgement> Reference::judge(const Program &program,
                                     const DeviceProgram &device) {
  std::optional<Signature> own =
      findSignature(program.findEntry(signature.name));
  if (!own)
    return createStringError("@" + signature.name + " is not in the result");
  std::optional<std::string> problem;
  Judgement judgement = judge(
      *own,
      [&](const Call &data) {
        Expected<CallResult> result = device.call(*own, data);
        if (!result)
          problem = toString(result.takeError());
        return problem ? CallResult() : std::move(*result);
      },
      /*isOnDevice=*/true);
  if (problem)
    return createStringError(*problem);
  return judgement;
}

CallResult Reference::observe(const Program &program,
                              interp::Observer &observer) {
  func::FuncOp function = program.findEntry(signature.name);
  std::optional<Signature> own = findSignature(function);
  std::optional<Call> data = own ? adapt(call, *own) : std::nullopt;
  return data ? interpret(function, *own, *data, /*runWhole=*/false, &observer)
              : CallResult();
}
