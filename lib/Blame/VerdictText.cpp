#include "Blame.h"
#include "Support/Text.h"
#include "Trace/InnerKinds.h"

using namespace mlir;
using namespace cg;
using llvm::formatv;

static void printField(raw_ostream &os, StringRef label, const Twine &text) {
  constexpr unsigned labelColumns = 11;
  os << "  "
     << llvm::left_justify(label.empty() ? "" : (label + ":").str(),
                           labelColumns)
     << " " << flattenToLine(text.str()) << "\n";
}

static void printChange(raw_ostream &os, const Change &change) {
  StringRef label = "change";
  for (const std::string &line : change.lines)
    printField(os, std::exchange(label, ""), line);
  if (change.omitted)
    printField(os, "", formatv("and {0} more", change.omitted));
}

/// A name without the namespaces that all patterns have.
static std::string shortenPattern(StringRef pattern) {
  std::string name = pattern.str();
  for (StringRef noise : {"(anonymous namespace)::", "{anonymous}::", "mlir::"})
    name = llvm::join(llvm::split(name, noise), "");
  return name;
}

static std::string describeCandidates(ArrayRef<Step> steps) {
  constexpr size_t maxNamed = 3;
  if (steps.size() > maxNamed)
    return formatv("one of {0} steps from {1} to {2}", steps.size(),
                   steps.front().describe(), steps.back().describe());
  return llvm::join(llvm::map_range(steps, std::mem_fn(&Step::describe)),
                    " or ");
}

static void printHeadline(raw_ostream &os, const Verdict &verdict) {
  os << flattenToLine(verdict.symptom);
  if (verdict.finding->isInInput)
    os << ": the input already has it, before any step\n";
  else if (!verdict.step && verdict.candidates.empty())
    os << " shows, but " << verdict.doubt << "\n";
  else if (!verdict.step)
    os << " may be at " << describeCandidates(verdict.candidates) << ", but "
       << flattenToLine(verdict.doubt) << "\n";
  else if (verdict.isStepLeftOut)
    os << " for want of the baseline's " << verdict.step->describe() << "\n";
  else
    os << " at " << verdict.step->describe()
       << (verdict.innerStep ? ", in its " + verdict.innerStep->describe() : "")
       << "\n";
}

static void printFinding(raw_ostream &os, const Verdict &verdict) {
  const Finding &finding = *verdict.finding;
  printHeadline(os, verdict);
  printField(os, "what", finding.detail);
  for (const std::string &note : finding.notes)
    printField(os, "", note);
  constexpr size_t maxShownInputs = 160;
  std::string inputs = llvm::join(finding.inputs, " --input=");
  if (!finding.dataSet.empty())
    printField(os, "data",
               "the set '" + finding.dataSet + "'" +
                   (inputs.empty() || inputs.size() > maxShownInputs
                        ? ""
                        : ": --input=" + inputs));
  const OpSite &place = finding.place;
  if (!place.function.empty())
    printField(os, "function", place.function);
  if (!place.op.empty() || !place.location.empty())
    printField(os, "op", place.describeOp());
  if (verdict.innerStep && !locateScheduleOp(*verdict.innerStep).empty())
    printField(os, "schedule", locateScheduleOp(*verdict.innerStep));
  if (const std::optional<Rewrite> &rewrite = verdict.rewrite)
    printField(os, verdict.isRewriteAtFault ? "rewrite" : "last tried",
               shortenPattern(rewrite->pattern) + ", on " +
                   rewrite->place.describeOp());
  if (const std::optional<Cause> &origin = finding.origin) {
    auto [deed, quote] = StringRef(origin->deed).split('\n');
    printField(
        os, "origin",
        verdict.innerOriginStep.value_or(*verdict.originStep).describe() + " " +
            deed);
    if (!quote.empty())
      printField(os, "", quote);
    if (!origin->source.op.empty() || !origin->source.location.empty())
      printField(os, "", "from " + origin->source.describeOp());
  }
  if (verdict.change)
    printChange(os, *verdict.change);
}

/// Neighbouring steps share a line, with the reason of the first.
static void printNotJudged(raw_ostream &os,
                           ArrayRef<std::pair<Step, std::string>> rest) {
  for (StringRef label = "not judged"; !rest.empty(); label = "") {
    size_t count = 1;
    while (count < rest.size() &&
           rest[count].first.number == rest[count - 1].first.number + 1)
      ++count;
    const auto &[first, reason] = rest.front();
    printField(
        os, label,
        first.describe() +
            (count > 1 ? " to " + rest[count - 1].first.describe() : "") +
            ": " + reason);
    rest = rest.drop_front(count);
  }
}

void Verdict::print(raw_ostream &os) const {
  if (!doubt.empty())
    os << "undecided: ";
  if (finding) {
    printFinding(os, *this);
  } else {
    os << (symptom.empty() ? "no failure shows at any step"
                           : flattenToLine(symptom) + " shows at no step")
       << (notJudged.empty() ? "" : " that could be judged")
       << (scope.empty() ? "" : ", " + scope)
       << (doubt.empty() ? "" : ", but " + flattenToLine(doubt)) << "\n";
    for (StringRef line : llvm::split(remark, '\n'))
      if (!line.empty())
        printField(os, "note", line);
  }
  printNotJudged(os, notJudged);
  if (!snapshot.empty())
    printField(os, "snapshot", snapshot);
  if (!reduceCommand.empty())
    printField(os, "next", reduceCommand);
  if (comparison) {
    os << "\n";
    printComparison(*comparison, culprits, os);
  }
}

static std::string listDifferences(ArrayRef<size_t> indices) {
  return llvm::join(llvm::map_range(indices,
                                    [](size_t index) {
                                      return formatv("[{0}]", index + 1).str();
                                    }),
                    " ");
}

static void printMetrics(const Comparison &comparison, raw_ostream &os) {
  auto show = [](std::optional<int64_t> value) {
    return value ? std::to_string(*value) : "-";
  };
  bool showsCauses =
      comparison.differences.size() > 1 &&
      llvm::any_of(comparison.metrics, [](const Comparison::Metric &metric) {
        return !metric.causes.empty();
      });
  StringRef kernel;
  for (const Comparison::Metric &metric : comparison.metrics) {
    if (metric.baseline == metric.own)
      continue;
    if (std::exchange(kernel, metric.kernel) != metric.kernel)
      os << "final metrics of " << flattenToLine(kernel) << " that differ\n"
         << formatv("  {0,-18}{1,10}{2,10}{3}\n", "", "baseline", "pipeline",
                    showsCauses ? "  because of" : "");
    os << formatv("  {0,-18}{1,10}{2,10}", metric.name, show(metric.baseline),
                  show(metric.own));
    if (showsCauses && !metric.causes.empty())
      os << "  " << listDifferences(metric.causes);
    os << "\n";
  }
  if (kernel.empty() && !comparison.metrics.empty())
    os << "the final metrics are the same\n";
}

void cg::printComparison(const Comparison &comparison,
                         ArrayRef<size_t> culprits, raw_ostream &os) {
  os << (comparison.differences.empty() ? "the baseline has the same steps\n"
                                        : "differences from the baseline\n");
  constexpr size_t mostShown = 40;
  ArrayRef<std::string> all = comparison.differences,
                        shown =
                            culprits.empty() ? all.take_front(mostShown) : all;
  for (auto [index, difference] : llvm::enumerate(shown))
    os << "  " << listDifferences(index) << " " << flattenToLine(difference)
       << "\n";
  if (shown.size() < all.size())
    os << "  and " << all.size() - shown.size() << " more, which --json has\n";
  if (!culprits.empty())
    os << "the fewest that bring the symptom: " << listDifferences(culprits)
       << "\n";
  if (!comparison.divergence.empty())
    os << "the IR first diverges at " << comparison.divergence << "\n";
  else if (comparison.notes.empty())
    os << "the IR does not diverge\n";
  if (const std::optional<Change> &change = comparison.change) {
    if (!change->place.function.empty())
      printField(os, "function", change->place.function);
    printChange(os, *change);
  }
  for (const std::string &note : comparison.notes)
    os << note << "\n";
  printMetrics(comparison, os);
}
