// A shaped value is dynamic, where the input had none that was. Each function
// of the input is judged by itself.

#include "StateSymptom.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace cg;

/// The text of the type that `hasDynamicShape` passes over.
constexpr StringLiteral sharedBytesType =
    "memref<?xi8, #gpu.address_space<workgroup>";

static Value findDynamicValue(Operation *function) {
  Value found;
  auto look = [&](ValueRange values) {
    for (Value value : values)
      found = !found && hasDynamicShape(value) ? value : found;
  };
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    look(op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        look(block.getArguments());
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found;
}

static Finding describeDynamic(OpSite place, StringRef type) {
  return {.symptom = "dynamic-shape",
          .place = std::move(place),
          .detail = ("a value has the type " + type).str()};
}

static std::optional<Finding> findDynamicIn(Operation *function) {
  Value value = findDynamicValue(function);
  if (!value)
    return std::nullopt;
  Operation *op = value.getDefiningOp();
  return describeDynamic(
      OpSite::of(op ? op : value.getParentBlock()->getParentOp()),
      llvm::formatv("{0}", value.getType()).str());
}

/// A dump of one function does not say what that is in.
static std::string getOwnName(Operation *function) {
  std::string path = getSymbolPath(function);
  return StringRef(path).substr(path.rfind('@')).str();
}

namespace {
class DynamicShape final : public symptoms::StateSymptom {
public:
  explicit DynamicShape(const Conditions &conditions)
      : StateSymptom(conditions) {}

  std::optional<Finding> find(TestCase &test) const override {
    if (!scope.enter(test))
      return std::nullopt;
    Trace &trace = test.getTrace();
    size_t start = trace.getFirstState();
    std::optional<Finding> inInput = survey(trace.getIR(start));
    bool anyIsStatic =
        llvm::is_contained(llvm::make_second_range(wasDynamic), false);
    if (!inInput || anyIsStatic)
      if (std::optional<Finding> finding = StateSymptom::find(test))
        return finding;
    return inInput ? std::optional(test.atState(start, *inInput))
                   : std::nullopt;
  }

  bool lasts(TestCase &test) const override { return find(test).has_value(); }

private:
  std::optional<Finding> survey(const SharedIR &input) const {
    wasDynamic.clear();
    if (!input)
      return std::nullopt;
    std::optional<Finding> first;
    for (Operation *function : collectFunctions(input.get())) {
      std::optional<Finding> finding = findDynamicIn(function);
      wasDynamic[getOwnName(function)] |= finding.has_value();
      if (!first && scope.covers(getSymbolPath(function)))
        first = finding;
    }
    return first;
  }

  /// A function that a step makes is named after the one that it comes from, or
  /// else may come from any.
  bool isWatched(Operation *function) const {
    std::string name = getOwnName(function);
    std::optional<bool> inherited;
    for (const auto &[original, dynamic] : wasDynamic)
      if (name == original || StringRef(name).starts_with(original + "_"))
        inherited = dynamic;
    return !inherited.value_or(
        llvm::is_contained(llvm::make_second_range(wasDynamic), true));
  }

  std::optional<Finding> inspect(TestCase &, Operation *root) const override {
    for (Operation *function : collectFunctions(root))
      if (scope.covers(getSymbolPath(function)))
        if (auto finding = findDynamicIn(function);
            finding && isWatched(function))
          return finding;
    return std::nullopt;
  }

  FailureOr<std::optional<Finding>> inspectText(TestCase &,
                                                StringRef text) const override {
    static const llvm::Regex type("(tensor|memref)<[0-9x]*\\?[^<>]*>?");
    static const llvm::Regex op("= \"?([a-z_]+\\.[a-z0-9_.]+)");
    static const llvm::Regex definition("func[^@(%]* (@[A-Za-z0-9_$.]+)");
    OpSite place;
    SmallVector<StringRef, 2> groups;
    for (StringRef line : llvm::split(text, '\n')) {
      if (line.contains("func") && definition.match(line, &groups))
        place.function = groups[1];
      if (!line.contains('?') || line.contains(sharedBytesType) ||
          !scope.covers(place.function) || !type.match(line, &groups))
        continue;
      if (auto known = wasDynamic.find(place.function);
          known != wasDynamic.end() && known->second)
        continue;
      StringRef dynamic = groups[0];
      place.op = op.match(line, &groups) ? groups[1] : "";
      return std::optional(describeDynamic(place, dynamic));
    }
    return std::optional<Finding>();
  }

  /// For each function of the input of the test at hand.
  mutable std::map<std::string, bool> wasDynamic;
};
} // namespace

symptoms::Created symptoms::createDynamicShape(StringRef,
                                               const Conditions &conditions) {
  return std::make_unique<DynamicShape>(conditions);
}
