// A dump log: its steps, and the IR around the first few.

#include "Context.h"
#include "Foreign/Log/DumpLog.h"
#include "Target.h"
#include "llvm/ADT/ScopeExit.h"

using namespace cg;
using namespace cg::fuzz;
using namespace llvm;

static bool tryLog(StringRef bytes) {
  constexpr size_t maxSteps = 8;
  static cl::OptionCategory category("log");
  std::unique_ptr<RecordedRun> log = createLogReader(category);
  cl::Option *flag = cl::getRegisteredOptions()["from-log"];
  scope_exit forget([&] { flag->removeArgument(); });
  flag->addOccurrence(0, flag->ArgStr, makeFile(bytes));

  Expected<Pipeline> pipeline = log->readSteps();
  if (!isAccepted(pipeline))
    return false;
  require(!pipeline->steps.empty(), "a log that is read has steps");
  std::unique_ptr<mlir::MLIRContext> context = makeContext();
  for (const Step &step : ArrayRef(pipeline->steps).take_front(maxSteps)) {
    std::string ir;
    raw_string_ostream os(ir);
    if (isAccepted(log->printIR(step.number, step.number % 4, *context, os)))
      require(!ir.empty(), "a step that is extracted has IR");
  }
  return true;
}

static const fuzz::Target logTarget(tryLog);
