#include "Passes.h"

#include "Analysis/Memory.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "Support/PostOrder.h"

namespace cg {
#define GEN_PASS_DEF_EXTRACTADDRESSCOMPUTATIONSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// A buffer as a flat one, and where each of its elements lies in that.
struct FlatView {
  Value buffer;
  OpFoldResult offset;
  SmallVector<OpFoldResult> strides;
};

class AddressExtractor {
public:
  explicit AddressExtractor(gpu::LaunchOp launch) : launch(launch) {}

  void flatten(Address address) {
    Operation *op = address.buffer->getOwner();
    auto type = cast<MemRefType>(address.buffer->get().getType());
    if (!type.isStrided() || isa<VectorType>(type.getElementType()) ||
        hasVectorOfRows(op))
      return;
    FlatView view = getView(address.buffer->get());
    OpBuilder builder(op);
    OpFoldResult index = addProducts(
        builder, op->getLoc(), view.offset,
        getAsOpFoldResult(OperandRange(address.indices)), view.strides);
    address.buffer->set(view.buffer);
    address.indices.assign(
        getValueOrCreateConstantIndexOp(builder, op->getLoc(), index));
  }

private:
  static bool hasVectorOfRows(Operation *op) {
    if (auto load = dyn_cast<vector::LoadOp>(op))
      return load.getVectorType().getRank() > 1;
    auto store = dyn_cast<vector::StoreOp>(op);
    return store && store.getVectorType().getRank() > 1;
  }

  /// `start` plus the inner product of `first` and `second`.
  static OpFoldResult addProducts(OpBuilder &builder, Location loc,
                                  OpFoldResult start,
                                  ArrayRef<OpFoldResult> first,
                                  ArrayRef<OpFoldResult> second) {
    SmallVector<OpFoldResult> operands;
    auto toExpr = [&](OpFoldResult value) {
      if (std::optional<int64_t> constant = getConstantIntValue(value))
        return builder.getAffineConstantExpr(*constant);
      operands.push_back(value);
      return builder.getAffineSymbolExpr(operands.size() - 1);
    };
    AffineExpr sum = toExpr(start);
    for (auto [a, b] : llvm::zip_equal(first, second)) {
      AffineExpr factor = toExpr(a);
      sum = sum + factor * toExpr(b);
    }
    return affine::makeComposedFoldedAffineApply(
        builder, loc, AffineMap::get(0, operands.size(), sum), operands);
  }

  /// The buffer that `buffer` is a subview or a cast of, if the kernel makes it
  /// so.
  SmallVector<Value, 1> getSource(Value buffer) {
    Operation *op = buffer.getDefiningOp();
    if (isa_and_nonnull<memref::SubViewOp, memref::CastOp>(op) &&
        launch->isAncestor(op) && isa<MemRefType>(op->getOperand(0).getType()))
      return {op->getOperand(0)};
    return {};
  }

  FlatView getView(Value buffer) {
    return lookUpOrCompute(
        views, buffer, [&](Value view) { return getSource(view); },
        [&](Value view) { return computeView(view); });
  }

  FlatView computeView(Value buffer) {
    OpBuilder builder = OpBuilder::atBlockBegin(&launch.getBody().front());
    if (launch.getBody().isAncestor(buffer.getParentRegion()))
      builder.setInsertionPointAfterValue(buffer);
    SmallVector<Value, 1> source = getSource(buffer);
    if (source.empty())
      return flattenWhole(builder, buffer);
    auto subview = buffer.getDefiningOp<memref::SubViewOp>();
    return subview ? narrowView(builder, subview) : views.at(source.front());
  }

  FlatView narrowView(OpBuilder &builder, memref::SubViewOp subview) {
    Location loc = subview.getLoc();
    FlatView source = views.at(subview.getSource());
    FlatView view{source.buffer,
                  addProducts(builder, loc, source.offset,
                              subview.getMixedOffsets(), source.strides),
                  {}};
    llvm::SmallBitVector dropped = findDroppedDims(subview);
    for (auto [dim, step] : llvm::enumerate(subview.getMixedStrides()))
      if (!dropped[dim])
        view.strides.push_back(addProducts(
            builder, loc, builder.getIndexAttr(0), step, source.strides[dim]));
    return view;
  }

  static FlatView flattenWhole(OpBuilder &builder, Value buffer) {
    Location loc = buffer.getLoc();
    auto type = cast<MemRefType>(buffer.getType());
    OpFoldResult zero = builder.getIndexAttr(0), one = builder.getIndexAttr(1);
    SmallVector<OpFoldResult> sizes =
        memref::getMixedSizes(builder, loc, buffer);
    FlatView view{buffer, zero, SmallVector<OpFoldResult>(sizes.size())};
    OpFoldResult span = one;
    if (type.getLayout().isIdentity()) {
      // Strides built from the sizes keep their static factors in sight.
      for (size_t dim = sizes.size(); dim-- > 0;) {
        view.strides[dim] = span;
        span = addProducts(builder, loc, zero, span, sizes[dim]);
      }
      if (sizes.size() == 1)
        return view;
    } else {
      auto metadata =
          memref::ExtractStridedMetadataOp::create(builder, loc, buffer);
      view.offset = metadata.getConstifiedMixedOffset();
      view.strides = metadata.getConstifiedMixedStrides();
      SmallVector<OpFoldResult> last =
          llvm::map_to_vector(sizes, [&](OpFoldResult size) {
            return addProducts(builder, loc, builder.getIndexAttr(-1), size,
                               one);
          });
      // A dimension that runs backwards stays below the offset.
      SmallVector<OpFoldResult> forwards =
          llvm::map_to_vector(view.strides, [&](OpFoldResult stride) {
            AffineMap map = AffineMap::get(0, 1,
                                           {builder.getAffineSymbolExpr(0),
                                            builder.getAffineConstantExpr(0)},
                                           builder.getContext());
            return affine::makeComposedFoldedAffineMax(builder, loc, map,
                                                       {stride});
          });
      span = addProducts(builder, loc,
                         addProducts(builder, loc, one, view.offset, one), last,
                         forwards);
    }
    auto flatType = MemRefType::get(
        {getConstantIntValue(span).value_or(ShapedType::kDynamic)},
        type.getElementType(), AffineMap(), type.getMemorySpace());
    view.buffer = memref::ReinterpretCastOp::create(
        builder, loc, flatType, buffer, zero, {span}, {one});
    return view;
  }

  gpu::LaunchOp launch;
  DenseMap<Value, FlatView> views;
};

struct ExtractAddressComputations final
    : cg::impl::ExtractAddressComputationsPassBase<ExtractAddressComputations> {
  void runOnOperation() override {
    getOperation().walk([](gpu::LaunchOp launch) {
      AddressExtractor extractor(launch);
      for (Operation *op : collectKernelOps<Operation *>(launch))
        // Flattening an address changes the number of operands after it.
        for (unsigned operand = 0; operand < op->getNumOperands(); ++operand)
          if (std::optional<Address> address =
                  getAddress(op->getOpOperand(operand)))
            extractor.flatten(*address);
      eraseDeadOps(launch);
    });
  }
};
} // namespace
