// What the file of each strategy includes.

#ifndef CG_REDUCE_STRATEGIES_STRATEGIES_H
#define CG_REDUCE_STRATEGIES_STRATEGIES_H

#include "Reduce/Editor.h"
#include "Reduce/Strategy.h"

namespace cg::strategies {

#define STRATEGY(name) extern const ReducerStrategy name;
#include "Table.def"

/// One site for each op that satisfies `wanted`.
std::vector<Site>
findOpSites(const ReducerState &current,
            llvm::function_ref<bool(mlir::Operation *)> wanted);

/// For each op, a site for each index below `count(op)`, from the highest.
std::vector<Site>
findIndexedSites(const ReducerState &current,
                 llvm::function_ref<size_t(mlir::Operation *)> count);

/// Removes the step at the site's index.
void dropStep(Site site, Pipeline &pipeline);

} // namespace cg::strategies

#endif // CG_REDUCE_STRATEGIES_STRATEGIES_H
