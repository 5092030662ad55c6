#include "Dialect/Targets.h"
#include "Passes/Plan/Inits.h"
#include "Passes/Plan/LoopRoles.h"
#include "Passes/Plan/Reductions.h"
#include "Passes/Plan/Tiling.h"
#include "TileVectorizer.h"

using namespace mlir;
using namespace cg;

namespace {
/// A vector over several loops that the product sees as a matrix.
struct Matrix {
  /// Of the product's dimensions m, n and k.
  std::array<unsigned, 2> dims;
  Domain domain;
  SmallVector<int64_t, 2> shape;
};

class ContractionVectorizer {
public:
  explicit ContractionVectorizer(TileVectorizer &vectorizer)
      : vectorizer(vectorizer), builder(vectorizer.builder),
        loc(vectorizer.loc), root(vectorizer.computation.root),
        contraction(*matchContraction(root)),
        onTensorCores(vectorizer.computation.strategy.getKind() ==
                      StrategyKind::TensorCore),
        loops{Domain(ArrayRef(contraction.rows)),
              Domain(ArrayRef(contraction.columns)), Domain{contraction.k}} {
    ArrayRef<int64_t> tile = vectorizer.computation.strategy.getTile();
    for (Domain &side : loops)
      llvm::erase_if(side, [&](unsigned loop) { return tile[loop] == 1; });
  }

  void run() {
    Matrix sums = getMatrix(m, n);
    Value init = vectorizer.readInit(0, sums.domain);
    auto resultType = cast<VectorType>(init.getType());
    bool widens = sumsInF32(resultType.getElementType());
    if (widens)
      init = arith::ExtFOp::create(
          builder, loc, resultType.clone(builder.getF32Type()), init);
    auto step = [&](Value, ValueRange partial) -> SmallVector<Value> {
      return {multiply(partial.front())};
    };
    Value result = vectorizer.reduce(reshape(init, sums.shape), step).front();
    result = reshape(result, resultType.getShape());
    if (widens)
      result = arith::TruncFOp::create(builder, loc, resultType, result);
    vectorizer.finish(result, sums.domain);
  }

private:
  static constexpr unsigned m = 0, n = 1, k = 2;

  Matrix getMatrix(unsigned down, unsigned across) const {
    Matrix matrix{{down, across}, {}, {}};
    for (unsigned dim : matrix.dims) {
      matrix.domain.append(loops[dim]);
      matrix.shape.push_back(
          vectorizer.getType(loops[dim], builder.getI1Type()).getNumElements());
    }
    return matrix;
  }

  /// An operand keeps the order that it has in memory.
  Matrix getOperandMatrix(OpOperand *operand, unsigned free) const {
    bool endsInFree = llvm::any_of(loops[free], [&](unsigned loop) {
      return isInnermostFor(root, operand, loop);
    });
    return endsInFree ? getMatrix(k, free) : getMatrix(free, k);
  }

  Value reshape(Value vector, ArrayRef<int64_t> shape) {
    auto type = cast<VectorType>(vector.getType());
    if (type.getShape() == shape)
      return vector;
    return vector::ShapeCastOp::create(
        builder, vector.getLoc(), VectorType::get(shape, type.getElementType()),
        vector);
  }

  /// Most tensor cores keep narrower sums in f32.
  bool sumsInF32(Type result) const {
    const Target *target = onTensorCores ? getTarget(root) : nullptr;
    return onTensorCores && result.getIntOrFloatBitWidth() < 32 &&
           !(target && target->matrixUnit && target->matrixUnit->keepsHalfSums);
  }

  /// Tensor cores widen their operands themselves.
  Value getFactor(OpOperand *operand, Value factor, const Matrix &matrix) {
    IRMapping vectors;
    Value values = onTensorCores ? vectorizer.read(operand, matrix.domain)
                                 : vectorizer.evaluate(root, factor,
                                                       matrix.domain, vectors);
    if (operand == contraction.lhs && keepsNegativeZeros())
      values = padWithNegativeZeros(values, matrix.domain);
    return reshape(values, matrix.shape);
  }

  /// Asynchronous copies pad only with +0, and tensor cores starve without
  /// them.
  bool keepsNegativeZeros() const {
    const Target *target = onTensorCores ? getTarget(root) : nullptr;
    return !(target && target->hasAsyncCopies) &&
           mayHoldNegativeZero(vectorizer.computation.getRootInits().front());
  }

  /// The products past the end of k are then -0, which changes no sum.
  Value padWithNegativeZeros(Value factor, const Domain &domain) {
    Value inside = vectorizer.isBelow(
        contraction.k, getLoopExtents(builder, root)[contraction.k], domain);
    if (!inside)
      return factor;
    TypedAttr zero = getNeutralValue(vector::CombiningKind::ADD,
                                     getElementTypeOrSelf(factor));
    return arith::SelectOp::create(builder, loc, inside, factor,
                                   vectorizer.splat(zero, domain));
  }

  Value multiply(Value sums) {
    Matrix lhs = getOperandMatrix(contraction.lhs, m);
    Matrix rhs = getOperandMatrix(contraction.rhs, n);
    auto getMap = [&](const Matrix &matrix) {
      return AffineMap::getMultiDimMapWithTargets(3, matrix.dims,
                                                  builder.getContext());
    };
    auto iterator = [&](vector::IteratorType type) -> Attribute {
      return builder.getAttr<vector::IteratorTypeAttr>(type);
    };
    Value left = getFactor(contraction.lhs, contraction.lhsFactor, lhs);
    Value right = getFactor(contraction.rhs, contraction.rhsFactor, rhs);
    return vector::ContractionOp::create(
        builder, loc, left, right, sums,
        builder.getAffineMapArrayAttr(
            {getMap(lhs), getMap(rhs), getMap(getMatrix(m, n))}),
        builder.getArrayAttr({iterator(vector::IteratorType::parallel),
                              iterator(vector::IteratorType::parallel),
                              iterator(vector::IteratorType::reduction)}));
  }

  TileVectorizer &vectorizer;
  OpBuilder &builder;
  Location loc;
  linalg::GenericOp root;
  Contraction contraction;
  bool onTensorCores;
  /// The loops that the tile spans for each of m, n and k.
  std::array<Domain, 3> loops;
};
} // namespace

void cg::vectorizeContraction(TileVectorizer &vectorizer) {
  ContractionVectorizer(vectorizer).run();
}
