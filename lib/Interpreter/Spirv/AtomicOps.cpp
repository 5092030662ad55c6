// The atomics of the spirv dialect. All acquire and release, whatever their
// scope and semantics.

#include "Access.h"
#include "Interpreter/Ops/Elementwise.h"
#include "SpirvOps.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

using namespace mlir;

namespace cg::interp {

/// Emits the update of what the first operand of `op` points at. `update` takes
/// the thread, the type and the old value.
template <typename Update>
static void emitSpirvAtomic(Decoder &d, Operation *op, Update update) {
  Value pointer = op->getOperand(0);
  d.machine.hasAtomics |=
      cast<spirv::PointerType>(pointer.getType()).getStorageClass() !=
      spirv::StorageClass::Workgroup;
  d.machine.hasAcquires |= !op->use_empty();
  d.emit([=, read = op->use_empty() ? AccessKind::Atomic : AccessKind::Acquire,
          type = ScalarType::of(op->getResult(0).getType()),
          address = d.reg(pointer), old = d.reg(op->getResult(0))](Thread &t) {
    return loadScalars(t, t.scalar(address), type, t[old], read) &&
           storeScalars(t, t.scalar(address), type,
                        update(t, type, t.scalar(old)), AccessKind::Atomic);
  });
}

/// An op without a value has 1.
static OpTable::Handler updatingAtomically(CombiningKind kind,
                                           bool negates = false) {
  return [=](Decoder &d, Operation *op) {
    Reg value =
        op->getNumOperands() > 1 ? d.reg(op->getOperand(1)) : d.constant(1);
    emitSpirvAtomic(d, op, [=](Thread &t, ScalarType type, const Slot &old) {
      Slot operand = t.scalar(value);
      if (kind == CombiningKind::AND || kind == CombiningKind::OR)
        return Word(old, type.getWidth())
            .combine(Word(operand, type.getWidth()), kind == CombiningKind::OR)
            .toSlot();
      if (negates)
        operand.bits = type.wrap(-operand.bits);
      return combine(t.machine, kind, type, old, operand);
    });
  };
}

/// The nearest op in `direction` that has an effect, if it is an atomic of the
/// type `Other` on the same pointer, and neither result is used. With such an
/// `and` and `or`, a narrow element is stored in a word.
template <typename Other>
static Other findOtherHalf(Operation *op,
                           Operation *(*direction)(Operation *)) {
  Operation *next = direction(op);
  while (next && isMemoryEffectFree(next))
    next = direction(next);
  auto other = dyn_cast_if_present<Other>(next);
  return other && other.getPointer() == op->getOperand(0) && op->use_empty() &&
                 other->use_empty()
             ? other
             : nullptr;
}

static void decodeAtomicAnd(Decoder &d, spirv::AtomicAndOp op) {
  if (!findOtherHalf<spirv::AtomicOrOp>(
          op, [](Operation *each) { return each->getNextNode(); }))
    updatingAtomically(CombiningKind::AND)(d, op);
}

static void decodeAtomicOr(Decoder &d, spirv::AtomicOrOp op) {
  auto clearing = findOtherHalf<spirv::AtomicAndOp>(
      op, [](Operation *each) { return each->getPrevNode(); });
  if (!clearing)
    return updatingAtomically(CombiningKind::OR)(d, op);
  d.machine.hasAtomics |=
      cast<spirv::PointerType>(op.getPointer().getType()).getStorageClass() !=
      spirv::StorageClass::Workgroup;
  d.emit([type = ScalarType::of(op.getType()), pointer = d.reg(op.getPointer()),
          kept = d.reg(clearing.getValue()),
          added = d.reg(op.getValue())](Thread &t) {
    return storeUnderMask(t, t.scalar(pointer), type, t.scalar(kept),
                          t.scalar(added));
  });
}

static void decodeAtomicExchange(Decoder &d, spirv::AtomicExchangeOp op) {
  emitSpirvAtomic(
      d, op,
      [value = d.reg(op.getValue())](Thread &t, ScalarType, const Slot &) {
        return t.scalar(value);
      });
}

static void decodeCompareExchange(Decoder &d, Operation *op) {
  emitSpirvAtomic(
      d, op,
      [value = d.reg(op->getOperand(1)), comparator = d.reg(op->getOperand(2))](
          Thread &t, ScalarType, const Slot &old) {
        const Slot &expected = t.scalar(comparator);
        Slot updated = old.bits == expected.bits ? t.scalar(value) : old;
        updated.taint = std::max({updated.taint, old.taint, expected.taint});
        return updated;
      });
}

void addSpirvAtomicOps(OpTable &table) {
  using namespace spirv;
  using enum CombiningKind;
  table.add(decodeAtomicAnd, decodeAtomicExchange, decodeAtomicOr);
  table.addAll<AtomicCompareExchangeOp, AtomicCompareExchangeWeakOp>(
      decodeCompareExchange);
  table.addAll<AtomicIAddOp, AtomicIIncrementOp, EXTAtomicFAddOp>(
      updatingAtomically(ADD));
  table.addAll<AtomicISubOp, AtomicIDecrementOp>(
      updatingAtomically(ADD, /*negates=*/true));
  table.addAll<AtomicSMaxOp>(updatingAtomically(MAXSI));
  table.addAll<AtomicSMinOp>(updatingAtomically(MINSI));
  table.addAll<AtomicUMaxOp>(updatingAtomically(MAXUI));
  table.addAll<AtomicUMinOp>(updatingAtomically(MINUI));
  table.addAll<AtomicXorOp>(updatingAtomically(XOR));
}

} // namespace cg::interp
