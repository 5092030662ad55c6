#include "Difference.h"

#include "Support/Diff.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace cg;

static std::vector<uint64_t> hashSteps(const Pipeline &pipeline) {
  std::vector<uint64_t> hashes;
  hashes.reserve(pipeline.steps.size());
  for (const Step &step : pipeline.steps)
    hashes.push_back(llvm::xxh3_64bits(step.getText()));
  return hashes;
}

PipelineDifference::PipelineDifference(Pipeline from, Pipeline to)
    : baseline(std::move(from)), pipeline(std::move(to)),
      common(findCommonSubsequence(hashSteps(baseline), hashSteps(pipeline))) {
  size_t old = 0, now = 0;
  auto advanceTo = [&](size_t oldEnd, size_t nowEnd) {
    for (; old < oldEnd; ++old)
      alignment.push_back(edits.emplace_back(old, std::nullopt, now));
    for (; now < nowEnd; ++now)
      alignment.push_back(edits.emplace_back(std::nullopt, now, now));
  };
  for (auto [oldIndex, nowIndex] : common) {
    advanceTo(oldIndex, nowIndex);
    alignment.push_back({old++, now++, nowIndex});
  }
  advanceTo(baseline.steps.size(), pipeline.steps.size());

  mergeEdits([&](const Edit &removal, const Edit &addition) {
    return baseline.steps[*removal.removed].getText() ==
           pipeline.steps[*addition.added].getText();
  });
  mergeEdits([&](const Edit &removal, const Edit &addition) {
    return baseline.steps[*removal.removed].name ==
           pipeline.steps[*addition.added].name;
  });
  llvm::sort(edits, [](const Edit &a, const Edit &b) {
    return std::tie(a.position, a.added, a.removed) <
           std::tie(b.position, b.added, b.removed);
  });
}

void PipelineDifference::mergeEdits(
    function_ref<bool(const Edit &, const Edit &)> isPair) {
  for (Edit &removal : edits)
    for (Edit &addition : edits)
      if (removal.removed && !removal.added && addition.added &&
          !addition.removed && isPair(removal, addition)) {
        removal.added = std::exchange(addition.added, std::nullopt);
        removal.position = std::min(removal.position, addition.position);
      }
  std::erase_if(edits,
                [](const Edit &edit) { return !edit.removed && !edit.added; });
}

Pipeline PipelineDifference::apply(ArrayRef<size_t> chosen) const {
  auto isChosen = [&](const Edit &slot) {
    return llvm::any_of(chosen, [&](size_t index) {
      return slot.added ? edits[index].added == slot.added
                        : edits[index].removed == slot.removed;
    });
  };
  Pipeline mixed{pipeline.root, {}};
  for (const Edit &slot : alignment)
    if (slot.added && (slot.removed || isChosen(slot)))
      mixed.steps.push_back(pipeline.steps[*slot.added]);
    else if (!slot.added && !isChosen(slot))
      mixed.steps.push_back(baseline.steps[*slot.removed]);
  return mixed;
}

std::string PipelineDifference::describe(const Edit &edit) const {
  if (!edit.added)
    return "the baseline's " + baseline.steps[*edit.removed].describe() +
           " is left out";
  const Step &step = pipeline.steps[*edit.added];
  if (!edit.removed)
    return step.describe() + " is added";
  const Step &old = baseline.steps[*edit.removed];
  if (old.getText() == step.getText())
    return step.describe() + " is moved; it is the baseline's step " +
           std::to_string(old.number);
  return step.describe() + " is " + step.getText() + ", and in the baseline " +
         old.getText();
}

Pipeline PipelineDifference::sliceBaseline(size_t begin, size_t end) const {
  size_t first = 0, last = baseline.steps.size();
  for (auto [old, now] : common) {
    if (now < begin)
      first = old + 1;
    if (now >= end)
      last = std::min(last, old);
    if (now + 1 == end && end < pipeline.steps.size())
      last = old + 1;
  }
  return baseline.slice(first, std::max(first, last));
}
