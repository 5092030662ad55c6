// The SPIR-V values that stand for scalars, and their bits in memory.

#ifndef CG_LIB_PASSES_VULKAN_SPIRV_REGISTERS_H
#define CG_LIB_PASSES_VULKAN_SPIRV_REGISTERS_H

#include "Dialect/Targets.h"
#include "Passes/Dialects.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace cg {

/// The type that holds a scalar of `type`; null if `target` has none.
///
/// An integer of under 32 bits, or an 8-bit float, is the low bits of an i32
/// whose other bits mean nothing. A 16-bit float that the target cannot compute
/// in is an f32 of the same value. An i64 that it lacks is two words, and an
/// index is held as an i64 is.
mlir::Type getRegisterType(mlir::Type type, const Target &target);

mlir::Type getMatrixType(mlir::gpu::MMAMatrixType type);

/// The bits that an element of `type` takes in a buffer.
unsigned getStoredBits(mlir::Type type);

/// Writes SPIR-V that moves scalars between registers and 32-bit words.
class RegisterWriter : public mlir::ImplicitLocOpBuilder {
public:
  using Values = llvm::SmallVector<mlir::Value>;

  RegisterWriter(const mlir::ImplicitLocOpBuilder &builder,
                 const Target &target)
      : ImplicitLocOpBuilder(builder), target(target) {}

  template <typename OpT, typename... Operands>
  mlir::Value make(Operands &&...operands) {
    return OpT::create(*this, std::forward<Operands>(operands)...);
  }

  mlir::Value word(uint32_t value);
  mlir::Value add(mlir::Value word, uint32_t amount);
  mlir::Value mask(mlir::Value word, unsigned lowBits);
  mlir::Value shiftLeft(mlir::Value word, unsigned bits);
  mlir::Value shiftRight(mlir::Value word, unsigned bits);
  mlir::Value signExtend(mlir::Value word, unsigned lowBits);

  /// A vector of `parts`, or the only one.
  mlir::Value join(mlir::ValueRange parts);
  Values split(mlir::Value vector);

  /// The words that hold `registers` of `type`, lowest bits first. The bits
  /// past the last one mean nothing.
  Values pack(mlir::ValueRange registers, mlir::Type type);
  Values unpack(mlir::ValueRange words, mlir::Type type, size_t count);

  /// Casts between a scalar and its register, which the conversion removes.
  mlir::Value toRegister(mlir::Value scalar);
  mlir::Value toScalar(mlir::Value inRegister, mlir::Type type);

  const Target &target;

private:
  mlir::Value toLowBits(mlir::Value inRegister, mlir::Type type);
  mlir::Value fromLowBits(mlir::Value word, mlir::Type type);
};

/// The registers of the elements of a scalar or a vector.
RegisterWriter::Values getRegisters(RegisterWriter &out, mlir::Value value);
void replaceByRegisters(RegisterWriter &out, mlir::Value value,
                        mlir::ValueRange registers);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_SPIRV_REGISTERS_H
