#include "Subgroups.h"

#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"

using namespace mlir;
using namespace cg;

bool cg::isWord(Type type) { return type.isInteger(32) || type.isF32(); }

Value cg::exchangeWords(ImplicitLocOpBuilder &builder, Value value,
                        function_ref<Value(Value)> exchange) {
  Type type = value.getType();
  auto via = [&](Value converted) {
    return exchangeWords(builder, converted, exchange);
  };
  if (isWord(type))
    return exchange(value);
  if (isa<VectorType>(type)) {
    auto elements = vector::ToElementsOp::create(builder, value);
    return vector::FromElementsOp::create(
        builder, type, llvm::map_to_vector(elements.getResults(), via));
  }
  if (type.isIndex())
    return arith::IndexCastOp::create(
        builder, type,
        via(arith::IndexCastOp::create(builder, builder.getI64Type(), value)));
  unsigned bits = type.getIntOrFloatBitWidth();
  if (isa<FloatType>(type))
    return arith::BitcastOp::create(
        builder, type,
        via(arith::BitcastOp::create(builder, builder.getIntegerType(bits),
                                     value)));
  Type word = builder.getI32Type();
  if (bits < 32)
    return arith::TruncIOp::create(
        builder, type, via(arith::ExtUIOp::create(builder, word, value)));

  Value result = arith::ConstantIntOp::create(builder, type, 0);
  for (unsigned low = 0; low < bits; low += 32) {
    Value shift = arith::ConstantIntOp::create(builder, type, low);
    Value part = via(arith::TruncIOp::create(
        builder, word, builder.createOrFold<arith::ShRUIOp>(value, shift)));
    part = builder.createOrFold<arith::ShLIOp>(
        arith::ExtUIOp::create(builder, type, part), shift);
    result = builder.createOrFold<arith::OrIOp>(part, result);
  }
  return result;
}

Value cg::shuffleXor(OpBuilder &at, Location loc, Value value, int64_t bit,
                     int64_t lanes) {
  ImplicitLocOpBuilder builder(loc, at);
  return exchangeWords(builder, value, [&](Value word) {
    return gpu::ShuffleOp::create(builder, word, bit, lanes,
                                  gpu::ShuffleMode::XOR)
        .getShuffleResult();
  });
}

Value cg::getLaneId(ImplicitLocOpBuilder &builder) {
  return arith::IndexCastOp::create(
      builder, builder.getI32Type(),
      gpu::LaneIdOp::create(builder, /*upper_bound=*/nullptr));
}

std::pair<Value, Value> cg::getThreadAndCount(ImplicitLocOpBuilder &builder,
                                              Operation *op) {
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  auto kernel = op->getParentOfType<gpu::GPUFuncOp>();
  std::optional<ArrayRef<int32_t>> sizes =
      kernel ? kernel.getKnownBlockSize() : std::nullopt;
  Value thread = index(0), count = index(1);
  for (gpu::Dimension dim :
       {gpu::Dimension::z, gpu::Dimension::y, gpu::Dimension::x}) {
    Value size = sizes ? index((*sizes)[unsigned(dim)])
                       : gpu::BlockDimOp::create(builder, dim);
    count = builder.createOrFold<arith::MulIOp>(count, size);
    thread = builder.createOrFold<arith::MulIOp>(thread, size);
    thread = builder.createOrFold<arith::AddIOp>(
        gpu::ThreadIdOp::create(builder, dim), thread);
  }
  return {thread, count};
}

Value cg::getSourceLane(ImplicitLocOpBuilder &builder, gpu::ShuffleOp op,
                        Value lane) {
  switch (op.getMode()) {
  case gpu::ShuffleMode::XOR:
    return arith::XOrIOp::create(builder, lane, op.getOffset());
  case gpu::ShuffleMode::UP:
    return arith::SubIOp::create(builder, lane, op.getOffset());
  case gpu::ShuffleMode::DOWN:
    return arith::AddIOp::create(builder, lane, op.getOffset());
  case gpu::ShuffleMode::IDX:
    return op.getOffset();
  }
  llvm_unreachable("unknown shuffle mode");
}

SmallVector<int64_t> cg::getClusterBits(gpu::SubgroupReduceOp op,
                                        int64_t lanes) {
  int64_t stride = op.getClusterStride();
  int64_t end = std::min(lanes, stride * op.getClusterSize().value_or(lanes));
  SmallVector<int64_t> bits;
  for (int64_t bit = stride; bit < end; bit *= 2)
    bits.push_back(bit);
  return bits;
}

// A butterfly, in which each active lane holds the total of its group and each
// step joins two groups. Any active lane of the other group can stand in for
// the lane's own partner, and a group without one adds nothing.
Value cg::reduceActiveLanes(ImplicitLocOpBuilder &builder,
                            gpu::SubgroupReduceOp op, Value active,
                            ReadLane read) {
  Type mask = active.getType();
  auto number = [&](Type type, uint64_t value) -> Value {
    return arith::ConstantIntOp::create(builder, type, int64_t(value));
  };
  auto resize = [&](Value value, Type type) {
    return convertScalarToDtype(builder, builder.getLoc(), value, type,
                                /*isUnsignedCast=*/true);
  };
  Value lane = resize(getLaneId(builder), mask), total = op.getValue();
  uint64_t joinedBits = 0, firstGroup = 1;
  for (int64_t bit : getClusterBits(op, mask.getIntOrFloatBitWidth())) {
    Value start = arith::AndIOp::create(
        builder, arith::XOrIOp::create(builder, lane, number(mask, bit)),
        number(mask, ~joinedBits));
    Value partners = arith::AndIOp::create(
        builder, active,
        arith::ShLIOp::create(builder, number(mask, firstGroup), start));
    Value hasPartner = arith::CmpIOp::create(builder, arith::CmpIPredicate::ne,
                                             partners, number(mask, 0));
    Value source = arith::SelectOp::create(
        builder, hasPartner,
        math::CountTrailingZerosOp::create(builder, partners), lane);
    source = resize(source, builder.getI32Type());
    Value other = exchangeWords(builder, total,
                                [&](Value word) { return read(word, source); });
    Value joined = vector::makeArithReduction(
        builder, builder.getLoc(), gpu::convertReductionKind(op.getOp()), total,
        other);
    total = arith::SelectOp::create(builder, hasPartner, joined, total);
    joinedBits |= bit;
    firstGroup |= firstGroup << bit;
  }
  return total;
}

static LogicalResult expandSubgroupCount(gpu::NumSubgroupsOp op,
                                         PatternRewriter &rewriter) {
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Value threads = getThreadAndCount(builder, op).second;
  rewriter.replaceOpWithNewOp<index::CeilDivUOp>(
      op, threads,
      gpu::SubgroupSizeOp::create(builder, /*upper_bound=*/nullptr));
  return success();
}

void cg::addSubgroupNumbering(RewritePatternSet &patterns) {
  patterns.add(expandSubgroupCount);
  populateGpuSubgroupIdPatterns(patterns);
}
