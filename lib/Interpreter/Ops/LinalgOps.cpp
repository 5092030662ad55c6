// Every op with linalg's structured-op interface: loops around its body. Fills,
// copies and contractions take shortcuts that give the same result.

#include "Contraction.h"
#include "Ops.h"
#include "PairwiseSum.h"
#include "Views.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"

using namespace mlir;
using linalg::LinalgOp;

namespace cg::interp {
namespace {

/// A dimension of an operand that is indexed by one loop alone.
struct LoopExtent {
  ViewReg operand;
  unsigned operandNumber, dim, loop;
};

/// An operand whose every index is a sum of multiples of the loops' indices.
struct LinearOperand {
  ViewReg view;
  ScalarType type;
  bool isSigned;
  /// For each dimension, the factor of each loop.
  SmallVector<Indices> factors;
};

/// `out += a * b`, with the factors perhaps extended.
struct NativeContraction {
  /// Whether it applies to these sizes. If not, the loops report the fault.
  bool fits(Thread &t) const;
  bool run(Thread &t) const;

  SmallVector<LinearOperand, 3> operands;
  Type accumulator;
  Reg extents;
};

class StructuredOpDecoder {
public:
  StructuredOpDecoder(Decoder &d, LinalgOp op)
      : d(d), op(op), body(*op.getBlock()),
        extents(d.temporary(op.getNumLoops())) {}

  void decode();

private:
  void emitOutputs();
  void emitExtents(Label ifEmpty);
  bool emitFillOrCopy();
  std::optional<NativeContraction> matchContraction();
  void emitLoops();

  Decoder &d;
  LinalgOp op;
  Block &body;
  Reg extents;
  /// For each operand that is no scalar; for an output, what is written to.
  SmallVector<std::optional<ViewReg>> views;
};

} // namespace

bool NativeContraction::fits(Thread &t) const {
  const Buffer *output = t[operands[2].view].buffer.get();
  if (t[operands[0].view].buffer.get() == output ||
      t[operands[1].view].buffer.get() == output)
    return false;
  for (const LinearOperand &operand : operands) {
    // The widened copy of packed elements takes ten times their memory or more.
    constexpr int64_t maxPackedElements = 1 << 22;
    if (operand.type.getLog2StorageBits() < 3 &&
        t[operand.view].getScalarCount() > maxPackedElements)
      return false;
    for (auto [factors, size] :
         llvm::zip(operand.factors, t[operand.view].sizes)) {
      int64_t last = 0;
      for (auto [factor, extent] : llvm::zip(factors, t[extents]))
        last += factor * (extent.bits - 1);
      if (last >= size)
        return false;
    }
  }
  return true;
}

bool NativeContraction::run(Thread &t) const {
  SmallVector<ContractionLoop> loops;
  int64_t points = 1;
  for (Slot extent : t[extents]) {
    loops.push_back({static_cast<int64_t>(extent.bits)});
    points = getSaturatedProduct({points, loops.back().extent});
  }
  if (!t.expectSteps(getContractionSteps(points)) ||
      !t.spend(getContractionSteps(points)))
    return false;

  SmallVector<PackedArray, 3> arrays;
  std::array<Reservation, 3> reservations;
  for (auto [number, operand] : llvm::enumerate(operands)) {
    const View &view = t[operand.view];
    reservations[number] = Reservation(
        t.machine.memory,
        getSaturatedProduct({view.getScalarCount(),
                             PackedArray::getBytesPerElement(t.machine)}));
    if (!reservations[number])
      return t.failOutOfMemory("a widened copy of the operands");
    PackedArray &array = arrays.emplace_back(
        t.machine, operand.type, operand.isSigned, view.getScalarCount());
    if (!loadAll(t, view, [&](auto chunk) { array.append(chunk); }))
      return false;
    int64_t stride = 1;
    for (size_t dim = view.getRank(); dim-- > 0; stride *= view.sizes[dim])
      for (auto [loop, factor] : llvm::zip(loops, operand.factors[dim]))
        loop.strides[number] += factor * stride;
  }
  multiplyAccumulate(accumulator, loops, arrays[0], arrays[1], arrays[2]);
  return storeAll(t, t[operands[2].view],
                  [&](auto chunk) { arrays[2].extract(chunk); });
}

/// Adds `scale` times each loop's factor in `expr` to `factors`, if `expr` is
/// a sum of positive multiples of loops.
static bool addFactors(AffineExpr expr, int64_t scale, Indices &factors) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
    factors[dim.getPosition()] += scale;
    return true;
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return expr == 0;
  if (expr.getKind() == AffineExprKind::Add)
    return addFactors(binary.getLHS(), scale, factors) &&
           addFactors(binary.getRHS(), scale, factors);
  auto constant = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return expr.getKind() == AffineExprKind::Mul && constant &&
         constant.getValue() > 0 &&
         addFactors(binary.getLHS(), scale * constant.getValue(), factors);
}

/// The op of type `FloatOp` or `IntegerOp` that defines `value`, if its result
/// cannot be poison.
template <typename FloatOp, typename IntegerOp>
static Operation *getPlainArithmetic(Value value) {
  if (auto integer = value.getDefiningOp<IntegerOp>())
    return integer.hasNoSignedWrap() || integer.hasNoUnsignedWrap()
               ? nullptr
               : integer.getOperation();
  return value.getDefiningOp<FloatOp>();
}

std::optional<NativeContraction> StructuredOpDecoder::matchContraction() {
  if (op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1 ||
      body.getNumArguments() != 3 || !views[0] || !views[1] ||
      !op.getIndexingMapsArray()[2].isProjectedPermutation() ||
      !llvm::all_of(body, [](Operation &op) { return isPure(&op); }))
    return std::nullopt;
  Value total = body.getArgument(2);
  Operation *add = getPlainArithmetic<arith::AddFOp, arith::AddIOp>(
      body.back().getOperand(0));
  if (!add || !llvm::is_contained(add->getOperands(), total) ||
      !isNativeAccumulator(total.getType()))
    return std::nullopt;
  Operation *multiply = getPlainArithmetic<arith::MulFOp, arith::MulIOp>(
      add->getOperand(add->getOperand(0) == total));
  if (!multiply)
    return std::nullopt;

  NativeContraction contraction{{}, total.getType(), extents};
  for (Value factor :
       {multiply->getOperand(0), multiply->getOperand(1), total}) {
    Operation *cast = factor.getDefiningOp();
    if (isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(cast))
      factor = cast->getOperand(0);
    auto argument = dyn_cast<BlockArgument>(factor);
    if (!argument || argument.getOwner() != &body ||
        (factor == total) != (contraction.operands.size() == 2))
      return std::nullopt;
    LinearOperand &operand = contraction.operands.emplace_back(
        LinearOperand{*views[argument.getArgNumber()],
                      ScalarType::of(factor.getType()),
                      isa_and_present<arith::ExtSIOp>(cast),
                      {}});
    for (AffineExpr expr :
         op.getIndexingMapsArray()[argument.getArgNumber()].getResults())
      if (!addFactors(expr, 1, operand.factors.emplace_back(extents.count, 0)))
        return std::nullopt;
  }
  return contraction;
}

void StructuredOpDecoder::emitOutputs() {
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    if (!isView(value.getType()))
      views.emplace_back();
    else if (op.isDpsInit(&operand) && isa<TensorType>(value.getType()))
      views.push_back(emitUpdate(d, value, op.getTiedOpResult(&operand)));
    else
      views.push_back(d.view(value));
  }
}

/// Sets `extents` from the operands' sizes, which must agree.
static bool findExtents(Thread &t, ArrayRef<LoopExtent> sources, Reg extents) {
  constexpr uint64_t unknown = -1;
  llvm::fill(t[extents], Slot{unknown});
  for (const LoopExtent &source : sources) {
    uint64_t size = t[source.operand].sizes[source.dim];
    uint64_t &extent = t[extents][source.loop].bits;
    if (extent != unknown && extent != size)
      return t.fail(FailureKind::OutOfBounds,
                    "dimension " + Twine(source.dim) + " of operand " +
                        Twine(source.operandNumber) + " has size " +
                        Twine(size) + ", but its loop has " + Twine(extent) +
                        " iterations");
    extent = size;
  }
  return true;
}

void StructuredOpDecoder::emitExtents(Label ifEmpty) {
  SmallVector<LoopExtent> sources;
  for (auto [number, map] : llvm::enumerate(op.getIndexingMapsArray()))
    for (auto [dim, expr] : llvm::enumerate(map.getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(expr); loop && views[number])
        sources.push_back({*views[number], static_cast<unsigned>(number),
                           static_cast<unsigned>(dim), loop.getPosition()});
  d.emit([=, extents = extents](Thread &t) -> const Instruction * {
    if (!findExtents(t, sources, extents))
      return nullptr;
    bool isEmpty = llvm::any_of(t[extents], [](Slot s) { return !s.bits; });
    return isEmpty ? *ifEmpty : t.pc->next;
  });
}

bool StructuredOpDecoder::emitFillOrCopy() {
  if (op.getNumDpsInits() != 1 || op.getNumDpsInputs() != 1 ||
      !llvm::hasSingleElement(body) ||
      body.back().getOperand(0) != body.getArgument(0))
    return false;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (!maps[1].isIdentity() || (views[0] && !maps[0].isIdentity()))
    return false;
  if (views[0])
    emitViewCopy(d, *views[0], *views[1]);
  else
    emitFill(d, *views[1], d.reg(op->getOperand(0)));
  return true;
}

void StructuredOpDecoder::emitLoops() {
  Reg point = d.temporary(extents.count);
  Regs loops;
  for (uint32_t loop = 0; loop < point.count; ++loop)
    loops.push_back(point.slice(loop, 1));
  body.walk([&](linalg::IndexOp index) {
    if (index->getParentOfType<LinalgOp>() == op)
      d.alias(index, loops[index.getDim()]);
  });
  d.emit([=, extents = extents,
          cost = std::ssize(body.getOperations())](Thread &t) {
    llvm::fill(t[point], Slot());
    int64_t steps = cost;
    for (Slot extent : t[extents])
      steps = getSaturatedProduct({steps, static_cast<int64_t>(extent.bits)});
    return t.expectSteps(steps);
  });

  auto emitIndex = [&](OpOperand &operand) {
    return d.emitAffine(op.getMatchingIndexingMap(&operand), loops);
  };
  Label top = d.makeLabel();
  d.bind(top);
  for (auto [operand, argument] :
       llvm::zip(op->getOpOperands(), body.getArguments())) {
    std::optional<ViewReg> view = views[operand.getOperandNumber()];
    if (!view)
      d.alias(argument, d.reg(operand.get()));
    else if (!argument.use_empty())
      emitLoad(d, *view, emitIndex(operand), d.reg(argument));
  }
  d.decodeBody(body);
  bool hasLongSum = false;
  for (auto [output, value] :
       llvm::zip(op.getDpsInitsMutable(), body.back().getOperands())) {
    std::optional<Reg> sum = emitPairwiseSum(d, op, output, point, extents);
    hasLongSum |= sum.has_value();
    emitStore(d, *views[output.getOperandNumber()], emitIndex(output),
              sum.value_or(d.reg(value)));
  }
  // Innermost first. The terms of a pairwise sum must come one after another.
  auto order = llvm::to_vector(llvm::reverse(llvm::seq(point.count)));
  if (hasLongSum)
    llvm::sort(order, [kinds = op.getIteratorTypesArray()](auto a, auto b) {
      return std::pair(linalg::isReductionIterator(kinds[a]), a) >
             std::pair(linalg::isReductionIterator(kinds[b]), b);
    });
  d.emit([=, extents = extents](Thread &t) {
    for (uint32_t loop : order) {
      if (++t[point][loop].bits < t[extents][loop].bits)
        return *top;
      t[point][loop].bits = 0;
    }
    return t.pc->next;
  });
}

void StructuredOpDecoder::decode() {
  if (llvm::any_of(op.getIndexingMapsArray(),
                   [](AffineMap map) { return map.getNumSymbols(); }) ||
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<VectorType>))
    return d.emitUnsupported("with symbols or vector operands");
  Label end = d.makeLabel();
  emitOutputs();
  emitExtents(end);
  if (!emitFillOrCopy()) {
    if (std::optional<NativeContraction> native = matchContraction())
      d.emit([=, native = *native](Thread &t) -> const Instruction * {
        if (!native.fits(t))
          return t.pc->next;
        return native.run(t) ? *end : nullptr;
      });
    emitLoops();
  }
  d.bind(end);
}

void addLinalgOps(OpTable &table) {
  table.addFallback([](Operation *op) { return isa<LinalgOp>(op); },
                    [](Decoder &d, Operation *op) {
                      StructuredOpDecoder(d, cast<LinalgOp>(op)).decode();
                    });
  // Its structured op has already given it a register.
  table.addAll<linalg::IndexOp>([](Decoder &, Operation *) {});
}

} // namespace cg::interp
