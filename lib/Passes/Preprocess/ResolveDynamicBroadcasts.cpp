#include "Passes.h"

#include "Generics.h"
#include "Passes/Kernel/Kernels.h"
#include "Producers.h"
#include "Support/PostOrder.h"

namespace cg {
#define GEN_PASS_DEF_RESOLVEDYNAMICBROADCASTSPASS
#include "Passes/Preprocess/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// `if (dim(source, d) == 1) broadcast(source) else source`.
struct ConditionalBroadcast {
  Value source, size;
  unsigned dim;
  /// What the broadcast writes to.
  tensor::EmptyOp destination;
};

/// Expresses a size as the maximum of sizes that cannot be traced further.
class SizeTracer {
public:
  /// A dimension of a tensor, or a scalar with the dimension -1.
  using Terms = llvm::SmallDenseSet<std::pair<Value, int64_t>>;

  Terms trace(Value size) { return trace(Term(size, -1)); }

private:
  using Term = std::pair<Value, int64_t>;

  /// The sizes that `term` is the maximum of; none if it cannot be traced.
  static SmallVector<Term, 2> getSources(Term term) {
    auto [value, dim] = term;
    if (auto max = value.getDefiningOp<arith::MaxUIOp>(); max && dim < 0)
      return {{max.getLhs(), -1}, {max.getRhs(), -1}};
    if (auto size = value.getDefiningOp<tensor::DimOp>();
        size && size.getConstantIndex())
      return {{size.getSource(), *size.getConstantIndex()}};
    if (auto op = value.getDefiningOp<DestinationStyleOpInterface>())
      return {{op.getTiedOpOperand(cast<OpResult>(value))->get(), dim}};
    auto empty = value.getDefiningOp<tensor::EmptyOp>();
    if (empty && empty.getType().isDynamicDim(dim))
      return {{empty.getDynamicSize(dim), -1}};
    return {};
  }

  Terms trace(Term size) {
    return lookUpOrCompute(known, size, getSources, [&](Term term) {
      Terms terms;
      for (Term source : getSources(term))
        terms.insert_range(known.at(source));
      return terms.empty() ? Terms{term} : terms;
    });
  }

  DenseMap<Term, Terms> known;
};
} // namespace

static std::optional<ConditionalBroadcast> matchBroadcast(scf::IfOp branch) {
  auto test = branch.getCondition().getDefiningOp<arith::CmpIOp>();
  auto size = test ? test.getLhs().getDefiningOp<tensor::DimOp>() : nullptr;
  if (!size || !size.getConstantIndex() || branch.getNumResults() != 1 ||
      test.getPredicate() != arith::CmpIPredicate::eq ||
      !isOneInteger(test.getRhs()) || !isPure(branch) ||
      branch.elseYield().getOperand(0) != size.getSource())
    return std::nullopt;
  Value spread = branch.thenYield().getOperand(0);
  if (auto cast = spread.getDefiningOp<tensor::CastOp>())
    spread = cast.getSource();
  auto move = spread.getDefiningOp<linalg::GenericOp>();
  if (!move || !onlyMovesElements(move) ||
      move.getInputs().front() != size.getSource())
    return std::nullopt;
  unsigned dim = *size.getConstantIndex();
  Builder builder(branch);
  AffineMap identity = builder.getMultiDimIdentityMap(move.getNumLoops());
  AffineMap pinned =
      identity.replace(builder.getAffineDimExpr(dim),
                       builder.getAffineConstantExpr(0), move.getNumLoops(), 0);
  auto empty = move.getOutputs().front().getDefiningOp<tensor::EmptyOp>();
  if (!empty ||
      !llvm::equal(move.getIndexingMapsArray(), ArrayRef{pinned, identity}))
    return std::nullopt;
  return ConditionalBroadcast{size.getSource(), size, dim, empty};
}

namespace {
class BroadcastResolver {
public:
  void resolve(scf::IfOp branch) {
    std::optional<ConditionalBroadcast> broadcast = matchBroadcast(branch);
    if (!broadcast)
      return;
    if (broadcast->destination.getType().isDynamicDim(broadcast->dim)) {
      SizeTracer::Terms has = sizes.trace(broadcast->size);
      SizeTracer::Terms wanted =
          sizes.trace(broadcast->destination.getDynamicSize(broadcast->dim));
      if (has == wanted)
        return branch.getResult(0).replaceAllUsesWith(broadcast->source);
      if (!llvm::all_of(has, [&](auto term) { return wanted.contains(term); }))
        return;
    }
    Block *then = branch.thenBlock();
    branch->getBlock()->getOperations().splice(
        branch->getIterator(), then->getOperations(), then->begin(),
        std::prev(then->end()));
    OpBuilder builder(branch);
    Value result = gather(builder, branch.getLoc(), *broadcast);
    branch.getResult(0).replaceAllUsesWith(builder.createOrFold<tensor::CastOp>(
        branch.getLoc(), branch.getResult(0).getType(), result));
  }

private:
  /// A tensor, with the last index of each dimension that may be stretched.
  struct Stretched {
    Value source;
    llvm::SmallDenseMap<unsigned, Value> lastIndices;
  };

  Value gather(OpBuilder &builder, Location loc,
               ConditionalBroadcast broadcast) {
    // One gather serves all dimensions of a tensor.
    Stretched stretched = gathers.lookup(broadcast.source);
    if (!stretched.source)
      stretched.source = broadcast.source;
    stretched.lastIndices.try_emplace(
        broadcast.dim,
        applyAffine(builder, loc, builder.getAffineSymbolExpr(0) - 1,
                    broadcast.size));
    Value result = createTabulation(
        builder, loc, broadcast.destination,
        [&](OpBuilder &inside, ValueRange point) -> Value {
          SmallVector<Value> indices = point;
          for (auto [dim, index] : llvm::enumerate(indices))
            if (Value last = stretched.lastIndices.lookup(dim))
              index = arith::MinUIOp::create(inside, loc, index, last);
          return tensor::ExtractOp::create(inside, loc, stretched.source,
                                           indices);
        });
    gathers[result] = stretched;
    return result;
  }

  SizeTracer sizes;
  DenseMap<Value, Stretched> gathers;
};

struct ResolveDynamicBroadcasts final
    : cg::impl::ResolveDynamicBroadcastsPassBase<ResolveDynamicBroadcasts> {
  void runOnOperation() override {
    BroadcastResolver resolver;
    auto branches = llvm::to_vector(getOperation().getOps<scf::IfOp>());
    for (scf::IfOp branch : branches)
      resolver.resolve(branch);
    if (!branches.empty())
      eraseDeadOps(getOperation());
  }
};
} // namespace
