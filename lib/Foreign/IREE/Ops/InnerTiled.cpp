// `inner_tiled` is a contraction whose elements are the tiles of one matrix
// instruction. Before distribution it has whole tiles. After that it has one
// lane's part of each, and stands for the instruction itself.

#include "Expansion.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace cg;

namespace {
/// What a name such as `MFMA_F32_16x16x16_F16` says.
struct Instruction {
  static std::optional<Instruction> parse(Attribute kind);

  StringRef family;
  int64_t m = 0, n = 0, k = 0, blocks = 1;
  /// Whether the lanes hold the transpose of the result.
  bool isColumnMajor = false;
};

/// An operand's outer dimensions, and its tiles in the instruction's order.
struct TiledOperand {
  Value value;
  AffineMap map;
  VectorType tileType;
  SmallVector<int64_t> order;
};
} // namespace

std::optional<Instruction> Instruction::parse(Attribute kind) {
  static const llvm::Regex spelling(
      "^(virtual_)?mma_layout< *(intrinsic *= *)?([A-Z_34]+)_[BFI0-9]+_"
      "([0-9]{1,3})x([0-9]{1,3})x([0-9]{1,3})(x([0-9]{1,2})B|x[12])?_");
  enum Group { Family = 3, M, N, K, Blocks = 8 };
  auto opaque = dyn_cast_if_present<OpaqueAttr>(kind);
  SmallVector<StringRef> groups;
  if (!opaque || !spelling.match(opaque.getAttrData(), &groups))
    return std::nullopt;
  Instruction found{groups[Family]};
  for (auto [group, number] : {std::pair(M, &found.m),
                               {N, &found.n},
                               {K, &found.k},
                               {Blocks, &found.blocks}})
    groups[group].getAsInteger(10, *number);
  found.isColumnMajor = opaque.getAttrData().contains("col_major = true");
  return found;
}

static Value reshape(Expansion &e, Value vector, ArrayRef<int64_t> shape) {
  return e.createOrFold<vector::ShapeCastOp>(
      VectorType::get(shape, getElementTypeOrSelf(vector)), vector);
}

static int64_t countElements(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

static Value multiplyWholeTiles(Expansion &e, const Instruction &shape, Value a,
                                Value b, Value c) {
  using enum vector::IteratorType;
  AffineExpr block, m, n, k;
  bindDims(e.getContext(), block, m, n, k);
  return vector::ContractionOp::create(
      e, reshape(e, a, {shape.blocks, shape.m, shape.k}),
      reshape(e, b, {shape.blocks, shape.k, shape.n}),
      reshape(e, c, {shape.blocks, shape.m, shape.n}),
      ArrayRef<ArrayRef<AffineExpr>>{
          {block, m, k}, {block, k, n}, {block, m, n}},
      ArrayRef{parallel, parallel, parallel, reduction});
}

/// A virtual instruction is two real ones along K, which add up to the same.
static Value createMfma(Expansion &e, const Instruction &shape, Value a,
                        Value b, Value c) {
  for (Value *operand : {&a, &b, &c})
    if (countElements(*operand) == 1)
      *operand = vector::ExtractOp::create(e, *operand, 0);
  Value result = amdgpu::MFMAOp::create(e, c.getType(), shape.m, shape.n,
                                        shape.k, shape.blocks, a, b, c);
  if (isa<VectorType>(result.getType()))
    return result;
  return vector::BroadcastOp::create(e, VectorType::get(1, result.getType()),
                                     result);
}

/// A product of 8 rows, in which two neighbouring lanes share a row of A. As a
/// sparse product of 16 rows, each of which has half of its terms, it leaves a
/// lane both halves of its two sums.
static Value createSkinnyMfma(Expansion &e, Value a, Value b, Value c) {
  int64_t half = countElements(a),
          bits = getElementTypeOrSelf(a).getIntOrFloatBitWidth();
  if ((bits != 8 && bits != 16) || half * bits % 64 ||
      countElements(b) != 2 * half || countElements(c) != 2)
    return {};
  int64_t run = 64 / bits;
  // Of each four elements of B, an even lane takes the first two.
  auto repeat = [&](uint8_t places) -> Value {
    return arith::ConstantOp::create(
        e, DenseElementsAttr::get(
               VectorType::get(run == 4 ? 4 : 2, e.getIntegerType(2 * run)),
               APInt::getSplat(2 * run, APInt(4, places))));
  };
  Value isOdd =
      e.convert(gpu::LaneIdOp::create(e, IntegerAttr()), e.getI1Type());
  Value places = e.select(isOdd, repeat(0b11'10), repeat(0b01'00));
  Value sums = vector::InterleaveOp::create(
      e, c, arith::ConstantOp::create(e, e.getZeroAttr(c.getType())));
  for (int64_t first = 0; first < half; first += run) {
    SmallVector<int64_t> order;
    for (int64_t i = first; i < first + run; i += 2)
      order.append({i, i + 1, half + i, half + i + 1});
    sums = amdgpu::SparseMFMAOp::create(
        e, sums.getType(), 16, 16, 8 * run,
        vector::ExtractStridedSliceOp::create(e, a, first, run, 1),
        vector::ShuffleOp::create(e, b, b, order), sums, places);
  }
  ValueRange parts = vector::DeinterleaveOp::create(e, sums).getResults();
  if (getElementTypeOrSelf(c).isInteger())
    return arith::AddIOp::create(e, parts);
  return arith::AddFOp::create(e, parts);
}

/// RDNA3 keeps a sum of 16 bits in the low half of a register.
static Value createWmma(Expansion &e, const Instruction &shape, Value a,
                        Value b, Value c) {
  bool isPadded = countElements(a) == shape.k && countElements(c) == 8 &&
                  getElementTypeOrSelf(c).getIntOrFloatBitWidth() == 16;
  if (isPadded)
    c = vector::InterleaveOp::create(e, c, c);
  Value result = amdgpu::WMMAOp::create(e, c.getType(), shape.m, shape.n,
                                        shape.k, a, b, c);
  return isPadded ? vector::DeinterleaveOp::create(e, result).getRes1()
                  : result;
}

/// IREE has a lane's registers of A row by row, and PTX column by column.
static Value createMmaSync(Expansion &e, const Instruction &shape, Value a,
                           Value b, Value c) {
  int64_t packed = countElements(a) / 4;
  if (!packed || countElements(a) % 4 || countElements(b) != 2 * packed ||
      countElements(c) != 4)
    return {};
  a = vector::TransposeOp::create(e, reshape(e, a, {2, 2, packed}),
                                  ArrayRef<int64_t>{1, 0, 2});
  return nvgpu::MmaSyncOp::create(
      e, reshape(e, a, {4, packed}), reshape(e, b, {2, packed}),
      reshape(e, c, {2, 2}), e.getI64ArrayAttr({shape.m, shape.n, shape.k}));
}

/// Null if the lanes' parts are not known for this instruction.
static Value multiplyTiles(Expansion &e, const Instruction &shape, Value a,
                           Value b, Value c) {
  if (countElements(a) == shape.blocks * shape.m * shape.k &&
      countElements(b) == shape.blocks * shape.k * shape.n &&
      countElements(c) == shape.blocks * shape.m * shape.n)
    return multiplyWholeTiles(e, shape, a, b, c);
  for (Value *operand : {&a, &b, &c})
    *operand = reshape(e, *operand, countElements(*operand));
  if (shape.isColumnMajor)
    std::swap(a, b);
  if (shape.family == "MFMA" || shape.family == "VMFMA")
    return createMfma(e, shape, a, b, c);
  if (shape.family == "VDMFMA" && !shape.isColumnMajor)
    return createSkinnyMfma(e, a, b, c);
  if (shape.family.starts_with("WMMA"))
    return createWmma(e, shape, a, b, c);
  if (shape.family == "NV_MMA_SYNC" && !shape.isColumnMajor)
    return createMmaSync(e, shape, a, b, c);
  return {};
}

static std::optional<TiledOperand> describeOperand(Expansion &e, size_t number,
                                                   AffineMap map) {
  Value value = e.op->getOperand(number);
  if (e.getRank(value) <= map.getNumResults() || !map.isProjectedPermutation())
    return std::nullopt;
  ArrayRef<int64_t> tile = cast<ShapedType>(value.getType())
                               .getShape()
                               .drop_front(map.getNumResults());
  Attribute order = e.op->getAttr(std::array{
      "lhs_permutation", "rhs_permutation", "acc_permutation"}[number]);
  if (auto all = e.op->getAttrOfType<ArrayAttr>("permutations");
      all && all.size() == 3)
    order = all[number];
  SmallVector<int64_t> permutation = getIntegerList(order).value_or(
      llvm::to_vector(llvm::seq<int64_t>(tile.size())));
  if (*llvm::min_element(tile) < 1 || permutation.size() != tile.size() ||
      !isPermutationVector(permutation) ||
      !getElementTypeOrSelf(value).isIntOrFloat())
    return std::nullopt;
  return TiledOperand{e.toTensor(value), map,
                      VectorType::get(tile, getElementTypeOrSelf(value)),
                      permutation};
}

static Values locateTile(Expansion &e, const TiledOperand &operand,
                         ValueRange loops) {
  Values index = applyPermutationMap<Value>(operand.map, Values(loops));
  index.append(operand.tileType.getRank(), e.index(0));
  return index;
}

static Value readTile(Expansion &e, const TiledOperand &operand, Value tensor,
                      ValueRange loops) {
  Value tile = vector::TransferReadOp::create(e, operand.tileType, tensor,
                                              locateTile(e, operand, loops),
                                              /*padding=*/std::nullopt);
  return e.createOrFold<vector::TransposeOp>(
      tile, invertPermutationVector(operand.order));
}

static LogicalResult expandInnerTiled(Expansion &e) {
  std::optional<Instruction> shape = Instruction::parse(e.op->getAttr("kind"));
  SmallVector<AffineMap> maps = e.getIndexingMaps();
  if (!shape || maps.size() != 3 || e.op->getNumOperands() != 3)
    return e.refuse();
  SmallVector<TiledOperand, 3> operands;
  Values sizes(maps[0].getNumDims());
  for (auto [number, map] : llvm::enumerate(maps)) {
    std::optional<TiledOperand> operand = describeOperand(e, number, map);
    if (!operand || map.getNumDims() != sizes.size())
      return e.refuse();
    Values own = e.getSizes(operand->value);
    for (unsigned i = 0; i < map.getNumResults(); ++i)
      sizes[map.getDimPosition(i)] = own[i];
    operands.push_back(*operand);
  }
  if (llvm::is_contained(sizes, nullptr))
    return e.refuse();

  const TiledOperand &a = operands[0], &b = operands[1], &c = operands[2];
  bool isKnown = true;
  Values total = e.loop(sizes, {c.value}, [&](ValueRange loops, Values sums) {
    Value start = readTile(e, c, sums[0], loops);
    Value tile = multiplyTiles(e, *shape, readTile(e, a, a.value, loops),
                               readTile(e, b, b.value, loops), start);
    isKnown = tile != nullptr;
    if (!isKnown)
      return sums;
    tile = reshape(e, tile, cast<VectorType>(start.getType()).getShape());
    return Values{vector::TransferWriteOp::create(
                      e, e.createOrFold<vector::TransposeOp>(tile, c.order),
                      sums[0], locateTile(e, c, loops))
                      .getResult()};
  });
  return isKnown ? e.finish(e.storeLike(total[0], e.op->getOperand(2)))
                 : e.refuse();
}

void cg::addInnerTiledExpansions(Expansions &table) {
  table["iree_codegen.inner_tiled"] = expandInnerTiled;
  table["iree_gpu.multi_mma"] = expandInnerTiled;
}
