#include "LastState.h"

#include "InnerCut.h"
#include "NextCommands.h"
#include "OptRun.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

/// Those that no dialect owns pass through, as in a plain run.
static std::unique_ptr<FallbackAsmResourceMap>
readForeignResources(const RunSetup &setup, StringRef resources) {
  std::unique_ptr<MLIRContext> context = setup.makeContext();
  ScopedDiagnosticHandler silence(context.get(), [](Diagnostic &) {});
  FailureOr<Input> read =
      readInput(makeSources("{-#" + resources.str() + "#-}"), *context, {});
  return succeeded(read) ? std::move(read->resources)
                         : std::make_unique<FallbackAsmResourceMap>();
}

static Expected<int>
finishHere(const OptRequest &request, const SharedIR &root,
           std::unique_ptr<FallbackAsmResourceMap> resources, raw_ostream &os) {
  if (!root)
    return createStringError("what the steps leave cannot be read here");
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler printer(sources, root->getContext());
  return writeResult(request, {root->clone(), {}, std::move(resources)}, os);
}

static Expected<int> finishInTool(const Trace &trace, size_t state,
                                  raw_ostream &os) {
  OpPrintingFlags flags;
  std::optional<std::string> text =
      trace.getText(state, {.generic = flags.shouldPrintGenericOpForm(),
                            .locations = flags.shouldPrintDebugInfo()});
  if (!text)
    return createStringError("the tool cannot print what the steps leave");
  os << *text;
  return 0;
}

Expected<int> cg::writeLastState(const OptRequest &request,
                                 const RunSetup &setup,
                                 RunSetup::Selection selection, TestCase &test,
                                 StringRef resources, raw_ostream &os) {
  Trace trace = test.getTrace().expand();
  Slice &slice = selection.slice;
  bool wantsSnapshot = !request.snapshotFile.empty();
  size_t state = slice.innerStop ? findState(trace, *slice.innerStop)
                                 : trace.countPassed();
  Resumption resumption;
  if (slice.innerStop && (wantsSnapshot || !request.action))
    if (Error error =
            findResumption(setup, test, *slice.innerStop, wantsSnapshot)
                .moveInto(resumption))
      return error;
  if (wantsSnapshot) {
    std::vector<Step> &steps = slice.remaining.steps;
    steps.insert(steps.begin(), resumption.rest.steps.begin(),
                 resumption.rest.steps.end());
    Expected<std::string> text =
        makeSnapshotOf(request, trace, state, slice.remaining);
    if (Error error = text ? writeOutputFile(request.snapshotFile, *text)
                           : text.takeError())
      return error;
  }
  if ((selection.conditions.baseline || !request.viewers.empty()) &&
      request.outputName == "-" && !request.action)
    return 0;
  if (!request.action && !resumption.comment.empty()) {
    if (request.config.shouldEmitBytecode())
      return createStringError(
          "this cut needs a comment, which bytecode cannot hold");
    os << resumption.comment;
  }
  return request.action || setup.toolCommand.empty()
             ? finishHere(request, trace.getIR(state),
                          readForeignResources(setup, resources), os)
             : finishInTool(trace, state, os);
}
