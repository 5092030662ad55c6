#include "cg/Pipelines/Pipeline.h"

#include "PassAccess.h"
#include "PipelineText.h"
#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace cg;
using llvm::Expected;

using Nesting = std::vector<std::shared_ptr<const Anchor>>;

namespace {
/// Does nothing, but keeps a slice of `any(...)` off the ops that the passes
/// left out of it would have refused.
struct RestrictionPass final : PassWrapper<RestrictionPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RestrictionPass)

  explicit RestrictionPass(std::shared_ptr<const Pass> original)
      : original(std::move(original)) {}
  StringRef getName() const override { return "RestrictAnchor"; }
  bool canScheduleOn(RegisteredOperationName op) const override {
    return canSchedulePassOn(*original, op);
  }
  void runOnOperation() override { markAllAnalysesPreserved(); }

  std::shared_ptr<const Pass> original;
};
} // namespace

//===----------------------------------------------------------------------===//
// Flattening
//===----------------------------------------------------------------------===//

static std::vector<std::string> getPrintedOptions(Pass &pass) {
  std::string text;
  llvm::raw_string_ostream os(text);
  pass.printAsTextualPipeline(os);
  StringRef options = StringRef(text).split('{').second.rtrim();
  options.consume_back("}");
  return splitPassOptions(options);
}

static std::vector<std::string> getChangedOptions(Pass &pass) {
  std::vector<std::string> options = getPrintedOptions(pass);
  const PassInfo *info = pass.lookupPassInfo();
  OpPassManager fresh;
  if (options.empty() || !info ||
      failed(info->addToPipeline(fresh, "",
                                 [](const Twine &) { return failure(); })))
    return options;
  for (const std::string &standard : getPrintedOptions(*fresh.begin()))
    llvm::erase(options, standard);
  return options;
}

static std::shared_ptr<const Anchor> describeAnchor(OpPassManager &manager) {
  auto anchor = std::make_shared<Anchor>();
  anchor->opName = manager.getOpAnchorName();
  if (manager.getOpName())
    return anchor;
  for (Pass &pass : manager.getPasses()) {
    if (std::optional<StringRef> opName = pass.getOpName())
      return std::make_shared<Anchor>(Anchor{opName->str(), {}});
    if (needsInterface(pass))
      anchor->restrictions.push_back(clonePass(pass));
  }
  return anchor;
}

static void appendStep(Pipeline &pipeline, Step step) {
  step.number = pipeline.steps.size() + 1;
  step.use = llvm::count_if(pipeline.steps, [&](const Step &earlier) {
    return earlier.name == step.name;
  });
  pipeline.steps.push_back(std::move(step));
}

static void flattenInto(Pipeline &pipeline, OpPassManager &manager,
                        Nesting &nesting) {
  for (Pass &pass : manager.getPasses()) {
    if (OpPassManager *nested = getNestedManager(pass)) {
      nesting.push_back(describeAnchor(*nested));
      flattenInto(pipeline, *nested, nesting);
      nesting.pop_back();
      continue;
    }
    Step step = Step::of(pass);
    step.nesting = nesting;
    step.pass = clonePass(pass);
    appendStep(pipeline, std::move(step));
  }
}

static void flattenInto(Pipeline &pipeline, const PipelineElement &anchor,
                        Nesting &nesting) {
  for (const PipelineElement &element : anchor.children) {
    if (element.isAnchor) {
      nesting.push_back(std::make_shared<Anchor>(Anchor{element.name, {}}));
      flattenInto(pipeline, element, nesting);
      nesting.pop_back();
      continue;
    }
    appendStep(pipeline, {.name = element.name,
                          .options = splitPassOptions(element.options),
                          .nesting = nesting,
                          .pass = nullptr});
  }
}

Pipeline Pipeline::flatten(OpPassManager &manager) {
  Pipeline pipeline{manager.getOpAnchorName().str(), {}};
  Nesting nesting;
  flattenInto(pipeline, manager, nesting);
  return pipeline;
}

Expected<Pipeline> Pipeline::parse(StringRef text) {
  Expected<OpPassManager> manager = parsePipeline(text);
  if (!manager)
    return manager.takeError();
  return flatten(*manager);
}

Expected<Pipeline> Pipeline::parseForeign(StringRef text) {
  Expected<PipelineElement> root = parsePipelineText(text);
  if (!root)
    return root.takeError();
  Pipeline pipeline;
  if (!root->name.empty())
    pipeline.root = root->name;
  Nesting nesting;
  flattenInto(pipeline, *root, nesting);
  return pipeline;
}

std::vector<Pass *> cg::getStepPasses(OpPassManager &manager) {
  std::vector<Pass *> passes;
  for (Pass &pass : manager.getPasses()) {
    if (OpPassManager *nested = getNestedManager(pass))
      llvm::append_range(passes, getStepPasses(*nested));
    else if (!isa<RestrictionPass>(pass))
      passes.push_back(&pass);
  }
  return passes;
}

//===----------------------------------------------------------------------===//
// Nesting the steps again
//===----------------------------------------------------------------------===//

/// Takes from the front of `steps` one step that has no anchor at `depth`, or
/// else all those that share the first one's.
static ArrayRef<Step> takeGroup(ArrayRef<Step> &steps, size_t depth) {
  auto getAnchor = [&](const Step &step) {
    return depth < step.nesting.size() ? step.nesting[depth].get() : nullptr;
  };
  const Anchor *anchor = getAnchor(steps.front());
  ArrayRef<Step> group = anchor ? steps.take_while([&](const Step &step) {
    return getAnchor(step) == anchor;
  })
                                : steps.take_front();
  steps = steps.drop_front(group.size());
  return group;
}

static std::string printPass(StringRef name, ArrayRef<std::string> options) {
  return name.str() +
         (options.empty() ? "" : "{" + llvm::join(options, " ") + "}");
}

static std::string printSteps(ArrayRef<Step> steps, size_t depth) {
  std::vector<std::string> items;
  while (!steps.empty()) {
    ArrayRef<Step> group = takeGroup(steps, depth);
    const Step &first = group.front();
    items.push_back(depth == first.nesting.size()
                        ? printPass(first.name, first.options)
                        : first.nesting[depth]->opName + "(" +
                              printSteps(group, depth + 1) + ")");
  }
  return llvm::join(items, ",");
}

static void addSteps(OpPassManager &manager, ArrayRef<Step> steps,
                     size_t depth) {
  while (!steps.empty()) {
    ArrayRef<Step> group = takeGroup(steps, depth);
    const Step &first = group.front();
    if (depth == first.nesting.size()) {
      manager.addPass(clonePass(*first.pass));
      continue;
    }
    const Anchor &anchor = *first.nesting[depth];
    OpPassManager &nested = manager.nest(anchor.opName);
    addSteps(nested, group, depth + 1);
    for (const std::shared_ptr<const Pass> &restriction : anchor.restrictions)
      if (llvm::none_of(nested.getPasses(), [&](const Pass &pass) {
            return pass.getTypeID() == restriction->getTypeID();
          }))
        nested.addPass(std::make_unique<RestrictionPass>(restriction));
  }
}

Pipeline Pipeline::slice(size_t begin, size_t end) const {
  return {root, {steps.begin() + begin, steps.begin() + end}};
}

std::string Pipeline::getText() const {
  return root + "(" + printSteps(steps, 0) + ")";
}

void Pipeline::populate(OpPassManager &manager) const {
  manager = OpPassManager(root);
  addSteps(manager, steps, 0);
}

//===----------------------------------------------------------------------===//
// Step
//===----------------------------------------------------------------------===//

Step Step::of(Pass &pass) {
  StringRef name = pass.getArgument();
  return {.name = (name.empty() ? pass.getName() : name).str(),
          .options = getChangedOptions(pass)};
}

std::string Step::getNumber() const {
  std::string text = std::to_string(number);
  for (unsigned part : inner)
    (text += '.') += std::to_string(part);
  return text;
}

std::string Step::getLabel() const { return name + "," + std::to_string(use); }

std::string Step::describe() const {
  return "step " + getNumber() + " (" + getLabel() + ")";
}

std::string Step::getText() const { return printSteps(*this, 0); }

Expected<Step> Step::withOptions(std::vector<std::string> newOptions) const {
  Step result = *this;
  result.options = std::move(newOptions);
  if (!pass)
    return result;
  Expected<OpPassManager> manager =
      parsePipeline("any(" + printPass(name, result.options) + ")");
  if (!manager)
    return manager.takeError();
  if (manager->size() != 1)
    return llvm::createStringError("'" + name + "' is not one pass");
  result.pass = clonePass(*manager->begin());
  return result;
}

bool Step::survivesAsText() const {
  if (!pass)
    return true;
  // Its constructor takes bufferization options that are not pass options.
  if (name == "sparsification-and-bufferization")
    return false;
  if (!nesting.empty() && !nesting.back()->restrictions.empty() &&
      !needsInterface(*pass))
    return false;
  Expected<Step> copy = withOptions(options);
  if (!copy) {
    llvm::consumeError(copy.takeError());
    return false;
  }
  return getChangedOptions(*clonePass(*copy->pass)) == options;
}
