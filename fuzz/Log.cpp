// A dump log: its steps, and the IR around the first few.

#include "Context.h"
#include "Foreign/Log/LogTrace.h"
#include "Target.h"

using namespace cg;
using namespace cg::fuzz;
using namespace llvm;

static bool tryLog(StringRef bytes) {
  constexpr size_t maxSteps = 8;
  Expected<Log> log = readLog(makeFile(bytes), "log", makeContext, nullptr);
  if (!isAccepted(log))
    return false;
  const Pipeline *pipeline = &log->trace.getPipeline();
  require(!pipeline->steps.empty(), "a log that is read has steps");
  for (const Step &step : ArrayRef(pipeline->steps).take_front(maxSteps)) {
    std::string ir;
    raw_string_ostream os(ir);
    if (isAccepted(log->printDumps(step.number, step.number % 4, os)))
      require(!ir.empty(), "a step that is extracted has IR");
  }
  return true;
}

static const fuzz::Target logTarget(tryLog);
