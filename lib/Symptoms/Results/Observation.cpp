#include "Observation.h"

#include "Interpreter/Core/Observer.h"
#include "Mismatch.h"
#include "cg/Emit/EntrySignature.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

namespace {
/// What each call and launch of the host code leaves, as they end.
class DispatchObserver final : public interp::Observer {
public:
  struct Dispatch {
    /// The function is the one that is called.
    OpSite place;
    std::vector<HostTensor> values;
  };

  bool looksIntoKernels() const override { return false; }

  SmallVector<Value> choose(Operation *op) override {
    if (!isa<func::CallOp, gpu::LaunchFuncOp>(op) ||
        op->getParentOfType<gpu::LaunchOp>() ||
        op->getParentOfType<gpu::GPUModuleOp>())
      return {};
    SmallVector<Value> values(op->getResults());
    llvm::copy_if(op->getOperands(), std::back_inserter(values),
                  [](Value value) { return isa<MemRefType>(value.getType()); });
    return values;
  }

  bool wants(Operation *) override {
    constexpr size_t maxBytes = size_t{1} << 30, maxDispatches = 100'000;
    return bytes < maxBytes && dispatches.size() < maxDispatches;
  }

  void see(Operation *op, std::vector<HostTensor> values) override {
    for (const HostTensor &value : values)
      bytes += value.bytes.size();
    OpSite place = OpSite::of(op);
    auto launch = dyn_cast<gpu::LaunchFuncOp>(op);
    place.function =
        llvm::formatv("{0}", launch ? launch.getKernel()
                                    : cast<func::CallOp>(op).getCalleeAttr());
    dispatches.push_back({place, std::move(values)});
  }

  void start() override {
    dispatches.clear();
    bytes = 0;
  }

  std::vector<Dispatch> dispatches;

private:
  size_t bytes = 0;
};

/// Sums up what the loops and the other structured ops of one function give, by
/// their names and locations. Passes keep the meaning of those, while the
/// arithmetic in them is rearranged.
class ResultObserver final : public interp::Observer {
public:
  struct Digest {
    OpSite place;
    double sum = 0, magnitude = 0;
    int64_t count = 0;
  };

  explicit ResultObserver(StringRef function) : function(function) {}

  SmallVector<Value> choose(Operation *op) override {
    OpSite place = OpSite::of(op);
    if (!op->getNumRegions() || place.function != function)
      return {};
    keys[op] = place.describeOp();
    places[op] = place;
    return SmallVector<Value>(op->getResults());
  }

  bool wants(Operation *) override {
    constexpr int64_t maxElements = 1 << 24;
    return elements < maxElements;
  }

  void see(Operation *op, std::vector<HostTensor> values) override {
    Digest &digest = digests[keys[op]];
    if (digest.count++ == 0)
      digest.place = places[op];
    for (const HostTensor &value : values)
      for (int64_t i = 0; i < value.type.getNumElements(); ++i, ++elements)
        if (value.isKnown(i) && std::isfinite(value.getDouble(i))) {
          digest.sum += value.getDouble(i);
          digest.magnitude += std::abs(value.getDouble(i));
        }
  }

  void start() override {
    digests.clear();
    elements = 0;
  }

  /// In the order in which the ops first ended.
  llvm::MapVector<std::string, Digest, llvm::StringMap<unsigned>> digests;

private:
  StringRef function;
  DenseMap<Operation *, std::string> keys;
  DenseMap<Operation *, OpSite> places;
  int64_t elements = 0;
};

class FirstValueObserver final : public interp::Observer {
public:
  SmallVector<Value> choose(Operation *op) override {
    return llvm::all_of(op->getResultTypes(), hasConstant)
               ? SmallVector<Value>(op->getResults())
               : SmallVector<Value>();
  }
  bool wants(Operation *op) override { return seen.insert(op).second; }
  void see(Operation *op, std::vector<HostTensor> tensors) override {
    for (auto [result, tensor] : llvm::zip(op->getResults(), tensors))
      record(result, tensor);
  }
  void start() override { seen.clear(); }

  void record(Value value, const HostTensor &tensor) {
    Type element = getElementTypeOrSelf(value);
    if (!hasConstant(value.getType()) ||
        llvm::is_contained(tensor.unknown, true))
      return;
    SmallVector<Attribute> elements;
    for (int64_t i = 0, end = tensor.type.getNumElements(); i < end; ++i) {
      APInt bits(tensor.type.element.getWidth(), tensor.getBits(i),
                 /*isSigned=*/false, /*implicitTrunc=*/true);
      if (auto real = dyn_cast<FloatType>(element))
        elements.push_back(
            FloatAttr::get(real, APFloat(real.getFloatSemantics(), bits)));
      else
        elements.push_back(IntegerAttr::get(element, bits));
    }
    auto shaped = dyn_cast<ShapedType>(value.getType());
    values.try_emplace(value, shaped ? DenseElementsAttr::get(shaped, elements)
                                     : elements.front());
  }

  ObservedValues values;

private:
  static bool hasConstant(Type type) {
    constexpr int64_t maxElements = 4096;
    auto shaped = dyn_cast<ShapedType>(type);
    if (isa<VectorType, RankedTensorType>(type) && shaped.hasStaticShape() &&
        shaped.getNumElements() <= maxElements)
      type = shaped.getElementType();
    return type.isSignlessIntOrIndexOrFloat();
  }

  DenseSet<Operation *> seen;
};
} // namespace

/// Elements that are defined only in `before` differ too, unless a sample has
/// left them out. Floats may differ in their last places, and by what a sum
/// that cancels leaves of them.
static std::optional<std::pair<std::string, Mismatch>>
compareValue(const HostTensor &before, const HostTensor &after,
             bool isSampled) {
  if (before.type != after.type)
    return std::nullopt;
  HostTensor known{after.type, {}};
  if (auto mismatch = findWrongElements(known, before, [&](int64_t i) {
        return !isSampled && !after.isKnown(i);
      }))
    return std::pair(mismatch->element + " is undefined", *mismatch);

  ElementType type = before.type.element;
  double relative = 0, total = 0;
  if (type.isFloat())
    relative = std::max(1e-5, std::ldexp(4, -APFloat::semanticsPrecision(
                                                *type.getSemantics())));
  int64_t count = before.type.getNumElements();
  for (int64_t i = 0; i < count; ++i)
    if (before.isKnown(i) && std::isfinite(before.getDouble(i)))
      total += std::min(std::abs(before.getDouble(i)), 1.0);
  auto mismatch = findWrongElements(after, before, [&](int64_t i) {
    double old = before.getDouble(i),
           distance = getDistance(old, after.getDouble(i));
    return type.isFloat()
               ? std::isinf(distance) ||
                     distance > relative * std::abs(old) + 1e-6 * total / count
               : before.getBits(i) != after.getBits(i);
  });
  if (!mismatch)
    return std::nullopt;
  return std::pair(
      mismatch->describe(type.formatValue(after.getBits(mismatch->first)),
                         type.formatValue(before.getBits(mismatch->first))),
      *mismatch);
}

void symptoms::findFirstBadDispatch(Observe observe, Finding &finding) {
  DispatchObserver good, bad;
  observe(/*isAfter=*/false, good);
  bool isSampled = observe(/*isAfter=*/true, bad).isSampled;
  llvm::StringMap<std::deque<const DispatchObserver::Dispatch *>> counterparts;
  for (const DispatchObserver::Dispatch &dispatch : good.dispatches)
    counterparts[dispatch.place.function].push_back(&dispatch);

  for (auto [number, dispatch] : llvm::enumerate(bad.dispatches)) {
    auto &waiting = counterparts[dispatch.place.function];
    if (waiting.empty())
      continue;
    const DispatchObserver::Dispatch *counterpart = waiting.front();
    waiting.pop_front();
    for (auto [index, old, now] :
         llvm::enumerate(counterpart->values,
                         counterpart->values.size() == dispatch.values.size()
                             ? dispatch.values
                             : counterpart->values)) {
      auto difference = compareValue(old, now, isSampled);
      if (!difference)
        continue;
      const std::string &extent = difference->second.extent;
      if (finding.place.function != dispatch.place.function)
        finding.place = {dispatch.place.function};
      finding.notes.push_back(llvm::formatv(
          "the first bad dispatch is {0}, number {1} to end; in its value {2} "
          "({3}), {4}",
          dispatch.place.function, number + 1, index, now.type.str(),
          difference->first));
      if (!extent.empty() && !llvm::is_contained(finding.notes, extent))
        finding.notes.push_back("there, " + extent);
      return;
    }
  }
}

void symptoms::findFirstBadOp(Observe observe, Finding &finding) {
  constexpr double relative = 1e-5;
  std::string function = finding.place.function;
  ResultObserver good(function), bad(function);
  observe(/*isAfter=*/false, good);
  observe(/*isAfter=*/true, bad);
  for (const auto &[key, now] : bad.digests) {
    ResultObserver::Digest old = good.digests.lookup(key);
    if (old.count == now.count &&
        std::abs(now.sum - old.sum) >
            relative * old.magnitude / std::sqrt(old.count)) {
      finding.place = now.place;
      finding.notes.emplace_back(
          "the op is the first with a region whose results differ");
      return;
    }
  }
}

ObservedValues symptoms::observeFirstValues(Operation *root,
                                            const Conditions &conditions) {
  ScopedDiagnosticHandler silence(root->getContext(), [](Diagnostic &) {});
  auto module = dyn_cast<ModuleOp>(root);
  if (!module)
    return ObservedValues();
  FirstValueObserver observer;
  interp::Options options = conditions.interpreter;
  options.jobs = 1;
  options.observer = &observer;
  for (func::FuncOp function :
       llvm::make_first_range(getEntryFunctions(module))) {
    FailureOr<Signature> signature = getSignature(function);
    std::optional<Call> call;
    if (succeeded(signature))
      call = llvm::expectedToOptional(prepareCall(*signature, conditions.data));
    if (!call)
      continue;
    for (BlockArgument argument : function.getArguments())
      observer.record(argument, call->readArgument(argument.getArgNumber()));
    interpretCall(function, *signature, *call, options);
  }
  return std::move(observer.values);
}
