#include "Optimizer.h"

#include "llvm/Passes/PassBuilder.h"

void cg::optimizeLlvm(TranslatedKernels kernels, llvm::TargetMachine &machine,
                      unsigned level, bool runsSlpVectorizer) {
  using Level = llvm::OptimizationLevel;
  mlir::MLIRContext *context = kernels.source->getContext();
  llvm::PassInstrumentationCallbacks callbacks;
  auto run = [&] {
    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager components;
    llvm::ModuleAnalysisManager modules;
    llvm::PipelineTuningOptions tuning;
    tuning.SLPVectorization = runsSlpVectorizer;
    llvm::PassBuilder builder(&machine, tuning, /*PGOOpt=*/std::nullopt,
                              context->hasActionHandler() ? &callbacks
                                                          : nullptr);
    builder.registerLoopAnalyses(loops);
    builder.registerFunctionAnalyses(functions);
    builder.registerCGSCCAnalyses(components);
    builder.registerModuleAnalyses(modules);
    builder.crossRegisterProxies(loops, functions, components, modules);
    builder
        .buildPerModuleDefaultPipeline(
            std::array{Level::O0, Level::O1, Level::O2, Level::O3}.at(level))
        .run(kernels.module, modules);
  };
  context->executeAction<OptimizeLlvmAction>(run, {kernels.source}, kernels,
                                             callbacks);
}
