// An op of some name never comes, or is undone.

#include "Analysis/OpFacts.h"
#include "Dialect/Unread.h"
#include "WantSymptom.h"

using namespace mlir;
using namespace cg;

/// Reads the text of a state whose ops are unknown here.
static size_t countOpsOf(Trace &trace, size_t state,
                         ArrayRef<StringRef> prefixes) {
  size_t count = 0;
  if (SharedIR root = trace.getIR(state); root && trace.isWhole(state)) {
    root->walk([&](Operation *op) {
      count += llvm::any_of(prefixes, [&](StringRef prefix) {
        return op->getName().getStringRef().starts_with(prefix);
      });
    });
    return count;
  }
  std::string text = trace.getText(state).value_or("");
  for (StringRef prefix : prefixes)
    for (StringRef before : {" ", " \""})
      count += StringRef(text).count((before + prefix).str());
  return count;
}

/// The matrix instructions in a state, but for those called `name`.
static size_t countOtherMatrixOps(Trace &trace, size_t state, StringRef name) {
  size_t count = 0;
  if (SharedIR root = trace.getIR(state))
    root->walk([&](Operation *op) {
      count += analysis::getRole(op) == analysis::OpRole::Matrix &&
               getWrittenName(op->getName().getStringRef()) != name;
    });
  return count;
}

namespace {
class Lacks final : public symptoms::WantSymptom {
public:
  Lacks(StringRef name, const Conditions &conditions)
      : WantSymptom("lacks", name.str(), "a '" + name.str() + "'", conditions),
        knowsAllOps(conditions.knowsAllOps) {}

  std::optional<Finding> findFirst(TestCase &test) const override {
    std::optional<Finding> finding = WantSymptom::findFirst(test);
    if (finding && finding->isOmission &&
        symptoms::doubtOpName(test, subject, knowsAllOps))
      finding->notes.insert(finding->notes.begin(), test.remark);
    return test.isUndecidable ? std::nullopt : finding;
  }

private:
  FailureOr<std::optional<OpSite>> look(Trace &trace,
                                        size_t state) const override {
    if (SharedIR ir = trace.getIR(state)) {
      Operation *op = scope.findOp(ir.get(), subject);
      return op ? std::optional(OpSite::of(op)) : std::nullopt;
    }
    std::optional<std::string> text = trace.getText(state);
    if (!text)
      return failure();
    return symptoms::mentionsOp(*text, subject)
               ? std::optional(OpSite{.op = subject})
               : std::nullopt;
  }

  /// On the way to a target's code every op goes. It has been put to use if the
  /// step makes that code or a matrix instruction. If a later step does, it is
  /// enough that this one makes ops of a lower level, or that vector code stays
  /// that.
  bool isLoweredBy(Trace &trace, size_t step,
                   const OpSite &place) const override {
    static constexpr StringRef targetCode[] = {"llvm.", "nvvm.", "rocdl.",
                                               "spirv."};
    size_t before = trace.findStateBefore(step, place.function);
    auto grows = [&](ArrayRef<StringRef> prefixes) {
      return countOpsOf(trace, step + 1, prefixes) >
             countOpsOf(trace, before, prefixes);
    };
    if (grows({"gpu.binary"}) || grows(targetCode) ||
        countOtherMatrixOps(trace, step + 1, subject) >
            countOtherMatrixOps(trace, before, subject))
      return true;
    bool reachesTarget = llvm::any_of(
        llvm::reverse(llvm::seq_inclusive(step + 1, trace.countPassed())),
        [&](size_t state) {
          return countOpsOf(trace, state, {"gpu.binary", "llvm.", "spirv."});
        });
    return reachesTarget && (grows({"cf."}) || grows({"nvgpu.", "amdgpu."}) ||
                             (StringRef(subject).starts_with("vector.") &&
                              countOpsOf(trace, step + 1, {"vector."})));
  }

  bool knowsAllOps;
};
} // namespace

symptoms::Created symptoms::createLacks(StringRef name,
                                        const Conditions &conditions) {
  if (llvm::Error error = checkOpName(name))
    return error;
  return std::make_unique<Lacks>(name, conditions);
}
