// The vector ops that build vectors and move their elements about.

#include "Elementwise.h"
#include "Interpreter/Numerics/ShadowArithmetic.h"
#include "Ops.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::vector;

namespace cg::interp {

/// Empty for a scalar.
static ArrayRef<int64_t> getVectorShape(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

/// The slots of `vector` at `start` plus each index of `shape` times `strides`.
static std::vector<uint32_t> listSlots(Reg vector, int64_t start,
                                       ArrayRef<int64_t> shape,
                                       ArrayRef<int64_t> strides) {
  std::vector<uint32_t> slots;
  forEachIndex(shape, [&](ArrayRef<int64_t> index) {
    slots.push_back(vector.first + start + linearize(index, strides));
    return true;
  });
  return slots;
}

/// Defines `result` as the contents of `slots`.
static void emitGather(Decoder &d, Value result, std::vector<uint32_t> slots) {
  uint32_t count = slots.size();
  if (llvm::equal(slots, llvm::seq(slots[0], slots[0] + count)))
    return d.alias(result, {slots[0], count});
  d.setCost(count);
  d.emit([slots = std::move(slots), to = d.reg(result)](Thread &t) {
    Slot *next = t[to].data();
    for (uint32_t slot : slots)
      *next++ = t.scalar({slot});
  });
}

static void emitStridedGather(Decoder &d, Value result, Value source,
                              int64_t start, ArrayRef<int64_t> strides) {
  emitGather(d, result,
             listSlots(d.reg(source), start, getVectorShape(result), strides));
}

/// A slot that is undefined once the current op has run.
static Reg emitPoisonSlot(Decoder &d) {
  Reg poison = d.temporary();
  d.emit([=](Thread &t) {
    t.scalar(poison).taint = t.getPoisonTaint("this op has a poison index");
  });
  return poison;
}

static void decodeShapeCast(Decoder &d, ShapeCastOp op) {
  d.alias(op, d.reg(op.getSource()));
}

static void decodeBroadcast(Decoder &d, BroadcastOp op) {
  ArrayRef<int64_t> shape = getVectorShape(op.getSource());
  Indices strides(getVectorShape(op).size() - shape.size(), 0);
  for (auto [size, stride] : llvm::zip(shape, computeStrides(shape)))
    strides.push_back(size == 1 ? 0 : stride);
  emitStridedGather(d, op, op.getSource(), 0, strides);
}

static void decodeVectorTranspose(Decoder &d, TransposeOp op) {
  SmallVector<int64_t> strides = computeStrides(getVectorShape(op.getVector()));
  emitStridedGather(d, op, op.getVector(), 0,
                    applyPermutation(strides, op.getPermutation()));
}

static int64_t getSliceStart(ArrayAttr offsets, ArrayRef<int64_t> strides) {
  return linearize(getI64SubArray(offsets), strides.take_front(offsets.size()));
}

static void decodeExtractStridedSlice(Decoder &d, ExtractStridedSliceOp op) {
  SmallVector<int64_t> strides = computeStrides(getVectorShape(op.getSource()));
  emitStridedGather(d, op, op.getSource(),
                    getSliceStart(op.getOffsets(), strides), strides);
}

static void decodeDeinterleave(Decoder &d, DeinterleaveOp op) {
  SmallVector<int64_t> strides = computeStrides(getVectorShape(op.getSource()));
  strides.back() = 2;
  for (OpResult result : op->getResults())
    emitStridedGather(d, result, op.getSource(), result.getResultNumber(),
                      strides);
}

static void decodeInterleave(Decoder &d, InterleaveOp op) {
  Reg even = d.reg(op.getLhs());
  Reg odd = d.reg(op.getRhs());
  std::vector<uint32_t> slots;
  for (uint32_t i = 0; i < even.count; ++i)
    slots.insert(slots.end(), {even.first + i, odd.first + i});
  emitGather(d, op, std::move(slots));
}

static void decodeVectorShuffle(Decoder &d, vector::ShuffleOp op) {
  Reg first = d.reg(op.getV1());
  Reg second = d.reg(op.getV2());
  uint32_t rowSize = computeProduct(getVectorShape(op).drop_front());
  std::vector<uint32_t> slots;
  for (int64_t row : op.getMask()) {
    if (row < 0) {
      slots.insert(slots.end(), rowSize, emitPoisonSlot(d).first);
      continue;
    }
    for (uint32_t i = row * rowSize; i < (row + 1) * rowSize; ++i)
      slots.push_back(i < first.count ? first.first + i
                                      : second.first + i - first.count);
  }
  emitGather(d, op, std::move(slots));
}

static void decodeFromElements(Decoder &d, FromElementsOp op) {
  std::vector<uint32_t> slots;
  for (Reg element : d.regs(op.getElements()))
    slots.push_back(element.first);
  emitGather(d, op, std::move(slots));
}

static void decodeToElements(Decoder &d, ToElementsOp op) {
  for (auto [i, element] : llvm::enumerate(op.getElements()))
    d.alias(element, d.reg(op.getSource()).slice(i, 1));
}

/// The offset of a position that is static and valid.
static std::optional<uint32_t> getStaticOffset(ArrayRef<int64_t> position,
                                               Value vector) {
  if (llvm::any_of(position, [](int64_t index) { return index < 0; }))
    return std::nullopt;
  SmallVector<int64_t> strides = computeStrides(getVectorShape(vector));
  return linearize(position, ArrayRef(strides).take_front(position.size()));
}

/// The offset of `position` in a vector of `shape`. It is 0 and tainted if the
/// position is outside.
static Reg emitDynamicOffset(Decoder &d, ArrayRef<OpFoldResult> position,
                             ArrayRef<int64_t> shape) {
  Reg result = d.temporary();
  d.emit([=, regs = d.indices(position),
          strides = computeStrides(shape)](Thread &t) {
    Slot offset;
    for (auto [reg, size, stride] : llvm::zip(regs, shape, strides)) {
      Slot index = t.scalar(reg);
      offset.taint = std::max(offset.taint, index.taint);
      if (index.bits < static_cast<uint64_t>(size))
        offset.bits += index.bits * stride;
      else if (!offset.taint)
        offset.taint = t.getPoisonTaint("this op's position is out of bounds");
    }
    t.scalar(result) = offset;
  });
  return result;
}

static void addTaint(MutableArrayRef<Slot> slots, Taint taint) {
  if (taint)
    for (Slot &slot : slots)
      slot.taint = std::max(slot.taint, taint);
}

static void decodeExtract(Decoder &d, ExtractOp op) {
  Reg source = d.reg(op.getSource());
  uint32_t count = computeProduct(getVectorShape(op));
  if (auto offset = getStaticOffset(op.getStaticPosition(), op.getSource()))
    return d.alias(op, source.slice(*offset, count));
  d.setCost(count);
  Reg offset = emitDynamicOffset(d, op.getMixedPosition(),
                                 getVectorShape(op.getSource()));
  d.emit([=, result = d.reg(op)](Thread &t) {
    llvm::copy(t[source.slice(t.scalar(offset).bits, count)],
               t[result].begin());
    addTaint(t[result], t.scalar(offset).taint);
  });
}

/// Makes `result` a copy of `destination`. A chain of inserts shares one.
static Reg emitInsertTarget(Decoder &d, Value destination, Value result) {
  if (destination.hasOneUse() &&
      destination.getParentBlock() == result.getParentBlock() &&
      isa_and_present<InsertOp, InsertStridedSliceOp>(
          destination.getDefiningOp()))
    d.alias(result, d.reg(destination));
  else
    d.emitCopy(d.reg(destination), d.reg(result));
  return d.reg(result);
}

static void decodeInsert(Decoder &d, InsertOp op) {
  Reg value = d.reg(op.getValueToStore());
  Reg result = emitInsertTarget(d, op.getDest(), op);
  d.setCost(value.count);
  if (auto offset = getStaticOffset(op.getStaticPosition(), op))
    return d.emitCopy(value, result.slice(*offset, value.count));
  Reg offset = emitDynamicOffset(d, op.getMixedPosition(), getVectorShape(op));
  d.emit([=](Thread &t) {
    llvm::copy(t[value], t[result].begin() + t.scalar(offset).bits);
    addTaint(t[result], t.scalar(offset).taint);
  });
}

static void decodeInsertStridedSlice(Decoder &d, InsertStridedSliceOp op) {
  Reg value = d.reg(op.getValueToStore());
  Reg result = emitInsertTarget(d, op.getDest(), op);
  ArrayRef<int64_t> shape = getVectorShape(op.getValueToStore());
  SmallVector<int64_t> strides = computeStrides(getVectorShape(op));
  d.setCost(value.count);
  d.emit([=, slots = listSlots(
                 result, getSliceStart(op.getOffsets(), strides), shape,
                 ArrayRef(strides).take_back(shape.size()))](Thread &t) {
    const Slot *next = t[value].data();
    for (uint32_t slot : slots)
      t.scalar({slot}) = *next++;
  });
}

static void decodeVectorBitCast(Decoder &d, BitCastOp op) {
  auto from = ScalarType::of(op.getSource().getType());
  auto to = ScalarType::of(op.getType());
  Reg source = d.reg(op.getSource());
  if (from.getWidth() == to.getWidth())
    return d.alias(op, source);
  d.emit([=, result = d.reg(op)](Thread &t) {
    regroupBits(from, t[source], to, t[result]);
  });
}

static void decodeStep(Decoder &d, StepOp op) {
  std::vector<Slot> slots(op.getType().getNumElements());
  for (auto [i, slot] : llvm::enumerate(slots))
    slot.bits = i;
  d.alias(op, d.constants(slots));
}

static void emitMask(Decoder &d, Value result, const Regs &bounds) {
  // A mask of rank 0 has one bound.
  Indices shape(getVectorShape(result));
  shape.resize(bounds.size(), 1);
  d.emit([=, mask = d.reg(result)](Thread &t) {
    Indices index(shape.size());
    for (Slot &element : t[mask]) {
      element = {1};
      for (auto [coordinate, bound] : llvm::zip(index, bounds)) {
        element.bits &= coordinate < static_cast<int64_t>(t.scalar(bound).bits);
        element.taint = std::max(element.taint, t.scalar(bound).taint);
      }
      advance(index, shape);
    }
  });
}

static void decodeCreateMask(Decoder &d, CreateMaskOp op) {
  emitMask(d, op, d.regs(op.getOperands()));
}

static void decodeConstantMask(Decoder &d, ConstantMaskOp op) {
  emitMask(d, op, d.sizes(op.getMaskDimSizes(), {}));
}

/// The masked op itself looks at the mask.
static void decodeMask(Decoder &d, MaskOp op) {
  d.decodeRegion(op.getMaskRegion(), op.getResults());
  if (!op.hasPassthru())
    return;
  Reg mask = d.reg(op.getMask());
  Reg result = d.reg(op.getResult(0));
  if (mask.count != result.count)
    return d.emitUnsupported("with a pass-through value of another shape");
  d.emit([=, passthru = d.reg(op.getPassthru())](Thread &t) {
    for (uint32_t i = 0; i < mask.count; ++i)
      if (!t[mask][i].bits)
        t[result][i] = t[passthru][i];
  });
}

void addVectorShapeOps(OpTable &table) {
  table.add(decodeBroadcast, decodeConstantMask, decodeCreateMask,
            decodeDeinterleave, decodeExtract, decodeExtractStridedSlice,
            decodeFromElements, decodeInsert, decodeInsertStridedSlice,
            decodeInterleave, decodeMask, decodeShapeCast, decodeStep,
            decodeToElements, decodeVectorBitCast, decodeVectorShuffle,
            decodeVectorTranspose);
}

} // namespace cg::interp
