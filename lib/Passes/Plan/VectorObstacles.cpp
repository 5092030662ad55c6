#include "VectorObstacles.h"
#include "Dialect/Targets.h"
#include "LoopRoles.h"
#include "Reductions.h"

using namespace mlir;
using namespace cg;

std::string cg::listForgone(Operation *kernel, StrategyKind wanted,
                            StrategyKind got) {
  using enum StrategyKind;
  static constexpr std::array matrixOps = {
      "nvgpu.mma.sync nvgpu.ldmatrix nvvm.mma.sync nvvm.ldmatrix",
      "amdgpu.mfma rocdl.mfma.*", "gpu.subgroup_mma_* spirv.KHR.Coop*"};
  auto isLost = [&](auto... kinds) {
    return ((wanted == kinds) || ...) && ((got != kinds) && ...);
  };
  const Target *target = findTargetOf(kernel);
  SmallVector<StringRef> lost;
  if (isLost(TensorCore) && target)
    lost = {"matrix-ops", matrixOps[unsigned(target->api)]};
  if (isLost(TensorCore) && target && target->hasWarpgroups)
    lost.push_back("cg_hopper.*");
  if (isLost(TensorCore, RegisterTiled))
    lost.push_back(
        "vector.contract vector.fma nvgpu.device_async_* nvvm.cp.async.*");
  if (isLost(Reduction))
    lost.push_back("vector.multi_reduction gpu.shuffle gpu.subgroup_reduce "
                   "nvvm.shfl.sync spirv.GroupNonUniform*");
  if (isLost(TensorCore, RegisterTiled, Reduction))
    lost.push_back("gpu.barrier barriers shared-*");
  if (got == General)
    lost.push_back("vector.transfer_* vector.load vector.store min-* max-*");
  lost.push_back(stringifyStrategyKind(wanted));
  return llvm::join(lost, " ");
}

static bool isVectorElement(Type type) {
  return type.isSignlessIntOrIndex() ||
         (isa<FloatType>(type) && type.getIntOrFloatBitWidth() >= 16);
}

std::optional<Obstacle> cg::findBodyObstacle(linalg::GenericOp op) {
  if (!llvm::all_of(op.getBody()->getArgumentTypes(), isVectorElement))
    return "an element type has no vector form";
  for (Operation &nested : op.getBody()->without_terminator()) {
    auto blame = [&](StringRef fault) {
      std::string name = nested.getName().getStringRef().str();
      return Obstacle("'" + name + "' " + fault.str(), "has:" + name);
    };
    bool known = isa<linalg::IndexOp, affine::AffineApplyOp, arith::ConstantOp>(
                     nested) ||
                 OpTrait::hasElementwiseMappableTraits(&nested);
    if (!known || !llvm::all_of(nested.getResultTypes(), isVectorElement))
      return blame("has no vector form");
    // A ragged tile computes on zeros too.
    if (!isPure(&nested) || (isa<arith::RemSIOp, arith::RemUIOp>(nested) &&
                             !getConstantIntValue(nested.getOperand(1))))
      return blame("may divide by the zeros that pad a tile");
  }
  return std::nullopt;
}

/// Each loop that the tile spans must have an operand dimension to itself.
static std::optional<Obstacle> findMapObstacle(AffineMap map,
                                               ArrayRef<int64_t> tile) {
  SmallVector<unsigned> uses(map.getNumResults());
  for (auto [loop, size] : llvm::enumerate(tile)) {
    unsigned dims = 0;
    for (auto [dim, expr] : llvm::enumerate(map.getResults()))
      if (size > 1 && expr.isFunctionOfDim(loop) &&
          (++dims > 1 || ++uses[dim] > 1))
        return "loop " + std::to_string(loop) +
               " reads a diagonal or overlapping window";
  }
  return std::nullopt;
}

static std::string listLoops(ArrayRef<unsigned> loops) {
  return llvm::formatv("[{0:$[, ]}]",
                       llvm::make_range(loops.begin(), loops.end()));
}

static std::optional<Obstacle> findContractionObstacle(linalg::GenericOp root,
                                                       StrategyKind kind,
                                                       ArrayRef<int64_t> tile) {
  std::optional<Contraction> contraction = matchContraction(root);
  if (!contraction)
    return "the root op is not a contraction";
  if (kind == StrategyKind::TensorCore && !contraction->suitsTensorCores())
    return "tensor cores need operands of f16, bf16, f32 or signed i8";
  int64_t spanned = tile[contraction->k] > 1;
  for (ArrayRef<unsigned> side : {contraction->rows, contraction->columns}) {
    SmallVector<int64_t> sizes;
    for (unsigned loop : side)
      if (tile[loop] > 1)
        sizes.push_back(tile[loop]);
    if (sizes.empty())
      return "the tile must span one of the loops " + listLoops(side);
    if (sizes.size() > 1 && !llvm::all_of(sizes, llvm::isPowerOf2_64))
      return "the loops " + listLoops(side) + " need powers of two";
    spanned += sizes.size();
  }
  if (tile[contraction->k] == 1 ||
      llvm::count_if(tile, [](int64_t size) { return size > 1; }) != spanned)
    return "the tile must span loop " + std::to_string(contraction->k) +
           ", and no batch or other reduction loop";
  return std::nullopt;
}

static std::optional<Obstacle> findReductionObstacle(linalg::GenericOp root,
                                                     ArrayRef<int64_t> tile) {
  SmallVector<unsigned> loops;
  root.getReductionDims(loops);
  if (llvm::count_if(loops, [&](unsigned loop) { return tile[loop] > 1; }) != 1)
    return "the tile must span exactly one reduction loop";
  if (matchCombiners(root) || (loops.size() == 1 && matchSelection(root)))
    return std::nullopt;
  return "the result may depend on the order of the reduction";
}

std::optional<Obstacle> cg::findVectorObstacle(Computation &computation,
                                               StrategyKind kind,
                                               ArrayRef<int64_t> tile) {
  CG_ASSERT(tile.size() == computation.root.getNumLoops());
  for (linalg::GenericOp op : computation.getOps()) {
    if (auto obstacle = findBodyObstacle(op))
      return obstacle;
    for (OpOperand &operand : op->getOpOperands())
      if (auto obstacle =
              findMapObstacle(computation.getRootMap(&operand), tile))
        return obstacle;
  }
  if (!computation.statistics.empty()) {
    if (kind != StrategyKind::Reduction)
      return "the kernel reduces rows before its root op";
    for (unsigned loop : computation.rowLoops)
      if (tile[loop] == 1)
        return "the tile must span each loop of a row";
    return std::nullopt;
  }
  switch (kind) {
  case StrategyKind::General:
    return "the strategy is the general one";
  case StrategyKind::Elementwise:
    if (computation.root.getNumReductionLoops() != 0)
      return "the root op is not elementwise";
    return std::nullopt;
  case StrategyKind::Reduction:
    return findReductionObstacle(computation.root, tile);
  case StrategyKind::RegisterTiled:
  case StrategyKind::TensorCore:
    return findContractionObstacle(computation.root, kind, tile);
  }
  llvm_unreachable("unknown strategy");
}
