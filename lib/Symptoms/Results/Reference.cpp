#include "Reference.h"

#include "Signatures.h"
#include "cg/Emit/EntrySignature.h"
#include "cg/Interpreter/Interpreter.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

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
  if (auto refusal = interp::checkArgumentSizes(
          function, signature, conditions.data, conditions.interpreter))
    return createStringError(refusal->getMessage());
  if (Error error = prepareCall(signature, conditions.data).moveInto(call))
    return error;
  int64_t longestExtent = 64;
  for (const Placement &argument : call.arguments)
    for (int64_t extent : argument.type.shape)
      longestExtent = std::max(longestExtent, extent);
  rounding = Rounding::estimate(function, longestExtent);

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
  interp::Options options = conditions.interpreter;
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

std::optional<Call> Reference::adapt(const Call &data,
                                     const Signature &own) const {
  return adaptCall(
      data, ArrayRef(expected.outputs).take_front(signature.results.size()),
      own);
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
