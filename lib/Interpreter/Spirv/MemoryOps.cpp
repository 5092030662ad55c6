// The access chains, loads and stores of the spirv dialect.

#include "Access.h"
#include "Interpreter/Core/Aggregates.h"
#include "Interpreter/Lowered/Pointers.h"
#include "Layout.h"
#include "SpirvOps.h"
#include "Variables.h"

using namespace mlir;

namespace cg::interp {
namespace {

/// An index of an access chain that chooses an element.
struct ChainStep {
  Reg index;
  ScalarType type;
  int64_t stride;
  /// The indices that are allowed.
  int64_t least, greatest;
  /// 0 if the type does not tell.
  uint32_t length;
};

} // namespace

/// `layout` is that of `type`, which is no struct.
static ChainStep makeChainStep(Decoder &d, Value index, Type type,
                               const SpirvLayout &layout) {
  // Further on lie the addresses of other buffers.
  int64_t reach = (int64_t{1} << (log2WindowBytes - 3)) /
                  std::max<int64_t>(layout.stride, 1);
  ChainStep step{d.reg(index),  ScalarType::of(index.getType()),
                 layout.stride, type ? 0 : -reach,
                 reach,         0};
  if (!type || isa<spirv::RuntimeArrayType>(type))
    return step;
  step.length = isa<spirv::CooperativeMatrixType>(type)
                    ? layout.bytes / layout.stride
                    : cast<spirv::CompositeType>(type).getNumElements();
  step.greatest = int64_t{step.length} - 1;
  return step;
}

/// The first index of a `PtrAccessChain` takes the pointee for one of many.
static void decodeAccessChain(Decoder &d, Operation *op) {
  Type type = getPointee(op->getOperand(0).getType());
  ValueRange indices = op->getOperands().drop_front();
  SmallVector<ChainStep, 2> steps;
  int64_t offset = 0;
  if (!isa<spirv::AccessChainOp>(op)) {
    std::optional<SpirvLayout> layout = SpirvLayout::require(d, type);
    if (!layout)
      return;
    layout->stride = llvm::alignTo(layout->bytes, layout->alignment);
    steps.push_back(makeChainStep(d, indices.front(), Type(), *layout));
    indices = indices.drop_front();
  }
  for (Value index : indices) {
    std::optional<SpirvLayout> layout = SpirvLayout::require(d, type);
    if (!layout)
      return;
    APInt member(32, 0);
    if (!isa<spirv::StructType>(type))
      steps.push_back(makeChainStep(d, index, type, *layout));
    else if (matchPattern(index, m_ConstantInt(&member)))
      offset += layout->offsets[member.getZExtValue()];
    else
      return d.emitUnsupported("with a member that is no constant");
    type =
        cast<spirv::CompositeType>(type).getElementType(member.getZExtValue());
  }
  d.emit([=, base = d.reg(op->getOperand(0)),
          result = d.reg(op->getResult(0))](Thread &t) {
    Slot pointer = advancePointer(t.scalar(base), offset);
    for (const ChainStep &step : steps) {
      int64_t index = step.type.toSigned(t.scalar(step.index).bits);
      pointer.taint = std::max(pointer.taint, t.scalar(step.index).taint);
      if (index < step.least || index > step.greatest)
        pointer.bits = makeStrayPointer(index, step.length).bits;
      else if (!isStray(pointer))
        pointer.bits += index * step.stride;
    }
    t.scalar(result) = pointer;
  });
}

static void emitAlignmentCheck(Decoder &d, Value pointer,
                               std::optional<uint32_t> alignment) {
  if (alignment > 1 && d.machine.options.checks)
    d.emit([=, address = d.reg(pointer)](Thread &t) {
      return isStray(t.scalar(address)) ||
             checkPointerAlignment(t, t.scalar(address), *alignment,
                                   *alignment);
    });
}

/// The op that picks one element of the word that `load` gives, and is its only
/// user: a shift to the right, or a mask. Nothing is stored between the two.
static Operation *findElementPicker(spirv::LoadOp load) {
  if (!load.getType().isInteger(32) || !load->hasOneUse() ||
      isHeldInRegister(load.getPtr()))
    return nullptr;
  Operation *user = *load->user_begin();
  bool picks =
      isa<spirv::ShiftRightArithmeticOp, spirv::ShiftRightLogicalOp>(user) ||
      (isa<spirv::BitwiseAndOp>(user) &&
       matchPattern(user->getOperand(1), m_Constant()));
  if (!picks || user->getOperand(0) != load)
    return nullptr;
  Operation *next = load->getNextNode();
  while (next && next != user && isMemoryEffectFree(next))
    next = next->getNextNode();
  return next == user ? user : nullptr;
}

static void emitBitCheck(Decoder &d, spirv::LoadOp load, Reg bit) {
  d.emit([=, pointer = d.reg(load.getPtr()),
          type = ScalarType::of(load.getType())](Thread &t) {
    return checkBitRead(t, t.scalar(pointer), type, t.scalar(bit).bits);
  });
}

void emitElementCheck(Decoder &d, Operation *shift) {
  auto load = shift->getOperand(0).getDefiningOp<spirv::LoadOp>();
  if (load && findElementPicker(load))
    emitBitCheck(d, load, d.reg(shift->getOperand(1)));
}

/// Unlike `Decoder::emitCopy`, it keeps the parts of a packed word.
static void emitWholeCopy(Decoder &d, Reg from, Reg to) {
  d.emit([=](Thread &t) { llvm::copy(t[from], t[to].begin()); });
}

static void decodeSpirvLoad(Decoder &d, spirv::LoadOp op) {
  Reg pointer = d.reg(op.getPtr()), result = d.reg(op);
  if (isHeldInRegister(op.getPtr()))
    return emitWholeCopy(d, pointer.slice(0, result.count), result);
  emitAlignmentCheck(d, op.getPtr(), op.getAlignment());
  Operation *picker = findElementPicker(op);
  if (!picker)
    return emitSpirvAccess(d, pointer, op.getType(), result, /*isStore=*/false);
  d.emit([=, type = ScalarType::of(op.getType())](Thread &t) {
    return loadForOneElement(t, t.scalar(pointer), type, t.scalar(result));
  });
  if (APInt mask; isa<spirv::BitwiseAndOp>(picker) &&
                  matchPattern(picker->getOperand(1), m_ConstantInt(&mask)))
    emitBitCheck(d, op, d.constant(mask.countr_zero()));
}

static void decodeSpirvStore(Decoder &d, spirv::StoreOp op) {
  Reg pointer = d.reg(op.getPtr()), value = d.reg(op.getValue());
  if (isHeldInRegister(op.getPtr()))
    return emitWholeCopy(d, value, pointer);
  emitAlignmentCheck(d, op.getPtr(), op.getAlignment());
  emitSpirvAccess(d, pointer, op.getValue().getType(), value, /*isStore=*/true);
}

static void decodeCopyMemory(Decoder &d, spirv::CopyMemoryOp op) {
  Type type = getPointee(op.getSource().getType());
  std::optional<int64_t> count = countSlots(type);
  if (!count)
    return d.emitUnsupported("of this type");
  d.setCost(*count);
  Reg value = d.temporary(*count);
  emitSpirvAccess(d, d.reg(op.getSource()), type, value, /*isStore=*/false);
  emitSpirvAccess(d, d.reg(op.getTarget()), type, value, /*isStore=*/true);
}

void addSpirvMemoryOps(OpTable &table) {
  using namespace spirv;
  table.add(decodeCopyMemory, decodeSpirvLoad, decodeSpirvStore);
  table.addAll<AccessChainOp, InBoundsPtrAccessChainOp, PtrAccessChainOp>(
      decodeAccessChain);
}

} // namespace cg::interp
