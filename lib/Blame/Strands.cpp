#include "Strands.h"

#include "Analysis/Kernels.h"
#include "Symptoms/Results/CompiledProgram.h"

#include <set>

using namespace mlir;
using namespace cg;
using llvm::Expected;

/// None if --function leaves the strand out. Given data is for the program,
/// unless a dispatch is named.
static std::optional<Conditions>
adapt(Conditions conditions, const Strand &strand, bool namesDispatch) {
  conditions.device.clear();
  std::string &function = conditions.data.function;
  if (strand.dispatch.empty())
    return namesDispatch ? std::nullopt : std::optional(conditions);
  if (!function.empty() && !analysis::isNamedAfter(strand.dispatch, function))
    return std::nullopt;
  DataOptions &data = conditions.data;
  if (!namesDispatch)
    data.inputs = data.expectedOutputs = data.constants = {};
  function = strand.dispatch;
  if (data.constants.empty() &&
      StringRef(
          strand.trace.getBytes(strand.trace.getFirstState()).value_or(""))
          .contains("hal.interface.constant.load"))
    data.constants = strand.findConstants();
  return conditions;
}

/// Whether --function is about dispatches, and not the function that they have
/// come from.
static bool namesDispatch(const Strands &strands, StringRef function) {
  return strands.isOfDispatches ||
         (!function.empty() &&
          llvm::any_of(strands.parts, [&](const Strand &strand) {
            return strand.dispatch == function ||
                   (function.contains("_dispatch_") &&
                    analysis::isNamedAfter(strand.dispatch, function));
          }));
}

namespace {
/// What the strands in which nothing shows have found, taken together.
class Clearance {
public:
  void add(const Strand &strand, const Verdict &own) {
    std::string where =
        strand.dispatch.empty() ? "" : "in @" + strand.dispatch + ", ";
    for (const Step &step : strand.trace.getPipeline().steps)
      covered.insert(step.number);
    for (const auto &[step, reason] : own.notJudged)
      reasons.try_emplace(step.number, where + reason);
    if (own.notJudged.empty() && !own.doubt.empty())
      verdict.doubt = where + own.doubt;
    if (!own.scope.empty())
      verdict.scope = where + own.scope;
    if (!own.remark.empty())
      verdict.remark += own.remark + "\n";
  }

  void leaveUnjudged(const Strand &strand, const std::string &reason) {
    Verdict own;
    for (const Step &step : strand.trace.getPipeline().steps)
      own.notJudged.emplace_back(step, reason);
    add(strand, own);
  }

  Verdict finish(const Trace &whole, StringRef symptom, StringRef scope) {
    verdict.symptom = symptom;
    verdict.remark = StringRef(verdict.remark).rtrim().str();
    if (!scope.empty())
      verdict.scope =
          scope.str() + (verdict.scope.empty() ? "" : ", ") + verdict.scope;
    for (const Step &step : whole.getPipeline().steps) {
      if (step.number > whole.countPassed())
        reasons[step.number] = "the compile fails";
      else if (scope.empty() && !covered.contains(step.number))
        reasons[step.number] = "host code and binaries are not interpreted";
    }
    for (const auto &[number, reason] : reasons) {
      const Step &step = whole.getPipeline().steps[number - 1];
      verdict.notJudged.emplace_back(step, reason);
      verdict.candidates.push_back(step);
    }
    if (verdict.doubt.empty() && whole.getOutcome().breaksOff)
      verdict.doubt = "the run breaks off, and it may come later";
    return verdict;
  }

private:
  Verdict verdict;
  /// By the numbers of the steps.
  std::set<unsigned> covered;
  std::map<unsigned, std::string> reasons;
};
} // namespace

/// The device judges the steps that the interpreter has not, taken together.
static Expected<Verdict> askDevice(Verdict verdict, const Strands &strands,
                                   const Conditions &conditions) {
  std::vector<std::string> runner;
  if (llvm::Error error = strands.makeRunner().moveInto(runner))
    return error;
  if (llvm::Error error = symptoms::judgeCompiledProgram(
                              strands.parts.front().trace, runner, conditions)
                              .moveInto(verdict.finding))
    return error;
  if (verdict.finding) {
    verdict.doubt =
        "only the device shows it, and the IR between them cannot be judged";
    return verdict;
  }
  verdict.notJudged.clear();
  verdict.candidates.clear();
  verdict.remark += "\nthe compiled program is right on " + conditions.device;
  verdict.remark = StringRef(verdict.remark).ltrim().str();
  return verdict;
}

Expected<Verdict> cg::blameStrands(const Trace &whole, const Strands &strands,
                                   StringRef symptom, Conditions &conditions,
                                   std::optional<TestCase> &guilty) {
  std::string function = conditions.data.function;
  bool isOfDispatch = namesDispatch(strands, function);
  bool canUseDevice = strands.makeRunner && !isOfDispatch &&
                      !strands.parts.empty() &&
                      strands.parts.front().dispatch.empty();
  if (!conditions.device.empty() && !canUseDevice)
    return llvm::createStringError(
        "--device judges a whole program, from the command of iree-compile");
  Clearance clearance;
  for (const Strand &strand : strands.parts) {
    std::optional<Conditions> own = adapt(conditions, strand, isOfDispatch);
    if (!own)
      continue;
    Expected<Verdict> verdict =
        blame(guilty.emplace(strand.trace), symptom, *own);
    if (verdict && !own->data.constants.empty()) {
      std::string flag = "--constants=" + llvm::join(own->data.constants, ",");
      if (verdict->finding)
        verdict->finding->notes.push_back("it was run with " + flag);
      else
        verdict->scope = "with " + flag + (verdict->scope.empty() ? "" : ", ") +
                         verdict->scope;
    }
    bool hasOwnData = !own->data.inputs.empty() ||
                      (strand.dispatch.empty() && !function.empty());
    if (!verdict && hasOwnData)
      return verdict;
    // A dispatch may count on its host for data that random values are not.
    if (!verdict)
      clearance.leaveUnjudged(strand, toString(verdict.takeError()));
    else if (!verdict->finding)
      clearance.add(strand, *verdict);
    else if (verdict->finding->isInInput && !strand.dispatch.empty())
      clearance.leaveUnjudged(strand, "its source goes wrong on the data that "
                                      "was tried: " +
                                          verdict->finding->detail);
    else {
      conditions = *own;
      return verdict;
    }
  }
  guilty.reset();
  Verdict verdict = clearance.finish(
      whole, symptom,
      isOfDispatch
          ? "from the source of the dispatch to the end of its lowering"
          : "");
  if (!conditions.device.empty())
    return askDevice(std::move(verdict), strands, conditions);
  if (!verdict.notJudged.empty())
    verdict.doubt = llvm::formatv(
        "{} of {} steps could not be judged{}{}", verdict.notJudged.size(),
        whole.getPipeline().steps.size(),
        canUseDevice ? "; --device judges the compiled program" : "",
        verdict.doubt.empty() ? "" : "; " + verdict.doubt);
  return verdict;
}
