// There are two ways to go on from a cut. The step runs again, without the
// passes before the cut: that suits one that has work of its own left. Or the
// passes after the cut run in its place: that suits one that decides what to
// run by what its earlier passes did. A transform schedule goes the first way,
// and is told what the handles stood for at the cut.

#include "InnerCut.h"

#include "Pipelines/Resume.h"
#include "Trace/InnerKinds.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;
using llvm::formatv;

static constexpr StringLiteral commentStart = "// Cut",
                               restMark = " then comes ",
                               handlesMark = " the handles are ";

static std::vector<unsigned> getNumbers(const Step &step) {
  std::vector<unsigned> numbers{step.number};
  llvm::append_range(numbers, step.inner);
  return numbers;
}

static bool isWithin(ArrayRef<unsigned> step, ArrayRef<unsigned> outer) {
  return step.take_front(outer.size()) == outer;
}

static std::string spell(ArrayRef<unsigned> number) {
  return formatv("{0:$[.]}", llvm::make_range(number.begin(), number.end()));
}

static std::string nameSide(ArrayRef<unsigned> number, bool isAfter) {
  return formatv(" {0} step {1};", isAfter ? "after" : "before", spell(number));
}

/// Whether an inner step of the step that is cut has ended by then.
static bool endsBy(const InnerCut &cut, ArrayRef<unsigned> step) {
  if (isWithin(step, cut.number))
    return cut.isAfter;
  return step.front() == cut.number.front() && !isWithin(cut.number, step) &&
         std::ranges::lexicographical_compare(step, cut.number);
}

static void skipUpTo(const InnerCut &cut, RunOptions &options) {
  options.skipsInner = [cut,
                        others = options.skipsInner](ArrayRef<unsigned> step) {
    return (others && others(step)) || endsBy(cut, step);
  };
}

Error cg::applyInnerCuts(const RunSetup &setup, StringRef ir, Slice &slice,
                         RunOptions &options) {
  std::optional<InnerCut> &start = slice.innerStart;
  std::vector<Step> &steps = slice.selected.steps;
  StringRef comment =
      start ? ir.substr(ir.find(commentStart)).split('\n').first : "";
  auto first = llvm::find_if_not(steps, loadsTransformLibrary);
  bool isCommented = start && first != steps.end() &&
                     first->number == start->number.front() &&
                     comment.contains(nameSide(start->number, start->isAfter));
  if (isCommented && comment.contains(restMark)) {
    Expected<Pipeline> rest = setup.parse(comment.split(restMark).second);
    if (!rest)
      return rest.takeError();
    for (Step &step : rest->steps)
      step.number = start->number.front();
    steps.insert(steps.erase(first), rest->steps.begin(), rest->steps.end());
    unsigned number = std::exchange(start, std::nullopt)->number.front();
    if ((slice.innerStop && slice.innerStop->number.front() == number) ||
        llvm::any_of(slice.innerSkips,
                     [&](const auto &skip) { return skip.front() == number; }))
      return createStringError(formatv(
          "step {0} goes on as the comment above the IR says, and has no inner "
          "steps to name; edit that comment",
          number));
  }
  if (!setup.toolCommand.empty() && (start || !slice.innerSkips.empty()))
    return createStringError(
        "a tool cannot leave out a pass that another one runs; it starts at an "
        "inner step only from the IR that a stop there wrote");
  options.skipsInner = [skips = slice.innerSkips](ArrayRef<unsigned> step) {
    return llvm::is_contained(skips, step.vec());
  };
  if (start)
    skipUpTo(*start, options);
  if (!start || !isCommented || !comment.contains(handlesMark))
    return Error::success();
  options.handles = comment.split(handlesMark).second;
  start.reset();
  if (Error error = llvm::json::parse(options.handles).takeError())
    return createStringError(
        "the handles in the comment above the IR cannot be read: " +
        toString(std::move(error)));
  return Error::success();
}

/// The indices of the steps that are, or are in, the one with this number.
static SmallVector<size_t> findParts(const Trace &expanded,
                                     ArrayRef<unsigned> number) {
  SmallVector<size_t> parts;
  for (auto [index, step] : llvm::enumerate(expanded.getPipeline().steps))
    if (isWithin(getNumbers(step), number))
      parts.push_back(index);
  return parts;
}

/// Whether an op of a schedule has run before the cut, in the step that is cut.
static bool isInSchedule(const Trace &expanded, const InnerCut &cut) {
  return llvm::any_of(expanded.getPipeline().steps, [&](const Step &step) {
    return isScheduleOp(step) && endsBy(cut, getNumbers(step));
  });
}

Error cg::checkInnerSteps(const Trace &expanded, const Slice &slice) {
  if (slice.innerStart && isInSchedule(expanded, *slice.innerStart))
    return createStringError(
        "a schedule starts at step " + spell(slice.innerStart->number) +
        " only from the IR that a stop there wrote, whose first line says what "
        "the handles stand for");
  std::vector<std::vector<unsigned>> numbers = slice.innerSkips;
  for (const std::optional<InnerCut> &cut : {slice.innerStart, slice.innerStop})
    if (cut)
      numbers.push_back(cut->number);
  for (ArrayRef<unsigned> number : numbers)
    if (SmallVector<size_t> outer = findParts(expanded, number.front());
        findParts(expanded, number).empty() &&
        (outer.empty() || outer.back() < expanded.countPassed()))
      return createStringError(formatv(
          "this run has no step {0}; given the input, --list-steps lists the "
          "inner steps",
          spell(number)));
  return Error::success();
}

size_t cg::findState(const Trace &expanded, const InnerCut &cut) {
  SmallVector<size_t> parts = findParts(expanded, cut.number);
  if (parts.empty())
    return expanded.getPipeline().steps.size();
  return cut.isAfter ? parts.back() + 1 : parts.front();
}

/// Whether two expanded traces leave the same IR, or fail alike.
static bool endAlike(const Trace &first, const Trace &second) {
  const Outcome &one = first.getOutcome(), &other = second.getOutcome();
  if (one.kind != other.kind)
    return false;
  if (one.step)
    return first.getNode(*one.step).step.name ==
           second.getNode(*other.step).step.name;
  std::optional<std::string> text = first.getText(first.countPassed());
  return text && text == second.getText(second.countPassed());
}

/// The start of the comment: all names of the cut.
static std::string nameCut(const Trace &expanded, const InnerCut &cut) {
  ArrayRef<Step> steps = expanded.getPipeline().steps;
  size_t next = findState(expanded, cut);
  std::vector<unsigned> previous = cut.number;
  if (!cut.isAfter)
    previous = next ? getNumbers(steps[next - 1]) : std::vector<unsigned>();
  std::string text = commentStart.str();
  if (previous.size() > 1)
    text += nameSide(previous, /*isAfter=*/true);
  while (next < steps.size() && !expanded.hasChanged(next) &&
         isWithin(previous, getNumbers(steps[next])))
    ++next;
  if (next == steps.size())
    return text;
  std::vector<unsigned> numbers = getNumbers(steps[next]);
  for (size_t depth = 2; depth <= numbers.size(); ++depth)
    if (ArrayRef<unsigned> begun = ArrayRef(numbers).take_front(depth);
        !isWithin(previous, begun))
      text += nameSide(begun, /*isAfter=*/false);
  return text;
}

/// What the handles of a schedule stand for at the cut, as `RunOptions` takes
/// it. None are needed if no inner step follows.
static std::string findHandles(TestCase &test, const InnerCut &cut) {
  TestCase probe = test.vary(test.ir, test.pipeline);
  probe.options.listsHandlesAt = [&](ArrayRef<unsigned> step) {
    bool holdsCut = isWithin(cut.number, step) && !isWithin(step, cut.number);
    return step.front() == cut.number.front() && !endsBy(cut, step) &&
           !holdsCut;
  };
  const Trace &trace = probe.getTrace();
  ArrayRef<Message> said =
      trace.getNode(test.pipeline.steps.size() - 1).messages;
  return !said.empty() && said.back().kind == Message::Kind::Note &&
                 StringRef(said.back().text).starts_with("{")
             ? said.back().text
             : "{}";
}

Expected<Resumption> cg::findResumption(const RunSetup &setup, TestCase &test,
                                        const InnerCut &cut,
                                        bool needsPlainSteps) {
  Trace straight = test.getTrace().expand();
  ArrayRef<Step> steps = straight.getPipeline().steps;
  size_t state = findState(straight, cut),
         last = test.pipeline.steps.size() - 1;
  const Step &outer = test.pipeline.steps[last];
  auto refuse = [&](const Twine &reason) {
    return createStringError(
        "a cut at step " + spell(cut.number) +
        " could not be resumed exactly: " + reason +
        ". Cut before or after step " + Twine(outer.number) +
        ", or look at this IR with --report or --interpret");
  };
  if (SmallVector<size_t> parts = findParts(straight, cut.number);
      !parts.empty() && isLlvmPass(steps[parts.back()]))
    return refuse("LLVM's optimizer cannot start in its middle, though "
                  "--emit=llvm prints its IR there");
  std::optional<std::string> ir = straight.getText(state, {.locations = true});
  if (!ir)
    return refuse("the IR there is not known");

  TestCase again = test.vary(*ir, sliceToResume(test.pipeline, last, last + 1));
  skipUpTo(cut, again.options);
  if (isInSchedule(straight, cut)) {
    if (needsPlainSteps)
      return refuse("a snapshot cannot hold the handles of a schedule. Without "
                    "--snapshot, a comment holds them for --start-before");
    again.options.handles = findHandles(test, cut);
    if (!endAlike(straight, again.getTrace().expand()))
      return refuse("the schedule needs more than its handles to go on, as a "
                    "loop does that has changed the ops it runs over");
    return Resumption{{},
                      nameCut(straight, cut) + handlesMark.str() +
                          again.options.handles + "\n"};
  }
  bool runsAgain = setup.toolCommand.empty() &&
                   !findParts(again.getTrace().expand(), cut.number).empty() &&
                   endAlike(straight, again.getTrace().expand());
  if (runsAgain && !needsPlainSteps)
    return Resumption();

  Pipeline listed{test.pipeline.root, {}};
  for (size_t step = state; step < steps.size(); ++step)
    if (straight.getNode(step).isPass && !steps[step].inner.empty())
      listed.steps.push_back(steps[step]);
  Expected<Pipeline> rest = setup.parse(listed.getText());
  if (!rest)
    return refuse("the passes after it cannot be named in a pipeline: " +
                  toString(rest.takeError()));
  TestCase replay = test.vary(*ir, *rest);
  replay.options.skipsInner = nullptr;
  if (!endAlike(straight, replay.getTrace().expand()))
    return refuse(formatv(
        "{0} does more than run the passes after it{1}", outer.describe(),
        runsAgain ? ", which is all that a snapshot can say. Without "
                    "--snapshot, --start-before resumes it"
                  : ", or gives them settings that their text lacks"));
  if (runsAgain)
    return Resumption{*rest, ""};
  return Resumption{
      *rest,
      (nameCut(straight, cut) + restMark + listed.getText() + "\n").str()};
}
