// An opt tool with steps, blame and reduction.

#include "cg/Workbench/Workbench.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"

int main(int argc, char **argv) {
  mlir::registerAllPasses();
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  return cg::workbenchMain(
      argc, argv, {"example-opt", "1.0", "An example optimizer", registry});
}
