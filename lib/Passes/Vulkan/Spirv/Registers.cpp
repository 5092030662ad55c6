#include "Registers.h"

using namespace mlir;
using namespace cg;

Type cg::getRegisterType(Type type, const Target &target) {
  Builder builder(type.getContext());
  if (type.isIndex())
    type = builder.getI64Type();
  if (!type.isIntOrFloat())
    return nullptr;
  unsigned bits = type.getIntOrFloatBitWidth();
  if (type.isInteger())
    type = builder.getIntegerType(bits);
  if (bits == 1 || bits == 32 || (bits == 64 && target.hasWideTypes) ||
      (type.isF16() && target.hasNarrowTypes))
    return type;
  if (type.isF16() || type.isBF16())
    return builder.getF32Type();
  if (type.isInteger(64))
    return VectorType::get(2, builder.getI32Type());
  return bits < 32 ? builder.getI32Type() : nullptr;
}

Type cg::getMatrixType(gpu::MMAMatrixType type) {
  using enum spirv::CooperativeMatrixUseKHR;
  StringRef role = type.getOperand();
  return spirv::CooperativeMatrixType::get(
      type.getElementType(), type.getShape()[0], type.getShape()[1],
      spirv::Scope::Subgroup,
      role == "AOp"   ? MatrixA
      : role == "BOp" ? MatrixB
                      : MatrixAcc);
}

unsigned cg::getStoredBits(Type type) {
  if (type.isIndex())
    return 64;
  unsigned width = type.getIntOrFloatBitWidth();
  return width == 1 || width == 3 ? 8 : llvm::PowerOf2Ceil(width);
}

Value RegisterWriter::word(uint32_t value) {
  return make<spirv::ConstantOp>(getI32Type(),
                                 getI32IntegerAttr(int32_t(value)));
}

Value RegisterWriter::add(Value value, uint32_t amount) {
  return amount ? make<spirv::IAddOp>(value, word(amount)) : value;
}

Value RegisterWriter::mask(Value value, unsigned lowBits) {
  return make<spirv::BitwiseAndOp>(
      value, word(llvm::maskTrailingOnes<uint32_t>(lowBits)));
}

Value RegisterWriter::shiftLeft(Value value, unsigned bits) {
  return bits ? make<spirv::ShiftLeftLogicalOp>(value, word(bits)) : value;
}

Value RegisterWriter::shiftRight(Value value, unsigned bits) {
  return bits ? make<spirv::ShiftRightLogicalOp>(value, word(bits)) : value;
}

Value RegisterWriter::signExtend(Value value, unsigned lowBits) {
  Value high = shiftLeft(value, 32 - lowBits);
  return make<spirv::ShiftRightArithmeticOp>(high, word(32 - lowBits));
}

Value RegisterWriter::join(ValueRange parts) {
  if (parts.size() == 1)
    return parts.front();
  return make<spirv::CompositeConstructOp>(
      VectorType::get(parts.size(), parts.front().getType()), parts);
}

RegisterWriter::Values RegisterWriter::split(Value vector) {
  auto type = dyn_cast<VectorType>(vector.getType());
  if (!type)
    return {vector};
  Values parts;
  for (int32_t i = 0; i < type.getNumElements(); ++i)
    parts.push_back(make<spirv::CompositeExtractOp>(vector, ArrayRef(i)));
  return parts;
}

Value RegisterWriter::toLowBits(Value value, Type type) {
  if (type.isInteger(1)) {
    Value one = word(1);
    return make<spirv::SelectOp>(value, one, word(0));
  }
  if (!value.getType().isF32())
    return value;
  return shiftRight(make<spirv::BitcastOp>(getI32Type(), value),
                    type.isBF16() ? 16 : 0);
}

Value RegisterWriter::fromLowBits(Value value, Type type) {
  if (type.isInteger(1)) {
    Value bit = mask(value, 1);
    return make<spirv::INotEqualOp>(bit, word(0));
  }
  if (!type.isF32() && !type.isBF16())
    return value;
  return make<spirv::BitcastOp>(getF32Type(),
                                shiftLeft(value, type.isBF16() ? 16 : 0));
}

RegisterWriter::Values RegisterWriter::pack(ValueRange registers, Type type) {
  unsigned bits = getStoredBits(type);
  Type pair = VectorType::get(2, getI32Type());
  Values words;
  for (auto [index, value] : llvm::enumerate(registers)) {
    unsigned shift = index * bits % 32;
    if (bits == 64) {
      words.append(split(value.getType() == pair
                             ? value
                             : make<spirv::BitcastOp>(pair, value)));
    } else if (type.isF16()) {
      if (shift)
        continue;
      Value halves =
          join({value, registers[std::min(index + 1, registers.size() - 1)]});
      words.push_back(
          target.hasNarrowTypes
              ? make<spirv::BitcastOp>(getI32Type(), halves)
              : make<spirv::GLPackHalf2x16Op>(getI32Type(), halves));
    } else if (shift) {
      Value low = toLowBits(value, type), offset = word(shift);
      words.back() =
          make<spirv::BitFieldInsertOp>(words.back(), low, offset, word(bits));
    } else {
      words.push_back(toLowBits(value, type));
    }
  }
  return words;
}

RegisterWriter::Values RegisterWriter::unpack(ValueRange words, Type type,
                                              size_t count) {
  unsigned bits = getStoredBits(type);
  Type held = getRegisterType(type, target);
  Values registers;
  while (registers.size() < count) {
    size_t start = registers.size() * bits;
    Value first = words[start / 32];
    if (bits == 64) {
      Value pair = join(words.slice(start / 32, 2));
      registers.push_back(
          pair.getType() == held ? pair : make<spirv::BitcastOp>(held, pair));
    } else if (type.isF16()) {
      Type halves = VectorType::get(2, held);
      registers.append(
          split(target.hasNarrowTypes
                    ? make<spirv::BitcastOp>(halves, first)
                    : make<spirv::GLUnpackHalf2x16Op>(halves, first)));
    } else {
      registers.push_back(fromLowBits(shiftRight(first, start % 32), type));
    }
  }
  registers.truncate(count);
  return registers;
}

Value RegisterWriter::toRegister(Value scalar) {
  return toScalar(scalar, getRegisterType(scalar.getType(), target));
}

Value RegisterWriter::toScalar(Value inRegister, Type type) {
  if (inRegister.getType() == type)
    return inRegister;
  return UnrealizedConversionCastOp::create(*this, type, inRegister)
      .getResult(0);
}

RegisterWriter::Values cg::getRegisters(RegisterWriter &out, Value value) {
  RegisterWriter::Values scalars = {value};
  if (auto parts = value.getDefiningOp<vector::FromElementsOp>())
    scalars = parts.getElements();
  else if (isa<VectorType>(value.getType()))
    scalars = vector::ToElementsOp::create(out, value).getResults();
  for (Value &scalar : scalars)
    scalar = out.toRegister(scalar);
  return scalars;
}

void cg::replaceByRegisters(RegisterWriter &out, Value value,
                            ValueRange registers) {
  SmallVector<Value> scalars = llvm::map_to_vector(registers, [&](Value held) {
    return out.toScalar(held, getElementTypeOrSelf(value));
  });
  if (!isa<VectorType>(value.getType()))
    return value.replaceAllUsesWith(scalars.front());
  for (Operation *user : llvm::make_early_inc_range(value.getUsers()))
    if (isa<vector::ToElementsOp>(user))
      user->replaceAllUsesWith(scalars);
  value.replaceAllUsesWith(
      out.make<vector::FromElementsOp>(value.getType(), scalars));
}
