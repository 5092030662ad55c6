// SPIR-V variables for a kernel's buffers.
//
// A variable is an array of *units*: one, two or four words, or single elements
// of 8, 16 or, for atomics, 64 bits. A storage buffer is declared once for each
// unit that its accesses want. Any other variable has one unit, which has to
// serve them all.

#ifndef CG_LIB_PASSES_VULKAN_SPIRV_VARIABLES_H
#define CG_LIB_PASSES_VULKAN_SPIRV_VARIABLES_H

#include "Accesses.h"
#include "Registers.h"

namespace cg {

/// Declares the global variables of one entry point.
class EntryInterface {
public:
  EntryInterface(mlir::spirv::ModuleOp module, mlir::gpu::GPUFuncOp kernel,
                 const Target &target)
      : module(module), kernel(kernel), target(target) {}

  mlir::spirv::GlobalVariableOp declare(llvm::StringRef role, mlir::Type type,
                                        mlir::spirv::StorageClass storage);

  /// A writer at the top of the kernel.
  RegisterWriter atStart();

  bool hasVulkanMemoryModel() {
    return module.getMemoryModel() == mlir::spirv::MemoryModel::Vulkan;
  }

  mlir::spirv::ModuleOp module;
  mlir::gpu::GPUFuncOp kernel;
  const Target &target;

private:
  unsigned declared = 0;
};

/// A block of `members`, as a buffer or the push constants need.
mlir::Type getBlockType(llvm::ArrayRef<mlir::Type> members,
                        llvm::ArrayRef<uint32_t> offsets,
                        bool isReadOnly = false);

/// Whether one thread may read from `buffer` what another wrote.
bool mayCarryMessages(const KernelBuffer &buffer, mlir::gpu::GPUFuncOp kernel);

/// The variables of one buffer, which are declared as accesses need them.
class BufferVariables {
public:
  /// A buffer that has a `binding` is a storage buffer.
  BufferVariables(EntryInterface &interface, const KernelBuffer &buffer,
                  std::optional<unsigned> binding);

  /// The most words that `access` can move at once; 0 if it needs less than
  /// one.
  int64_t countWords(const BufferAccess &access) const;
  mlir::Type chooseUnit(const BufferAccess &access) const;
  /// `path` is the number of a unit, and perhaps of a word in it.
  mlir::Value pointTo(RegisterWriter &out, mlir::Type unit,
                      mlir::ValueRange path);
  /// In Vulkan's memory model, barriers order only the accesses that say so.
  mlir::spirv::MemoryAccessAttr getMemoryAccess();
  /// That of an atomic op.
  mlir::spirv::Scope getScope();

  /// Declares a storage buffer that no access has, and decorates its variables.
  void finish();

  EntryInterface &interface;
  const KernelBuffer &buffer;
  const mlir::Type word;
  /// Of one scalar.
  const unsigned bits;
  const mlir::spirv::StorageClass storage;

private:
  mlir::Type getWords(int64_t count) const;
  /// The unit of a single narrow element; a word if the target has none.
  mlir::Type getElementUnit() const;
  mlir::Type getAtomicUnit() const;
  mlir::Type chooseOnlyUnit() const;
  /// The contents of a constant global as words; null for any other buffer.
  mlir::Value getInitializer(RegisterWriter &out, mlir::spirv::ArrayType type);
  mlir::Value getVariable(mlir::Type unit);

  std::optional<unsigned> binding;
  /// Null for a storage buffer.
  mlir::Type onlyUnit;
  llvm::DenseMap<mlir::Type, mlir::Value> variables;
  llvm::SmallVector<mlir::spirv::GlobalVariableOp> globals;
};

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_SPIRV_VARIABLES_H
