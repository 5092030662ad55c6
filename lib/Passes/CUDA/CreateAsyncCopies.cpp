#include "Passes.h"

#include "Dialect/Targets.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"

namespace cg {
#define GEN_PASS_DEF_CREATEASYNCCOPIESPASS
#include "Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// The smallest copy that cp.async can make.
constexpr int64_t minCopyBytes = 4;

namespace {
/// A load from global memory that cp.async can stand in for.
struct GlobalLoad {
  Operation *op;
  Value buffer, index;
  int64_t alignment;
  /// How many leading elements are read, the rest being zero; null for all.
  Value count;
};
} // namespace

static std::optional<GlobalLoad> matchGlobalLoad(Value value) {
  auto describe = [](auto load, Value count) -> std::optional<GlobalLoad> {
    if (load.getIndices().size() != 1 || !load->hasOneUse() ||
        load.getMemRefType().getMemorySpace() ||
        getRootBuffer(load.getBase())
            .template getDefiningOp<memref::AllocaOp>())
      return std::nullopt;
    return GlobalLoad{load, load.getBase(), load.getIndices().front(),
                      int64_t(load.getAlignment().value_or(1)), count};
  };
  if (auto load = value.getDefiningOp<vector::LoadOp>())
    return describe(load, nullptr);
  auto load = value.getDefiningOp<vector::MaskedLoadOp>();
  auto mask =
      load ? load.getMask().getDefiningOp<vector::CreateMaskOp>() : nullptr;
  if (!mask || !(matchPattern(load.getPassThru(), m_PosZeroFloat()) ||
                 matchPattern(load.getPassThru(), m_Zero())))
    return std::nullopt;
  return describe(load, mask.getOperand(0));
}

/// The barrier that publishes `store`, if only stores to shared memory come
/// before it and nothing writes global memory after `load`.
static gpu::BarrierOp findPublishingBarrier(Operation *load,
                                            vector::StoreOp store) {
  if (load->getBlock() != store->getBlock())
    return nullptr;
  bool stored = false;
  for (Operation *op = load->getNextNode(); op; op = op->getNextNode()) {
    stored |= op == store;
    if (auto barrier = dyn_cast<gpu::BarrierOp>(op)) {
      if (stored)
        return barrier;
    } else if (!isMemoryEffectFree(op) &&
               llvm::none_of(op->getOpOperands(), [&](OpOperand &use) {
                 return getAddress(use) &&
                        isSharedMemory(use.get()) !=
                            hasSingleEffect<MemoryEffects::Read>(op);
               })) {
      return nullptr;
    }
  }
  return nullptr;
}

/// Emits copies of `bytes` each for `store`, and adds their tokens to `tokens`.
static void emitCopies(vector::StoreOp store, const GlobalLoad &load,
                       int64_t bytes, SmallVectorImpl<Value> &tokens) {
  OpBuilder builder(store);
  Location loc = store.getLoc();
  VectorType type = store.getVectorType();
  int64_t width = bytes / getByteSize(type.getElementType());
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, loc, value);
  };
  for (int64_t first = 0; first < type.getNumElements(); first += width) {
    auto shift = [&](Value index, int64_t by) {
      return applyAffine(builder, loc, builder.getAffineSymbolExpr(0) + by,
                         index);
    };
    Value count;
    if (load.count) {
      count = arith::MaxSIOp::create(builder, loc, shift(load.count, -first),
                                     constant(0));
      count = arith::MinSIOp::create(builder, loc, count, constant(width));
    }
    tokens.push_back(nvgpu::DeviceAsyncCopyOp::create(
        builder, loc, builder.getType<nvgpu::DeviceAsyncTokenType>(),
        store.getBase(), shift(store.getIndices().front(), first), load.buffer,
        shift(load.index, first), builder.getIndexAttr(width), count,
        /*bypassL1=*/bytes == maxAccessBytes ? builder.getUnitAttr()
                                             : nullptr));
  }
}

static void createAsyncCopies(gpu::LaunchOp launch) {
  llvm::MapVector<gpu::BarrierOp, SmallVector<Value>> pending;
  for (auto store : collectKernelOps<vector::StoreOp>(launch)) {
    std::optional<GlobalLoad> load = matchGlobalLoad(store.getValueToStore());
    if (!load || !isSharedMemory(store.getBase()) ||
        store.getIndices().size() != 1)
      continue;
    int64_t bytes =
        std::min<int64_t>(load->alignment, store.getAlignment().value_or(1));
    if (bytes < minCopyBytes) {
      remarkDeclined(launch, "cg-cuda-create-async-copies",
                     "not asynchronous: a copy is aligned to " + Twine(bytes) +
                         " bytes",
                     "nvgpu.device_async_* nvvm.cp.async.*");
      continue;
    }
    VectorType type = store.getVectorType();
    gpu::BarrierOp barrier = findPublishingBarrier(load->op, store);
    if (!barrier || !type.getElementType().isIntOrFloat() ||
        hasOddElements(type) || getByteSize(type) % bytes != 0)
      continue;
    emitCopies(store, *load, bytes, pending[barrier]);
    store.erase();
    load->op->erase();
  }
  for (auto &[barrier, tokens] : pending) {
    OpBuilder builder(barrier);
    Value group = nvgpu::DeviceAsyncCreateGroupOp::create(
        builder, barrier.getLoc(), tokens.front().getType(), tokens);
    nvgpu::DeviceAsyncWaitOp::create(builder, barrier.getLoc(), group,
                                     /*numGroups=*/nullptr);
  }
  eraseDeadOps(launch);
}

namespace {
struct CreateAsyncCopies final
    : cg::impl::CreateAsyncCopiesPassBase<CreateAsyncCopies> {
  void runOnOperation() override {
    getOperation().walk([](gpu::LaunchOp launch) {
      if (getStrategy(launch))
        createAsyncCopies(launch);
    });
  }
};
} // namespace
