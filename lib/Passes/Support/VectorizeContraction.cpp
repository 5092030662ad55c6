#include "cg/Dialect/Targets.h"
#include "cg/Passes/Support/LoopRoles.h"
#include "cg/Passes/Support/TileVectorizer.h"

using namespace mlir;
using namespace cg;

void cg::vectorizeContraction(TileVectorizer &vectorizer) {
  linalg::GenericOp root = vectorizer.computation.root;
  OpBuilder &builder = vectorizer.builder;
  Location loc = vectorizer.loc;
  Contraction contraction = *matchContraction(root);
  bool onTensorCores =
      vectorizer.computation.strategy.getKind() == StrategyKind::TensorCore;
  Domain loops = {contraction.m, contraction.n, contraction.k};
  Domain resultDomain = {contraction.m, contraction.n};

  // An operand keeps the order that it has in memory.
  auto getOperandDomain = [&](OpOperand *operand, unsigned free) {
    return isInnermostFor(root, operand, free) ? Domain{contraction.k, free}
                                               : Domain{free, contraction.k};
  };
  Domain lhsDomain = getOperandDomain(contraction.lhs, contraction.m);
  Domain rhsDomain = getOperandDomain(contraction.rhs, contraction.n);
  auto getMap = [&](const Domain &domain) {
    return AffineMap::getMultiDimMapWithTargets(
        3,
        llvm::map_to_vector(domain,
                            [&](unsigned loop) {
                              return unsigned(llvm::find(loops, loop) -
                                              loops.begin());
                            }),
        builder.getContext());
  };
  ArrayAttr maps = builder.getAffineMapArrayAttr(
      {getMap(lhsDomain), getMap(rhsDomain), getMap(resultDomain)});
  auto iterator = [&](vector::IteratorType type) -> Attribute {
    return builder.getAttr<vector::IteratorTypeAttr>(type);
  };
  ArrayAttr iterators =
      builder.getArrayAttr({iterator(vector::IteratorType::parallel),
                            iterator(vector::IteratorType::parallel),
                            iterator(vector::IteratorType::reduction)});

  // Tensor cores widen their operands themselves, and most sum in f32.
  auto getFactor = [&](OpOperand *operand, Value factor, const Domain &domain) {
    IRMapping vectors;
    return onTensorCores ? vectorizer.read(operand, domain)
                         : vectorizer.evaluate(root, factor, domain, vectors);
  };
  Value init = vectorizer.readInit(0, resultDomain);
  Type resultType = init.getType();
  Type wideType = vectorizer.getType(resultDomain, builder.getF32Type());
  const Target *target = onTensorCores ? getTarget(root) : nullptr;
  bool keepsHalves =
      target && target->matrixUnit && target->matrixUnit->keepsHalfSums;
  bool widen = onTensorCores && !keepsHalves &&
               getElementTypeOrSelf(resultType).getIntOrFloatBitWidth() < 32;
  if (widen)
    init = arith::ExtFOp::create(builder, loc, wideType, init);

  Value result =
      vectorizer
          .reduce(init,
                  [&](Value, ValueRange partial) -> SmallVector<Value> {
                    Value lhs = getFactor(contraction.lhs,
                                          contraction.lhsFactor, lhsDomain);
                    Value rhs = getFactor(contraction.rhs,
                                          contraction.rhsFactor, rhsDomain);
                    return {vector::ContractionOp::create(builder, loc, lhs,
                                                          rhs, partial.front(),
                                                          maps, iterators)};
                  })
          .front();
  if (widen)
    result = arith::TruncFOp::create(builder, loc, resultType, result);
  vectorizer.finish(result, resultDomain);
}
