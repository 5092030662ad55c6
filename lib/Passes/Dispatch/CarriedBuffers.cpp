#include "CarriedBuffers.h"

#include "Passes/Kernel/Buffers.h"

using namespace mlir;
using namespace cg;

static bool isHostControlFlow(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp>(op) &&
         !op->getParentOfType<gpu::LaunchOp>();
}

static bool isMadeIn(Operation *op, Value buffer) {
  return op->isAncestor(buffer.getParentRegion()->getParentOp());
}

/// Whether two buffers of one shape are the same elements in the same order.
static bool areSame(Value first, Value second) {
  return skipWholeViews(first) == skipWholeViews(second);
}

/// New memory with the type of `model`.
static Value allocateLike(OpBuilder &builder, Value model) {
  auto type = cast<MemRefType>(model.getType());
  Value memory = memref::AllocOp::create(
      builder, model.getLoc(),
      MemRefType::get(type.getShape(), type.getElementType()));
  return builder.createOrFold<memref::CastOp>(model.getLoc(), type, memory);
}

/// Makes all of `moves`, which have one terminator, as if at once.
static void emitMoves(ArrayRef<std::pair<OpOperand *, Value>> moves) {
  SmallVector<std::pair<Value, Value>> copies;
  for (auto [passed, home] : moves) {
    if (!areSame(passed->get(), home))
      copies.emplace_back(passed->get(), home);
    passed->set(home);
  }
  if (copies.empty())
    return;
  Operation *exit = moves.front().first->getOwner();
  ImplicitLocOpBuilder builder(exit->getLoc(), exit);
  for (Value &source : llvm::drop_begin(llvm::make_first_range(copies))) {
    // An earlier copy may overwrite it.
    Value root = getRootBuffer(source);
    if (root.getDefiningOp<memref::AllocOp>() &&
        root.getParentBlock() == exit->getBlock())
      continue;
    auto type = cast<MemRefType>(source.getType());
    Value saved = memref::AllocOp::create(
        builder, MemRefType::get(type.getShape(), type.getElementType()));
    memref::CopyOp::create(builder, std::exchange(source, saved), saved);
  }
  for (auto [source, home] : copies)
    memref::CopyOp::create(builder, source, home);
}

CarriedBuffers::CarriedBuffers(func::FuncOp host) : host(host) {
  // Bufferization replaces the ops and their arguments, but leaves these casts.
  host.walk([&](RegionBranchTerminatorOpInterface exit) {
    if (!isHostControlFlow(exit->getParentOp()))
      return;
    OpBuilder builder(exit);
    for (OpOperand &passed : exit->getOpOperands())
      if (auto type = dyn_cast<MemRefType>(passed.get().getType())) {
        passed.set(
            memref::CastOp::create(builder, exit.getLoc(), type, passed.get()));
        ownBuffers.insert(passed.get());
      }
  });
}

bool CarriedBuffers::holdsStaticTensor(OpOperand &passed) const {
  auto type = dyn_cast<MemRefType>(passed.get().getType());
  return type && type.hasStaticShape() && !ownBuffers.contains(passed.get());
}

/// Has the block that a loop has `entered` work in the buffers that the loop
/// starts from. Returns what `left` must put there for the next iteration.
SmallVector<CarriedBuffers::Move>
CarriedBuffers::stayInInits(ValueRange inits, Block &entered, Block &left) {
  SmallVector<Move> moves;
  for (auto [init, argument, next] :
       llvm::zip_equal(inits, entered.getArguments().take_back(inits.size()),
                       left.getTerminator()->getOpOperands()))
    if (holdsStaticTensor(next)) {
      argument.replaceAllUsesWith(init);
      moves.emplace_back(&next, init);
    }
  return moves;
}

/// Gives `result` the buffer that all `paths` agree on, or else a new one.
void CarriedBuffers::join(OpResult result, ArrayRef<OpOperand *> paths) {
  Operation *op = result.getOwner();
  Value home = paths.front()->get();
  while (isMadeIn(op, home) && skipWholeViews(home) != home)
    home = home.getDefiningOp()->getOperand(0);
  OpBuilder builder(op);
  if (!isMadeIn(op, home) &&
      memref::CastOp::areCastCompatible(home.getType(), result.getType()) &&
      llvm::all_of(paths,
                   [&](OpOperand *path) { return areSame(path->get(), home); }))
    home = builder.createOrFold<memref::CastOp>(op->getLoc(), result.getType(),
                                                home);
  else
    home = allocateLike(builder, result);
  for (OpOperand *path : paths)
    emitMoves({{path, home}});
  result.replaceAllUsesWith(home);
}

void CarriedBuffers::settle() {
  // Inner ops come first, so that each sees through those in it.
  host.walk([&](Operation *op) {
    if (!isHostControlFlow(op))
      return;
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      SmallVector<Move> moves =
          stayInInits(loop.getInits(), *loop.getBody(), *loop.getBody());
      for (auto [next, home] : moves)
        loop.getResult(next->getOperandNumber()).replaceAllUsesWith(home);
      return emitMoves(moves);
    }
    if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      SmallVector<Move> moves = stayInInits(
          loop.getInits(), *loop.getBeforeBody(), *loop.getAfterBody());
      for (auto [passed, argument, result] :
           llvm::zip_equal(loop.getConditionOp().getArgsMutable(),
                           loop.getAfterArguments(), loop.getResults()))
        if (holdsStaticTensor(passed)) {
          join(result, &passed);
          argument.replaceAllUsesWith(passed.get());
        }
      return emitMoves(moves);
    }
    for (OpResult result : op->getResults()) {
      SmallVector<OpOperand *> paths;
      for (Region &side : op->getRegions())
        paths.push_back(&side.front().getTerminator()->getOpOperand(
            result.getResultNumber()));
      if (holdsStaticTensor(*paths.front()))
        join(result, paths);
    }
  });
}
