#include "Passes.h"

#include "Passes/Kernel/Buffers.h"

namespace cg {
#define GEN_PASS_DEF_PLANMEMORYPASS
#include "Passes/Dispatch/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// A buffer that the host allocates and no one sees after the function.
struct Temporary {
  memref::AllocOp alloc;
  /// The ops of the host's block that first and last use the memory.
  Operation *first = nullptr, *last = nullptr;
};

/// Memory that temporaries of one element type use in turn.
struct Slot {
  int64_t elements = 0;
  SmallVector<Temporary> tenants;
};
} // namespace

static bool isView(Operation *op) {
  return isa<ViewLikeOpInterface, memref::ExtractStridedMetadataOp,
             memref::TransposeOp>(op);
}

/// Whether the memory may be used through `op` after `op` is over.
static bool letsEscape(Operation *op, Operation *inHost) {
  auto launch = dyn_cast<gpu::LaunchOp>(inHost);
  if (launch)
    return launch.getAsyncToken() != nullptr;
  return !isa<func::CallOp, memref::CopyOp, memref::DimOp, memref::LoadOp,
              memref::StoreOp, CheckOp>(op) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>);
}

static std::optional<Temporary> matchTemporary(memref::AllocOp alloc) {
  MemRefType type = alloc.getType();
  if (!type.getLayout().isIdentity() || type.getMemorySpace())
    return std::nullopt;
  Temporary temporary{alloc};
  SmallVector<Operation *> views = {alloc};
  while (!views.empty()) {
    for (OpOperand &use : views.pop_back_val()->getUses()) {
      Operation *user = use.getOwner();
      if (!isa<BaseMemRefType>(use.get().getType()))
        continue;
      if (isView(user)) {
        views.push_back(user);
        continue;
      }
      Operation *inHost = alloc->getBlock()->findAncestorOpInBlock(*user);
      if (!inHost || isa<memref::DeallocOp>(user) || letsEscape(user, inHost))
        return std::nullopt;
      if (!temporary.first || inHost->isBeforeInBlock(temporary.first))
        temporary.first = inHost;
      if (!temporary.last || temporary.last->isBeforeInBlock(inHost))
        temporary.last = inHost;
    }
  }
  return temporary.first ? std::optional(temporary) : std::nullopt;
}

static bool canShare(MemRefType type) {
  return type.hasStaticShape() && type.getElementType().isIntOrIndexOrFloat() &&
         !hasOddElements(type);
}

/// The smallest free slot that is large enough, or else the largest, which then
/// grows. A kernel never gets one slot twice, so its buffers stay distinct.
static Slot *findSlot(MutableArrayRef<Slot> slots, Temporary temporary) {
  int64_t elements = temporary.alloc.getType().getNumElements();
  auto getCost = [&](Slot &slot) {
    return std::pair(slot.elements < elements,
                     std::abs(slot.elements - elements));
  };
  Slot *best = nullptr;
  for (Slot &slot : slots)
    if (slot.tenants.back().last->isBeforeInBlock(temporary.first) &&
        (!best || getCost(slot) < getCost(*best)))
      best = &slot;
  return best;
}

static void freeAfter(Operation *last, Value buffer) {
  OpBuilder builder(last->getNextNode());
  memref::DeallocOp::create(builder, buffer.getLoc(), buffer);
}

/// Replaces the tenants' allocations by views of one.
static void allocateSlot(Slot &slot) {
  Temporary &first = slot.tenants.front();
  if (slot.tenants.size() == 1)
    return freeAfter(first.last, first.alloc);
  OpBuilder builder = OpBuilder::atBlockBegin(first.alloc->getBlock());
  Value memory = memref::AllocOp::create(
      builder, first.alloc.getLoc(),
      MemRefType::get(slot.elements, first.alloc.getType().getElementType()));
  for (Temporary &tenant : slot.tenants) {
    MemRefType type = tenant.alloc.getType();
    IRRewriter(tenant.alloc)
        .replaceOpWithNewOp<memref::ReinterpretCastOp>(
            tenant.alloc, type, memory, /*offset=*/0, type.getShape(),
            type.getStridesAndOffset().first);
  }
  freeAfter(slot.tenants.back().last, memory);
}

namespace {
struct PlanMemory final : cg::impl::PlanMemoryPassBase<PlanMemory> {
  void runOnOperation() override {
    func::FuncOp host = getOperation();
    if (!host.isPublic() || !host.getBody().hasOneBlock())
      return;
    SmallVector<Temporary> temporaries;
    for (auto alloc : host.getOps<memref::AllocOp>())
      if (std::optional<Temporary> temporary = matchTemporary(alloc))
        temporaries.push_back(*temporary);
    auto startsEarlier = [](const Temporary &a, const Temporary &b) {
      return a.first == b.first ? a.alloc->isBeforeInBlock(b.alloc)
                                : a.first->isBeforeInBlock(b.first);
    };
    llvm::sort(temporaries, startsEarlier);

    llvm::MapVector<Type, SmallVector<Slot>> slots;
    for (Temporary &temporary : temporaries) {
      MemRefType type = temporary.alloc.getType();
      if (!canShare(type)) {
        freeAfter(temporary.last, temporary.alloc);
        continue;
      }
      SmallVector<Slot> &fitting = slots[type.getElementType()];
      Slot *slot = findSlot(fitting, temporary);
      if (!slot)
        slot = &fitting.emplace_back();
      slot->elements = std::max(slot->elements, type.getNumElements());
      slot->tenants.push_back(temporary);
    }
    for (SmallVector<Slot> &ofType : llvm::make_second_range(slots))
      llvm::for_each(ofType, allocateSlot);
  }
};
} // namespace
