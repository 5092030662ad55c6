#include "Passes.h"

#include "Passes/Kernel/Buffers.h"

namespace cg {
#define GEN_PASS_DEF_EMULATENARROWTYPESPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Whether `buffer` is flat, packed memory that the kernel was passed. Private
/// and shared arrays keep a byte for each element.
static bool isPacked(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  Type element = type.getElementType();
  auto root = dyn_cast<BlockArgument>(getRootBuffer(buffer));
  if (!(element.isInteger(2) || element.isInteger(4)) || type.getRank() != 1 ||
      !type.getLayout().isIdentity() || !root || isSharedMemory(buffer))
    return false;
  auto kernel = dyn_cast<gpu::GPUFuncOp>(root.getOwner()->getParentOp());
  return !kernel || !llvm::is_contained(kernel.getPrivateAttributions(), root);
}

namespace {
/// The byte that holds an element, and the element's place in it.
struct PackedElement {
  PackedElement(OpBuilder &builder, Location loc, Value buffer, Value index) {
    int64_t bits = cast<MemRefType>(buffer.getType()).getElementTypeBitWidth();
    auto constant = [&](int64_t value) -> Value {
      return arith::ConstantIndexOp::create(builder, loc, value);
    };
    Value bit = arith::MulIOp::create(builder, loc, index, constant(bits));
    Value address = arith::AddIOp::create(
        builder, loc,
        memref::ExtractAlignedPointerAsIndexOp::create(builder, loc, buffer),
        arith::DivUIOp::create(builder, loc, bit, constant(8)));
    address =
        arith::IndexCastOp::create(builder, loc, builder.getI64Type(), address);
    pointer = LLVM::IntToPtrOp::create(
        builder, loc, builder.getType<LLVM::LLVMPointerType>(), address);
    shift = arith::IndexCastOp::create(
        builder, loc, builder.getI8Type(),
        arith::RemUIOp::create(builder, loc, bit, constant(8)));
  }

  Value pointer, shift;
};
} // namespace

static void emulateLoad(memref::LoadOp load) {
  OpBuilder builder(load);
  Location loc = load.getLoc();
  PackedElement element(builder, loc, load.getMemRef(),
                        load.getIndices().front());
  Value byte =
      LLVM::LoadOp::create(builder, loc, builder.getI8Type(), element.pointer);
  Value lowered = arith::ShRUIOp::create(builder, loc, byte, element.shift);
  IRRewriter(load).replaceOpWithNewOp<arith::TruncIOp>(load, load.getType(),
                                                       lowered);
}

static void emulateStore(memref::StoreOp store) {
  OpBuilder builder(store);
  Location loc = store.getLoc();
  PackedElement element(builder, loc, store.getMemRef(),
                        store.getIndices().front());
  auto place = [&](Value bits) -> Value {
    return arith::ShLIOp::create(
        builder, loc,
        arith::ExtUIOp::create(builder, loc, builder.getI8Type(), bits),
        element.shift);
  };
  auto allOnes = [&](Type type) -> Value {
    return arith::ConstantIntOp::create(builder, loc, type, -1);
  };
  auto update = [&](LLVM::AtomicBinOp kind, Value operand) {
    LLVM::AtomicRMWOp::create(builder, loc, kind, element.pointer, operand,
                              LLVM::AtomicOrdering::monotonic);
  };
  Value own = place(allOnes(store.getValue().getType()));
  update(
      LLVM::AtomicBinOp::_and,
      arith::XOrIOp::create(builder, loc, own, allOnes(builder.getI8Type())));
  update(LLVM::AtomicBinOp::_or, place(store.getValue()));
  store.erase();
}

namespace {
struct EmulateNarrowTypes final
    : cg::impl::EmulateNarrowTypesPassBase<EmulateNarrowTypes> {
  void runOnOperation() override {
    getOperation()->walk([](Operation *op) {
      if (!op->getParentOfType<gpu::GPUFuncOp>())
        return;
      if (auto load = dyn_cast<memref::LoadOp>(op);
          load && isPacked(load.getMemRef()))
        emulateLoad(load);
      else if (auto store = dyn_cast<memref::StoreOp>(op);
               store && isPacked(store.getMemRef()))
        emulateStore(store);
    });
  }
};
} // namespace
