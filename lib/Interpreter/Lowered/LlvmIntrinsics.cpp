#include "Interpreter/Ops/Elementwise.h"
#include "LibraryCalls.h"
#include "LlvmOps.h"
#include "Pointers.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace cg::interp {

static APInt toAPInt(ScalarType type, uint64_t bits) {
  return {type.getWidth(), bits};
}

static OpTable::Handler saturating(APInt (APInt::*compute)(const APInt &)
                                       const) {
  return [=](Decoder &d, Operation *op) {
    emitMap(
        d, d.reg(op->getResult(0)),
        "this shift is as wide as its type, or wider",
        [=, type = ScalarType::of(op->getResult(0).getType()),
         shifts = isa<LLVM::SSHLSat, LLVM::USHLSat>(op)](
            uint64_t a, uint64_t b) -> MaybeBits {
          if (shifts && b >= type.getWidth())
            return std::nullopt;
          return (toAPInt(type, a).*compute)(toAPInt(type, b)).getZExtValue();
        },
        d.reg(op->getOperand(0)), d.reg(op->getOperand(1)));
  };
}

static void decodeThreeWayComparison(Decoder &d, Operation *op) {
  emitMap(
      d, d.reg(op->getResult(0)), "",
      [from = ScalarType::of(op->getOperand(0).getType()),
       to = ScalarType::of(op->getResult(0).getType()),
       isSigned = isa<LLVM::SCmpOp>(op)](uint64_t a, uint64_t b) {
        bool isLess = isSigned ? from.toSigned(a) < from.toSigned(b) : a < b;
        return to.wrap(isLess ? -1 : a != b);
      },
      d.reg(op->getOperand(0)), d.reg(op->getOperand(1)));
}

static void emitApproximation(Decoder &d, Value operand, Reg result,
                              double (*compute)(double)) {
  auto type = ScalarType::of(operand.getType());
  if (!d.machine.options.shadowing)
    return emitMap(
        d, result, "",
        [=](uint64_t x) { return type.fromDouble(compute(type.toDouble(x))); },
        d.reg(operand));
  emitShadowMap(
      d, result,
      [=, floats = ShadowArithmetic(d.machine, type)](const Slot &x) {
        return floats.write(
            floats.apply(FunctionKind::Bounded, floats.read(x),
                         [=](const double *value) { return compute(*value); }));
      },
      d.reg(operand));
}

/// `both` receives the sines, and then the cosines.
static void emitSinCos(Decoder &d, Value angle, Reg both) {
  uint32_t count = both.count / 2;
  emitApproximation(d, angle, both.slice(0, count), std::sin);
  emitApproximation(d, angle, both.slice(count, count), std::cos);
}

static void decodeSincos(Decoder &d, LLVM::SincosOp op) {
  emitSinCos(d, op.getVal(), d.reg(op));
}

bool emitSincosCall(Decoder &d, Operation *op) {
  if (!llvm::is_contained({"fpp:", "dpp:"}, spellCallTypes(op)))
    return false;
  Reg both = d.temporary(2);
  emitSinCos(d, op->getOperand(0), both);
  emitSlotCall(d, op,
               [=, type = ScalarType::of(op->getOperand(0).getType())](
                   Thread &t, ArrayRef<Slot> slots) {
                 return storeTo(t, slots[1], type, t[both][0]) &&
                        storeTo(t, slots[2], type, t[both][1]);
               });
  return true;
}

static void decodeLoadExponent(Decoder &d, LLVM::LoadExpOp op) {
  auto type = ScalarType::of(op.getType());
  Reg value = d.reg(op.getVal()), power = d.reg(op.getPower());
  if (power.count != value.count)
    return d.emitUnsupported("with one power for a vector");
  auto scale = [powers = ScalarType::of(op.getPower().getType())](
                   double x, uint64_t bits) {
    return std::scalbln(x, powers.toSigned(bits));
  };
  if (!d.machine.options.shadowing)
    return emitMap(
        d, d.reg(op), "",
        [=](uint64_t x, uint64_t n) {
          return type.fromDouble(scale(type.toDouble(x), n));
        },
        value, power);
  emitShadowMap(
      d, d.reg(op),
      [=, floats = ShadowArithmetic(d.machine, type)](const Slot &x,
                                                      const Slot &n) {
        Estimate result =
            floats.apply(FunctionKind::Rounded, floats.read(x),
                         [&](const double *y) { return scale(*y, n.bits); });
        if (n.tag == doubtfulTag)
          result.variance = INFINITY;
        return floats.write(result);
      },
      value, power);
}

static void decodeActiveLaneMask(Decoder &d, LLVM::GetActiveLaneMaskOp op) {
  d.emit([base = d.reg(op.getBase()), end = d.reg(op.getN()),
          result = d.reg(op)](Thread &t) {
    const Slot &first = t.scalar(base), &limit = t.scalar(end);
    for (auto [lane, flag] : llvm::enumerate(t[result]))
      flag = {first.bits < limit.bits && lane < limit.bits - first.bits,
              std::max(first.taint, limit.taint)};
  });
}

/// Element `i` of the result is element `getSource(i)` of all the operands.
static void emitPermutation(Decoder &d, Operation *op,
                            function_ref<uint32_t(uint32_t)> getSource) {
  Reg first = d.reg(op->getOperand(0)), last = d.reg(op->getOperands().back());
  Reg result = d.reg(op->getResult(0));
  Regs sources;
  for (uint32_t i = 0; i < result.count; ++i) {
    uint32_t source = getSource(i);
    if (source >= first.count + (op->getNumOperands() > 1 ? last.count : 0))
      return d.emitUnsupported("that reaches outside its vector");
    sources.push_back(source < first.count
                          ? first.slice(source, 1)
                          : last.slice(source - first.count, 1));
  }
  d.emit([=](Thread &t) {
    for (auto [source, element] : llvm::zip(sources, t[result]))
      element = t.scalar(source);
  });
}

static void decodeInterleave2(Decoder &d, LLVM::vector_interleave2 op) {
  uint32_t half = d.reg(op).count / 2;
  emitPermutation(d, op, [&](uint32_t i) { return i % 2 * half + i / 2; });
}

static void decodeDeinterleave2(Decoder &d, LLVM::vector_deinterleave2 op) {
  uint32_t half = d.reg(op).count / 2;
  emitPermutation(d, op, [&](uint32_t i) { return i % half * 2 + i / half; });
}

static void decodeSubvectorExtract(Decoder &d, LLVM::vector_extract op) {
  emitPermutation(d, op, [&](uint32_t i) { return op.getPos() + i; });
}

static void decodeSubvectorInsert(Decoder &d, LLVM::vector_insert op) {
  uint32_t whole = d.reg(op).count, part = d.reg(op.getSrcvec()).count;
  emitPermutation(d, op, [&](uint32_t i) -> uint32_t {
    return i - op.getPos() < part ? whole + i - op.getPos() : i;
  });
}

// A matrix is a vector of its columns.

static void decodeMatrixTranspose(Decoder &d, LLVM::MatrixTransposeOp op) {
  uint64_t rows = op.getRows(), columns = op.getColumns();
  if (rows * columns != d.reg(op).count)
    return d.emitUnsupported("whose sizes are not those of its vector");
  emitPermutation(d, op,
                  [&](uint32_t i) { return i % columns * rows + i / columns; });
}

static void decodeMatrixMultiply(Decoder &d, LLVM::MatrixMultiplyOp op) {
  uint64_t rows = op.getLhsRows(), depth = op.getLhsColumns(),
           columns = op.getRhsColumns();
  Reg lhs = d.reg(op.getLhs()), rhs = d.reg(op.getRhs()), result = d.reg(op);
  if (lhs.count != rows * depth || rhs.count != depth * columns ||
      result.count != rows * columns)
    return d.emitUnsupported("whose sizes are not those of its vectors");
  d.setCost(result.count * depth);
  d.emit([=, type = ScalarType::of(op.getType())](Thread &t) {
    for (auto [i, sum] : llvm::enumerate(t[result]))
      for (uint64_t k = 0; k < depth; ++k) {
        Slot term =
            combine(t.machine, CombiningKind::MUL, type,
                    t[lhs][k * rows + i % rows], t[rhs][i / rows * depth + k]);
        sum =
            k ? combine(t.machine, CombiningKind::ADD, type, sum, term) : term;
      }
  });
}

static OpTable::Handler givingConstant(int64_t value) {
  return [=](Decoder &d, Operation *op) {
    d.alias(op->getResult(0), d.constant(value));
  };
}

static OpTable::Handler givingOperand(unsigned number) {
  return [=](Decoder &d, Operation *op) {
    d.alias(op->getResult(0), d.reg(op->getOperand(number)));
  };
}

/// A task of the async runtime runs where it is made. So all that it awaits is
/// ready, and it resumes as soon as it has asked the runtime for that.
static void decodeSuspend(Decoder &d, LLVM::CoroSuspendOp op) {
  Operation *before = op->getPrevNode();
  while (before && isMemoryEffectFree(before))
    before = before->getPrevNode();
  auto call = dyn_cast_if_present<LLVM::CallOp>(before);
  StringRef callee = call ? call.getCallee().value_or("") : "";
  if (!callee.starts_with("mlirAsyncRuntime") || !callee.ends_with("Execute"))
    return d.emitUnsupported("outside the async runtime");
  givingConstant(0)(d, op);
}

static void addCoroutineOps(OpTable &table) {
  using namespace LLVM;
  table.add(decodeSuspend);
  table.addAll<CoroEndOp, CoroIdOp, CoroSaveOp, NoneTokenOp>(givingConstant(0));
  // Nothing is kept in a coroutine's frame.
  table.addAll<CoroAlignOp, CoroSizeOp>(givingConstant(8));
  table.addAll<CoroBeginOp, CoroFreeOp>(givingOperand(1));
}

void addLlvmIntrinsics(OpTable &table) {
  using namespace LLVM;
  table.addAll<SAddSat>(saturating(&APInt::sadd_sat));
  table.addAll<UAddSat>(saturating(&APInt::uadd_sat));
  table.addAll<SSubSat>(saturating(&APInt::ssub_sat));
  table.addAll<USubSat>(saturating(&APInt::usub_sat));
  table.addAll<SSHLSat>(saturating(&APInt::sshl_sat));
  table.addAll<USHLSat>(saturating(&APInt::ushl_sat));
  table.addAll<SCmpOp, UCmpOp>(decodeThreeWayComparison);
  table.add(decodeActiveLaneMask, decodeDeinterleave2, decodeInterleave2,
            decodeLoadExponent, decodeMatrixMultiply, decodeMatrixTranspose,
            decodeSincos, decodeSubvectorExtract, decodeSubvectorInsert);
  table.addAll<PtrMaskOp>(table.get<AndOp>());
  table.addAll<IsConstantOp, InvariantStartOp>(givingConstant(0));
  table.addAll<Annotation, ExpectWithProbabilityOp, LaunderInvariantGroupOp,
               PtrAnnotation, StripInvariantGroupOp>(givingOperand(0));
  table.addAll<InvariantEndOp, VarAnnotation>([](Decoder &, Operation *) {});
  addCoroutineOps(table);
}

} // namespace cg::interp
