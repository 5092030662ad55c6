// SPIR-V variables for a kernel's buffers, and the accesses to them.

#ifndef CG_LIB_PASSES_VULKAN_SPIRV_MEMORY_H
#define CG_LIB_PASSES_VULKAN_SPIRV_MEMORY_H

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

/// Rewrites the accesses to `buffer`, which is a storage buffer if it has a
/// `binding`. Leaves those alone whose elements the target cannot hold.
void lowerBuffer(EntryInterface &interface, KernelBuffer &buffer,
                 std::optional<unsigned> binding);

/// Whether one thread may read from `buffer` what another wrote.
bool mayCarryMessages(const KernelBuffer &buffer, mlir::gpu::GPUFuncOp kernel);

} // namespace cg

#endif // CG_LIB_PASSES_VULKAN_SPIRV_MEMORY_H
