#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "Control.h"
#include "Elementwise.h"
#include "Ops.h"
#include "ParallelLoop.h"
#include "Views.h"
#include "mlir/IR/IntegerSet.h"

using namespace mlir;
using namespace mlir::affine;

namespace cg::interp {

/// The least or greatest result of `map`.
static Reg emitExtreme(Decoder &d, CombiningKind kind, AffineMap map,
                       ValueRange operands) {
  Regs values = d.emitAffine(map, d.regs(operands));
  Reg best = values.front();
  for (Reg value : llvm::drop_begin(values)) {
    Reg better = d.temporary();
    emitCombine(d, kind, ScalarType::of(IndexType::get(map.getContext())),
                better, best, value);
    best = better;
  }
  return best;
}

static void decodeApply(Decoder &d, AffineApplyOp op) {
  d.alias(op, d.emitAffine(op.getMap(), d.regs(op.getOperands())).front());
}

template <typename Op, CombiningKind Kind>
static void decodeExtreme(Decoder &d, Op op) {
  d.alias(op, emitExtreme(d, Kind, op.getMap(), op.getOperands()));
}

template <typename Op>
static Regs emitAccessIndex(Decoder &d, Op op) {
  return d.emitAffine(op.getAffineMap(), d.regs(op.getMapOperands()));
}

static void decodeAffineLoad(Decoder &d, AffineLoadOp op) {
  emitLoad(d, d.view(op.getMemRef()), emitAccessIndex(d, op), d.reg(op));
}

static void decodeAffineStore(Decoder &d, AffineStoreOp op) {
  emitStore(d, d.view(op.getMemRef()), emitAccessIndex(d, op),
            d.reg(op.getValue()));
}

static void decodeAffineVectorLoad(Decoder &d, AffineVectorLoadOp op) {
  emitVectorLoad(d, op.getMemRef(), emitAccessIndex(d, op), op);
}

static void decodeAffineVectorStore(Decoder &d, AffineVectorStoreOp op) {
  emitVectorStore(d, op.getMemRef(), emitAccessIndex(d, op), op.getValue());
}

static void decodeAffineFor(Decoder &d, AffineForOp op) {
  CountedLoop loop{emitExtreme(d, CombiningKind::MAXSI, op.getLowerBoundMap(),
                               op.getLowerBoundOperands()),
                   emitExtreme(d, CombiningKind::MINSI, op.getUpperBoundMap(),
                               op.getUpperBoundOperands()),
                   d.constant(op.getStepAsInt())};
  emitCountedLoop(d, loop, *op.getBody(), op.getInits(), op.getResults());
}

static void decodeAffineIf(Decoder &d, AffineIfOp op) {
  IntegerSet set = op.getIntegerSet();
  auto map = AffineMap::get(set.getNumDims(), set.getNumSymbols(),
                            set.getConstraints(), op.getContext());
  Reg holds = d.temporary();
  d.emit([=, values = d.emitAffine(map, d.regs(op.getOperands())),
          isEquality = set.getEqFlags()](Thread &t) {
    Slot all{1};
    for (auto [reg, wantsZero] : llvm::zip(values, isEquality)) {
      auto value = static_cast<int64_t>(t.scalar(reg).bits);
      all.bits &= wantsZero ? value == 0 : value >= 0;
      all.taint = std::max(all.taint, t.scalar(reg).taint);
    }
    t.scalar(holds) = all;
  });
  emitIfElse(d, op, holds);
}

static uint64_t getIdentityBits(arith::AtomicRMWKind kind, Value result) {
  OpBuilder builder(result.getContext());
  TypedAttr identity = arith::getIdentityValueAttr(
      kind, getElementTypeOrSelf(result), builder, result.getLoc());
  if (auto real = dyn_cast<FloatAttr>(identity))
    return real.getValue().bitcastToAPInt().getZExtValue();
  return cast<IntegerAttr>(identity).getValue().getZExtValue();
}

static void decodeAffineParallel(Decoder &d, AffineParallelOp op) {
  ParallelLoop loop{{}, {}, {}, d.regs(op.getIVs())};
  for (auto [dim, step] : llvm::enumerate(op.getSteps())) {
    loop.lowerBounds.push_back(emitExtreme(d, CombiningKind::MAXSI,
                                           op.getLowerBoundMap(dim),
                                           op.getLowerBoundsOperands()));
    loop.upperBounds.push_back(emitExtreme(d, CombiningKind::MINSI,
                                           op.getUpperBoundMap(dim),
                                           op.getUpperBoundsOperands()));
    loop.steps.push_back(d.constant(step));
  }
  SmallVector<CombiningKind> kinds;
  for (auto [attr, result] : llvm::zip(op.getReductions(), op.getResults())) {
    arith::AtomicRMWKind kind = cast<arith::AtomicRMWKindAttr>(attr).getValue();
    if (!getCombiningKind(kind) || isView(result.getType()))
      return d.emitUnsupported("with this kind of reduction");
    kinds.push_back(*getCombiningKind(kind));
    d.emit([total = d.reg(result), bits = getIdentityBits(kind, result)](
               Thread &t) { llvm::fill(t[total], Slot{bits}); });
  }
  emitParallelLoop(d, op, loop, [&] {
    d.decodeBody(*op.getBody());
    for (auto [kind, result, value] :
         llvm::zip(kinds, op.getResults(), op.getBody()->back().getOperands()))
      emitCombine(d, kind, ScalarType::of(result.getType()), d.reg(result),
                  d.reg(result), d.reg(value));
  });
}

static void decodeDelinearize(Decoder &d, AffineDelinearizeIndexOp op) {
  AffineExpr value, size;
  bindSymbols(op.getContext(), value, size);
  Regs basis = d.indices(op.getEffectiveBasis());
  Reg rest = d.reg(op.getLinearIndex());
  for (size_t dim = basis.size(); dim > 0; --dim) {
    Regs operands = {rest, basis[dim - 1]};
    d.alias(op.getResult(dim), d.emitAffine(value % size, {}, operands));
    rest = d.emitAffine(value.floorDiv(size), {}, operands);
  }
  d.alias(op.getResult(0), rest);
}

static void decodeLinearize(Decoder &d, AffineLinearizeIndexOp op) {
  AffineExpr outer, size, inner;
  bindSymbols(op.getContext(), outer, size, inner);
  Regs index = d.regs(op.getMultiIndex());
  Reg total = index.front();
  for (auto [extent, next] :
       llvm::zip(d.indices(op.getEffectiveBasis()), llvm::drop_begin(index)))
    total = d.emitAffine(outer * size + inner, {}, {total, extent, next});
  d.alias(op, total);
}

void addAffineOps(OpTable &table) {
  table.add(decodeAffineFor, decodeAffineIf, decodeAffineLoad,
            decodeAffineParallel, decodeAffineStore, decodeAffineVectorLoad,
            decodeAffineVectorStore, decodeApply, decodeDelinearize);
  table.add(decodeExtreme<AffineMaxOp, CombiningKind::MAXSI>);
  table.add(decodeExtreme<AffineMinOp, CombiningKind::MINSI>);
  table.add(decodeLinearize);
  table.addAll<AffinePrefetchOp>([](Decoder &, Operation *) {});
}

} // namespace cg::interp
