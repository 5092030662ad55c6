#include "EmitAction.h"
#include "cg/Driver/OptMain.h"
#include "cg/Import/DumpLog.h"
#include "cg/Import/PasteImporter.h"
#include "cg/Interpreter/InterpretAction.h"
#include "cg/Passes/Dispatch/Names.h"
#include "cg/Registration/Registration.h"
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

  std::vector<cg::FinalAction *> actions;
  cg::EmitAction emit;
  actions.push_back(&emit);
  std::unique_ptr<cg::FinalAction> interpret = cg::createInterpretAction();
  actions.push_back(interpret.get());
  std::unique_ptr<cg::RecordedRun> log =
      cg::createLogReader(cg::getFlagCategory());
  return cg::optMain(argc, argv, tool, actions, log.get());
}
