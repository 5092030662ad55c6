// A dump log: its steps, and the IR around the first few.

#include "Context.h"
#include "Foreign/Log/LogTrace.h"
#include "Target.h"

using namespace cg;
using namespace cg::fuzz;
using namespace llvm;

static bool tryLog(StringRef bytes) {
  constexpr size_t maxSteps = 8;
  Expected<DumpLog> dumps =
      DumpLog::read(makeFile(bytes), "log", /*isComplete=*/false);
  if (!isAccepted(dumps))
    return false;
  Log log =
      traceLog(std::move(*dumps),
               std::make_shared<IRReader>(makeContext, nullptr), makeContext);
  for (const Strand &strand : log.listStrands().parts)
    require(strand.trace.countPassed() <= log.trace.countPassed(),
            "a strand has only steps that passed");
  const Pipeline *pipeline = &log.trace.getPipeline();
  require(!pipeline->steps.empty(), "a log that is read has steps");
  for (const Step &step : ArrayRef(pipeline->steps).take_front(maxSteps)) {
    std::string ir;
    raw_string_ostream os(ir);
    if (isAccepted(log.printDumps(step.number, step.number % 4, os)))
      require(!ir.empty(), "a step that is extracted has IR");
  }
  return true;
}

static const fuzz::Target logTarget(tryLog);
