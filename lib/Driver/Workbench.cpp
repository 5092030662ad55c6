#include "cg/Workbench/Workbench.h"

#include "InterpretAction.h"
#include "ReportViewer.h"
#include "cg/Driver/ReduceMain.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

int cg::workbenchMain(int argc, char **argv, Tool tool,
                      llvm::ArrayRef<FinalAction *> actions) {
  llvm::StringRef optName = tool.name;
  std::string reduceName = getReducerName(optName);
  // The reducer starts itself again by this path, which has no links in it.
  std::string program = llvm::sys::fs::getMainExecutable(argv[0], nullptr);
  if (llvm::sys::path::filename(program) == reduceName) {
    tool.name = reduceName;
    tool.overview = reducerOverview;
    return reduceMain(argc, argv, tool, optName);
  }

  std::unique_ptr<FinalAction> interpret = createInterpretAction();
  std::unique_ptr<RunViewer> report = createReportViewer();
  std::vector<FinalAction *> allActions = actions;
  allActions.push_back(interpret.get());
  return optMain(argc, argv, tool, allActions, report.get());
}
