// There are two ways to go on from a cut. The step runs again, without the
// passes before the cut: that suits one that has work of its own left. Or the
// passes after the cut run in its place: that suits one that decides what to
// run by what its earlier passes did.

#include "InnerCut.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;
using llvm::formatv;

static constexpr StringLiteral commentStart = "// Cut",
                               restMark = " then comes ";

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

static void skipUpTo(const InnerCut &cut, RunOptions &options) {
  options.skipsInner = [cut,
                        others = options.skipsInner](ArrayRef<unsigned> step) {
    if (others && others(step))
      return true;
    if (isWithin(step, cut.number))
      return cut.isAfter;
    return step.front() == cut.number.front() && !isWithin(cut.number, step) &&
           std::ranges::lexicographical_compare(step, cut.number);
  };
}

Error cg::applyInnerCuts(const RunSetup &setup, StringRef ir, Slice &slice,
                         RunOptions &options) {
  std::optional<InnerCut> &start = slice.innerStart;
  std::vector<Step> &steps = slice.selected.steps;
  StringRef comment =
      start ? ir.substr(ir.find(commentStart)).split('\n').first : "";
  if (start && !steps.empty() &&
      steps.front().number == start->number.front() &&
      comment.contains(restMark) &&
      comment.contains(nameSide(start->number, start->isAfter))) {
    Expected<Pipeline> rest = setup.parse(comment.split(restMark).second);
    if (!rest)
      return rest.takeError();
    for (Step &step : rest->steps)
      step.number = start->number.front();
    steps.insert(steps.erase(steps.begin()), rest->steps.begin(),
                 rest->steps.end());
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

Error cg::checkInnerSteps(const Trace &expanded, const Slice &slice) {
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
  std::optional<std::string> ir = straight.getText(state, {.locations = true});
  if (!ir)
    return refuse("the IR there is not known");

  TestCase again = test.vary(*ir, test.pipeline.slice(last, last + 1));
  skipUpTo(cut, again.options);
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
  std::string comment = commentStart.str() + nameSide(cut.number, cut.isAfter);
  if (size_t other = state - !cut.isAfter; other < steps.size())
    comment += nameSide(getNumbers(steps[other]), !cut.isAfter);
  return Resumption{*rest,
                    (comment + restMark + listed.getText() + "\n").str()};
}
