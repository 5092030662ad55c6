// The instructions of a SPIR-V module, and its types and decorations by id.

#ifndef CG_LIB_RUNTIME_VULKAN_SPIRVMODULE_H
#define CG_LIB_RUNTIME_VULKAN_SPIRVMODULE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Error.h"

#include <map>

namespace cg::spv {

// The few numbers of the SPIR-V specification that a launcher needs.
constexpr uint32_t magicNumber = 0x07230203;

enum class Op : uint32_t {
  Nop = 0,
  EntryPoint = 15,
  ExecutionMode = 16,
  Capability = 17,
  TypeBool = 20,
  TypeInt = 21,
  TypeFloat = 22,
  TypeVector = 23,
  TypeMatrix = 24,
  TypeArray = 28,
  TypeStruct = 30,
  TypePointer = 32,
  Constant = 43,
  ConstantComposite = 44,
  SpecConstant = 50,
  SpecConstantComposite = 51,
  Function = 54,
  FunctionEnd = 56,
  FunctionCall = 57,
  Variable = 59,
  Decorate = 71,
  MemberDecorate = 72,
  ExecutionModeId = 331,
  TypeCooperativeMatrix = 4456,
  CooperativeMatrixMulAdd = 4459,
};

enum class Decoration : uint32_t {
  Block = 2,
  BufferBlock = 3,
  ArrayStride = 6,
  BuiltIn = 11,
  NonWritable = 24,
  Binding = 33,
  DescriptorSet = 34,
  Offset = 35,
};

enum class StorageClass : uint32_t {
  UniformConstant = 0,
  Uniform = 2,
  Workgroup = 4,
  PushConstant = 9,
  StorageBuffer = 12,
};

struct Instruction {
  Op op = Op::Nop;
  llvm::ArrayRef<llvm::support::ulittle32_t> operands;

  /// An operand that is absent reads as 0, which is no id.
  uint32_t operator[](size_t index) const {
    return index < operands.size() ? operands[index].value() : 0;
  }
  /// The string that starts at an operand.
  llvm::StringRef getString(size_t index) const;
};

struct TypeLayout {
  int64_t bytes = 0;
  int64_t alignment = 1;
};

/// Refers to the bytes that it was parsed from.
class Module {
public:
  static llvm::Expected<Module> parse(llvm::StringRef bytes);

  /// The type, constant or global variable with this id; `Nop` if there is
  /// none.
  Instruction find(uint32_t id) const;
  /// The matrix type of the value with this id; `Nop` for any other value.
  Instruction findMatrixType(uint32_t id) const;
  /// The first operand of a decoration on `id` or on a member of it.
  std::optional<uint32_t> findDecoration(uint32_t id, Decoration decoration,
                                         int64_t member = -1) const;
  /// The value of an integer constant, or a specialization constant's default.
  std::optional<int64_t> findConstant(uint32_t id) const;
  /// Follows explicit offsets and strides, and otherwise the standard layout of
  /// a storage buffer, as Vulkan counts shared memory. Sizes saturate.
  std::optional<TypeLayout> findLayout(uint32_t type) const;

  unsigned minorVersion = 0;
  std::vector<Instruction> instructions;

private:
  void index(Instruction instruction);
  std::optional<TypeLayout> computeLayout(Instruction type) const;
  std::optional<TypeLayout> computeStructLayout(Instruction type) const;

  std::map<uint32_t, Instruction> definitions;
  std::map<uint32_t, Instruction> matrixValues;
  std::map<uint32_t, TypeLayout> layouts;
  std::map<std::tuple<uint32_t, int64_t, Decoration>, uint32_t> decorations;
};

} // namespace cg::spv

#endif // CG_LIB_RUNTIME_VULKAN_SPIRVMODULE_H
