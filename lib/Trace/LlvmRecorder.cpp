#include "LlvmRecorder.h"

#include "InnerKinds.h"
#include "mlir/Target/LLVM/NVVM/Utils.h"
#include "mlir/Target/LLVM/ROCDL/Utils.h"
#include "Llvm/Objects.h"
#include "llvm/IR/Analysis.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace cg;

namespace {
/// Upstream's serializers let nobody see LLVM's passes, and may keep only the
/// machine code. So one of these goes the same way first, up to the bitcode.
template <typename Serializer>
class Rehearsal final : public Serializer {
public:
  template <typename Target>
  Rehearsal(Operation *source, Target target, const gpu::TargetOptions &options,
            bool showsPasses)
      : Serializer(*source, target, options), showsPasses(showsPasses) {
    Serializer::init();
  }

private:
  LogicalResult optimizeModule(llvm::Module &code, int level) override {
    FailureOr<llvm::TargetMachine *> machine = this->getOrCreateTargetMachine();
    std::optional<llvm::CodeGenOptLevel> known =
        llvm::CodeGenOpt::getLevel(level);
    if (!showsPasses || failed(machine) || !known)
      return Serializer::optimizeModule(code, level);
    (*machine)->setOptLevel(*known);
    optimizeLlvm({&this->getOperation(), this->getTarget(), code}, **machine,
                 level, /*runsSlpVectorizer=*/true);
    return success();
  }

  bool showsPasses;
};
} // namespace

static std::optional<SmallVector<char, 0>>
rehearse(Operation *source, Attribute target, const gpu::TargetOptions &options,
         bool showsPasses) {
  ScopedDiagnosticHandler silence(source->getContext(), [](Diagnostic &) {});
  if (auto nvidia = dyn_cast<NVVM::NVVMTargetAttr>(target))
    return Rehearsal<NVVM::SerializeGPUModuleBase>(source, nvidia, options,
                                                   showsPasses)
        .run();
  return Rehearsal<ROCDL::SerializeGPUModuleBase>(
             source, cast<ROCDL::ROCDLTargetAttr>(target), options, showsPasses)
      .run();
}

LlvmRecorder::LlvmRecorder(StepRecorder &steps)
    : steps(steps), hook(&gpu::TargetAttrInterface::Concept::serializeToObject,
                         std::bind_front(&LlvmRecorder::serialize, this)) {}

void LlvmRecorder::startPass() {
  hasTranslated = false;
  for (StringRef name :
       {NVVM::NVVMTargetAttr::name.data(), ROCDL::ROCDLTargetAttr::name.data()})
    if (auto target = AbstractAttribute::lookup(name, &steps.run.context))
      hook.attach(target->get().getInterface<gpu::TargetAttrInterface>());
}

/// The binaries that a pass has made of earlier modules are not written yet, so
/// that the runs on all modules join.
bool LlvmRecorder::follows(Operation *source) {
  if (!steps.isFollowing() || !isa_and_present<gpu::GPUModuleOp>(source) ||
      !steps.running.back()->isProperAncestor(source))
    return false;
  if (!std::exchange(hasTranslated, true))
    steps.noteOwnWork(steps.running.back());
  return steps.changes.knows(source);
}

std::string LlvmRecorder::writeBinary(Operation *source, Attribute target,
                                      StringRef bitcode) {
  OpBuilder builder(source->getContext());
  OwningOpRef<gpu::BinaryOp> binary = gpu::BinaryOp::create(
      builder, source->getLoc(), cast<gpu::GPUModuleOp>(source).getName(),
      /*offloadingHandler=*/nullptr,
      ArrayRef<Attribute>(
          gpu::ObjectAttr::get(target, gpu::CompilationTarget::Offload,
                               builder.getStringAttr(bitcode))));
  steps.isPatched = true;
  return steps.write(*binary);
}

void LlvmRecorder::addOwnWork(Operation *source, Attribute target,
                              StringRef bitcode) {
  const std::string &path = steps.changes.getPath(source);
  steps.writer.addOwnWork({path, writeBinary(source, target, bitcode)}, path);
}

LlvmRecorder::Object
LlvmRecorder::serialize(function_ref<Object()> original, Attribute target,
                        Operation *source, const gpu::TargetOptions &options) {
  bool showsPasses = steps.options.tracesLlvm;
  bool keepsBitcode =
      options.getCompilationTarget() == gpu::CompilationTarget::Offload;
  hasSkipped = false;
  if ((showsPasses || !keepsBitcode) && follows(source)) {
    auto pause = steps.pauseClock();
    llvm::SaveAndRestore rehearsing(isRehearsing, true);
    Object bitcode = rehearse(source, target, options, showsPasses);
    if (bitcode && !showsPasses)
      addOwnWork(source, target, {bitcode->data(), bitcode->size()});
    steps.run.startLap();
  }
  if (!hasSkipped)
    return original();
  emitError(source->getLoc())
      << "upstream's serializer cannot leave out a pass of LLVM";
  return std::nullopt;
}

/// Whether it only runs other passes, or manages their analyses.
static bool isLlvmPlumbing(StringRef className) {
  return llvm::isSpecialPass(
      className, {"PassManager", "PassAdaptor", "DevirtSCCRepeatedPass",
                  "ModuleInlinerWrapperPass", "RequireAnalysisPass",
                  "InvalidateAnalysisPass"});
}

void LlvmRecorder::optimize(function_ref<void()> transform,
                            const OptimizeLlvmAction &action) {
  const TranslatedKernels &kernels = action.kernels;
  if (!steps.options.tracesLlvm || !follows(kernels.source))
    return transform();
  steps.run.startLap();
  std::string path = steps.changes.getPath(kernels.source), bitcode;
  {
    auto pause = steps.pauseClock();
    bitcode = writeBitcode(kernels.module);
    addOwnWork(kernels.source, kernels.target, bitcode);
  }

  // LLVM asks whether to run a pass, unless it requires that.
  std::vector<double> starts;
  bool wasAsked = false;
  auto begin = [&](StringRef className) {
    StringRef known = action.callbacks.getPassNameForClassName(className);
    StringRef name = known.empty() ? className : known;
    starts.push_back(steps.getSeconds());
    bool isSkipped = steps.isSkipped(steps.beginInner(name, path, [&] {
      return Step{
          .name = name.str(),
          .nesting = {std::make_shared<Anchor>(Anchor{llvmAnchor.str(), {}})}};
    }));
    hasSkipped |= isSkipped;
    return !isSkipped;
  };
  auto end = [&](StringRef className, bool mayHaveChanged) {
    if (isLlvmPlumbing(className))
      return;
    double seconds = steps.getSeconds() - starts.back();
    starts.pop_back();
    auto pause = steps.pauseClock();
    std::string now = mayHaveChanged ? writeBitcode(kernels.module) : "";
    if (!mayHaveChanged || now == bitcode)
      return steps.writer.end(std::nullopt, seconds);
    bitcode = std::move(now);
    steps.writer.end(
        Patch{path, writeBinary(kernels.source, kernels.target, bitcode)},
        seconds);
  };
  llvm::PassInstrumentationCallbacks &callbacks = action.callbacks;
  callbacks.registerShouldRunOptionalPassCallback(
      [&](StringRef className, const llvm::Any &) {
        if (isLlvmPlumbing(className))
          return true;
        wasAsked = begin(className);
        return wasAsked;
      });
  callbacks.registerBeforeNonSkippedPassCallback(
      [&](StringRef className, const llvm::Any &) {
        if (!isLlvmPlumbing(className) && !std::exchange(wasAsked, false) &&
            !begin(className) && !isRehearsing)
          kernels.module.getContext().emitError(
              "the pass '" + callbacks.getPassNameForClassName(className) +
              "' is required, and cannot be left out");
      });
  callbacks.registerBeforeSkippedPassCallback(
      [&](StringRef className, const llvm::Any &) {
        end(className, /*mayHaveChanged=*/false);
      });
  callbacks.registerAfterPassCallback([&](StringRef className,
                                          const llvm::Any &,
                                          const llvm::PreservedAnalyses &kept) {
    end(className, !kept.areAllPreserved());
  });
  callbacks.registerAfterPassInvalidatedCallback(
      [&](StringRef className, const llvm::PreservedAnalyses &) {
        end(className, /*mayHaveChanged=*/true);
      });
  transform();
}
