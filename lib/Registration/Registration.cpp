#include "cg/Registration/Registration.h"

#include "cg/Dialect/CgDialect.h"
#include "cg/Dialect/CheckBufferization.h"
#include "cg/Dialect/Hopper.h"
#include "cg/Import/Passes.h"
#include "cg/Pipelines/NamedPipelines.h"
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
}
