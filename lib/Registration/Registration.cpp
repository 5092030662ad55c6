#include "cg/Registration/Registration.h"

#include "Dialect/CgDialect.h"
#include "Dialect/CheckBufferization.h"
#include "Dialect/Hopper.h"
#include "Foreign/Compilers.h"
#include "Foreign/Passes.h"
#include "Interpreter/InputDialects.h"
#include "Passes/Preprocess/Passes.h"
#include "Pipelines/Named/NamedPipelines.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"

const char *cg::getVersion() { return CG_VERSION; }

void cg::registerDialects(mlir::DialectRegistry &registry) {
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllGPUToLLVMIRTranslations(registry);
  registry.insert<CgDialect, hopper::HopperDialect>();
  registerCheckBufferization(registry);
}

void cg::registerPasses() {
  mlir::registerAllPasses();
  registerImportPasses();
  registerCodegen();
  registerForeignCompilers();
  addIreeInterpreterOps();
  interp::addInputConversion([](mlir::OpPassManager &manager) {
    for (auto *create :
         {createImportIreeForInterpreter, createImportRocmlirPass,
          createFillElidedPass, createKeepTosaSpecialValuesPass})
      manager.addPass(create());
  });
}
