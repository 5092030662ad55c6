#include "Memory.h"

#include "Analysis/Memory.h"

using namespace mlir;
using namespace cg;
using spirv::StorageClass;

namespace {
using Values = RegisterWriter::Values;

class BufferLowering {
public:
  explicit BufferLowering(BufferVariables &variables)
      : variables(variables), buffer(variables.buffer), word(variables.word),
        bits(variables.bits) {}

  void lower(const BufferAccess &access);

private:
  /// `index`, which counts scalars, in pieces of `pieceBits`.
  Value rescale(RegisterWriter &out, Value index, unsigned pieceBits) const {
    return pieceBits >= bits
               ? out.shiftRight(index, llvm::Log2_32(pieceBits / bits))
               : out.shiftLeft(index, llvm::Log2_32(bits / pieceBits));
  }

  Value load(RegisterWriter &out, Value pointer) {
    return out.make<spirv::LoadOp>(pointer, variables.getMemoryAccess());
  }

  void store(RegisterWriter &out, Value pointer, Value value) {
    spirv::StoreOp::create(out, pointer, value, variables.getMemoryAccess(),
                           nullptr);
  }

  template <typename OpT>
  Value update(RegisterWriter &out, Value pointer, Value value) {
    return out.make<OpT>(pointer, variables.getScope(),
                         spirv::MemorySemantics::None, value);
  }

  /// Pointers to all the words of `access`, a whole unit at a time if it is
  /// aligned to that.
  Values pointToWords(RegisterWriter &out, const BufferAccess &access,
                      Type unit, Value index) {
    int64_t words = access.count * bits / 32, lanes = countScalars(unit);
    Values pointers;
    if (variables.countWords(access) >= lanes) {
      Value first = rescale(out, index, 32 * lanes);
      for (int64_t i = 0; i < words / lanes; ++i)
        pointers.push_back(variables.pointTo(out, unit, out.add(first, i)));
      return pointers;
    }
    Value first = rescale(out, index, 32);
    for (int64_t i = 0; i < words; ++i) {
      Value position = out.add(first, i);
      Values path = {out.shiftRight(position, llvm::Log2_64(lanes)),
                     out.mask(position, llvm::Log2_64(lanes))};
      pointers.push_back(variables.pointTo(out, unit, path));
    }
    return pointers;
  }

  /// The first bit of element `index` within its word.
  Value getBitOffset(RegisterWriter &out, Value index) const {
    return out.mask(out.shiftLeft(index, llvm::Log2_32(bits)), 5);
  }

  static Value reinterpret(RegisterWriter &out, Value value, Type type) {
    return value.getType() == type ? value
                                   : out.make<spirv::BitcastOp>(type, value);
  }

  Value cutElement(RegisterWriter &out, Value whole, Value offset) const {
    if (bits == 64)
      return reinterpret(out, whole,
                         getRegisterType(buffer.scalar, out.target));
    return out
        .unpack(out.make<spirv::ShiftRightLogicalOp>(whole, offset),
                buffer.scalar, 1)
        .front();
  }

  Value placeElement(RegisterWriter &out, Value whole, Value element,
                     Value offset) const {
    if (bits == 64)
      return reinterpret(out, element, out.getI64Type());
    Value low = out.pack(element, buffer.scalar).front();
    return bits == 32 ? low
                      : out.make<spirv::BitFieldInsertOp>(whole, low, offset,
                                                          out.word(bits));
  }

  Value loadElement(RegisterWriter &out, Type unit, Value index) {
    if (unit == word) {
      Value whole =
          load(out, variables.pointTo(out, word, rescale(out, index, 32)));
      return cutElement(out, whole, getBitOffset(out, index));
    }
    Value value = load(out, variables.pointTo(out, unit, index));
    if (bits == 64)
      return cutElement(out, value, nullptr);
    if (!unit.isF16())
      return out
          .unpack(out.make<spirv::UConvertOp>(word, value), buffer.scalar, 1)
          .front();
    return out.target.hasNarrowTypes
               ? value
               : out.make<spirv::FConvertOp>(out.getF32Type(), value);
  }

  void storeElement(RegisterWriter &out, Type unit, Value index,
                    Value element) {
    if (unit != word) {
      if (bits == 64)
        element = reinterpret(out, element, unit);
      else if (!unit.isF16())
        element = out.make<spirv::UConvertOp>(
            unit, out.pack(element, buffer.scalar).front());
      else if (element.getType() != unit)
        element = out.make<spirv::FConvertOp>(unit, element);
      return store(out, variables.pointTo(out, unit, index), element);
    }
    Value pointer = variables.pointTo(out, word, rescale(out, index, 32));
    Value offset = getBitOffset(out, index);
    if (variables.storage == StorageClass::Function)
      return store(out, pointer,
                   placeElement(out, load(out, pointer), element, offset));
    // Other threads may be writing the rest of the word.
    update<spirv::AtomicAndOp>(
        out, pointer, placeElement(out, out.word(~0U), element, offset));
    update<spirv::AtomicOrOp>(out, pointer,
                              placeElement(out, out.word(0), element, offset));
  }

  void lowerLoad(RegisterWriter &out, const BufferAccess &access, Type unit,
                 Value index) {
    Values elements;
    if (variables.countWords(access) && getElementTypeOrSelf(unit) == word) {
      Values words;
      for (Value pointer : pointToWords(out, access, unit, index))
        words.append(out.split(load(out, pointer)));
      elements = out.unpack(words, buffer.scalar, access.count);
    } else {
      for (int64_t i = 0; i < access.count; ++i)
        elements.push_back(loadElement(out, unit, out.add(index, i)));
    }
    replaceByRegisters(out, access.op->getResult(0), elements);
  }

  void lowerStore(RegisterWriter &out, const BufferAccess &access, Type unit,
                  Value index) {
    Values elements = getRegisters(out, access.op->getOperand(0));
    if (!variables.countWords(access) || getElementTypeOrSelf(unit) != word) {
      for (auto [i, element] : llvm::enumerate(elements))
        storeElement(out, unit, out.add(index, i), element);
      return;
    }
    Values words = out.pack(elements, buffer.scalar);
    Values pointers = pointToWords(out, access, unit, index);
    size_t lanes = words.size() / pointers.size();
    for (auto [i, pointer] : llvm::enumerate(pointers))
      store(out, pointer, out.join(ArrayRef(words).slice(i * lanes, lanes)));
  }

  void lowerMatrix(RegisterWriter &out, Operation *op, Type unit, Value index) {
    unsigned unitBits = getByteSize(unit) * 8;
    Value pointer = variables.pointTo(out, unit, rescale(out, index, unitBits));
    auto describe = [&](auto access, Value matrix) {
      auto type = cast<gpu::MMAMatrixType>(matrix.getType());
      int64_t rowBits = access.getLeadDimension().getSExtValue() * bits *
                        countScalars(getElementTypeOrSelf(buffer.root));
      return std::tuple(getMatrixType(type), out.word(rowBits / unitBits),
                        access.getTranspose().value_or(false)
                            ? spirv::CooperativeMatrixLayoutKHR::ColumnMajor
                            : spirv::CooperativeMatrixLayoutKHR::RowMajor);
    };
    if (auto access = dyn_cast<gpu::SubgroupMmaLoadMatrixOp>(op)) {
      auto [type, stride, layout] = describe(access, access);
      Value matrix = out.make<spirv::KHRCooperativeMatrixLoadOp>(
          type, pointer, layout, stride, variables.getMemoryAccess(), nullptr);
      return access.replaceAllUsesWith(out.toScalar(matrix, access.getType()));
    }
    auto access = cast<gpu::SubgroupMmaStoreMatrixOp>(op);
    auto [type, stride, layout] = describe(access, access.getSrc());
    spirv::KHRCooperativeMatrixStoreOp::create(
        out, pointer, out.toScalar(access.getSrc(), type), layout, stride,
        variables.getMemoryAccess(), nullptr);
  }

  Value lowerAtomic(RegisterWriter &out, memref::AtomicRMWOp op,
                    Value pointer) {
    using enum arith::AtomicRMWKind;
    Value value = op.getValue();
    switch (op.getKind()) {
    case addi:
      return update<spirv::AtomicIAddOp>(out, pointer, value);
    case andi:
      return update<spirv::AtomicAndOp>(out, pointer, value);
    case ori:
      return update<spirv::AtomicOrOp>(out, pointer, value);
    case xori:
      return update<spirv::AtomicXorOp>(out, pointer, value);
    case maxs:
      return update<spirv::AtomicSMaxOp>(out, pointer, value);
    case maxu:
      return update<spirv::AtomicUMaxOp>(out, pointer, value);
    case mins:
      return update<spirv::AtomicSMinOp>(out, pointer, value);
    case minu:
      return update<spirv::AtomicUMinOp>(out, pointer, value);
    case assign:
      return update<spirv::AtomicExchangeOp>(out, pointer, value);
    default:
      return nullptr;
    }
  }

  /// Retries the body of `op` until no other thread has changed the word.
  Value lowerAtomic(RegisterWriter &out, memref::GenericAtomicRMWOp op,
                    Value pointer, Value offset) {
    Type unit = cast<spirv::PointerType>(pointer.getType()).getPointeeType();
    Value first = update<spirv::AtomicOrOp>(
        out, pointer, spirv::ConstantOp::getZero(unit, out.getLoc(), out));
    auto attempt = [&](OpBuilder &builder, Location loc, ValueRange carried) {
      RegisterWriter inside({loc, builder}, out.target);
      Value expected = carried.front();
      Block &body = op.getAtomicBody().front();
      IRMapping values;
      values.map(
          op.getCurrentValue(),
          inside.toScalar(cutElement(inside, expected, offset), buffer.scalar));
      for (Operation &inner : body.without_terminator())
        inside.clone(inner, values);
      Value next = inside.toRegister(
          values.lookupOrDefault(body.getTerminator()->getOperand(0)));
      Value found = inside.make<spirv::AtomicCompareExchangeOp>(
          pointer, variables.getScope(), spirv::MemorySemantics::None,
          spirv::MemorySemantics::None,
          placeElement(inside, expected, next, offset), expected);
      scf::ConditionOp::create(
          inside, inside.make<spirv::INotEqualOp>(found, expected), found);
    };
    auto loop = scf::WhileOp::create(
        out, unit, first, attempt,
        [](OpBuilder &builder, Location loc, ValueRange carried) {
          scf::YieldOp::create(builder, loc, carried);
        });
    return out.toScalar(cutElement(out, loop.getResult(0), offset),
                        buffer.scalar);
  }

  BufferVariables &variables;
  const KernelBuffer &buffer;
  Type word;
  unsigned bits;
};
} // namespace

void BufferLowering::lower(const BufferAccess &access) {
  Operation *op = access.op;
  RegisterWriter out({op->getLoc(), op}, variables.interface.target);
  Type unit = variables.chooseUnit(access);
  Value index = out.toRegister(access.index);
  if (access.count == 0) {
    lowerMatrix(out, op, unit, index);
  } else if (access.isAtomic()) {
    Value pointer = variables.pointTo(
        out, unit, rescale(out, index, unit.getIntOrFloatBitWidth()));
    auto generic = dyn_cast<memref::GenericAtomicRMWOp>(op);
    Value old =
        generic ? lowerAtomic(out, generic, pointer, getBitOffset(out, index))
                : lowerAtomic(out, cast<memref::AtomicRMWOp>(op), pointer);
    if (!old)
      return;
    op->getResult(0).replaceAllUsesWith(old);
  } else if (access.reads) {
    lowerLoad(out, access, unit, index);
  } else {
    lowerStore(out, access, unit, index);
  }
  op->erase();
}

void cg::lowerBuffer(EntryInterface &interface, KernelBuffer &buffer,
                     std::optional<unsigned> binding) {
  if (!getRegisterType(buffer.scalar, interface.target))
    return;
  BufferVariables variables(interface, buffer, binding);
  for (const BufferAccess &access : buffer.accesses)
    BufferLowering(variables).lower(access);
  variables.finish();
}
