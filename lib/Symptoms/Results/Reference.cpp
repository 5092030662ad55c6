#include "Reference.h"

#include "Constants.h"
#include "cg/Interpreter/Failure.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;
using interp::Shadowing;
using Measure = Shadowing::Measure;

/// Rounding that is this many times as coarse has lost precision. Two orders of
/// a sum differ by under 2, and bf16 from f16 by 8.
constexpr double precisionMargin = 5;

const Shadowing Reference::inputRules{.tieMargin = errorMargin};

Judgement Judgement::of(const CallResult &unfinished) {
  if (unfinished.kind != CallResult::Kind::Faulted)
    return unknown(unfinished.problem);
  return {Kind::Wrong,
          {.place = unfinished.place,
           .detail = unfinished.problem,
           .notes = unfinished.notes,
           .signature = unfinished.faultKind},
          /*isRounded=*/true};
}

double Reference::getGap(const CallResult &a, const CallResult &b,
                         size_t output, int64_t position) {
  const HostTensor &x = a.outputs[output], &y = b.outputs[output];
  if (!x.type.element.isFloat())
    return x.getBits(position) == y.getBits(position)
               ? 0
               : std::max(1.0, std::abs(x.getDouble(position) -
                                        y.getDouble(position)));
  return getDistance(a.getValue(output, position),
                     b.getValue(output, position));
}

std::string Reference::formatElement(const CallResult &result, size_t output,
                                     int64_t position, bool isUnrounded) {
  const HostTensor &tensor = result.outputs[output];
  if (!isUnrounded)
    return tensor.type.element.formatValue(tensor.getBits(position));
  ElementType f64 = *ElementType::parse("f64");
  return f64.formatValue(f64.fromDouble(result.getValue(output, position)));
}

/// Whether two runs have outputs that can be compared.
static bool areAlike(const CallResult &a, const CallResult &b) {
  return a.hasOutputs() && b.hasOutputs() &&
         llvm::all_of(llvm::zip(a.outputs, b.outputs), [](auto pair) {
           return std::get<0>(pair).type == std::get<1>(pair).type;
         });
}

Reference::Reference(std::shared_ptr<Entry> entry, SharedProgram input,
                     Call call, CallResult truth)
    : call(std::move(call)), truth(std::move(truth)), entry(std::move(entry)),
      input(input), isQuantized(hasQuantization(input->getModule())),
      base(std::move(input)), expected(this->truth) {
  // No element is finer than its own type.
  for (auto [tensor, shadows] : llvm::zip(expected.outputs, expected.shadows)) {
    std::vector<double> &errors = precision.emplace_back(shadows.errors);
    const llvm::fltSemantics *type = tensor.type.element.getSemantics();
    double unit = type ? std::ldexp(1, -APFloat::semanticsPrecision(*type)) : 0;
    for (auto [error, value] : llvm::zip(errors, shadows.values))
      if (std::isfinite(value))
        error = std::max(error, unit * std::abs(value));
  }
  inputPrecision = precision;
}

CallResult Reference::run(const Program &program, const Shadowing *rules) {
  constexpr int64_t endlessFactor = 100;
  CallResult result = entry->interpret(program, call, truth.outputs, rules);
  if (result.isEndless() &&
      result.steps / endlessFactor > entry->budget.mostUsed)
    result.kind = CallResult::Kind::Faulted;
  // A sample prints only a part.
  if (rules && result.hasOutputs() && !(result.printed && truth.printed)) {
    size_t printed = entry->countOutputs();
    result.outputs[printed] = expected.outputs[printed];
    result.shadows[printed] = expected.shadows[printed];
  }
  return result;
}

CallResult Reference::run(const Program &program) {
  // A decision that is nearly in doubt must not be so here and not in `truth`.
  const Shadowing rules{.tieMargin = 1};
  return run(program, &rules);
}

CallResult Reference::observe(const Program &program, bool isRounded,
                              interp::Observer &observer) {
  return entry->interpret(program, call, truth.outputs,
                          isRounded ? nullptr : &inputRules, &observer);
}

/// All 0 if the program does not run.
Reference::Errors Reference::measure(const Program &program,
                                     const Shadowing &rules) {
  Shadowing own = rules;
  own.tieMargin = errorMargin;
  CallResult result = run(program, &own);
  Errors errors;
  for (auto [output, shadows] : llvm::enumerate(truth.shadows))
    errors.push_back(areAlike(result, truth)
                         ? std::move(result.shadows[output].errors)
                         : std::vector<double>(shadows.errors.size()));
  return errors;
}

std::optional<Reference::Difference>
Reference::findDifference(const CallResult &result, IsWrong isWrong) const {
  for (size_t output = 0; output < result.outputs.size(); ++output)
    if (std::optional<Mismatch> mismatch = findWrongElements(
            result.outputs[output], expected.outputs[output],
            [&](int64_t position) { return isWrong(output, position); }))
      return Difference{output, *mismatch};
  return std::nullopt;
}

Judgement Reference::accuse(const Difference &difference, StringRef verb,
                            const std::string &values) const {
  size_t outputs = entry->countOutputs();
  Finding finding{.place = {"@" + entry->signature.name},
                  .detail = entry->nameOutput(difference.output) + " " +
                            verb.str() + ": " + values,
                  .signature = difference.output < outputs ? "mismatch"
                               : difference.output == outputs
                                   ? "print"
                                   : "assertion failed"};
  if (!difference.mismatch.extent.empty())
    finding.notes.push_back(difference.mismatch.extent);
  Judgement judgement{Judgement::Kind::Wrong, finding};
  if (!difference.mismatch.element.empty())
    judgement.element = {difference.output, difference.mismatch.first};
  return judgement;
}

static SmallVector<StringRef> getSortedLines(StringRef text) {
  SmallVector<StringRef> lines(llvm::split(text, '\n'));
  llvm::sort(lines);
  return lines;
}

/// What differs beside the values: the text that is printed, or a shape.
std::optional<Judgement>
Reference::compareForms(const CallResult &result) const {
  for (auto [output, got, wanted] : llvm::enumerate(
           result.outputs,
           ArrayRef(expected.outputs).take_front(result.outputs.size())))
    if (got.type != wanted.type)
      return accuse({output, {}}, "differs",
                    "it is " + got.type.str() + ", not " + wanted.type.str());
  if (result.printed && expected.printed && !result.shadows.empty() &&
      (entry->printsInAnyOrder ? getSortedLines(*result.printed) !=
                                     getSortedLines(*expected.printed)
                               : result.printed != expected.printed))
    return accuse({entry->countOutputs(), {}}, "differs", "it is another text");
  return std::nullopt;
}

/// What `--rtol` allows an element, beyond what rounding does.
double Reference::getGivenBound(size_t output, int64_t position) const {
  double value = truth.getValue(output, position);
  return std::isfinite(value)
             ? entry->conditions.data.rtol.value_or(0) * std::abs(value)
             : 0;
}

bool Reference::isBeyondNoise(const CallResult &result, size_t output,
                              int64_t position) {
  constexpr double lastBits = 0x1p-44;
  double distance = getGap(result, expected, output, position);
  if (distance == 0 ||
      (std::isfinite(distance) &&
       distance <= lastBits * std::abs(expected.getValue(output, position)) +
                       getGivenBound(output, position)))
    return false;
  if (!noise)
    noise = measure(*base, {.measure = Measure::Slack});
  return distance > errorMargin * (*noise)[output][position];
}

bool Reference::isCoarser(const CallResult &result, size_t output,
                          int64_t position) const {
  constexpr double ofOpenZero = 1e-140;
  return judgesPrecision && output < entry->countOutputs() &&
         result.shadows[output].errors[position] >
             precisionMargin * precision[output][position] + ofOpenZero;
}

/// Whether a rounding that the program means may be gone.
bool Reference::isFiner(const CallResult &result, size_t output,
                        int64_t position) const {
  return isQuantized && output < entry->countOutputs() &&
         precisionMargin * result.shadows[output].errors[position] <
             expected.shadows[output].errors[position];
}

/// Code that works on the bits of floats can leave its shadows so uncertain
/// that they would excuse anything after it.
bool Reference::hasDrifted(const CallResult &result, size_t output,
                           int64_t position) const {
  return base != input && output < entry->countOutputs() &&
         getGap(result, expected, output, position) >
             errorMargin * inputPrecision[output][position] +
                 getGivenBound(output, position);
}

/// With `--rtol` or `--atol`, real runs have to agree that closely.
Judgement Reference::checkGivenBounds(const Program &program) {
  const DataOptions &data = entry->conditions.data;
  if (!data.rtol && !data.atol)
    return {};
  if (!realInput)
    realInput = run(*input, nullptr);
  CallResult real = run(program, nullptr);
  if (!areAlike(real, *realInput))
    return Judgement::of(real.hasOutputs() ? *realInput : real);
  auto difference = findDifference(real, [&](size_t output, int64_t position) {
    double distance = getGap(real, *realInput, output, position);
    if (!real.outputs[output].type.element.isFloat())
      return distance > 0;
    double rounding =
        data.rtol == 0 ? 0 : errorMargin * precision[output][position];
    return real.getValue(output, position) !=
               realInput->getValue(output, position) &&
           distance >
               getGivenBound(output, position) + data.atol.value_or(rounding);
  });
  if (!difference)
    return {};
  auto [output, mismatch] = *difference;
  Judgement judgement = accuse(
      *difference, "differs",
      mismatch.describe(formatElement(real, output, mismatch.first),
                        formatElement(*realInput, output, mismatch.first)));
  judgement.isRounded = true;
  return judgement;
}

bool Reference::agrees(const Program &program, const CallResult &result) {
  if (!result.hasOutputs() || result.kind > expected.kind ||
      compareForms(result) ||
      checkGivenBounds(program).kind != Judgement::Kind::Right)
    return false;
  return entry->conditions.data.atol ||
         !findDifference(result, [&](size_t output, int64_t position) {
           return isBeyondNoise(result, output, position) ||
                  isCoarser(result, output, position) ||
                  isFiner(result, output, position) ||
                  hasDrifted(result, output, position);
         });
}

/// Whether the real runs end with the same bits.
bool Reference::runsAlike(const Program &before, const Program &after) {
  CallResult old = run(before, nullptr), now = run(after, nullptr);
  return areAlike(old, now) && old.kind == now.kind &&
         old.printed == now.printed && old.isSampled == now.isSampled &&
         !findDifference(now, [&](size_t output, int64_t position) {
           return getGap(old, now, output, position) > 0;
         });
}

/// A fault counts if the real run has it too.
Judgement Reference::examineFault(const Program &after,
                                  const CallResult &result) {
  CallResult real = run(after, nullptr);
  if (real.kind == CallResult::Kind::Finished)
    return Judgement::unknown("without rounding, " + result.problem);
  return Judgement::of(real.kind == CallResult::Kind::Faulted ? real : result);
}

Judgement Reference::examineFunction(const Program &before,
                                     const Program &after,
                                     const CallResult &result) {
  auto differs = [&](size_t output, int64_t position) {
    return isBeyondNoise(result, output, position);
  };
  if (!findDifference(result, differs))
    return {};

  // The noise is that of roundings to 40 bits.
  constexpr double unitOfF32 = 0x1p-24, noiseToF32 = 0x1p16;
  auto rules = Approximation::find(before.getModule(), after.getModule());
  bool mayRelyOnOverflow = rules.after.approximation > 0;
  for (Shadowing *side : {&rules.before, &rules.after}) {
    side->measure = Measure::Slack;
    if (result.computesOnBits)
      side->approximation = std::max(side->approximation, unitOfF32);
  }
  bool mayApproximate = rules.after.approximation > 0;
  Errors slackBefore = mayApproximate ? measure(before, rules.before) : *noise,
         slackAfter = measure(after, rules.after);
  auto isUnexplained = [&](size_t output, int64_t position) {
    double slack = slackBefore[output][position] + slackAfter[output][position];
    // That floats travel as bits does not excuse all in a sum that overflows.
    if (std::isinf(slackBefore[output][position]) && !mayRelyOnOverflow)
      slack = (*noise)[output][position] * noiseToF32;
    return differs(output, position) &&
           getGap(result, expected, output, position) > errorMargin * slack;
  };
  std::optional<Difference> difference = findDifference(result, isUnexplained);

  // Code that counts on its own rounding can make its shadows meaningless. The
  // real run then changes nothing, or is right where the shadow is far off.
  if (difference && mayApproximate) {
    CallResult realBefore = run(before, nullptr),
               realAfter = run(after, nullptr);
    auto changes = [&](size_t output, int64_t position) {
      return getGap(realBefore, realAfter, output, position) > 0;
    };
    auto isConfirmed = [&](size_t output, int64_t position) {
      if (!isUnexplained(output, position))
        return false;
      double bound = errorMargin * precision[output][position];
      return output >= entry->countOutputs() ||
             getGap(result, truth, output, position) <= 4 * bound ||
             getGap(realAfter, truth, output, position) > bound;
    };
    if (areAlike(realBefore, truth) && areAlike(realAfter, truth) &&
        realAfter.kind == realBefore.kind &&
        realAfter.printed == realBefore.printed)
      difference = findDifference(realAfter, changes)
                       ? findDifference(result, isConfirmed)
                       : std::nullopt;
  }
  if (!difference)
    return {};
  auto [output, mismatch] = *difference;
  bool isBelowRounding = formatElement(result, output, mismatch.first) ==
                         formatElement(expected, output, mismatch.first);
  return accuse(
      *difference, "differs",
      mismatch.describe(
          formatElement(result, output, mismatch.first, isBelowRounding),
          formatElement(expected, output, mismatch.first, isBelowRounding)) +
          (isBelowRounding ? ", before rounding" : ""));
}

/// A suspect element is wrong if its real error has outgrown that before the
/// step, `allowed`, and the likely one of `measured`.
Judgement Reference::examineRealRuns(const Program &before,
                                     const Program &after,
                                     const CallResult &result,
                                     IsWrong isSuspect, const Errors &allowed,
                                     const Program &measured, StringRef verb) {
  if (!findDifference(result, isSuspect))
    return {};
  CallResult realBefore = run(before, nullptr), realAfter = run(after, nullptr);
  if (!areAlike(realBefore, truth) || !areAlike(realAfter, truth))
    return Judgement::of(realAfter.hasOutputs() ? realBefore : realAfter);
  Errors likely = measure(measured, {.measure = Measure::Rounding});
  auto getError = [&](size_t output, int64_t position) {
    return std::max({allowed[output][position], likely[output][position],
                     getGap(realBefore, truth, output, position)});
  };
  auto difference =
      findDifference(realAfter, [&](size_t output, int64_t position) {
        return isSuspect(output, position) &&
               realBefore.outputs[output].isKnown(position) &&
               getGap(realAfter, truth, output, position) >
                   precisionMargin * getError(output, position) +
                       getGivenBound(output, position);
      });
  if (!difference)
    return {};
  auto [output, mismatch] = *difference;
  std::string values =
      mismatch.describe(formatElement(realAfter, output, mismatch.first),
                        formatElement(truth, output, mismatch.first));
  if (getError(output, mismatch.first) > 0)
    llvm::raw_string_ostream(values)
        << llvm::format("; before the step it was good to %.2g",
                        getError(output, mismatch.first));
  Judgement judgement = accuse(*difference, verb, values);
  judgement.isRounded = true;
  return judgement;
}

Judgement Reference::examinePrecision(const Program &before,
                                      const Program &after,
                                      const CallResult &result) {
  // No approximation may be coarser than the program's own rounding, however
  // uncertain its shadow is.
  auto isSuspect = [&](size_t output, int64_t position) {
    return isCoarser(result, output, position) ||
           (isBeyondNoise(result, output, position) &&
            getGap(result, expected, output, position) >
                errorMargin * precision[output][position]);
  };
  Judgement judgement =
      examineRealRuns(before, after, result, isSuspect, precision, before,
                      "has lost precision");
  if (judgement.kind != Judgement::Kind::Right)
    return judgement;
  auto drifts = [&](size_t output, int64_t position) {
    return hasDrifted(result, output, position);
  };
  return examineRealRuns(before, after, result, drifts, inputPrecision, *input,
                         "differs");
}

/// The rounding is gone if the real run has come much nearer to the shadow.
Judgement Reference::examineQuantization(const Program &before,
                                         const Program &after,
                                         const CallResult &result) {
  auto isSuspect = [&](size_t output, int64_t position) {
    return isFiner(result, output, position);
  };
  if (!findDifference(result, isSuspect))
    return {};
  CallResult realBefore = run(before, nullptr), realAfter = run(after, nullptr);
  if (!areAlike(realBefore, truth) || !areAlike(realAfter, truth))
    return Judgement::of(realAfter.hasOutputs() ? realBefore : realAfter);
  auto difference =
      findDifference(realAfter, [&](size_t output, int64_t position) {
        return isSuspect(output, position) &&
               getGap(realBefore, truth, output, position) >
                   precisionMargin *
                           std::max(getGap(realAfter, truth, output, position),
                                    result.shadows[output].errors[position]) +
                       getGivenBound(output, position);
      });
  if (!difference)
    return {};
  auto [output, mismatch] = *difference;
  Judgement judgement = accuse(
      *difference, "is no longer quantized",
      mismatch.describe(formatElement(realAfter, output, mismatch.first),
                        formatElement(realBefore, output, mismatch.first)));
  judgement.isRounded = true;
  return judgement;
}

Judgement Reference::examine(const Program &before, const SharedProgram &after,
                             CallResult result) {
  // LLVM copies several elements as one integer, which the interpreter takes to
  // be unset if any of them is.
  llvm::SaveAndRestore checks(entry->isChecked);
  if (after->hasBitcode() &&
      result.faultKind == interp::getName(interp::FailureKind::Uninitialized)) {
    entry->isChecked = false;
    result = run(*after);
  }
  // LLVM is free to take floats apart as bits, which shadows do not survive.
  if (after->hasBitcode() && runsAlike(before, *after))
    return {};
  if (!result.hasOutputs())
    return examineFault(*after, result);
  Judgement judgement = compareForms(result).value_or(Judgement());
  if (judgement.kind == Judgement::Kind::Right)
    judgement = checkGivenBounds(*after);
  if (judgement.kind == Judgement::Kind::Right)
    judgement = examineFunction(before, *after, result);
  if (judgement.kind == Judgement::Kind::Right)
    judgement = examinePrecision(before, *after, result);
  if (judgement.kind == Judgement::Kind::Right)
    judgement = examineQuantization(before, *after, result);
  // A check that fails says more than the value that it was given. It may also
  // fail on the same value, if the step has changed what it expects.
  if (result.kind > expected.kind &&
      (judgement.kind == Judgement::Kind::Wrong ||
       result.shadows.back().values == expected.shadows.back().values))
    return Judgement::of(result);
  if (judgement.kind != Judgement::Kind::Right)
    return judgement;

  for (auto [errors, shadows] : llvm::zip(precision, result.shadows))
    for (auto [error, now] : llvm::zip(errors, shadows.errors))
      if (now > precisionMargin * error)
        error = now;
  base = after;
  expected = std::move(result);
  noise.reset();
  return judgement;
}

llvm::Expected<Judgement> Reference::judge(const Program &last,
                                           const Program &compiled,
                                           const DeviceProgram &device) {
  // About what Vulkan promises of `sin` or `log`, with the margin.
  constexpr double deviceApproximation = 1e-4;
  llvm::Expected<CallResult> result =
      entry->launch(compiled, device, call, truth.outputs);
  if (!result)
    return result.takeError();
  if (result->kind != CallResult::Kind::Finished)
    return Judgement::of(*result);
  if (std::optional<Judgement> judgement = compareForms(*result))
    return *judgement;
  CallResult real = run(last, nullptr);
  if (!areAlike(real, truth))
    return Judgement::unknown(real.problem);
  Errors likely = measure(last, {.measure = Measure::Rounding,
                                 .approximation = deviceApproximation});
  const DataOptions &data = entry->conditions.data;
  auto difference =
      findDifference(*result, [&](size_t output, int64_t position) {
        double distance = getGap(*result, truth, output, position);
        if (real.outputs[output].isKnown(position))
          distance =
              std::min(distance, getGap(*result, real, output, position));
        return distance >
               getGivenBound(output, position) +
                   data.atol.value_or(errorMargin *
                                      std::max(likely[output][position],
                                               precision[output][position]));
      });
  if (!difference)
    return Judgement();
  auto [output, mismatch] = *difference;
  return accuse(
      *difference, "differs",
      mismatch.describe(formatElement(*result, output, mismatch.first),
                        formatElement(truth, output, mismatch.first)));
}
