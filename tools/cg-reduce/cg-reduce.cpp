#include "Foreign/PasteImporter.h"
#include "cg/Driver/ReduceMain.h"
#include "cg/Registration/Registration.h"
#include "mlir/IR/DialectRegistry.h"

int main(int argc, char **argv) {
  cg::registerPasses();
  mlir::DialectRegistry registry;
  cg::registerDialects(registry);
  cg::Tool tool{"cg-reduce", cg::getVersion(), cg::reducerOverview, registry};
  cg::PasteImporter importer(cg::getFlagCategory());
  tool.importer = &importer;
  return cg::reduceMain(argc, argv, tool, "cg-opt");
}
