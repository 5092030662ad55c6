#include "Control.h"

#include "Print.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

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
  if (function && function.isExternal() &&
      emitRunnerCall(d, op, function.getName(), arguments))
    return;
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

bool countTrips(Thread &t, const CountedLoop &loop, ScalarType type,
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

int64_t estimateSteps(Block &body) {
  return llvm::count_if(body, [](Operation &op) {
    return !op.hasTrait<OpTrait::ConstantLike>();
  });
}

void emitCountedLoop(Decoder &d, const CountedLoop &loop, Block &body,
                     ValueRange inits, ValueRange results) {
  CG_ASSERT(body.getNumArguments() == inits.size() + 1);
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

} // namespace cg::interp
