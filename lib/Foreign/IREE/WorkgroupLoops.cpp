#include "Foreign/Slices.h"
#include "Foreign/Syntax/ForeignTypes.h"
#include "Launch.h"
#include "Support/Walk.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dominance.h"

using namespace mlir;
using namespace cg;
using bufferization::MaterializeInDestinationOp;

/// The store that alone uses `result`, if the loop can make it tile by tile.
static MaterializeInDestinationOp getSinkableStore(scf::ForallOp loop,
                                                   OpResult result) {
  auto store = result.hasOneUse()
                   ? dyn_cast<MaterializeInDestinationOp>(*result.user_begin())
                   : MaterializeInDestinationOp();
  if (!store || store->getBlock() != loop->getBlock() ||
      !DominanceInfo().dominates(store.getDest(), loop))
    return {};
  // Elements that no iteration writes must need no copying.
  Value init = loop.getOutputs()[result.getResultNumber()];
  auto load = init.getDefiningOp<bufferization::ToTensorOp>();
  bool isInPlace = load && load.getBuffer() == store.getDest();
  return isInPlace || init.getDefiningOp<tensor::EmptyOp>()
             ? store
             : MaterializeInDestinationOp();
}

/// Whether every workgroup may run the code around `loop`, and store its own
/// part of each result.
static bool canDistribute(scf::ForallOp loop) {
  if (!isa<func::FuncOp>(loop->getParentOp()))
    return loop.getNumResults() == 0;
  SmallPtrSet<Operation *, 4> stores;
  for (OpResult result : loop.getResults())
    if (!result.use_empty() &&
        !stores.insert(getSinkableStore(loop, result)).second)
      return false;
  return !stores.contains(nullptr) &&
         (loop.getNumResults() == 0 ||
          llvm::all_of(*loop->getBlock(), [&](Operation &op) {
            return !isa<MaterializeInDestinationOp>(op) || stores.contains(&op);
          }));
}

template <typename SliceOp>
static Value createSubviewFor(ImplicitLocOpBuilder &builder, Value buffer,
                              SliceOp slice, ShapedType type) {
  return createSubview(builder, buffer, type.getShape(),
                       {slice.getMixedOffsets(), slice.getMixedSizes(),
                        slice.getMixedStrides()});
}

/// Each iteration stores its own tiles.
static void sinkStores(scf::ForallOp loop) {
  for (auto [result, shared, init] : llvm::zip(
           loop.getResults(), loop.getRegionIterArgs(), loop.getOutputs())) {
    if (MaterializeInDestinationOp store = getSinkableStore(loop, result)) {
      ImplicitLocOpBuilder builder(store.getLoc(), loop.getTerminator());
      for (Operation *op : loop.getCombiningOps(shared)) {
        auto insert = cast<tensor::ParallelInsertSliceOp>(op);
        storeTensor(builder, insert.getSource(),
                    createSubviewFor(builder, store.getDest(), insert,
                                     insert.getSourceType()));
      }
      store.erase();
    }
    shared.replaceAllUsesWith(init);
  }
}

/// Each iteration loads its own tiles, and makes its own empty ones. A load of
/// a whole binding would race with the stores of other workgroups.
static void sinkLoads(scf::ForallOp loop) {
  for (auto slice :
       llvm::to_vector(loop.getBody()->getOps<tensor::ExtractSliceOp>())) {
    ImplicitLocOpBuilder builder(slice.getLoc(), slice);
    RankedTensorType type = slice.getType();
    if (auto load =
            slice.getSource().getDefiningOp<bufferization::ToTensorOp>())
      slice.replaceAllUsesWith(loadTensor(
          builder, createSubviewFor(builder, load.getBuffer(), slice, type),
          type));
    else if (slice.getSource().getDefiningOp<tensor::EmptyOp>())
      slice.replaceAllUsesWith(
          tensor::EmptyOp::create(builder, type, slice.getSizes()).getResult());
  }
}

/// Loops past the third run whole in each workgroup.
static void distribute(scf::ForallOp loop, ArrayRef<int64_t> axes) {
  sinkStores(loop);
  sinkLoads(loop);
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  auto materialize = [&](ArrayRef<OpFoldResult> values) {
    return getValueOrCreateConstantIndexOp(builder, loop.getLoc(), values);
  };
  SmallVector<Value> lows = materialize(loop.getMixedLowerBound());
  SmallVector<Value> highs = materialize(loop.getMixedUpperBound());
  SmallVector<Value> steps = materialize(loop.getMixedStep());
  for (auto [axis, low, step] : llvm::zip(axes, lows, steps)) {
    if (axis > 2)
      continue;
    Value id = gpu::BlockIdOp::create(builder, gpu::Dimension(axis));
    Value count = gpu::GridDimOp::create(builder, gpu::Dimension(axis));
    low = builder.createOrFold<arith::AddIOp>(
        builder.createOrFold<arith::MulIOp>(id, step), low);
    step = builder.createOrFold<arith::MulIOp>(count, step);
  }
  scf::ForOp innermost;
  for (auto [induction, low, high, step] :
       llvm::zip(loop.getInductionVars(), lows, highs, steps)) {
    innermost = scf::ForOp::create(builder, low, high, step);
    induction.replaceAllUsesWith(innermost.getInductionVar());
    builder.setInsertionPointToStart(innermost.getBody());
  }
  loop.getTerminator().erase();
  innermost.getBody()->getOperations().splice(innermost.getBody()->begin(),
                                              loop.getBody()->getOperations());
  loop.erase();
}

bool cg::isWorkgroupLoop(Operation *op) {
  auto loop = dyn_cast<scf::ForallOp>(op);
  ArrayAttr mapping = loop ? loop.getMappingAttr() : ArrayAttr();
  return mapping && !mapping.empty() &&
         llvm::all_of(mapping, llvm::IsaPred<WorkgroupMappingAttr>);
}

void cg::resolveWorkgroupLoops(func::FuncOp function) {
  for (auto loop : listOps<scf::ForallOp>(function, isWorkgroupLoop)) {
    auto axes = llvm::map_to_vector(
        loop.getMappingAttr().getAsRange<WorkgroupMappingAttr>(),
        [](WorkgroupMappingAttr attr) { return attr.getMappingId(); });
    if (canDistribute(loop)) {
      distribute(loop, axes);
      continue;
    }
    auto first =
        axes.size() > 3 ? gpu::MappingId::LinearDim0 : gpu::MappingId::DimX;
    SmallVector<Attribute> blocks;
    for (int64_t axis : axes)
      blocks.push_back(gpu::GPUBlockMappingAttr::get(
          loop.getContext(), gpu::symbolizeMappingId(uint64_t(first) + axis)
                                 .value_or(gpu::MappingId::LinearDim9)));
    loop.setMappingAttr(ArrayAttr::get(loop.getContext(), blocks));
  }
}
