// The steps that made and grew the allocations, or the launch, of a kernel that
// is over a limit.

#include "Analysis/Limits.h"
#include "Origins.h"
#include "StateSymptom.h"

using namespace mlir;
using namespace cg;
using namespace cg::analysis;
using llvm::formatv;

namespace {
/// An allocation, followed back through the steps.
struct Lineage {
  std::string description, location;
  /// Among the kernel's allocations at its location.
  size_t ordinal = 0;
  int64_t bytes = 0;
  /// At the earliest state seen so far.
  int64_t firstBytes = 0;
  /// The steps that changed its size, last first, and what they added.
  std::vector<std::pair<size_t, int64_t>> changes = {};
  bool isComplete = false;
};

/// The allocations of one kernel in one space, by location.
using Census = std::map<std::string, std::vector<int64_t>>;
} // namespace

static std::optional<Census> takeCensus(Operation *root, StringRef kernelName,
                                        MemorySpace space) {
  for (const Kernel &kernel : findKernels(root)) {
    if (kernel.name != kernelName)
      continue;
    Census census;
    for (const Allocation &allocation : profileKernel(kernel).allocations)
      if (allocation.space == space)
        census[formatLocation(allocation.loc)].push_back(
            allocation.bytes.value_or(0));
    return census;
  }
  return std::nullopt;
}

/// Outlining may rename a kernel, so where that is absent, all of them count.
static Census takeCensusOfAll(Operation *root, MemorySpace space) {
  Census census;
  for (const Kernel &kernel : findKernels(root))
    census.merge(takeCensus(root, kernel.name, space).value_or(Census()));
  return census;
}

static std::vector<Lineage> traceAllocations(Trace &trace, size_t state,
                                             StringRef kernel,
                                             ArrayRef<Allocation> allocations) {
  std::vector<Lineage> lineages;
  llvm::StringMap<size_t> seen;
  for (const Allocation &allocation : allocations) {
    std::string location = formatLocation(allocation.loc);
    int64_t bytes = allocation.bytes.value_or(0);
    lineages.push_back(
        {allocation.description, location, seen[location]++, bytes, bytes});
  }
  MemorySpace space = allocations.front().space;
  for (size_t step = state;
       step-- > 0 &&
       !llvm::all_of(lineages, std::mem_fn(&Lineage::isComplete));) {
    SharedIR before = trace.getIR(step);
    std::optional<Census> census =
        before ? takeCensus(before.get(), kernel, space) : std::nullopt;
    if (!census && (!before || !trace.isWhole(step)))
      continue;
    if (!census)
      census = takeCensusOfAll(before.get(), space);
    for (Lineage &lineage : lineages) {
      ArrayRef<int64_t> sizes = (*census)[lineage.location];
      bool isMade = lineage.ordinal >= sizes.size();
      int64_t bytes = isMade ? 0 : sizes[lineage.ordinal];
      if (!lineage.isComplete && (isMade || bytes != lineage.firstBytes))
        lineage.changes.emplace_back(
            step, std::exchange(lineage.firstBytes, bytes) - bytes);
      lineage.isComplete |= isMade;
    }
  }
  return lineages;
}

static std::string describeLineage(Trace &trace, const Lineage &lineage) {
  std::string text =
      formatv("{0} bytes for {1}: ", lineage.bytes, lineage.description);
  OpSite source = symptoms::findSource(trace, lineage.location);
  if (!lineage.isComplete)
    text += "in the input" +
            (source.location.empty() ? "" : " at " + source.location);
  bool isMaking = lineage.isComplete;
  for (auto [step, added] : llvm::reverse(lineage.changes)) {
    std::string name = trace.getPipeline().steps[step].describe();
    if (std::exchange(isMaking, false))
      text += "made by " + name + symptoms::describeSource(source);
    else
      text += formatv("; {0} by {1} bytes in {2}",
                      added > 0 ? "grown" : "shrunk", std::abs(added), name);
  }
  return text;
}

/// The origin is the step that took the total over the limit, unless that is
/// the step at fault; then it is the earlier one that added most.
static void explainAllocations(Trace &trace, size_t state, const Kernel &kernel,
                               const ExceededLimit &excess, Finding &finding) {
  std::vector<Lineage> lineages =
      traceAllocations(trace, state, kernel.name, excess.allocations);
  std::map<size_t, int64_t> added;
  for (const Lineage &lineage : lineages) {
    finding.notes.push_back(describeLineage(trace, lineage));
    for (auto [step, bytes] : lineage.changes)
      added[step] += bytes;
  }
  std::optional<size_t> origin;
  int64_t total = excess.amount;
  for (auto [step, bytes] : llvm::reverse(added)) {
    if (total > excess.limit && total - bytes <= excess.limit)
      origin = step;
    total -= bytes;
  }
  added.erase(finding.step.value_or(0));
  if (origin == finding.step && !added.empty())
    origin = llvm::max_element(added, llvm::less_second())->first;
  if (!origin || origin == finding.step)
    return;
  const Lineage &largest = *llvm::max_element(
      lineages, [](auto &a, auto &b) { return a.bytes < b.bytes; });
  finding.origin = {
      *origin,
      formatv("added {0} of the {1} bytes", added[*origin], excess.amount),
      symptoms::findSource(trace, largest.location)};
}

static bool exceeds(Operation *root, StringRef name, StringRef metric) {
  return llvm::any_of(findKernels(root), [&](const Kernel &kernel) {
    return kernel.name == name &&
           llvm::any_of(findExceededLimits(profileKernel(kernel)),
                        [&](const ExceededLimit &excess) {
                          return excess.metric == metric;
                        });
  });
}

/// The origin is the step since which there are too many threads or workgroups.
static void explainLaunch(Trace &trace, size_t state, const Kernel &kernel,
                          const ExceededLimit &excess, Finding &finding) {
  for (size_t step : llvm::reverse(llvm::seq(state))) {
    if (!trace.isWhole(step))
      return;
    if (!trace.hasChanged(step))
      continue;
    SharedIR before = trace.getIR(step);
    if (before && exceeds(before.get(), kernel.name, excess.metric))
      continue;
    if (before)
      finding.origin = {step,
                        formatv("took the {0} over the limit", excess.metric),
                        symptoms::findSource(trace, finding.place.location)};
    return;
  }
}

bool symptoms::explainExcess(TestCase &test, size_t state, StringRef message,
                             Finding &finding) {
  bool mayBeAboutMemory = message.empty() || message.contains("memory") ||
                          message.contains("bytes") ||
                          message.contains("shared data");
  SharedIR ir = mayBeAboutMemory || message.contains(" allows ")
                    ? test.getTrace().getIR(state)
                    : nullptr;
  if (!ir)
    return false;
  for (const Kernel &kernel : findKernels(ir.get())) {
    OpSite place = getPlace(kernel);
    // A log names a function without what is around it.
    if (!StringRef(place.function).ends_with(finding.place.function))
      continue;
    for (const ExceededLimit &excess :
         findExceededLimits(profileKernel(kernel))) {
      if (excess.allocations.empty() && message == excess.message) {
        finding.place = place;
        explainLaunch(test.getTrace(), state, kernel, excess, finding);
        return true;
      }
      if (excess.allocations.empty() || !mayBeAboutMemory)
        continue;
      finding.notes.clear();
      if (finding.place.op.empty() || finding.place.function.empty())
        finding.place = place;
      explainAllocations(test.getTrace(), state, kernel, excess, finding);
      return true;
    }
  }
  return false;
}
