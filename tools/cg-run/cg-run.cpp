#include "Runtime/RunBundle.h"
#include "Support/CommandFiles.h"
#include "Support/Files.h"
#include "Support/Signals.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"

#include <cmath>
#include <csignal>
#include <unistd.h>

namespace cl = llvm::cl;

static int fail(const llvm::Twine &message) {
  llvm::errs() << "cg-run: error: " << message << "\n";
  return int(cg::RunStatus::Failed);
}

/// A driver that waits for a kernel cannot be made to return, so the process
/// ends, which also ends the kernel.
static void endAfter(double seconds) {
  std::signal(SIGALRM, [](int) {
    cg::writeAll(STDERR_FILENO, "cg-run: error: the run has outlasted its "
                                "limit; --timeout sets another\n");
    _exit(int(cg::RunStatus::Failed));
  });
  cg::raiseAlarmAfter(seconds);
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  llvm::setBugReportMsg("cg-run crashed; the stack below shows whether it was "
                        "in the driver.\n");
  cl::OptionCategory category("Run options");
  cl::opt<std::string> bundle(cl::Positional, cl::desc("<bundle>"),
                              cl::cat(category));
  cl::opt<std::string> device(
      "device",
      cl::desc("cuda, hip or vulkan, with :N for a device other than the "
               "first (default: the kind that the bundle is for)"),
      cl::value_desc("name"), cl::cat(category));
  cl::opt<std::string> driver("driver-library",
                              cl::desc("The driver's shared library"),
                              cl::value_desc("path"), cl::cat(category));
  cl::opt<bool> benchmark("benchmark",
                          cl::desc("Time the function and each of its kernels"),
                          cl::cat(category));
  cl::opt<std::string> json("json", cl::desc("Write the result for scripts"),
                            cl::value_desc("file"), cl::cat(category));
  cl::opt<double> timeout(
      "timeout", cl::desc("Fail if the run takes longer (default: 3600)"),
      cl::value_desc("seconds"), cl::init(3600), cl::cat(category));
  cl::opt<bool> listDevices("list-devices", cl::desc("List the devices"),
                            cl::cat(category));
  cl::HideUnrelatedOptions({&category, &cg::registerDataFlags()});
  cl::SetVersionPrinter(
      [](llvm::raw_ostream &os) { os << "cg-run version " CG_VERSION "\n"; });
  if (std::vector<std::string> arguments;
      !cg::parseFlags(argc, argv, "cg-run",
                      "Runs a bundle from cg-opt --emit=bundle\n", arguments))
    return int(cg::RunStatus::Failed);

  if (std::isnan(timeout) || timeout <= 0)
    return fail("--timeout has to be positive");
  cg::declareInput("the bundle", bundle);
  cg::declareInput("--driver-library", driver);
  cg::declareOutput("--json", json);
  cg::getDataFlags().declareFiles();
  if (llvm::Error error = cg::checkDeclaredFiles())
    return fail(toString(std::move(error)));
  endAfter(timeout);

  cg::RunStatus status = cg::RunStatus::Passed;
  if (listDevices)
    cg::listDevices(driver, llvm::outs());
  else if (bundle.empty())
    return fail("give a bundle, or --list-devices");
  else
    status = cg::runBundle(
        {bundle, device, driver, json, benchmark, cg::getDataFlags()},
        llvm::outs(), llvm::errs());
  llvm::outs().flush();
  if (std::error_code error = llvm::outs().error()) {
    llvm::outs().clear_error();
    return fail("cannot write to standard output: " + error.message());
  }
  return int(status);
}
