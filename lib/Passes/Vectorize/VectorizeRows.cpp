// A tile holds whole rows, so each op of the computation is one step on
// vectors, and what several of them read comes from memory once.

#include "Passes/Plan/Reductions.h"
#include "TileVectorizer.h"

using namespace mlir;
using namespace cg;

/// The loops that the tile spans, in the order of the largest input's elements.
static Domain getWholeDomain(TileVectorizer &vectorizer) {
  PlannedComputation &computation = vectorizer.computation;
  Domain domain = vectorizer.getParallelDomain();
  domain.append(computation.rowLoops);
  auto *inner = llvm::find(domain, computation.getInnermostLoop());
  if (inner != domain.end())
    std::rotate(inner, inner + 1, domain.end());
  return domain;
}

/// The results of the reduction `op`, one for each row of the tile.
static SmallVector<Value> foldRows(TileVectorizer &vectorizer,
                                   linalg::GenericOp op, const Domain &whole) {
  Domain rows = vectorizer.getParallelDomain();
  SmallVector<int64_t> extents =
      vectorizer.computation.root.getStaticLoopRanges();
  SmallVector<vector::CombiningKind> kinds = *matchCombiners(op);
  IRMapping vectors;
  SmallVector<Value> results;
  for (auto [index, kind] : llvm::enumerate(kinds)) {
    Value terms = vectorizer.evaluate(op, getTerm(op, index), whole, vectors);
    for (unsigned loop : vectorizer.computation.rowLoops)
      if (Value inside = vectorizer.isBelow(
              loop, vectorizer.builder.getIndexAttr(extents[loop]), whole))
        terms = arith::SelectOp::create(
            vectorizer.builder, vectorizer.loc, inside, terms,
            vectorizer.splat(getNeutralValue(kind, getElementTypeOrSelf(terms)),
                             whole));
    results.push_back(
        vectorizer.merge(kind, terms, whole,
                         vectorizer.read(op.getDpsInitOperand(index), rows)));
  }
  return results;
}

void cg::vectorizeRows(TileVectorizer &vectorizer) {
  PlannedComputation &computation = vectorizer.computation;
  Domain rows = vectorizer.getParallelDomain();
  Domain whole = getWholeDomain(vectorizer);
  for (linalg::GenericOp op : llvm::make_first_range(computation.statistics))
    vectorizer.statistics.map(op.getResults(),
                              op.getNumReductionLoops() != 0
                                  ? foldRows(vectorizer, op, whole)
                                  : vectorizer.evaluateResults(op, rows));
  linalg::GenericOp root = computation.root;
  if (root.getNumReductionLoops() != 0)
    vectorizer.finish(foldRows(vectorizer, root, whole), rows);
  else
    vectorizer.finish(vectorizer.evaluateResults(root, whole), whole);
}
