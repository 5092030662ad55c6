// Constants, aggregates, vectors and casts of the llvm dialect.

#include "Interpreter/Core/Aggregates.h"
#include "Interpreter/Ops/Elementwise.h"
#include "Interpreter/Ops/Ops.h"
#include "Interpreter/Ops/Views.h"
#include "LlvmOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace cg::interp {

bool appendConstantBits(Attribute value, size_t count,
                        SmallVectorImpl<uint64_t> &bits) {
  if (auto integer = dyn_cast<IntegerAttr>(value)) {
    APInt number = integer.getValue();
    bool isSigned =
        number.getBitWidth() > 1 && !integer.getType().isUnsignedInteger();
    bits.push_back((isSigned ? number.sextOrTrunc(64) : number.zextOrTrunc(64))
                       .getZExtValue());
    return true;
  }
  if (auto real = dyn_cast<FloatAttr>(value)) {
    bits.push_back(real.getValue().bitcastToAPInt().getZExtValue());
    return true;
  }
  if (auto members = dyn_cast<ArrayAttr>(value))
    return llvm::all_of(members, [&](Attribute member) {
      return isa<IntegerAttr, FloatAttr, ArrayAttr>(member) &&
             appendConstantBits(member, 1, bits);
    });
  auto elements = dyn_cast<ElementsAttr>(value);
  std::optional<ScalarType> type =
      elements ? ScalarType::find(elements.getElementType()) : std::nullopt;
  if (!type || !readElements(elements, [&](uint64_t element) {
        bits.push_back(type->toSigned(element));
      }))
    return false;
  if (elements.isSplat())
    bits.resize(count, uint64_t(bits.front()));
  return true;
}

static void decodeLlvmConstant(Decoder &d, LLVM::ConstantOp op) {
  SmallVector<Type> types;
  SmallVector<uint64_t> bits;
  if (countSlots(op.getType()))
    appendSlotTypes(op.getType(), types);
  if (types.empty() || !appendConstantBits(op.getValue(), types.size(), bits) ||
      bits.size() != types.size())
    return d.emitUnsupported("with this kind of value");
  std::vector<Slot> slots;
  for (auto [type, number] : llvm::zip(types, bits)) {
    auto scalar = ScalarType::of(type);
    slots.push_back(makeConstant(d.machine, scalar, scalar.wrap(number)));
  }
  d.alias(op, d.constants(slots));
}

static void decodeZero(Decoder &d, LLVM::ZeroOp op) {
  d.emit([result = d.reg(op)](Thread &t) { llvm::fill(t[result], Slot()); });
}

static void decodeUndefined(Decoder &d, Operation *op) {
  d.emit([result = d.reg(op->getResult(0))](Thread &t) {
    llvm::fill(t[result], Slot{0, t.getUninitializedTaint()});
  });
}

static void decodeFreeze(Decoder &d, LLVM::FreezeOp op) {
  d.emit([source = d.reg(op.getVal()), result = d.reg(op)](Thread &t) {
    for (auto [from, to] : llvm::zip(t[source], t[result])) {
      to = from;
      if (!to.taint || to.taint == skippedTaint)
        continue;
      to.taint = 0;
      if (t.machine.options.shadowing)
        markDoubtful(to);
    }
  });
}

static void decodeIdentity(Decoder &d, Operation *op) {
  d.alias(op->getResult(0), d.reg(op->getOperand(0)));
}

static void decodeLlvmBitcast(Decoder &d, LLVM::BitcastOp op) {
  auto from = ScalarType::of(op.getArg().getType());
  auto to = ScalarType::of(op.getType());
  if (from.getWidth() == to.getWidth())
    return decodeIdentity(d, op);
  d.emit([=, source = d.reg(op.getArg()), result = d.reg(op)](Thread &t) {
    regroupBits(from, t[source], to, t[result]);
  });
}

static void decodeIntToPtr(Decoder &d, LLVM::IntToPtrOp op) {
  constexpr unsigned sharedSpace = 3;
  if (auto pointer = dyn_cast<LLVM::LLVMPointerType>(op.getType());
      pointer && pointer.getAddressSpace() == sharedSpace)
    return d.emit(
        [address = d.reg(op.getArg()), result = d.reg(op)](Thread &t) {
          t.scalar(result) = {widenSharedAddress(t, t.scalar(address).bits),
                              t.scalar(address).taint};
        });
  if (ScalarType::of(op.getArg().getType()).getWidth() < 64)
    return d.emitUnsupported("of fewer than 64 bits");
  decodeIdentity(d, op);
}

static void decodeExtractValue(Decoder &d, LLVM::ExtractValueOp op) {
  Value whole = op.getContainer();
  d.alias(op,
          d.reg(whole).slice(findMemberSlot(whole.getType(), op.getPosition()),
                             *countSlots(op.getType())));
}

static void decodeInsertValue(Decoder &d, LLVM::InsertValueOp op) {
  d.emit([whole = d.reg(op.getContainer()), member = d.reg(op.getValue()),
          first = findMemberSlot(op.getType(), op.getPosition()),
          result = d.reg(op)](Thread &t) {
    llvm::copy(t[whole], t[result].begin());
    llvm::copy(t[member], t[result].begin() + first);
  });
}

/// 0 if `index` chooses one of `count` elements.
static Taint getIndexTaint(Thread &t, const Slot &index, uint32_t count) {
  if (index.taint || index.bits < count)
    return index.taint;
  return t.getPoisonTaint("this index lies outside the vector");
}

static void decodeExtractElement(Decoder &d, LLVM::ExtractElementOp op) {
  d.setCost(1);
  d.emit([vector = d.reg(op.getVector()), position = d.reg(op.getPosition()),
          result = d.reg(op)](Thread &t) {
    const Slot &index = t.scalar(position);
    Taint taint = getIndexTaint(t, index, vector.count);
    t.scalar(result) = taint || index.bits >= vector.count
                           ? Slot{0, taint}
                           : t[vector][index.bits];
  });
}

static void decodeInsertElement(Decoder &d, LLVM::InsertElementOp op) {
  d.emit([vector = d.reg(op.getVector()), value = d.reg(op.getValue()),
          position = d.reg(op.getPosition()), result = d.reg(op)](Thread &t) {
    const Slot &index = t.scalar(position);
    Taint taint = getIndexTaint(t, index, vector.count);
    if (taint || index.bits >= vector.count)
      return llvm::fill(t[result], Slot{0, taint});
    llvm::copy(t[vector], t[result].begin());
    t[result][index.bits] = t.scalar(value);
  });
}

static void decodeShuffleVector(Decoder &d, LLVM::ShuffleVectorOp op) {
  d.emit([first = d.reg(op.getV1()), second = d.reg(op.getV2()),
          mask = op.getMask(), result = d.reg(op)](Thread &t) {
    for (auto [index, element] : llvm::zip(mask, t[result]))
      if (index < 0 || std::cmp_greater_equal(index, 2 * first.count))
        element = {0, t.getUninitializedTaint()};
      else if (std::cmp_less(index, first.count))
        element = t[first][index];
      else
        element = t[second][index - first.count];
  });
}

static void decodeStepVector(Decoder &d, LLVM::StepVectorOp op) {
  auto type = ScalarType::of(op.getType());
  d.emit([=, result = d.reg(op)](Thread &t) {
    for (auto [index, element] : llvm::enumerate(t[result]))
      element = {type.wrap(index)};
  });
}

/// In order, from the first element of the first operand, which may be a start.
static OpTable::Handler reducingVector(CombiningKind kind) {
  return [=](Decoder &d, Operation *op) {
    d.emit([=, type = ScalarType::of(op->getResult(0).getType()),
            operands = d.regs(op->getOperands()),
            result = d.reg(op->getResult(0))](Thread &t) {
      Slot total = t.scalar(operands.front());
      for (const Slot &element :
           t[operands.back()].drop_front(operands.size() == 1))
        total = combine(t.machine, kind, type, total, element);
      t.scalar(result) = total;
    });
  };
}

/// The operands are a start, the vector, a mask, and how many elements count.
static OpTable::Handler reducingUnderMask(CombiningKind kind) {
  return [=](Decoder &d, Operation *op) {
    d.emit([=, type = ScalarType::of(op->getResult(0).getType()),
            start = d.reg(op->getOperand(0)), vector = d.reg(op->getOperand(1)),
            mask = d.reg(op->getOperand(2)), length = d.reg(op->getOperand(3)),
            result = d.reg(op->getResult(0))](Thread &t) {
      Slot total = t.scalar(start);
      total.taint = std::max(total.taint, t.scalar(length).taint);
      for (uint32_t i = 0; i < vector.count && i < t.scalar(length).bits; ++i) {
        if (t[mask][i].bits)
          total = combine(t.machine, kind, type, total, t[vector][i]);
        total.taint = std::max(total.taint, t[mask][i].taint);
      }
      t.scalar(result) = total;
    });
  };
}

static void addVectorReductions(OpTable &table) {
  using enum CombiningKind;
  constexpr std::pair<const char *, CombiningKind> reductions[] = {
      {"add", ADD},      {"fadd", ADD},          {"mul", MUL},
      {"fmul", MUL},     {"and", AND},           {"or", OR},
      {"xor", XOR},      {"smax", MAXSI},        {"smin", MINSI},
      {"umax", MAXUI},   {"umin", MINUI},        {"fmax", MAXNUMF},
      {"fmin", MINNUMF}, {"fmaximum", MAXIMUMF}, {"fminimum", MINIMUMF}};
  for (auto [name, kind] : reductions) {
    table.add(std::string("llvm.intr.vector.reduce.") + name,
              reducingVector(kind));
    table.add(std::string("llvm.intr.vp.reduce.") + name,
              reducingUnderMask(kind));
  }
}

void addLlvmValueOps(OpTable &table) {
  table.add(decodeExtractElement, decodeExtractValue, decodeFreeze,
            decodeInsertElement, decodeInsertValue, decodeIntToPtr,
            decodeLlvmBitcast, decodeLlvmConstant, decodeShuffleVector,
            decodeStepVector, decodeZero);
  table.addAll<LLVM::PoisonOp, LLVM::UndefOp>(decodeUndefined);
  table.addAll<LLVM::AddrSpaceCastOp, LLVM::ExpectOp, LLVM::SSACopyOp>(
      decodeIdentity);
  addVectorReductions(table);
}

} // namespace cg::interp
