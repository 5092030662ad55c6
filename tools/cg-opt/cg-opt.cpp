#include "EmitAction.h"
#include "Foreign/PasteImporter.h"
#include "Passes/Dispatch/Names.h"
#include "cg/Registration/Registration.h"
#include "cg/Workbench/Workbench.h"
#include "mlir/IR/DialectRegistry.h"

int main(int argc, char **argv) {
  cg::registerPasses();
  mlir::DialectRegistry registry;
  cg::registerDialects(registry);
  cg::Tool tool{"cg-opt", cg::getVersion(),
                "mlir-opt, with GPU pipelines that stop and resume at any step",
                registry};

  cg::PasteImporter importer(cg::getFlagCategory());
  tool.importer = &importer;
  tool.getDispatchNames = cg::getDispatchNames;

  cg::EmitAction emit;
  return cg::workbenchMain(argc, argv, tool, {&emit});
}
