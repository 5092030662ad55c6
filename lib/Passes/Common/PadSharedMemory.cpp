#include "Passes.h"

#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "llvm/ADT/TypeSwitch.h"

namespace cg {
#define GEN_PASS_DEF_PADSHAREDMEMORYPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
struct PadSharedMemory final
    : cg::impl::PadSharedMemoryPassBase<PadSharedMemory> {
  using Base::Base;

  void runOnOperation() override {
    for (auto alloc : collectKernelOps<memref::AllocOp>(getOperation())) {
      if (!isSharedTile(alloc))
        continue;
      MemRefType type = alloc.getType();
      int64_t padding = paddingBytes / getByteSize(type.getElementType());
      int64_t length = type.getDimSize(1) + padding;
      alloc.getResult().setType(
          MemRefType::Builder(type).setShape({type.getDimSize(0), length}));
      for (Operation *user : alloc->getUsers())
        TypeSwitch<Operation *>(user)
            .Case<gpu::SubgroupMmaLoadMatrixOp, gpu::SubgroupMmaStoreMatrixOp>(
                [&](auto access) {
                  access.setLeadDimension(APInt(64, length));
                });
    }
  }
};
} // namespace
