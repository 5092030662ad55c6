#include "FusedOp.h"

#include "Generics.h"

using namespace mlir;
using namespace cg;

std::optional<Fusion> cg::planFusion(linalg::GenericOp producer, AffineMap own,
                                     linalg::GenericOp consumer,
                                     AffineMap read) {
  AffineMap loops = inversePermutation(own).compose(read);
  for (OpResult result : producer.getResults()) {
    AffineMap written =
        producer.getIndexingMapMatchingResult(result).compose(loops);
    for (OpOperand &use : result.getUses()) {
      if (consumer->isProperAncestor(use.getOwner()))
        return std::nullopt;
      if (use.getOwner() == consumer &&
          (!consumer.isDpsInput(&use) ||
           consumer.getMatchingIndexingMap(&use) != written))
        return std::nullopt;
    }
  }
  return Fusion{producer, consumer, loops};
}

namespace {
class FusedOpBuilder : Fusion {
public:
  explicit FusedOpBuilder(Fusion fusion) : Fusion(fusion) {}

  OwningOpRef<linalg::GenericOp> build() {
    collectOperands();
    if (!inversePermutation(concatAffineMaps(maps, consumer.getContext())))
      return nullptr;
    OpBuilder builder(consumer.getContext());
    ValueRange all = operands, inits = all.drop_front(inputCount);
    auto fused = linalg::GenericOp::create(
        builder, consumer.getLoc(), inits.getTypes(),
        all.take_front(inputCount), inits, maps,
        consumer.getIteratorTypesArray(),
        [&](OpBuilder &inside, Location, ValueRange arguments) {
          buildBody(inside, arguments);
        });
    fused->setDiscardableAttrs(getHints(consumer));
    return fused;
  }

private:
  void add(OpOperand &operand, bool isInput) {
    auto op = cast<linalg::GenericOp>(operand.getOwner());
    AffineMap map = op.getMatchingIndexingMap(&operand);
    if (op == producer)
      map = map.compose(loops);
    size_t position = isInput ? 0 : operands.size();
    while (position < operands.size() &&
           (operands[position] != operand.get() || maps[position] != map))
      ++position;
    if (position == operands.size()) {
      operands.push_back(operand.get());
      maps.push_back(map);
    }
    positions.emplace_back(op.getMatchingBlockArgument(&operand), position);
  }

  /// The producer's inputs take the place of its result.
  void collectOperands() {
    auto addProducerInputs = [&] {
      for (OpOperand &operand : producer->getOpOperands())
        if (producer.isDpsInput(&operand) ||
            (!keepsProducer && producer.payloadUsesValueFromOperand(&operand)))
          add(operand, /*isInput=*/true);
    };
    for (OpOperand *input : consumer.getDpsInputOperands()) {
      if (input->get().getDefiningOp() == producer)
        addProducerInputs();
      else
        add(*input, /*isInput=*/true);
    }
    addProducerInputs();
    inputCount = operands.size();
    for (OpOperand &init : consumer.getDpsInitsMutable())
      add(init, /*isInput=*/false);
    if (keepsProducer)
      for (OpOperand &init : producer.getDpsInitsMutable())
        add(init, /*isInput=*/false);
  }

  /// Copies the body of `op`, and returns what it yields.
  SmallVector<Value> copyBody(OpBuilder &builder, linalg::GenericOp op) {
    for (Operation &nested : op.getBody()->without_terminator()) {
      Operation *copy = builder.clone(nested, mapping);
      if (op == producer)
        copy->walk(
            [&](linalg::IndexOp index) { pendingIndices.push_back(index); });
    }
    return llvm::map_to_vector(
        op.getBody()->getTerminator()->getOperands(),
        [&](Value value) { return mapping.lookupOrDefault(value); });
  }

  void replaceIndex(linalg::IndexOp index) {
    OpBuilder builder(index);
    Location loc = index.getLoc();
    SmallVector<Value> point;
    for (unsigned loop = 0; loop < loops.getNumDims(); ++loop)
      point.push_back(linalg::IndexOp::create(builder, loc, loop));
    index.replaceAllUsesWith(
        affine::AffineApplyOp::create(builder, loc,
                                      loops.getSubMap(index.getDim()), point)
            .getResult());
    index.erase();
  }

  void buildBody(OpBuilder &builder, ValueRange arguments) {
    for (auto [argument, position] : positions)
      mapping.map(argument, arguments[position]);
    SmallVector<Value> produced = copyBody(builder, producer);
    for (OpOperand *input : consumer.getDpsInputOperands())
      if (input->get().getDefiningOp() == producer)
        mapping.map(consumer.getMatchingBlockArgument(input),
                    produced[cast<OpResult>(input->get()).getResultNumber()]);
    SmallVector<Value> yielded = copyBody(builder, consumer);
    if (keepsProducer)
      yielded.append(produced);
    linalg::YieldOp::create(builder, consumer.getLoc(), yielded);
    for (linalg::IndexOp index : pendingIndices)
      replaceIndex(index);
  }

  SmallVector<Value> operands;
  SmallVector<AffineMap> maps;
  size_t inputCount = 0;
  /// Which operand each argument of the two bodies has become.
  SmallVector<std::pair<BlockArgument, size_t>> positions;
  IRMapping mapping;
  /// Copies that still count the producer's loops.
  SmallVector<linalg::IndexOp> pendingIndices;
};
} // namespace

OwningOpRef<linalg::GenericOp> cg::buildFusedOp(Fusion fusion) {
  return FusedOpBuilder(fusion).build();
}
