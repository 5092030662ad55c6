#include "Launch.h"

#include "Foreign/Syntax/ForeignOps.h"
#include "PushConstants.h"
#include "Support/Sources.h"
#include "Support/Walk.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace cg;

bool cg::isInThreadLoop(Operation *op) {
  for (auto loop = op->getParentOfType<scf::ForallOp>(); loop;
       loop = loop->getParentOfType<scf::ForallOp>())
    if (llvm::any_of(
            loop.getDeviceMappingAttrs(),
            llvm::IsaPred<gpu::GPUThreadMappingAttr, gpu::GPUWarpMappingAttr,
                          gpu::GPULaneMappingAttr>))
      return true;
  return false;
}

static bool isLowered(Operation *op) {
  return llvm::is_contained({"nvvm", "rocdl"},
                            op->getName().getDialectNamespace());
}

/// A loop over threads brings its own.
static bool isPerThread(Operation *op) {
  return (isa<gpu::ThreadIdOp, gpu::LaneIdOp, gpu::SubgroupIdOp,
              gpu::GlobalIdOp, gpu::ShuffleOp, gpu::SubgroupReduceOp,
              gpu::AllReduceOp, gpu::SubgroupMmaLoadMatrixOp>(op) ||
          llvm::is_contained(
              {"amdgpu.mfma", "amdgpu.sparse_mfma", "amdgpu.wmma"},
              op->getName().getStringRef()) ||
          op->getName().getDialectNamespace() == "nvgpu" || isLowered(op)) &&
         !isInThreadLoop(op);
}

static bool asksForLaunch(Operation *op) {
  return isPerThread(op) ||
         isa<gpu::BlockIdOp, gpu::GridDimOp, gpu::BlockDimOp>(op) ||
         llvm::is_contained({OpKind::WorkgroupId, OpKind::WorkgroupCount,
                             OpKind::WorkgroupSize},
                            getOpKind(op)) ||
         isWorkgroupLoop(op);
}

/// The first op under `function`, and outside any launch, that `matches`.
static Operation *findOutsideLaunch(Operation *function,
                                    function_ref<bool(Operation *)> matches) {
  Operation *found = nullptr;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<gpu::LaunchOp>(op))
      return WalkResult::skip();
    found = matches(op) ? op : nullptr;
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found;
}

bool cg::readsThreadIds(func::FuncOp function) {
  return findOutsideLaunch(function, isPerThread);
}

bool cg::needsLaunch(Operation *op) {
  if (isSpirvDispatch(op))
    return true;
  return (isa<func::FuncOp, LLVM::LLVMFuncOp>(op) ||
          getOpKind(op) == OpKind::Func) &&
         (SymbolTable::getSymbolVisibility(op) ==
              SymbolTable::Visibility::Public ||
          !findOps(op, OpKind::Subspan).empty()) &&
         !op->getParentOfType<gpu::GPUModuleOp>() &&
         findOutsideLaunch(op, asksForLaunch);
}

namespace {
using Grid = std::array<Value, 3>;

/// Finds a grid for a body whose ids only start loops that stride by the
/// workgroup count. Any grid is right for it; the best gives each workgroup one
/// iteration.
class StridedGrid {
public:
  StridedGrid(func::FuncOp function, Prologue &prologue)
      : function(function), prologue(prologue),
        builder(prologue.getBuilder(function.getLoc())) {}

  /// Null if the body is right only on one particular grid.
  Value getExtent(gpu::Dimension axis);

private:
  bool collectLoops(Value id, gpu::Dimension axis,
                    SmallVectorImpl<scf::ForOp> &loops) const;
  Value withOneWorkgroup(Value value);

  func::FuncOp function;
  Prologue &prologue;
  ImplicitLocOpBuilder builder;
};
} // namespace

static bool isScalarArithmetic(Operation *op) {
  return op && op->getNumRegions() == 0 && op->getNumResults() == 1 &&
         op->getResult(0).getType().isIntOrIndex() && isMemoryEffectFree(op);
}

/// The scalar arithmetic that computes `value`, each op before its users.
static SmallVector<Operation *> collectArithmetic(Value value) {
  return collectSourceOps(value, [](Value source) {
    return !isScalarArithmetic(source.getDefiningOp());
  });
}

static bool dependsOnCount(Value value, gpu::Dimension axis) {
  return llvm::any_of(collectArithmetic(value), [&](Operation *op) {
    auto count = dyn_cast<gpu::GridDimOp>(op);
    return count && count.getDimension() == axis;
  });
}

bool StridedGrid::collectLoops(Value id, gpu::Dimension axis,
                               SmallVectorImpl<scf::ForOp> &loops) const {
  SetVector<Value> derived;
  derived.insert(id);
  for (size_t next = 0; next < derived.size(); ++next)
    for (OpOperand &use : derived[next].getUses()) {
      Operation *user = use.getOwner();
      auto loop = dyn_cast<scf::ForOp>(user);
      if (isScalarArithmetic(user))
        derived.insert(user->getResult(0));
      else if (loop && &use == &loop.getLowerBoundMutable() &&
               dependsOnCount(loop.getStep(), axis))
        loops.push_back(loop);
      else
        return false;
    }
  return true;
}

/// `value` in the prologue, were the count 1. Null if the host cannot know it.
Value StridedGrid::withOneWorkgroup(Value value) {
  IRMapping known;
  auto lookUp = [&](Value source) {
    return known.contains(source) ? known.lookup(source)
                                  : prologue.hoist(source);
  };
  for (Operation *op : collectArithmetic(value)) {
    Value result = op->getResult(0);
    if (isa<gpu::GridDimOp>(op)) {
      known.map(result, arith::ConstantIndexOp::create(builder, 1));
    } else if (llvm::any_of(op->getOperands(), [&](Value operand) {
                 return known.contains(operand);
               })) {
      SmallVector<Value> operands =
          llvm::map_to_vector(op->getOperands(), lookUp);
      if (!result.getType().isIndex() || llvm::is_contained(operands, nullptr))
        return {};
      builder.clone(*op, known)->setOperands(operands);
    }
  }
  return lookUp(value);
}

Value StridedGrid::getExtent(gpu::Dimension axis) {
  constexpr int64_t maxOnAnyAxis = 65535, withUnknownTrips = 64;
  auto constant = [&](int64_t value) {
    return arith::ConstantIndexOp::create(builder, value);
  };
  SmallVector<scf::ForOp> loops;
  auto walk = function.walk([&](Operation *op) {
    auto id = dyn_cast<gpu::BlockIdOp>(op);
    auto global = dyn_cast<gpu::GlobalIdOp>(op);
    bool isHere = (id && id.getDimension() == axis) ||
                  (global && global.getDimension() == axis);
    return WalkResult(
        success(!isHere || collectLoops(op->getResult(0), axis, loops)));
  });
  if (walk.wasInterrupted())
    return {};
  if (loops.empty())
    return constant(1);
  Value end = prologue.hoist(loops.front().getUpperBound());
  Value tile = end && end.getType().isIndex()
                   ? withOneWorkgroup(loops.front().getStep())
                   : Value();
  if (!tile)
    return constant(withUnknownTrips);
  Value trips = builder.createOrFold<arith::CeilDivSIOp>(end, tile);
  trips = builder.createOrFold<arith::MaxSIOp>(trips, constant(1));
  return builder.createOrFold<arith::MinSIOp>(trips, constant(maxOnAnyAxis));
}

/// Evaluates the export's count region in the prologue, if it says anything and
/// the workload is known.
static std::optional<Grid> inlineCountRegion(Prologue &prologue,
                                             const LaunchFacts &facts) {
  if (!facts.countRegion || facts.countRegion->empty())
    return std::nullopt;
  Block &block = facts.countRegion->front();
  Operation &yield = block.back();
  if (yield.getNumOperands() != 3 ||
      !llvm::all_of(yield.getOperandTypes(), llvm::IsaPred<IndexType>) ||
      !llvm::all_of(block.without_terminator(),
                    [](Operation &op) { return isScalarArithmetic(&op); }))
    return std::nullopt;
  IRMapping mapping;
  ImplicitLocOpBuilder builder = prologue.getBuilder(yield.getLoc());
  DenseMap<int64_t, Value> workload = facts.workload;
  if (auto given = block.getParentOp()->getAttrOfType<DenseI64ArrayAttr>(
          iree::workloadAttrName))
    for (auto [index, size] : llvm::enumerate(given.asArrayRef()))
      if (Value &value = workload[index]; !value)
        value = arith::ConstantIndexOp::create(builder, size);
  int64_t ordinal = 0;
  for (BlockArgument argument : block.getArguments()) {
    Value value =
        argument.getType().isIndex() ? workload.lookup(ordinal++) : Value();
    if (value)
      mapping.map(argument, value);
    else if (!argument.use_empty())
      return std::nullopt;
  }
  for (Operation &op : block.without_terminator())
    builder.clone(op, mapping);
  return Grid{mapping.lookup(yield.getOperand(0)),
              mapping.lookup(yield.getOperand(1)),
              mapping.lookup(yield.getOperand(2))};
}

static Grid makeGrid(ImplicitLocOpBuilder builder,
                     SmallVector<int64_t> extents) {
  extents.resize(3, 1);
  Grid grid;
  for (auto [value, extent] : llvm::zip(grid, extents))
    value = arith::ConstantIndexOp::create(builder, extent);
  return grid;
}

std::optional<Grid> cg::findStatedGrid(func::FuncOp function,
                                       Prologue &prologue,
                                       const LaunchFacts &facts) {
  if (auto given = getIntegerList(function->removeAttr(workgroupCountAttrName)))
    return makeGrid(prologue.getBuilder(function.getLoc()), *given);
  if (std::optional<Grid> stated = inlineCountRegion(prologue, facts))
    return stated;
  if (ArrayRef<Value> hinted = facts.hintedGrid; !hinted.empty())
    return Grid{hinted[0], hinted[1], hinted[2]};
  return std::nullopt;
}

static std::optional<Grid> chooseGrid(func::FuncOp function, Prologue &prologue,
                                      const LaunchFacts &facts) {
  if (std::optional<Grid> stated = findStatedGrid(function, prologue, facts))
    return stated;
  if (findOutsideLaunch(function, [](Operation *op) {
        StringRef name = op->getName().getStringRef();
        return name.starts_with("rocdl.workgroup.id") ||
               name.starts_with("nvvm.read.ptx.sreg.ctaid");
      }))
    return std::nullopt;
  Grid grid;
  StridedGrid strided(function, prologue);
  for (auto [axis, extent] : llvm::enumerate(grid))
    extent = strided.getExtent(gpu::Dimension(axis));
  return llvm::is_contained(grid, Value()) ? std::nullopt : std::optional(grid);
}

static void moveBodyInto(gpu::LaunchOp launch, func::FuncOp function,
                         Prologue &prologue) {
  Block &entry = function.front(), &body = launch.getBody().front();
  body.getOperations().splice(body.end(), entry.getOperations(),
                              prologue.getBodyBegin(), entry.end());
  launch.getBody().getBlocks().splice(
      launch.getBody().end(), function.getBody().getBlocks(),
      std::next(function.begin()), function.end());
  for (Block &block : launch.getBody()) {
    if (auto exit = dyn_cast<func::ReturnOp>(block.back())) {
      OpBuilder builder(exit);
      gpu::TerminatorOp::create(builder, exit.getLoc());
      exit.erase();
    }
  }
  auto builder = OpBuilder::atBlockEnd(&entry);
  func::ReturnOp::create(builder, function.getLoc());
}

static void replaceWorkgroupQueries(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  for (Operation *op :
       findOps(function, {OpKind::WorkgroupId, OpKind::WorkgroupCount,
                          OpKind::WorkgroupSize})) {
    rewriter.setInsertionPoint(op);
    auto axis = gpu::Dimension(*getIntegerAttr(op, "dimension"));
    std::optional<int64_t> limit = getIntegerAttr(op, "upper_bound");
    IntegerAttr bound = limit ? rewriter.getIndexAttr(*limit) : IntegerAttr();
    if (getOpKind(op) == OpKind::WorkgroupId)
      rewriter.replaceOpWithNewOp<gpu::BlockIdOp>(op, axis, bound);
    else if (getOpKind(op) == OpKind::WorkgroupCount)
      rewriter.replaceOpWithNewOp<gpu::GridDimOp>(op, axis, bound);
    else
      rewriter.replaceOpWithNewOp<gpu::BlockDimOp>(op, axis, bound);
  }
}

LogicalResult cg::wrapInLaunch(func::FuncOp function, Prologue &prologue,
                               const LaunchFacts &facts) {
  auto size = getIntegerList(function->removeAttr(workgroupSizeAttrName));
  size = size ? size : facts.workgroupSize;
  replaceWorkgroupQueries(function);
  Operation *perThread = findOutsideLaunch(function, isPerThread);
  Operation *sizeUser = findOutsideLaunch(function, [](Operation *op) {
    return isa<gpu::BlockDimOp>(op) && !op->use_empty();
  });
  if (!perThread &&
      !findOutsideLaunch(
          function,
          llvm::IsaPred<gpu::BlockIdOp, gpu::GridDimOp, gpu::BlockDimOp>)) {
    function->removeAttr(workgroupCountAttrName);
    return success();
  }
  if (function.getNumResults())
    return emitError(function.getLoc())
           << "@" << function.getName()
           << " uses workgroup or thread ids, so it cannot return values";

  ImplicitLocOpBuilder builder = prologue.getBuilder(function.getLoc());
  Grid threads = makeGrid(builder, size.value_or(SmallVector<int64_t>()));
  // Without thread ids the body runs once a workgroup, whatever that size is.
  if (!perThread) {
    function.walk([&](gpu::BlockDimOp dim) {
      dim.replaceAllUsesWith(threads[unsigned(dim.getDimension())]);
      dim.erase();
    });
    threads = makeGrid(builder, {});
  }
  std::optional<Grid> grid = chooseGrid(function, prologue, facts);
  bool lacksSize = (perThread || sizeUser) && !size;
  if (!grid || lacksSize) {
    SmallVector<StringRef> flags;
    if (lacksSize)
      flags.push_back("--workgroup-size=X,Y,Z");
    if (!grid)
      flags.push_back("--workgroup-count=X,Y,Z");
    return emitError(function.getLoc())
           << "@" << function.getName()
           << " depends on the size of its launch, which the IR "
           << "does not state; give " << llvm::join(flags, " and ");
  }
  // Only lowered code has dynamic shared memory.
  constexpr int64_t mostSharedBytes = 227 << 10;
  Value sharedBytes;
  if (containsOp<LLVM::AddressOfOp>(function))
    sharedBytes = arith::ConstantIntOp::create(
        builder, facts.sharedBytes.value_or(mostSharedBytes), 32);
  auto launch =
      gpu::LaunchOp::create(builder, (*grid)[0], (*grid)[1], (*grid)[2],
                            threads[0], threads[1], threads[2], sharedBytes);
  moveBodyInto(launch, function, prologue);
  return success();
}
