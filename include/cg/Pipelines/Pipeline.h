// A pass pipeline as data: a numbered list of steps.

#ifndef CG_PIPELINES_PIPELINE_H
#define CG_PIPELINES_PIPELINE_H

#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Error.h"

namespace cg {

/// One level of nesting, such as `func.func(...)`. Steps that were written
/// inside the same parentheses share one object.
struct Anchor {
  std::string opName;
  /// `any(...)` runs only on the ops that all of its passes accept. These are
  /// its passes that accept less than everything.
  std::vector<std::shared_ptr<const mlir::Pass>> restrictions;
};

/// One pass, with its options and its nesting.
struct Step {
  /// The position in the whole pipeline, from 1. Slicing leaves it as it is.
  unsigned number = 0;
  /// For a pass that another one ran, its numbers below that: 5 for step 2.5.
  std::vector<unsigned> inner = {};
  std::string name = {};
  /// How many earlier steps have the same name.
  unsigned use = 0;
  /// `key=value` for each option that differs from its default.
  std::vector<std::string> options = {};
  /// The anchors below the pipeline's root, outermost first.
  std::vector<std::shared_ptr<const Anchor>> nesting = {};
  /// The configured pass, which may hold more than its options say. Null where
  /// the pipeline is another tool's.
  std::shared_ptr<const mlir::Pass> pass = {};

  /// The name and the options of `pass`.
  static Step of(mlir::Pass &pass);

  /// Such as `3` or `2.5`.
  std::string getNumber() const;
  /// `PASS,K`.
  std::string getLabel() const;
  /// Such as `step 3 (cse,0)`.
  std::string describe() const;
  /// The step as text that is valid inside the root anchor.
  std::string getText() const;
  /// Whether `getText` is known to say all there is to say about the step.
  bool survivesAsText() const;
  /// Rebuilds the step from its name and these options.
  llvm::Expected<Step> withOptions(std::vector<std::string> newOptions) const;
};

struct Pipeline {
  /// The op that the pipeline runs on, or `any`.
  std::string root = "builtin.module";
  std::vector<Step> steps;

  /// Flattens a pass manager that has not run yet. Its passes are copied.
  static Pipeline flatten(mlir::OpPassManager &manager);

  /// Builds and flattens a pipeline of registered passes; see `parsePipeline`.
  static llvm::Expected<Pipeline> parse(llvm::StringRef text);

  /// Flattens text without looking up its passes, for another tool to run.
  static llvm::Expected<Pipeline> parseForeign(llvm::StringRef text);

  /// The steps at indices [begin, end).
  Pipeline slice(size_t begin, size_t end) const;

  /// The text that --pass-pipeline takes.
  std::string getText() const;

  /// Replaces the passes of `manager` by copies of the steps' passes.
  void populate(mlir::OpPassManager &manager) const;
};

/// The passes of a manager that has not run yet, one for each step.
std::vector<mlir::Pass *> getStepPasses(mlir::OpPassManager &manager);

} // namespace cg

#endif // CG_PIPELINES_PIPELINE_H
