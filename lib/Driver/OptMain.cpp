#include "cg/Driver/OptMain.h"

#include "CommandLines.h"
#include "DistinctFiles.h"
#include "Foreign/Command/Logging.h"
#include "Foreign/Compilers.h"
#include "OptDriver.h"
#include "Pipelines/GuardedParse.h"
#include "Support/CommandFiles.h"
#include "Support/Files.h"
#include "Support/WriteFailure.h"
#include "Trace/StepRun.h"
#include "cg/Driver/RunViewer.h"
#include "llvm/Support/InitLLVM.h"

#include <unistd.h>

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
namespace cl = llvm::cl;

FinalAction::~FinalAction() = default;

static Error chooseAction(OptRequest &request,
                          ArrayRef<FinalAction *> actions) {
  for (FinalAction *action : actions) {
    if (!action->isRequested())
      continue;
    if (request.action)
      return createStringError(request.action->getFlag() + " and " +
                               action->getFlag() + " exclude each other");
    request.action = action;
  }
  return Error::success();
}

/// Whether the input is a reproducer, and the command line names no steps.
static bool hasOnlyItsOwnSteps(const OptRequest &request) {
  if (request.pipelineFlags.getText() || !isRereadable(request.inputName))
    return false;
  MLIRContext context(MLIRContext::Threading::DISABLED);
  PassManager manager(&context, ModuleOp::getOperationName());
  if (errorToBool(request.pipelineFlags.build(manager, request.config, {})) ||
      !manager.empty())
    return false;
  auto file = llvm::expectedToOptional(readInputFile(request.inputName));
  return file && llvm::expectedToOptional(parseRepro((*file)->getBuffer()))
                     .value_or(Repro())
                     .pipeline;
}

/// Outside of a step, a lack of memory is no crash of anything.
static void exitOnLackOfMemory(const Tool &tool, int status) {
  static const pid_t own = getpid();
  static const int exitStatus = status;
  static const std::string message =
      llvm::formatv("{0}: error: out of memory; this process may use {1} MiB\n",
                    tool.name, getMemoryLimit() >> 20);
  llvm::remove_bad_alloc_error_handler();
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) {
    if (getpid() != own || getCurrentActivity()) {
      writeAll(STDERR_FILENO, "LLVM ERROR: out of memory\n");
      std::abort();
    }
    writeAll(STDERR_FILENO, message);
    _exit(exitStatus);
  });
}

int cg::optMain(int argc, char **argv, const Tool &tool,
                ArrayRef<FinalAction *> actions,
                ArrayRef<RunViewer *> viewers) {
  llvm::InitLLVM initialization(argc, argv);
  registerForeignCompilers();
  PipelineFlags pipelineFlags;
  RunFlags runFlags;
  std::string blameHelp =
      "Name the first step at which a symptom shows. Exits with 0 if one is "
      "named, 1 if it shows at none, 2 on an error, 3 if that is undecided. " +
      getSymptomHelp().str();
  auto blame = declareFlag<cl::opt<std::string>>("blame", "symptom", blameHelp,
                                                 cl::ValueOptional);
  auto listSteps =
      declareFlag<cl::opt<bool>>("list-steps", "",
                                 "Print the numbered steps. Given an input, "
                                 "run them to list their inner steps too");
  auto log = declareFlag<cl::opt<std::string>>(
      "from-log", "file",
      "Take the steps and their IR from a log of -mlir-print-ir-after-all, in "
      "place of running them");
  auto baselineCommand = declareFlag<cl::opt<std::string>>(
      "baseline-command", "command",
      "A command to compare the one after -- with: another version of the "
      "compiler, or other flags");
  auto isolate = declareFlag<cl::opt<bool>>(
      "isolate", "",
      "Run the passes in a child process; the default under --timeout, "
      "--blame, --metrics and --report");
  auto snapshot = declareFlag<cl::opt<std::string>>(
      "snapshot", "file",
      "At the stop, also write the IR and the remaining steps, for "
      "--run-reproducer. With --blame: where to write those");
  std::vector<std::string> command = takeCommand(argc, argv);
  auto [arguments, inputName, outputName] =
      parseCommandLine(argc, argv, tool, registerStockFlags(tool), "blame");

  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(llvm::outs(), nullptr, tool.registry, config));

  llvm::json::Object json;
  OptRequest request{tool,
                     config,
                     pipelineFlags,
                     runFlags,
                     json,
                     inputName,
                     outputName,
                     snapshot,
                     listSteps,
                     getIfGiven(isolate),
                     getIfGiven(blame),
                     getIfGiven(log),
                     command,
                     getIfGiven(baselineCommand)};
  if (blame.getNumOccurrences() > 1)
    return tool.fail(
        createStringError("--blame takes one symptom, and is given " +
                          Twine(blame.getNumOccurrences()) + " times"),
        troubleStatus);
  llvm::copy_if(viewers, std::back_inserter(request.viewers),
                std::mem_fn(&RunViewer::isRequested));
  int errorStatus = request.blame ? troubleStatus : 1;
  watchForWriteFailures(tool.name.str(), errorStatus);
  exitOnParserCrash(errorStatus);
  exitOnLackOfMemory(tool, errorStatus);
  if (Error error =
          joinErrors(pipelineFlags.load(), chooseAction(request, actions)))
    return tool.fail(std::move(error), errorStatus);
  declareInput("the input",
               request.isOfOtherRun() && inputName == "-" ? "" : inputName);
  for (StringRef word :
       llvm::expectedToOptional(expandResponseFiles(command)).value_or(command))
    declareInput("the command",
                 word.starts_with("-") ? word.split('=').second : word);
  declareOutput("-o", outputName, /*mayReplace=*/"the input");
  if (Error error = checkDistinctFiles(arguments, pipelineFlags.getText()))
    return tool.fail(std::move(error), errorStatus);
  if ((listSteps || !request.viewers.empty()) && hasOnlyItsOwnSteps(request))
    config.runReproducer(true);
  request.arguments = pipelineFlags.makeRepeatable(arguments);
  if (Error error = request.check())
    return tool.fail(std::move(error), errorStatus);
  llvm::Expected<int> ending = runOpt(request);
  llvm::outs().flush();
  int status = ending ? *ending : tool.fail(ending.takeError(), errorStatus);
  if (Error error = flushStandardOutput())
    return tool.fail(std::move(error), errorStatus);
  return status;
}
