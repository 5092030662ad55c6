#include "Passes.h"

#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "Passes/Plan/Computation.h"
#include "Passes/Plan/LoopRoles.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace cg {
#define GEN_PASS_DEF_MERGEWINDOWSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// A convolution that reads its image at `[..., pixel * stride + tap,
/// channel]`, and its filter at `[..., tap, channel, ...]`. The three are
/// loops.
struct Window {
  OpOperand *image, *filter;
  unsigned pixel = 0, tap = 0, channel = 0;
  int64_t stride = 0;
  /// The filter's dimension for `tap`.
  unsigned tapDim = 0;
};
} // namespace

static Value getLoadedBuffer(OpOperand *operand) {
  auto load = operand->get().getDefiningOp<bufferization::ToTensorOp>();
  return load && isStaticAndDense(load.getBuffer()) &&
                 !load.getBuffer().getDefiningOp<PaddedViewOp>()
             ? load.getBuffer()
             : Value();
}

static std::optional<Window> matchWindow(linalg::GenericOp op, OpOperand *image,
                                         OpOperand *filter) {
  AffineMap imageMap = op.getMatchingIndexingMap(image);
  AffineMap filterMap = op.getMatchingIndexingMap(filter);
  ArrayRef<AffineExpr> exprs = imageMap.getResults();
  if (exprs.size() < 2 || !getLoadedBuffer(image) || !getLoadedBuffer(filter) ||
      !filterMap.isProjectedPermutation() ||
      filterMap.getResultPosition(exprs.back()).value_or(0) == 0)
    return std::nullopt;
  Window window{image, filter};
  window.tapDim = *filterMap.getResultPosition(exprs.back()) - 1;
  window.tap = filterMap.getDimPosition(window.tapDim);
  window.channel = filterMap.getDimPosition(window.tapDim + 1);

  AffineExpr across = exprs.drop_back().back();
  SmallVector<unsigned> others;
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop)
    if (loop != window.tap && across.isFunctionOfDim(loop))
      others.push_back(loop);
  if (others.size() != 1 || getStep(across, window.tap) != 1)
    return std::nullopt;
  window.pixel = others.front();
  window.stride = getStep(across, window.pixel);
  SmallVector<unsigned> parallel = getParallelLoops(op);
  for (unsigned loop : {window.pixel, window.tap, window.channel})
    if (llvm::is_contained(parallel, loop) != (loop == window.pixel) ||
        llvm::count_if(exprs, [&](AffineExpr expr) {
          return expr.isFunctionOfDim(loop);
        }) != 1)
      return std::nullopt;
  return window;
}

/// Has the loop of the taps run over the channels too, whose own loop goes.
static void mergeWindow(linalg::GenericOp op, const Window &window) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();

  // The rows of this view overlap, as the windows do.
  Value image = getLoadedBuffer(window.image);
  auto type = cast<MemRefType>(image.getType());
  SmallVector<int64_t> sizes(type.getShape()), strides = computeStrides(sizes);
  size_t across = sizes.size() - 2;
  sizes[across] = extents[window.pixel];
  sizes.back() *= extents[window.tap];
  strides[across] *= window.stride;
  image = memref::ReinterpretCastOp::create(
      builder,
      MemRefType(MemRefType::Builder(type).setShape(sizes).setLayout(
          builder.getAttr<StridedLayoutAttr>(0, strides))),
      image, 0, sizes, strides);
  window.image->set(loadTensor(builder, window.image->get().getLoc(), image));
  AffineMap &imageMap = maps[window.image->getOperandNumber()];
  imageMap =
      imageMap.getMajorSubMap(across + 1)
          .dropResult(across)
          .insertResult(builder.getAffineDimExpr(window.pixel), across)
          .insertResult(builder.getAffineDimExpr(window.tap), across + 1);

  AffineMap &filterMap = maps[window.filter->getOperandNumber()];
  SmallVector<ReassociationIndices> groups;
  for (unsigned dim = 0; dim < filterMap.getNumResults(); ++dim)
    (dim == window.tapDim + 1 ? groups.back() : groups.emplace_back())
        .push_back(dim);
  Value filter = memref::CollapseShapeOp::create(
      builder, getLoadedBuffer(window.filter), groups);
  window.filter->set(
      loadTensor(builder, window.filter->get().getLoc(), filter));
  filterMap = filterMap.dropResult(window.tapDim + 1);

  op.setIndexingMapsAttr(
      builder.getAffineMapArrayAttr(compressUnusedDims(maps)));
  SmallVector<Attribute> iterators(op.getIteratorTypes().getValue());
  iterators.erase(iterators.begin() + window.channel);
  op.setIteratorTypesAttr(builder.getArrayAttr(iterators));
}

namespace {
struct MergeWindows final : cg::impl::MergeWindowsPassBase<MergeWindows> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](gpu::LaunchOp launch) {
      std::optional<Computation> computation = matchComputation(launch);
      if (getStrategy(launch) || !computation || computation->loop)
        return;
      if (std::optional<Window> window = findWindow(computation->root)) {
        mergeWindow(computation->root, *window);
        eraseDeadOps(launch);
      }
    });
  }

  std::optional<Window> findWindow(linalg::GenericOp op) {
    std::optional<Contraction> contraction = matchContraction(op);
    if (!contraction || op.getNumDpsInputs() != 2 || op.hasIndexSemantics() ||
        op.hasDynamicShape() || op->hasAttr(CgDialect::tileHintAttrName))
      return std::nullopt;
    std::optional<Window> window =
        matchWindow(op, contraction->lhs, contraction->rhs);
    if (!window)
      window = matchWindow(op, contraction->rhs, contraction->lhs);
    if (window && op.getStaticLoopRanges()[window->channel] <= maxChannels)
      return window;
    return std::nullopt;
  }
};
} // namespace
