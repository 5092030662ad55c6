// An op of some name is present.

#include "Origins.h"
#include "StateSymptom.h"

using namespace mlir;
using namespace cg;

namespace {
class Has final : public symptoms::StateSymptom {
public:
  Has(StringRef name, const Conditions &conditions)
      : StateSymptom(conditions), name(name),
        knowsAllOps(conditions.knowsAllOps) {}

  std::optional<Finding> find(TestCase &test) const override {
    std::optional<Finding> finding = StateSymptom::find(test);
    if (!finding && !test.isUndecidable)
      symptoms::doubtOpName(test, name, knowsAllOps);
    return finding;
  }

  void explain(TestCase &test, Finding &finding) const override {
    OpSite source =
        symptoms::findSource(test.getTrace(), finding.place.location);
    if (finding.step && !source.op.empty())
      finding.notes.push_back("it comes from " + source.describeOp());
  }

private:
  Finding describe(OpSite place) const {
    return {.symptom = "has",
            .place = std::move(place),
            .detail = "there is a '" + name + "'"};
  }

  std::optional<Finding> inspect(TestCase &, Operation *root) const override {
    Operation *op = scope.findOp(root, name);
    return op ? std::optional(describe(OpSite::of(op))) : std::nullopt;
  }

  FailureOr<std::optional<Finding>> inspectText(TestCase &,
                                                StringRef text) const override {
    return symptoms::mentionsOp(text, name)
               ? std::optional(describe({.op = name}))
               : std::nullopt;
  }

  std::string name;
  bool knowsAllOps;
};
} // namespace

symptoms::Created symptoms::createHas(StringRef name,
                                      const Conditions &conditions) {
  if (llvm::Error error = checkOpName(name))
    return error;
  return std::make_unique<Has>(name, conditions);
}
