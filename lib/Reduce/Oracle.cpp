#include "Oracle.h"

#include "Support/Child.h"
#include "Support/Files.h"
#include "Support/Signals.h"
#include "llvm/Support/FormatVariadic.h"

#include <unistd.h>

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;
using llvm::formatv;

constexpr size_t mebibyte = 1 << 20;
/// How many runs a candidate gets once the failure is seen to be flaky.
constexpr unsigned repeatsIfFlaky = 5;

RunOptions Setup::getFirstRunOptions() const {
  RunOptions options;
  options.limits =
      getFirstLimits(symptom, isForeign(), timeoutSeconds, memoryBytes);
  // A script is to see the tool's own syntax.
  if (isForeign() && getSymptomTraits(symptom).namesCommand)
    options.print.emplace();
  return options;
}

/// What the runner said, with the user's name for the file.
static std::string quoteLog(const Outcome &outcome, StringRef inputName) {
  constexpr size_t maxLines = 12, maxColumns = 400;
  std::string text;
  SmallVector<StringRef> lines;
  StringRef(outcome.log)
      .rtrim()
      .split(lines, '\n', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  for (StringRef line : ArrayRef(lines).take_front(maxLines)) {
    auto [path, rest] = line.take_front(maxColumns).split("input.mlir:");
    text += rest.empty() || path.contains(' ')
                ? "\n" + line.take_front(maxColumns).str()
                : ("\n" + inputName + ":" + rest).str();
  }
  return text.empty() && !outcome.messages.empty()
             ? " " + outcome.messages.front()
             : text;
}

std::string cg::describeAbsence(TestCase &test, const Setup &setup) {
  if (!test.doubt.empty())
    return test.doubt;
  if (!test.remark.empty() && (test.isUndecidable || test.notJudged.empty()))
    return test.remark;
  if (!test.notJudged.empty() &&
      test.getOutcome().kind == Outcome::Kind::Passed) {
    const auto &[step, reason] = *test.notJudged.begin();
    return "not as far as could be judged; after " +
           test.pipeline.steps[step].describe() + ", " + reason;
  }
  if (std::optional<Finding> other =
          llvm::cantFail(parseSymptom(""))->find(test))
    return "there is another failure, " + other->describe();
  const Outcome &outcome = test.getOutcome();
  if (outcome.kind == Outcome::Kind::NotRun)
    return "the input or the pipeline is refused:" +
           quoteLog(outcome, setup.inputName);
  return test.pipeline.steps.empty() ? "the IR is valid, and there are no steps"
                                     : "all steps pass";
}

Oracle::Oracle(const Setup &setup)
    : repeats(setup.repeats.value_or(1)), options(setup.getFirstRunOptions()),
      setup(setup), testCount(makeSharedWithChildren<std::atomic<unsigned>>()) {
}

Expected<Oracle> Oracle::establish(const Setup &setup, const Case &input) {
  Oracle oracle(setup);
  // The input program says what is right, since a smaller one has other
  // outputs.
  oracle.conditions = setup.conditions;
  oracle.conditions.data.outputs = oracle.conditions.data.expectedOutputs = {};
  if (Error error = parseSymptom(setup.symptom, oracle.conditions)
                        .moveInto(oracle.symptom))
    return error;
  if (getSymptomTraits(setup.symptom).isRelative && !setup.conditions.baseline)
    return createStringError(
        "even an empty module has the symptom '" + setup.symptom +
        "'; give a --baseline-pipeline under which the input does not");
  if (Error error = oracle.findReference(input))
    return error;
  oracle.adaptConditions(input);
  if (getSymptomTraits(setup.symptom).namesCommand &&
      oracle.find({"module {\n}\n", {}}))
    return createStringError(
        "the script finds even an empty module interesting, so it does not "
        "test for the failure; its argument is the file to test");
  oracle.probeFlakiness(input);
  if (Error error = oracle.chooseSyntax(input))
    return error;
  return oracle;
}

/// How many more runs are cheap enough to be spent on looking for flakiness.
static unsigned countSpareRuns(double seconds) {
  constexpr double budgetSeconds = 0.5, maxRuns = 8;
  return std::clamp(budgetSeconds / std::max(seconds, 0.01), 1.0, maxRuns);
}

Error Oracle::findReference(const Case &input) {
  for (unsigned runs = 1;; ++runs) {
    TestCase test(setup.reader, input.ir, input.pipeline, options);
    ++*testCount;
    if (std::optional<Finding> finding = symptom->find(test)) {
      reference = std::move(*finding);
      if (runs > 1 && !setup.repeats) {
        repeats = std::max(repeatsIfFlaky, 2 * runs);
        setup.note(formatv("the failure is flaky: it showed only in run {0}; "
                           "each candidate gets "
                           "{1} runs, which --repeat changes",
                           runs, repeats));
      }
      adaptLimits(test);
      return Error::success();
    }
    bool isCheap = runs < countSpareRuns(test.seconds) && !test.isUndecidable;
    if (getInterrupt() || (setup.repeats ? runs >= *setup.repeats : !isCheap))
      return createStringError(
          (setup.symptom.empty()
               ? "no failure shows"
               : "the symptom '" + setup.symptom + "' does not show") +
          " on the input: " + describeAbsence(test, setup));
  }
}

void Oracle::adaptConditions(const Case &input) {
  std::string text = setup.symptom.empty() ? reference.symptom : setup.symptom;
  auto adopt = [&](std::vector<std::string> inputs) {
    conditions.data.inputs = std::move(inputs);
    symptom = llvm::cantFail(parseSymptom(text, conditions));
  };
  conditions.jobs = setup.jobs > 1 ? 1 : 0;
  // Given inputs tie down the arguments; random ones follow any edit.
  adopt({});
  const std::vector<std::string> &given = setup.conditions.data.inputs;
  std::optional<Finding> drawn = reference;
  if (!given.empty() && getSymptomTraits(text).executes)
    drawn = runOnce(setup.reader, input);
  // One set of data is enough to keep the fault, and other sets take time.
  conditions.dataSet = drawn.value_or(reference).dataSet;
  reference.inputs.clear();
  adopt(drawn ? std::vector<std::string>() : given);
}

void Oracle::adaptLimits(TestCase &first) {
  firstLimits = options.limits;
  firstSeconds = first.seconds;
  SymptomTraits traits = getSymptomTraits(reference.symptom);
  bool runsCommands = setup.isForeign() || traits.namesCommand;
  if (!setup.memoryBytes)
    options.limits.memoryBytes = std::clamp<size_t>(
        std::max(4 * first.peakBytes,
                 (runsCommands || traits.executes ? 4096 : 768) * mebibyte),
        1, firstLimits.memoryBytes);
  options.limits.time = {.least = setup.timeoutSeconds.value_or(std::max(
                             runsCommands ? 5.0 : 1.0, 5 * firstSeconds))};
  if (!traits.isFailure)
    return;

  auto expected = std::make_shared<Outcome>(first.getOutcome());
  for (std::string &message : expected->messages)
    message = normalizeMessage(message, first.ir);
  if (expected->kind == Outcome::Kind::Hang) {
    // Each candidate that still hangs costs the whole limit, so that is kept
    // short. The result is held to the first one.
    firstLimits.time = {.least = expected->limitSeconds};
    options.limits.time = {
        .least = 0.1, .factor = 5, .most = expected->limitSeconds};
  }
  options.expected = std::move(expected);
}

void Oracle::probeFlakiness(const Case &input) {
  if (repeats > 1 || setup.repeats || reference.symptom == "hang" ||
      getSymptomTraits(reference.symptom).isTimed)
    return;
  unsigned runs = countSpareRuns(firstSeconds), shown = 0;
  for (unsigned started = 0; started < runs;) {
    std::vector<std::unique_ptr<Child>> children;
    for (; started < runs && children.size() < setup.jobs; ++started)
      children.push_back(std::make_unique<Child>(
          [&] { return runOnce(setup.reader, input) ? 0 : 1; }));
    for (const std::unique_ptr<Child> &child : children)
      shown += child->wait() && child->hasSucceeded();
  }
  if (shown == runs || getInterrupt())
    return;
  repeats = repeatsIfFlaky;
  setup.note(formatv("the failure is flaky: it showed in {0} of {1} runs; each "
                     "candidate gets {2} "
                     "runs, which --repeat changes",
                     shown + 1, runs + 1, repeats));
}

/// The forms in which a failure may survive being printed, best first.
static std::vector<Syntax> listSyntaxes(const Setup &setup) {
  using Dialects = Syntax::Dialects;
  if (setup.isForeign())
    return {{Dialects::OursIfFaithful, {.generic = true}},
            {Dialects::OursIfFaithful, {.generic = true, .locations = true}},
            {Dialects::None, {.generic = true}}};
  std::vector<Syntax> syntaxes{{Dialects::Ours, {}},
                               {Dialects::Ours, {.locations = true}},
                               {Dialects::Ours, {.generic = true}}};
  if (getSymptomTraits(setup.symptom).namesCommand)
    syntaxes.push_back({Dialects::None, {.generic = true}});
  if (setup.importer)
    for (bool locations : {false, true})
      syntaxes.push_back(
          {Dialects::Ours, {.locations = locations}, setup.importer});
  return syntaxes;
}

Expected<std::string> Oracle::convert(const Case &input) const {
  std::string text = input.ir;
  if (setup.isForeign() || syntax.dialects != Syntax::Dialects::None) {
    RunOptions reading{
        .limits = {.time = {}, .memoryBytes = firstLimits.memoryBytes},
        .print = syntax.print,
        .expected = nullptr};
    Outcome read = setup.reader.run(text, {}, reading);
    if (read.kind != Outcome::Kind::Passed)
      return createStringError(
          "cannot read the input" +
          Twine(setup.isForeign() ? ":"
                                  : " (for other dialects, give --tool):") +
          quoteLog(read, setup.inputName));
    text = std::move(read.ir);
  }
  if (syntax.dialects == Syntax::Dialects::Ours &&
      !getSymptomTraits(setup.symptom).namesCommand)
    return text;
  Child child([&] {
    auto workItem = WorkItem::load(text, syntax, setup.makeContext);
    writeAll(STDOUT_FILENO,
             workItem ? (*workItem)->print() : toString(workItem.takeError()));
    return workItem ? 0 : 1;
  });
  if (child.wait() && child.hasSucceeded())
    return std::move(child.output);
  return createStringError("cannot read the input as it was printed: " +
                           child.output);
}

Error Oracle::chooseSyntax(const Case &input) {
  std::vector<Pipeline> pipelines{input.pipeline};
  if (reference.step && !getSymptomTraits(setup.symptom).isRelative &&
      *reference.step + 1 < input.pipeline.steps.size())
    pipelines.insert(pipelines.begin(),
                     input.pipeline.slice(0, *reference.step + 1));
  std::string firstReason;
  for (Syntax choice : listSyntaxes(setup)) {
    syntax = choice;
    Expected<std::string> text = convert(input);
    std::string reason = text ? "the failure no longer shows once the input "
                                "has been read and printed"
                              : toString(text.takeError());
    for (size_t i = 0; text && i < pipelines.size(); ++i) {
      start = {*text, pipelines[i]};
      // What a memory bug does may depend on how the IR was parsed.
      for (bool isOwn : {false, true})
        if (testsOwnSyntax = isOwn;
            (!isOwn || setup.isForeign()) && find(start))
          return Error::success();
    }
    if (firstReason.empty())
      firstReason = reason;
  }
  return createStringError(firstReason);
}

std::optional<Finding> Oracle::runOnce(const Runner &runner,
                                       const Case &candidate) const {
  ++*testCount;
  TestCase test(runner, candidate.ir, candidate.pipeline, options);
  std::optional<Finding> finding = symptom->find(test);
  return finding && finding->isSameFailure(reference) ? finding : std::nullopt;
}

std::optional<Finding> Oracle::find(const Case &candidate) const {
  bool hasPass = !reference.step ||
                 llvm::any_of(candidate.pipeline.steps, [&](const Step &step) {
                   return step.name == reference.pass;
                 });
  std::optional<std::string> own;
  if (testsOwnSyntax && hasPass) {
    own = runSteps({candidate.ir, {}}, {.locations = syntax.print.locations});
    if (!own)
      return std::nullopt;
  }
  for (unsigned run = 0; hasPass && run < repeats; ++run)
    if (std::optional<Finding> finding = runOnce(
            getRunner(), own ? Case{*own, candidate.pipeline} : candidate))
      return finding;
  return std::nullopt;
}

std::optional<std::string> Oracle::runSteps(const Case &steps,
                                            PrintOptions print) const {
  RunOptions printing = options;
  printing.print = print;
  printing.limits.time = {.least = std::max(5.0, 5 * firstSeconds)};
  Outcome outcome = getRunner().run(steps.ir, steps.pipeline, printing);
  if (outcome.kind != Outcome::Kind::Passed)
    return std::nullopt;
  return std::move(outcome.ir);
}
