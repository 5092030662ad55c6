#include "Passes.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

LogicalResult cg::runImportPasses(ModuleOp module) {
  PassManager manager(module->getName());
  manager.addPass(createImportIreePass());
  manager.addPass(createImportRocmlirPass());
  manager.addPass(createFillElidedPass());
  return manager.run(module);
}
