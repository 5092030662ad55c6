// An op of some name never comes, or is undone.

#include "WantSymptom.h"

using namespace mlir;
using namespace cg;

static size_t countOpsOf(Operation *root, ArrayRef<StringRef> prefixes) {
  size_t count = 0;
  root->walk([&](Operation *op) {
    count += llvm::any_of(prefixes, [&](StringRef prefix) {
      return op->getName().getStringRef().starts_with(prefix);
    });
  });
  return count;
}

namespace {
class Lacks final : public symptoms::WantSymptom {
public:
  Lacks(StringRef name, const Conditions &conditions)
      : WantSymptom("lacks", name.str(), "a '" + name.str() + "'", conditions),
        knowsAllOps(conditions.knowsAllOps) {}

  std::optional<Finding> findFirst(Trial &trial) const override {
    std::optional<Finding> finding = WantSymptom::findFirst(trial);
    if (finding && finding->isOmission &&
        symptoms::doubtOpName(trial, subject, knowsAllOps))
      finding->notes.insert(finding->notes.begin(), trial.remark);
    return trial.isUndecidable ? std::nullopt : finding;
  }

private:
  FailureOr<std::optional<Place>> look(History &history,
                                       size_t state) const override {
    if (SharedIR ir = history.getIR(state)) {
      Operation *op = scope.findOp(ir.get(), subject);
      return op ? std::optional(Place::of(op)) : std::nullopt;
    }
    std::optional<std::string> text = history.getText(state);
    if (!text)
      return failure();
    return symptoms::mentionsOp(*text, subject)
               ? std::optional(Place{.op = subject})
               : std::nullopt;
  }

  /// On the way to a target's code every op goes. It has been put to use if the
  /// step makes ops of a lower level, or if vector code stays that.
  bool isLoweredBy(History &history, size_t step) const override {
    SharedIR last = history.getIR(history.countPassed());
    if (!last || !countOpsOf(last.get(), {"gpu.binary", "llvm.", "spirv."}))
      return false;
    SharedIR before = history.getIR(step), after = history.getIR(step + 1);
    if (!before || !after)
      return true;
    auto grows = [&](ArrayRef<StringRef> prefixes) {
      return countOpsOf(after.get(), prefixes) >
             countOpsOf(before.get(), prefixes);
    };
    return grows({"gpu.binary"}) ||
           grows({"llvm.", "nvvm.", "rocdl.", "spirv.", "cf."}) ||
           grows({"nvgpu.", "amdgpu.", "gpu.subgroup_mma"}) ||
           (StringRef(subject).starts_with("vector.") &&
            scope.findOp(after.get(), "vector.*"));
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
