// Moves the transform library that a step loads from files into the module. The
// repro then needs no other file, and the ops of the schedule can be dropped.

#include "Pipelines/Resume.h"
#include "Strategies.h"
#include "mlir/Dialect/Transform/IR/Utils.h"
#include "mlir/Dialect/Transform/Transforms/TransformInterpreterUtils.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findLibraries(const ReducerState &current, unsigned) {
  std::vector<Site> sites;
  if (!current.workItem.isOpaque() && isa<ModuleOp>(current.getRoot()))
    for (auto [index, step] : llvm::enumerate(current.text.pipeline.steps))
      if (loadsTransformLibrary(step) && step.options.size() == 1)
        sites.push_back({.index = static_cast<int64_t>(index)});
  return sites;
}

static void inlineLibrary(const ReducerState &current, Site site,
                          Editor &editor) {
  using transform::TransformDialect;
  auto root = cast<ModuleOp>(editor.getRoot());
  StringRef option = current.text.pipeline.steps[site.index].options.front();
  SmallVector<std::string> paths(
      llvm::split(option.split('=').second.trim("{}"), ','));
  root.getContext()->loadDialect<TransformDialect>();
  OwningOpRef<ModuleOp> library;
  if (failed(transform::detail::assembleTransformLibraryFromPaths(
          root.getContext(), paths, library)))
    return editor.setText("the library cannot be read");
  Operation *own = nullptr;
  root.walk([&](ModuleOp module) {
    if (module->hasAttr(TransformDialect::kWithNamedSequenceAttrName))
      own = module;
  });
  if (!own)
    root.push_back(library.release());
  else if (failed(transform::detail::mergeSymbolsInto(own, std::move(library))))
    editor.setText("the library does not fit the module's own schedule");
}

const ReducerStrategy strategies::inlineSchedules{
    .name = "inline-schedules",
    .summary = "Move a transform library from its files into the module",
    .stage = ReducerStrategy::Stage::Coarse,
    .isBatched = false,
    .findSites = findLibraries,
    .editIR = inlineLibrary,
    .editPipeline = dropStep,
};
