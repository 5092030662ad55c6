// One way of making a case smaller. A strategy lists the places where it could
// act and edits one of them; it never runs the test.

#ifndef CG_REDUCE_STRATEGY_H
#define CG_REDUCE_STRATEGY_H

#include "WorkItem.h"

namespace cg {
class Editor;

/// What a strategy may look at.
struct ReducerState {
  const Case &text;
  const WorkItem &workItem;
  /// Whether the failure belongs to a step, and so needs one.
  bool needsStep;
  /// The IR that these steps leave of the case, if they pass.
  std::function<std::optional<std::string>(const Pipeline &)> runSteps;
  /// Where the failure needs the IR to be executed: a constant with what a
  /// value of the unedited case first holds, or null. Otherwise empty.
  std::function<mlir::Attribute(mlir::Value)> getObserved = nullptr;

  mlir::Operation *getRoot() const { return workItem.getRoot(); }
};

/// One possible edit. What the numbers mean is up to the strategy.
struct Site {
  mlir::Operation *op = nullptr;
  int64_t index = 0;
  int64_t value = 0;
  /// Filled in by the engine.
  unsigned variant = 0;
};

struct ReducerStrategy {
  /// A stage gets its turn when the ones before it gain no more.
  enum class Stage { Coarse, Fine, Polish };

  llvm::StringLiteral name;
  llvm::StringLiteral summary;
  Stage stage;
  /// Whether many sites can be edited at once. They are then edited in order,
  /// so list the indices within one op from the highest.
  bool isBatched = true;
  /// Each variant has its own sites, and its own turn.
  unsigned variants = 1;

  /// Lists the sites in an order that depends on the case alone.
  std::vector<Site> (*findSites)(const ReducerState &current,
                                 unsigned variant) = nullptr;
  /// Edits the IR, or declines. The site's op, if it has one, is still there.
  /// The result need not be valid or smaller: such a one is not tested.
  void (*editIR)(const ReducerState &current, Site site,
                 Editor &editor) = nullptr;
  void (*editPipeline)(Site site, Pipeline &pipeline) = nullptr;
};

/// All strategies, in the order in which they are tried.
llvm::ArrayRef<const ReducerStrategy *> getStrategies();

/// Those in `included` (all, if that is empty) less those in `excluded`.
llvm::Expected<std::vector<const ReducerStrategy *>>
selectStrategies(llvm::ArrayRef<std::string> included,
                 llvm::ArrayRef<std::string> excluded);

} // namespace cg

#endif // CG_REDUCE_STRATEGY_H
