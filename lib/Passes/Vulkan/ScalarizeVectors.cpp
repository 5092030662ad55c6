#include "Passes.h"

#include "Passes/Kernel/Kernels.h"
#include "Scalarizer.h"

namespace cg {
#define GEN_PASS_DEF_SCALARIZEVECTORSPASS
#include "Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static bool isVectorType(Type type) { return isa<VectorType>(type); }

static SmallVector<Type> getScalarTypes(TypeRange types) {
  SmallVector<Type> scalars;
  for (Type type : types)
    if (auto vector = dyn_cast<VectorType>(type))
      scalars.append(vector.getNumElements(), vector.getElementType());
    else
      scalars.push_back(type);
  return scalars;
}

namespace {
class KernelScalarizer {
public:
  void run(Operation *root) {
    for (Region &region : root->getRegions())
      visit(region);
    for (Operation *op : replaced)
      op->dropAllReferences();
    for (Operation *op : replaced)
      op->erase();
    for (auto [block, count] : oldArguments)
      block->eraseArguments(0, count);
    eraseDeadOps(root);
  }

private:
  void visit(Region &region) {
    for (Block &block : region)
      for (Operation &op : llvm::make_early_inc_range(block))
        for (Region &inner : rewrite(&op)->getRegions())
          visit(inner);
  }

  /// Returns the op that has the regions of `op` afterwards.
  Operation *rewrite(Operation *op) {
    if (llvm::none_of(op->getOperandTypes(), isVectorType) &&
        llvm::none_of(op->getResultTypes(), isVectorType))
      return op;
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    SmallVector<Elements> operands = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) { return get(operand); });
    if (isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::IndexSwitchOp,
            scf::YieldOp, scf::ConditionOp>(op))
      return rewriteControlFlow(builder, op, operands);
    if (auto results = OpScalarizer(builder, op, operands).run()) {
      for (auto [old, scalars] : llvm::zip_equal(op->getResults(), *results))
        define(old, scalars);
      replaced.push_back(op);
      return op;
    }
    for (auto [operand, scalars] : llvm::zip(op->getOpOperands(), operands))
      if (Type type = operand.get().getType(); isVectorType(type))
        operand.set(vector::FromElementsOp::create(builder, type, scalars));
    return op;
  }

  Operation *rewriteControlFlow(OpBuilder &builder, Operation *op,
                                ArrayRef<Elements> operands) {
    OperationState state(op->getLoc(), op->getName());
    for (const Elements &scalars : operands)
      state.addOperands(scalars);
    state.addTypes(getScalarTypes(op->getResultTypes()));
    state.addAttributes(op->getAttrs());
    for (Region &region : op->getRegions()) {
      for (Block &block : region) {
        SmallVector<Value> old(block.getArguments());
        for (Type type : getScalarTypes(ValueRange(old)))
          block.addArgument(type, op->getLoc());
        defineAll(old, block.getArguments().drop_front(old.size()));
        oldArguments.emplace_back(&block, old.size());
      }
      state.addRegion()->takeBody(region);
    }
    Operation *copy = builder.create(state);
    defineAll(op->getResults(), copy->getResults());
    replaced.push_back(op);
    return copy;
  }

  void defineAll(ValueRange values, ValueRange scalars) {
    for (Value value : values) {
      size_t count = getScalarTypes(value.getType()).size();
      define(value, scalars.take_front(count));
      scalars = scalars.drop_front(count);
    }
  }

  void define(Value value, ValueRange scalars) {
    if (isVectorType(value.getType()))
      elements[value] = scalars;
    else
      value.replaceAllUsesWith(scalars.front());
  }

  Elements get(Value value) {
    if (!isVectorType(value.getType()))
      return {value};
    Elements &scalars = elements[value];
    if (scalars.empty()) {
      OpBuilder builder(value.getContext());
      builder.setInsertionPointAfterValue(value);
      scalars = vector::ToElementsOp::create(builder, value.getLoc(), value)
                    .getResults();
    }
    return scalars;
  }

  DenseMap<Value, Elements> elements;
  SmallVector<Operation *> replaced;
  /// Each block whose first arguments have been replaced, and their number.
  SmallVector<std::pair<Block *, unsigned>> oldArguments;
};

struct ScalarizeVectors final
    : cg::impl::ScalarizeVectorsPassBase<ScalarizeVectors> {
  void runOnOperation() override { scalarizeVectors(getOperation()); }
};
} // namespace

void cg::scalarizeVectors(Operation *root) { KernelScalarizer().run(root); }
