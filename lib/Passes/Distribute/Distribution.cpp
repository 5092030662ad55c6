// Contractions, reductions and loops fix the layout of their results. Any other
// value is computed in whichever layout a user asks for.

#include "Distribution.h"

#include "Passes/Kernel/Buffers.h"
#include "Support/PostOrder.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace cg;

static bool isSharedWrite(Operation *op) {
  auto write = dyn_cast_or_null<vector::TransferWriteOp>(op);
  return write && isSharedMemory(write.getBase());
}

namespace {
class Distributor {
public:
  Distributor(const Workgroup &workgroup, ContractionUnit &unit,
              ArrayRef<Operation *> ops)
      : workgroup(workgroup), unit(unit), ops(ops) {}

  LogicalResult run() {
    chooseWidth();
    if (failed(fixLayouts()))
      return failure();
    for (Operation *op : ops)
      rewrite(op);
    if (conflict)
      return conflict->emitOpError("is needed in two layouts at once");
    for (Operation *op : llvm::reverse(ops)) {
      op->dropAllDefinedValueUses();
      op->erase();
    }
    return success();
  }

private:
  /// The widest pieces whose accesses to global memory are each one
  /// instruction.
  void chooseWidth() {
    int64_t rank = 0;
    for (Operation *op : ops) {
      auto transfer = dyn_cast<VectorTransferOpInterface>(op);
      if (!transfer || transfer.hasBroadcastDim() ||
          transfer.getTransferRank() < rank)
        continue;
      int64_t fitting = getFullWidth(transfer.getVectorType());
      width = transfer.getTransferRank() > rank ? fitting
                                                : std::min(width, fitting);
      rank = transfer.getTransferRank();
    }
  }

  static int64_t getFullWidth(VectorType type) {
    return std::max<int64_t>(
        maxAccessBytes / llvm::PowerOf2Ceil(getByteSize(type.getElementType())),
        1);
  }

  Layout getLayout(Value value, std::optional<int64_t> maxWidth = {}) const {
    if (auto found = fixed.find(value); found != fixed.end())
      return found->second;
    return Layout::getCoalesced(cast<VectorType>(value.getType()).getShape(),
                                workgroup.threadCount,
                                maxWidth.value_or(width));
  }

  LogicalResult fixLayouts() {
    for (Operation *op : ops) {
      if (auto contraction = dyn_cast<vector::ContractionOp>(op)) {
        FailureOr<Layout> layout = unit.getLayout(workgroup, contraction);
        if (failed(layout))
          return failure();
        fixed[contraction] = *layout;
      } else if (auto reduction = dyn_cast<vector::MultiDimReductionOp>(op)) {
        fixed[reduction] =
            getLayout(reduction.getSource()).select(getKeptDims(reduction));
      } else if (auto cast = dyn_cast<vector::ShapeCastOp>(op)) {
        if (fixed.contains(cast.getSource()))
          fixed[cast] =
              getLayout(cast.getSource()).reshape(cast.getType().getShape());
      } else if (auto transpose = dyn_cast<vector::TransposeOp>(op)) {
        if (fixed.contains(transpose.getVector()))
          fixed[transpose] = getLayout(transpose.getVector())
                                 .select(transpose.getPermutation());
      } else if (isa<scf::YieldOp>(op)) {
        for (auto [next, result] :
             llvm::zip(op->getOperands(), op->getParentOp()->getResults()))
          fixed[result] = getLayout(next);
      } else if (OpTrait::hasElementwiseMappableTraits(op)) {
        for (Value operand : op->getOperands())
          if (isVector(operand) && fixed.contains(operand))
            for (Value result : op->getResults())
              fixed[result] = getLayout(operand);
      }
    }
    return success();
  }

  /// Rewrites the ops that do not wait to be asked for their value.
  void rewrite(Operation *op) {
    OpBuilder builder(op);
    TypeSwitch<Operation *>(op)
        .Case([&](vector::TransferWriteOp write) {
          rewriteWrite(builder, write);
        })
        .Case([&](scf::ForOp loop) { rewriteLoop(builder, loop); })
        .Case([&](scf::YieldOp yield) {
          scf::YieldOp::create(builder, yield.getLoc(),
                               getCarried(yield.getOperands(),
                                          loops.lookup(yield->getParentOp())));
        })
        .Case<vector::ExtractOp, vector::MultiDimReductionOp>([&](auto scalar) {
          if (isVector(scalar))
            return;
          Value piece = isa<vector::ExtractOp>(op)
                            ? get(op->getOperand(0), Layout()).front()
                            : get(scalar, Layout()).front();
          scalar.replaceAllUsesWith(
              builder.createOrFold<vector::ExtractOp>(op->getLoc(), piece, 0));
        });
  }

  void rewriteWrite(OpBuilder &builder, vector::TransferWriteOp write) {
    Value vector = write.getVector();
    bool shared = isSharedWrite(write);
    Layout layout = shared
                        ? getLayout(vector, getFullWidth(write.getVectorType()))
                        : getLayout(vector);
    Pieces pieces = get(vector, layout);
    if (shared && !isSharedWrite(write->getPrevNode()))
      gpu::BarrierOp::create(builder, write.getLoc());
    writePieces(builder, workgroup, write, layout, pieces);
    if (shared && !isSharedWrite(write->getNextNode()))
      gpu::BarrierOp::create(builder, write.getLoc());
  }

  /// The pieces of `values`, in the layouts that `loop` carries.
  Pieces getCarried(ValueRange values, scf::ForOp loop) {
    Pieces all;
    for (auto [value, result] : llvm::zip_equal(values, loop.getResults()))
      all.append(get(value, getLayout(result)));
    return all;
  }

  void rewriteLoop(OpBuilder &builder, scf::ForOp old) {
    auto loop = scf::ForOp::create(builder, old.getLoc(), old.getLowerBound(),
                                   old.getUpperBound(), old.getStep(),
                                   getCarried(old.getInitArgs(), old));
    loops[loop] = old;
    loop.getBody()->getOperations().splice(loop.getBody()->end(),
                                           old.getBody()->getOperations());
    old.getInductionVar().replaceAllUsesWith(loop.getInductionVar());
    size_t first = 0;
    for (auto [argument, result] :
         llvm::zip_equal(old.getRegionIterArgs(), old.getResults())) {
      Layout layout = getLayout(result);
      size_t count = layout.getOffsets().size();
      known[argument].emplace_back(
          layout,
          Pieces(ValueRange(loop.getRegionIterArgs()).slice(first, count)));
      known[result].emplace_back(layout,
                                 Pieces(loop.getResults().slice(first, count)));
      first += count;
    }
    CG_ASSERT(first == loop.getNumResults() && "all pieces are carried");
  }

  /// A value in the layout that a user asks for.
  using Request = std::pair<Value, Layout>;

  const Pieces *findKnown(Value value, const Layout &layout) {
    for (auto &[candidate, pieces] : known[value])
      if (candidate == layout)
        return &pieces;
    return nullptr;
  }

  bool canCompute(Value value, const Layout &layout) const {
    return value.getDefiningOp() &&
           (!fixed.contains(value) || fixed.at(value) == layout);
  }

  Pieces get(Value value, const Layout &layout) {
    CG_ASSERT(!isVector(value) ||
              cast<VectorType>(value.getType()).getRank() == layout.getRank());
    visitSourcesFirst(
        Request(value, layout),
        [&](const Request &request) {
          return findKnown(request.first, request.second) ||
                 !canCompute(request.first, request.second);
        },
        [&](const Request &request) {
          return getSources(request.first.getDefiningOp(), request.second);
        },
        [&](const Request &request) {
          Pieces pieces =
              compute(cast<OpResult>(request.first), request.second);
          CG_ASSERT(pieces.size() == request.second.getOffsets().size());
          known[request.first].emplace_back(request.second, pieces);
        });
    if (const Pieces *pieces = findKnown(value, layout))
      return *pieces;
    Operation *op = value.getDefiningOp();
    conflict = op ? op : value.getParentBlock()->getParentOp();
    OpBuilder builder(conflict);
    Value zero = arith::ConstantOp::create(
        builder, value.getLoc(),
        builder.getZeroAttr(getPieceType(value, layout)));
    return Pieces(layout.getOffsets().size(), zero);
  }

  /// The dimensions of the result of a broadcast or a transpose that its
  /// operand has.
  static SmallVector<int64_t> getSourceDims(Operation *op) {
    if (auto transpose = dyn_cast<vector::TransposeOp>(op))
      return invertPermutationVector(transpose.getPermutation());
    int64_t from = cast<VectorType>(op->getOperand(0).getType()).getRank();
    int64_t to = cast<VectorType>(op->getResult(0).getType()).getRank();
    return llvm::to_vector(llvm::seq(to - from, to));
  }

  /// The layout in which `op` needs its first operand, for a result in
  /// `layout`.
  Layout getSourceLayout(Operation *op, const Layout &layout) const {
    if (isa<vector::BroadcastOp, vector::TransposeOp>(op))
      return layout.select(getSourceDims(op));
    if (auto cast = dyn_cast<vector::ShapeCastOp>(op))
      return fixed.lookup_or(
          cast.getSource(),
          layout.reshape(cast.getSourceVectorType().getShape()));
    return isa<vector::MultiDimReductionOp>(op) ? getLayout(op->getOperand(0))
                                                : layout;
  }

  /// What `compute` will ask for. A contraction's unit asks for the factors.
  SmallVector<Request, 2> getSources(Operation *op,
                                     const Layout &layout) const {
    if (auto contraction = dyn_cast<vector::ContractionOp>(op))
      return {{contraction.getAcc(), layout}};
    SmallVector<Request, 2> sources;
    for (auto [index, operand] : llvm::enumerate(op->getOperands()))
      if (isVector(operand))
        sources.emplace_back(operand,
                             index == 0 ? getSourceLayout(op, layout) : layout);
    return sources;
  }

  static VectorType getPieceType(Value value, const Layout &layout) {
    return VectorType::get(layout.getWidth(), getElementTypeOrSelf(value));
  }

  /// Emits the pieces of `value` where it is defined.
  Pieces compute(OpResult value, const Layout &layout) {
    Operation *op = value.getOwner();
    OpBuilder builder(op);
    Location loc = op->getLoc();
    VectorType type = getPieceType(value, layout);
    auto each = [&](auto create) {
      return llvm::map_to_vector<6>(
          layout.getOffsets(),
          [&](const Offset &offset) -> Value { return create(offset); });
    };
    auto same = [&](Value piece) {
      return Pieces(layout.getOffsets().size(), piece);
    };
    // The pieces of an operand whose dimensions are some of the result's.
    auto project = [&](Value source) {
      SmallVector<int64_t> dims = getSourceDims(op);
      Layout sourceLayout = layout.select(dims);
      Pieces pieces = get(source, sourceLayout);
      return each([&](const Offset &offset) {
        unsigned index = sourceLayout.getPieceIndex(llvm::map_to_vector(
            dims, [&](int64_t dim) { return offset[dim]; }));
        return builder.createOrFold<vector::BroadcastOp>(loc, type,
                                                         pieces[index]);
      });
    };

    return TypeSwitch<Operation *, Pieces>(op)
        .Case([&](arith::ConstantOp constant) {
          auto splat = cast<SplatElementsAttr>(constant.getValue());
          return same(
              arith::ConstantOp::create(builder, loc, splat.resizeSplat(type)));
        })
        .Case<vector::BroadcastOp, vector::TransposeOp>([&](auto) {
          Value source = op->getOperand(0);
          return isVector(source) ? project(source)
                                  : same(vector::BroadcastOp::create(
                                        builder, loc, type, source));
        })
        .Case([&](vector::ShapeCastOp cast) {
          Layout from = getSourceLayout(op, layout);
          return reshapePieces(builder, cast, from, get(cast.getSource(), from),
                               layout);
        })
        .Case([&](vector::StepOp) {
          Value steps = vector::StepOp::create(builder, loc, type);
          return each([&](const Offset &offset) {
            Value start = workgroup.evaluate(
                builder, loc, workgroup.getCoordinates(layout, offset).front());
            return arith::AddIOp::create(
                builder, loc,
                vector::BroadcastOp::create(builder, loc, type, start), steps);
          });
        })
        .Case([&](vector::TransferReadOp read) {
          return each([&](const Offset &offset) {
            return readPiece(builder, workgroup, read, layout, offset);
          });
        })
        .Case([&](vector::MultiDimReductionOp reduction) {
          return computeReduction(builder, reduction, layout);
        })
        .Case([&](vector::ContractionOp contraction) {
          return computeContraction(builder, contraction, layout);
        })
        .Default([&](Operation *) {
          return computeElementwise(builder, value, layout);
        });
  }

  Pieces computeElementwise(OpBuilder &builder, OpResult value,
                            const Layout &layout) {
    Operation *op = value.getOwner();
    size_t count = layout.getOffsets().size();
    CG_ASSERT(OpTrait::hasElementwiseMappableTraits(op));
    SmallVector<Pieces> operands;
    for (Value operand : op->getOperands())
      operands.push_back(isVector(operand) ? get(operand, layout)
                                           : Pieces(count, operand));
    Pieces pieces;
    for (size_t index = 0; index < count; ++index) {
      Operation *copy = builder.clone(*op);
      for (auto [operand, source] : llvm::zip(copy->getOpOperands(), operands))
        operand.set(source[index]);
      for (Value result : copy->getResults())
        result.setType(getPieceType(result, layout));
      pieces.push_back(copy->getResult(value.getResultNumber()));
    }
    return pieces;
  }

  Pieces computeReduction(OpBuilder &builder, vector::MultiDimReductionOp op,
                          const Layout &layout) {
    Layout sourceLayout = getLayout(op.getSource());
    Pieces source = get(op.getSource(), sourceLayout);
    Pieces inits =
        isVector(op.getAcc())
            ? get(op.getAcc(), layout)
            : Pieces{vector::BroadcastOp::create(
                  builder, op.getLoc(), getPieceType(op, layout), op.getAcc())};
    Pieces pieces = reducePieces(builder, workgroup, op, sourceLayout, source);
    for (auto [piece, init] : llvm::zip_equal(pieces, inits))
      piece = vector::makeArithReduction(builder, op.getLoc(), op.getKind(),
                                         piece, init);
    return pieces;
  }

  Pieces computeContraction(OpBuilder &builder, vector::ContractionOp op,
                            const Layout &layout) {
    // Reading each piece just before its use keeps few registers alive.
    auto getPiece = [&](Value operand, const Layout &of, ArrayRef<int64_t> at) {
      if (auto read = operand.getDefiningOp<vector::TransferReadOp>())
        return readPiece(builder, workgroup, read, of, at);
      return get(operand, of)[of.getPieceIndex(at)];
    };
    auto getLhs = std::bind_front(getPiece, op.getLhs());
    auto getRhs = std::bind_front(getPiece, op.getRhs());
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    Pieces sums = get(op.getAcc(), layout);
    unit.multiply(builder, workgroup, op,
                  {op.getLhs(), endsInK(maps[0]), getLhs},
                  {op.getRhs(), endsInK(maps[1]), getRhs}, sums);
    return sums;
  }

  const Workgroup &workgroup;
  ContractionUnit &unit;
  /// The ops on workgroup-wide vectors, in program order.
  ArrayRef<Operation *> ops;
  int64_t width = 4;
  DenseMap<Value, Layout> fixed;
  DenseMap<Value, SmallVector<std::pair<Layout, Pieces>, 1>> known;
  /// For each new loop, the one that it replaces.
  DenseMap<Operation *, scf::ForOp> loops;
  Operation *conflict = nullptr;
};
} // namespace

LogicalResult cg::distributeOps(const Workgroup &workgroup,
                                ContractionUnit &unit,
                                ArrayRef<Operation *> ops) {
  return Distributor(workgroup, unit, ops).run();
}
