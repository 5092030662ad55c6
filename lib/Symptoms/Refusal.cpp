// Which step left out what is wanted. The evidence is a remark that declines
// it, or a baseline in which the same pass makes it.

#include "Dialect/CgDialect.h"
#include "WantSymptom.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

using StepRemarks = std::vector<std::pair<size_t, Message>>;

static StepRemarks collectRemarks(Trace &trace, const Scope &scope) {
  StepRemarks remarks;
  for (size_t step = 0; step < trace.countPassed(); ++step)
    for (const Message &message : trace.getNode(step).messages)
      if ((message.kind == Message::Kind::Declined ||
           message.kind == Message::Kind::Remark) &&
          scope.covers(message.place.function))
        remarks.emplace_back(step, message);
  return remarks;
}

/// Either may be a family, such as `rocdl.mfma.*`.
static bool declines(const Message &remark, StringRef subject) {
  auto covers = [](StringRef family, StringRef name) {
    return family.consume_back("*") ? name.starts_with(family) : name == family;
  };
  return llvm::any_of(llvm::split(remark.declined, ' '), [&](StringRef name) {
    return covers(name, subject) || covers(subject, name);
  });
}

/// A pass that is not here may make anything, and any may change a metric.
static bool mayMake(const Step &step, StringRef subject) {
  DialectRegistry needed;
  if (!step.pass || !subject.contains('.'))
    return true;
  // It only respells what the input has.
  if (StringRef(step.name).starts_with("cg-import-"))
    return false;
  step.pass->getDependentDialects(needed);
  return llvm::is_contained(needed.getDialectNames(), subject.split('.').first);
}

Finding WantSymptom::blameOmission(TestCase &test, Trace *baseline,
                                   StringRef maker, Finding finding) const {
  constexpr size_t maxNotes = 6;
  Trace &trace = test.getTrace();
  ArrayRef<Step> steps = test.pipeline.steps;
  StepRemarks remarks = collectRemarks(trace, scope), refusals;
  for (const auto &harmless :
       baseline ? collectRemarks(*baseline, scope) : StepRemarks())
    std::erase_if(remarks, [&](const auto &own) {
      return own.second.text == harmless.second.text &&
             own.second.place.function == harmless.second.place.function;
    });
  for (const auto &[step, remark] : remarks)
    if (declines(remark, subject) ||
        (steps[step].name == maker && remark.kind == Message::Kind::Declined))
      refusals.emplace_back(step, remark);
  // Of the kernel that got furthest, the refusal that the others follow from.
  for (const auto &[step, remark] : refusals)
    if (remark.place.function == refusals.back().second.place.function) {
      finding.place = remark.place;
      finding.detail += "; " + remark.text;
      finding.signature = normalizeMessage(remark.text, "");
      return test.atStep(step, finding);
    }

  std::erase_if(remarks,
                [](const auto &own) { return !own.second.declined.empty(); });
  for (auto [index, step] : llvm::enumerate(steps))
    if (maker.empty()
            ? mayMake(step, subject) ||
                  llvm::is_contained(llvm::make_first_range(remarks), index)
            : step.name == maker)
      finding.candidates.push_back(index);
  if (finding.candidates.empty())
    return finding;
  size_t first = finding.candidates.front();
  finding.notes.emplace_back(maker.empty()
                                 ? "no step says that it declined that"
                                 : "the step gives no reason");
  for (const auto &[step, remark] : remarks)
    if (finding.notes.size() < maxNotes &&
        llvm::is_contained(finding.candidates, step))
      finding.notes.push_back(steps[step].describe() + " says: " + remark.text);
  if (maker.empty())
    finding.doubt = "that is a guess from what the passes can make; a "
                    "--baseline-pipeline that gives " +
                    wish + " would decide it";
  else
    finding.candidates.clear();
  // A step passes over a kernel whose strategy is not for it, without a word.
  if (SharedIR ir = trace.getIR(first))
    ir->walk([&](Operation *op) {
      Attribute strategy = op->getAttr(CgDialect::strategyAttrName);
      if (strategy && finding.notes.size() < maxNotes &&
          scope.covers(getSymbolPath(op)))
        finding.notes.push_back(
            llvm::formatv("by then {0} has {1}", getSymbolPath(op), strategy));
    });
  return test.atStep(first, finding);
}
