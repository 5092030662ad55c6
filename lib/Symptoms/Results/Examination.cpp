#include "Examination.h"

#include "Analysis/RunnerPrograms.h"
#include "Constants.h"
#include "Interpreter/Core/Hardware.h"
#include "Interpreter/Ops/ParallelLoop.h"
#include "Runtime/RunnerLibrary.h"
#include "Support/Walk.h"
#include "cg/Emit/EntrySignature.h"
#include "cg/Interpreter/Failure.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;
using llvm::Expected;

/// Budgets in steps of the interpreter, so that a verdict does not depend on
/// the machine: for running every state, and for further data sets.
constexpr int64_t scanSteps = 60'000'000, dataSteps = 1'200'000'000;

/// The size of a subgroup in the first state that says; 0 if none does.
static int64_t findSubgroupSize(States &states, StringRef name) {
  for (size_t state : states.changed)
    if (func::FuncOp function = states.getProgram(state)->findEntry(name))
      if (auto hardware = interp::Hardware::find(function);
          hardware.isSubgroupSizeKnown)
        return hardware.subgroupSize;
  return 0;
}

/// Whether `op` prints from threads or parallel iterations, or prints the log
/// that they leave.
static bool printsInParallel(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (auto call = dyn_cast<func::CallOp>(op))
    return call.getCallee() == printLogFunctionName;
  return (name.starts_with("linalg.") ||
          llvm::is_contained({"gpu.launch", "gpu.module", "spirv.module",
                              "scf.forall", "scf.parallel", "affine.parallel",
                              "async.execute"},
                             name)) &&
         interp::mayReach(op, isPrint);
}

Expected<std::unique_ptr<Examination>>
Examination::create(States &states, size_t first, StringRef name,
                    const Conditions &conditions, StepBudget &budget) {
  SharedProgram program = states.getProgram(first);
  func::FuncOp function = program->findEntry(name);
  FailureOr<Signature> signature = getSignature(function);
  if (failed(signature))
    return llvm::createStringError(
        "the host cannot pass the arguments or results of '" + name + "'");
  Expected<Inputs> inputs = Inputs::create(function, *signature, conditions);
  if (!inputs)
    return inputs.takeError();
  auto entry = std::make_shared<Entry>(*signature, conditions, budget);
  entry->printsInAnyOrder = anyOp(program->getModule(), printsInParallel);
  if (program->hasLaunches())
    entry->laterSubgroupSize = findSubgroupSize(states, name);
  for (memref::GlobalOp global : listVariables(function))
    entry->globals.push_back(global.getName().str());
  Coverage coverage(function, signature->getOutputs().size(),
                    inputs->areDrawn());
  std::unique_ptr<Examination> examination(
      new Examination(states, first, std::move(entry), std::move(*inputs),
                      std::move(coverage)));
  examination->establish();
  return examination;
}

/// Runs the input program. Checks that it fails without rounding are no fault.
bool Examination::probe(const Call &call) {
  constexpr int64_t margin = 8, leastSteps = 10'000'000;
  // Data must not make a loop run for much longer than it first did.
  StepBudget &budget = entry->budget;
  int64_t limit = budget.limit;
  if (firstReference && !firstReference->truth.isSampled)
    budget.limit = std::min(
        limit, std::max(margin * firstReference->truth.steps, leastSteps));
  probed = entry->interpret(*states.getProgram(first), call, {},
                            &Reference::inputRules);
  budget.limit = limit;
  return probed.hasOutputs();
}

std::shared_ptr<Reference> Examination::makeReference(const Recipe &recipe) {
  report(recipe, first);
  std::optional<Call> call =
      inputs.make(recipe, [&](const Call &data) { return probe(data); });
  if (!call)
    return nullptr;
  SharedProgram input = states.getProgram(first);
  auto reference = std::make_shared<Reference>(entry, input, std::move(*call),
                                               std::move(probed));
  reference->judgesPrecision =
      !inputs.areDrawn() ||
      !(recipe.set->hasSubnormals ||
        (recipe.set->isLarge && hasRunningProduct(input->getModule())));
  return reference;
}

/// The input program itself may fail a check, or not give what the user
/// expects.
Judgement Examination::checkRealInput(const Call &call) {
  DataOptions data = entry->conditions.data;
  const CallResult &truth = firstReference->truth;
  if (data.expectedOutputs.empty() && truth.shadows.back().values.empty())
    return {};
  CallResult real =
      entry->interpret(*states.getProgram(first), call, {}, nullptr);
  if (real.kind != CallResult::Kind::Finished)
    return Judgement::of(real);
  if (data.expectedOutputs.empty())
    return {};
  std::string report;
  llvm::raw_string_ostream os(report);
  data.outputs.clear();
  real.outputs.resize(entry->signature.getOutputs().size());
  Expected<bool> matches =
      reportOutputs(entry->signature, real.outputs, data, os);
  if (!matches)
    return Judgement::unknown(toString(matches.takeError()));
  if (*matches)
    return {};
  return {Judgement::Kind::Wrong,
          {.place = {"@" + getName()},
           .detail = StringRef(report).split('\n').first.str()}};
}

/// A loop that some data makes endless must not take the whole budget each
/// time.
void Examination::fitInputs() {
  constexpr int64_t quickSteps = 20'000'000;
  int64_t &limit = entry->budget.limit;
  bool isHopeless = false, mayBeLong = true;
  llvm::SaveAndRestore quick(limit, std::min(limit, quickSteps));
  inputs.fit([&](const Call &call) {
    if (isHopeless || probe(call))
      return !isHopeless;
    isHopeless = probed.kind == CallResult::Kind::Unsupported;
    if (probed.kind != CallResult::Kind::OutOfSteps || probed.isEndless() ||
        !std::exchange(mayBeLong, false))
      return false;
    limit = quick.get();
    if (!probe(call))
      limit = std::min(limit, quickSteps);
    return probed.hasOutputs();
  });
}

void Examination::establish() {
  fitInputs();
  for (recipes = inputs.listRecipes(); !recipes.empty();
       recipes.erase(recipes.begin())) {
    firstReference = makeReference(recipes.front());
    if (firstReference) {
      standing = checkRealInput(firstReference->call);
      return;
    }
    if (standing.kind == Judgement::Kind::Right)
      standing = Judgement::of(probed);
    // Other data gives the interpreter no more ops or steps, and data on which
    // all values are alike would hide a race.
    if (standing.kind == Judgement::Kind::Unknown ||
        probed.faultKind == interp::getName(interp::FailureKind::DataRace))
      return;
  }
  if (inputs.haveChosenSizes())
    standing = Judgement::unknown("no sizes were found on which it is defined, "
                                  "so give them with --input: " +
                                  standing.finding.detail);
}

void Examination::report(const Recipe &recipe, size_t state) const {
  if (entry->conditions.showProgress)
    entry->conditions.showProgress(llvm::formatv(
        "running @{0} {1}, on the data set '{2}'", getName(),
        state ? "after step " + std::to_string(state) : "as it came",
        recipe.set->name));
}

/// The next state to run, after `low` and up to `last`.
std::optional<size_t> Examination::chooseState(size_t low, size_t last,
                                               bool scans, bool bisects) const {
  auto open =
      llvm::filter_to_vector(states.getBetween(low, last), [&](size_t state) {
        return !unjudged.contains(state);
      });
  if (open.empty())
    return std::nullopt;
  if (scans)
    return open.front();
  for (auto [i, state] : llvm::enumerate(open))
    if (approximated.contains(state))
      return open[i - (i > 0)];
  return bisects ? open[open.size() / 2] : open.back();
}

/// A fault lasts, so unless every state is run, the last one shows whether
/// there is one, and bisection where it came. `right` gets the last state that
/// is.
std::optional<Accusation>
Examination::followShadows(const Recipe &recipe,
                           const std::shared_ptr<Reference> &reference,
                           size_t last, bool scans, size_t &right) {
  int64_t scanEnd = entry->budget.totalUsed + scanSteps;
  std::optional<std::pair<size_t, CallResult>> differing;
  // The outputs of `right` if that was sampled, and the last state that was
  // not.
  std::optional<std::vector<HostTensor>> sample;
  size_t whole = right = first;
  auto accept = [&](size_t state, const CallResult &result) {
    right = state;
    whole = result.isSampled ? whole : state;
    sample = result.isSampled ? std::optional(result.outputs) : std::nullopt;
  };
  while (true) {
    if (scans && entry->budget.totalUsed + reference->truth.steps > scanEnd) {
      scans = false;
      hasSkippedStates |= states.getBetween(right, last).size() > 1;
    }
    if (std::optional<size_t> state =
            chooseState(right, differing ? differing->first - 1 : last, scans,
                        differing.has_value())) {
      report(recipe, *state);
      SharedProgram program = states.getProgram(*state);
      CallResult result = reference->run(*program);
      if (!result.hasOutputs() && result.kind != CallResult::Kind::Faulted) {
        unjudged[*state] = result.problem;
      } else if (reference->agrees(*program, result)) {
        accept(*state, result);
      } else {
        differing = {*state, std::move(result)};
      }
      continue;
    }
    if (!differing)
      break;
    auto [state, result] = *std::exchange(differing, std::nullopt);
    Judgement judgement = reference->examine(*states.getProgram(right),
                                             states.getProgram(state), result);
    if (judgement.kind == Judgement::Kind::Wrong) {
      // A sample may have missed what an earlier step did.
      auto element = judgement.element;
      bool isSure = !sample || !element ||
                    (*sample)[element->first].isKnown(element->second);
      return Accusation{state, isSure ? right : whole, std::move(judgement),
                        reference};
    }
    if (judgement.kind == Judgement::Kind::Unknown) {
      unjudged[state] = judgement.finding.detail;
      continue;
    }
    approximated.insert(state);
    accept(state, result);
  }
  isSampled |= sample || reference->truth.isSampled;
  return std::nullopt;
}

/// As `followShadows`, and then on through the states that have library code.
std::optional<Accusation>
Examination::follow(const Recipe &recipe,
                    const std::shared_ptr<Reference> &reference, size_t last,
                    bool scans, size_t &right) {
  size_t linked = states.findLibraryCode();
  if (linked <= first || linked > last)
    return followShadows(recipe, reference, last, scans, right);
  if (auto earlier = followShadows(recipe, reference, linked - 1, scans, right))
    return earlier;
  SharedProgram source = states.getProgram(right);
  std::optional<Accusation> accusation;
  while (std::optional<size_t> state =
             chooseState(right, accusation ? accusation->state - 1 : last,
                         /*scans=*/false, accusation.has_value())) {
    report(recipe, *state);
    Judgement judgement = reference->judgeLibraryCode(
        *source, *states.getProgram(*state), isSampled);
    if (judgement.kind == Judgement::Kind::Right)
      right = *state;
    else if (judgement.kind == Judgement::Kind::Unknown)
      unjudged[*state] = judgement.finding.detail;
    else
      accusation = {*state, right, std::move(judgement), reference};
  }
  if (!accusation)
    return std::nullopt;
  accusation->lastRight = right;
  if (accusation->state == linked && states.isPart())
    accusation->judgement.finding.notes.emplace_back(
        "it shows once the math library is linked in, before LLVM optimizes");
  return accusation;
}

void Examination::describeData(const Recipe &recipe,
                               Accusation &accusation) const {
  Finding &finding = accusation.judgement.finding;
  if (!inputs.areDrawn())
    return;
  finding.dataSet = recipe.set->name;
  finding.inputs = inputs.spell(accusation.reference->call);
}

/// Null if the input program is undefined on the data. A long run is not spent
/// on data that overflows either, unless there is no other.
std::shared_ptr<Reference>
Examination::makeTellingReference(const Recipe &recipe) {
  std::shared_ptr<Reference> reference =
      &recipe == &recipes.front() ? firstReference : makeReference(recipe);
  bool isLastChance = &recipe == &recipes.back() && recipesRun.empty();
  if (reference && reference->truth.steps > scanSteps / 4 &&
      !coverage.isTelling(reference->truth) && !isLastChance)
    return nullptr;
  return reference;
}

/// Every state is run on the first data, and on later data once it has shown a
/// fault: bisection finds a step that brings the fault, and there may be an
/// earlier one whose fault was mended in between.
std::optional<Accusation>
Examination::searchOn(const Recipe &recipe,
                      const std::shared_ptr<Reference> &reference, size_t last,
                      bool isThorough, size_t &right) {
  bool scans = isThorough && recipesRun.empty();
  std::optional<Accusation> accusation =
      follow(recipe, reference, last, scans, right);
  if (!accusation)
    return std::nullopt;
  if (isThorough && !scans)
    if (std::shared_ptr<Reference> fresh = makeReference(recipe))
      if (auto earlier = follow(recipe, fresh, accusation->lastRight,
                                /*scans=*/true, right))
        accusation = std::move(earlier);
  describeData(recipe, *accusation);
  return accusation;
}

std::optional<Accusation> Examination::search(size_t last, bool isThorough) {
  std::optional<Accusation> earliest;
  // The steps of all recipes so far, and those that the next is likely to take.
  int64_t spent = 0, cost = 0;
  lastRight = last;
  for (const Recipe &recipe : recipes) {
    bool isOptional = entry->conditions.dataSet.empty() &&
                      !recipesRun.empty() &&
                      (earliest || findBlindOutput().empty());
    if (isOptional && recipe.set->isLastResort)
      continue;
    if (isOptional && spent + cost > dataSteps) {
      recipesSkipped.push_back(recipe);
      continue;
    }
    int64_t start = entry->budget.totalUsed;
    std::shared_ptr<Reference> reference = makeTellingReference(recipe);
    if (!reference)
      continue;
    size_t right = first;
    std::optional<Accusation> accusation =
        searchOn(recipe, reference, earliest ? earliest->state - 1 : last,
                 isThorough, right);
    cost = entry->budget.totalUsed - start;
    // Only the first recipe runs every state.
    if (recipesRun.empty())
      cost = std::min(cost, entry->budget.mostUsed + reference->truth.steps);
    spent += cost;
    recipesRun.push_back(recipe);
    coverage.add(reference->truth);
    if (accusation)
      earliest = std::move(accusation);
    if (!earliest)
      lastRight = std::min(lastRight, right);
    else if (!isThorough || earliest->lastRight == first)
      break;
  }
  return earliest;
}

std::string Examination::describeSkippedSets() const {
  std::set<const DataSet *> sets;
  auto countWith = [&](ArrayRef<Recipe> more) {
    for (const Recipe &recipe : more)
      sets.insert(recipe.set);
    return sets.size();
  };
  size_t run = countWith(recipesRun), all = countWith(recipesSkipped);
  if (run == all)
    return "";
  return llvm::formatv(
      "on {0} of {1} data sets; --data-set=all runs the others", run, all);
}

Expected<std::optional<Accusation>>
Examination::judgeOnDevice(const Program &compiled,
                           const DeviceProgram &device) {
  for (const Recipe &recipe : recipesRun) {
    bool mayBeFlushed = recipe.set->hasSubnormals &&
                        entry->conditions.dataSet != recipe.set->name;
    std::shared_ptr<Reference> reference =
        recipe.draw || mayBeFlushed ? nullptr : makeReference(recipe);
    if (!reference)
      continue;
    Expected<Judgement> judgement = reference->judge(
        *states.getProgram(states.limitToShadows(lastRight)), compiled, device);
    if (!judgement)
      return judgement.takeError();
    if (judgement->kind == Judgement::Kind::Unknown)
      return llvm::createStringError(judgement->finding.detail);
    if (judgement->kind == Judgement::Kind::Wrong) {
      Accusation accusation{compiled.id, lastRight, std::move(*judgement),
                            reference};
      describeData(recipe, accusation);
      return accusation;
    }
  }
  return std::nullopt;
}
