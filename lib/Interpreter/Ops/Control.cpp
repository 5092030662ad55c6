#include "cg/Interpreter/Ops/Control.h"

#include "cg/Dialect/CgDialect.h"
#include "cg/Interpreter/Ops/Views.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace cg::interp {

void emitIfElse(Decoder &d, Operation *op, Reg condition) {
  Label otherwise = d.makeLabel();
  Label end = d.makeLabel();
  d.emitJumpUnless(condition, otherwise);
  d.decodeRegion(op->getRegion(0), op->getResults());
  if (!op->getRegion(1).empty())
    d.emitJump(end);
  d.bind(otherwise);
  d.decodeRegion(op->getRegion(1), op->getResults());
  d.bind(end);
}

void emitJumpUnlessEqual(Decoder &d, Reg value, uint64_t bits, Label target) {
  Reg isEqual = d.temporary();
  d.emit([=](Thread &t) {
    t.scalar(isEqual) = {t.scalar(value).bits == bits, t.scalar(value).taint};
  });
  d.emitJumpUnless(isEqual, target);
}

void emitCall(Decoder &d, Operation *op, SymbolRefAttr callee,
              ValueRange arguments) {
  auto function = dyn_cast_if_present<FunctionOpInterface>(
      SymbolTable::lookupNearestSymbolFrom(op, callee));
  if (!function || function.isExternal())
    return d.emitUnsupported("of the external function '" +
                             callee.getLeafReference().getValue() + "'");
  d.emit(
      [code = d.getFunction(function), sources = d.consumeAll(arguments),
       results = d.places(op->getResults())](Thread &t) -> const Instruction * {
        if (!t.spend(code->slotCount / 16) || !t.pushFrame(*code))
          return nullptr;
        Frame &frame = t.getFrame();
        frame.returnTo = t.pc->next;
        frame.results = results;
        moveValues(*t.getCallerFrame(), sources, frame, code->parameters);
        return code->instructions.front().get();
      });
}

/// Sets `trips` to the number of iterations, up to the greatest `int64_t`.
static bool countTrips(Thread &t, const CountedLoop &loop, ScalarType type,
                       int64_t &trips) {
  for (Reg bound : {loop.lowerBound, loop.upperBound, loop.step})
    if (!t.requireDefined(t.scalar(bound), "to decide a branch"))
      return false;
  uint64_t lower = t.scalar(loop.lowerBound).bits;
  uint64_t upper = t.scalar(loop.upperBound).bits;
  uint64_t step = t.scalar(loop.step).bits;
  trips = 0;
  if (loop.isUnsigned ? lower >= upper
                      : type.toSigned(lower) >= type.toSigned(upper))
    return true;
  if (step == 0 || (!loop.isUnsigned && type.toSigned(step) < 0))
    return t.fail(FailureKind::InvalidOperation,
                  "the loop's step is " + Twine(type.toSigned(step)));
  trips = std::min<uint64_t>(llvm::divideCeil(type.wrap(upper - lower), step),
                             INT64_MAX);
  return true;
}

/// About the least that an iteration over `body` costs.
static int64_t estimateSteps(Block &body) {
  return llvm::count_if(body, [](Operation &op) {
    return !op.hasTrait<OpTrait::ConstantLike>();
  });
}

void emitCountedLoop(Decoder &d, const CountedLoop &loop, Block &body,
                     ValueRange inits, ValueRange results) {
  Reg inductionVar = d.reg(body.getArgument(0));
  auto type = ScalarType::of(body.getArgument(0).getType());
  ValueRange carried = body.getArguments().drop_front();
  Reg left = d.temporary();
  Label top = d.makeLabel();
  Label end = d.makeLabel();

  d.emitMoves(inits, carried);
  d.emit([=, cost = estimateSteps(body)](Thread &t) -> const Instruction * {
    int64_t trips = 0;
    if (!countTrips(t, loop, type, trips) ||
        !t.expectSteps(getSaturatedProduct({trips, cost})))
      return nullptr;
    t.scalar(left).bits = trips;
    t.scalar(inductionVar) = {t.scalar(loop.lowerBound).bits};
    return trips ? *top : *end;
  });
  d.bind(top);
  d.decodeBody(body);
  d.emitYield(body, carried);
  d.emit([=, step = loop.step](Thread &t) {
    uint64_t &value = t.scalar(inductionVar).bits;
    value = type.wrap(value + t.scalar(step).bits);
    return --t.scalar(left).bits ? *top : *end;
  });
  d.bind(end);
  d.emitResults(carried, results);
}

namespace {
class ParallelLoopCode {
public:
  ParallelLoopCode(Decoder &d, Operation *op, const ParallelLoop &loop,
                   Label body);
  bool run(Thread &t) const;

private:
  /// What the iterations are to the race detector.
  enum class Role { Unchecked, Groups, Threads };

  Role getRole(const Thread &t) const;
  bool iterate(Thread &t, Role role, ArrayRef<int64_t> trips) const;

  ParallelLoop loop;
  Label body;
  ScalarType indexType;
  int64_t cost;
  SmallVector<ViewReg> written;
  /// A launch is checked by itself, and knows no enclosing iteration.
  bool mayLaunch;
};
} // namespace

ParallelLoopCode::ParallelLoopCode(Decoder &d, Operation *op,
                                   const ParallelLoop &loop, Label body)
    : loop(loop), body(body),
      indexType(ScalarType::of(IndexType::get(op->getContext()))),
      cost(estimateSteps(op->getRegion(0).front())), written(loop.outputs) {
  for (Value capture : getCaptures(op)) {
    Type type = capture.getType();
    if (isa<BaseMemRefType>(type) && !isPrivateMemory(type) &&
        !(loop.isGrid && isWorkgroupMemory(type)) && mayWrite(capture, op))
      written.push_back(d.view(capture));
  }
  mayLaunch = op->walk([](Operation *nested) {
                  return isa<gpu::LaunchOp, gpu::LaunchFuncOp, CallOpInterface,
                             DispatchOp>(nested)
                             ? WalkResult::interrupt()
                             : WalkResult::advance();
                }).wasInterrupted();
}

ParallelLoopCode::Role ParallelLoopCode::getRole(const Thread &t) const {
  if (!t.machine.options.checks)
    return Role::Unchecked;
  if (t.workgroup)
    return t.workgroup->getThreadCount() == 1 && t.iterations.empty() &&
                   !loop.isGrid
               ? Role::Threads
               : Role::Unchecked;
  if (mayLaunch || t.iterations.size() > 1)
    return Role::Unchecked;
  return t.iterations.empty() ? Role::Groups : Role::Threads;
}

bool ParallelLoopCode::iterate(Thread &t, Role role,
                               ArrayRef<int64_t> trips) const {
  Indices values(trips.size());
  if (role != Role::Unchecked)
    t.iterations.push_back(&values);
  int64_t number = 0;
  bool succeeded = forEachIndex(trips, [&](ArrayRef<int64_t> index) {
    for (size_t dim = 0; dim < index.size(); ++dim) {
      uint64_t value = t.scalar(loop.lowerBounds[dim]).bits +
                       index[dim] * t.scalar(loop.steps[dim]).bits;
      t.scalar(loop.inductionVars[dim]) = {value};
      values[dim] = value;
    }
    // Iterations that share a number can only hide a race, not make one up.
    if (role == Role::Groups)
      t.accessor = {static_cast<uint32_t>(number++ % Accessor::maxGroups)};
    else if (role == Role::Threads)
      t.accessor.thread = number++ % Accessor::maxThreads;
    return t.runNested(body);
  });
  if (role != Role::Unchecked)
    t.iterations.pop_back();
  return succeeded;
}

bool ParallelLoopCode::run(Thread &t) const {
  Indices trips(loop.steps.size());
  for (auto [dim, count] : llvm::enumerate(trips))
    if (!countTrips(
            t, {loop.lowerBounds[dim], loop.upperBounds[dim], loop.steps[dim]},
            indexType, count))
      return false;
  if (!t.expectSteps(getSaturatedProduct({getSaturatedProduct(trips), cost})))
    return false;

  Role role = getRole(t);
  if (role == Role::Unchecked)
    return iterate(t, role, trips);
  RaceScope scope;
  for (ViewReg view : written)
    if (!scope.track(t, t[view].buffer))
      return false;
  // The loop's start and end order its iterations with the code around it.
  llvm::SaveAndRestore thread(t.accessor.thread);
  return t.advanceEpoch() && iterate(t, role, trips) && t.advanceEpoch();
}

void emitParallelLoop(Decoder &d, Operation *op, const ParallelLoop &loop,
                      function_ref<void()> decodeIteration) {
  d.emit(
      [code = ParallelLoopCode(d, op, loop, d.decodeNested(decodeIteration))](
          Thread &t) { return code.run(t); });
}

} // namespace cg::interp
