#include "RunBundle.h"

#include "Errors.h"
#include "Execution.h"
#include "llvm/Support/JSON.h"

using namespace cg;
using namespace llvm;

static json::Value timingToJson(const Timing &timing) {
  return json::Object{{"median_us", timing.median * 1e6},
                      {"min_us", timing.min * 1e6},
                      {"max_us", timing.max * 1e6},
                      {"runs", timing.runs}};
}

static json::Value launchToJson(const LaunchRecord &launch) {
  const DeviceKernel &kernel = launch.kernel;
  json::Object object{
      {"kernel", kernel.name},
      {"format", kernel.format},
      {"grid", json::Array(launch.grid)},
      {"block", json::Array(launch.block)},
      {"shared_bytes", kernel.staticSharedBytes + launch.dynamicSharedBytes}};
  if (kernel.privateBytes)
    object["private_bytes"] = *kernel.privateBytes;
  if (kernel.registers)
    object["registers"] = *kernel.registers;
  if (launch.timing)
    object["time"] = timingToJson(*launch.timing);
  return object;
}

static json::Value executionToJson(StringRef name, const Execution &execution,
                                   bool passed) {
  json::Object object{
      {"name", name.str()},
      {"passed", passed},
      {"checks", execution.checks},
      {"failed_checks", json::Array(execution.failedChecks)},
      {"launches", json::Array(map_range(execution.launches, launchToJson))}};
  if (execution.timing)
    object["time"] = timingToJson(*execution.timing);
  return object;
}

static void printTimings(StringRef name, const Execution &execution,
                         raw_ostream &out) {
  const Timing &total = *execution.timing;
  out << formatv("{0}: {1:F2} us (median; {2:F2} to {3:F2} over {4} runs)\n",
                 name, total.median * 1e6, total.min * 1e6, total.max * 1e6,
                 total.runs);
  for (const LaunchRecord &launch : execution.launches) {
    const DeviceKernel &kernel = launch.kernel;
    out << formatv("  {0}: {1:F2} us, grid {2:$[,]}, block {3:$[,]}",
                   kernel.name, launch.timing->median * 1e6,
                   iterator_range(launch.grid), iterator_range(launch.block));
    if (kernel.registers)
      out << ", " << *kernel.registers << " registers";
    out << ", " << kernel.staticSharedBytes + launch.dynamicSharedBytes
        << " shared bytes";
    if (kernel.privateBytes)
      out << ", " << *kernel.privateBytes << " private bytes";
    out << "\n";
  }
}

namespace {
class BundleRun {
public:
  BundleRun(const BundleRunOptions &options, raw_ostream &out, raw_ostream &err)
      : options(options), out(out), err(err) {}

  /// Returns whether every function passed.
  Expected<bool> runAll();

  json::Object report;

private:
  Error openDeviceOnce();
  Expected<bool> runProgram(const HostProgram &program, json::Array &reports);

  const BundleRunOptions &options;
  raw_ostream &out, &err;
  Bundle bundle;
  std::unique_ptr<Device> device;
};
} // namespace

/// For a bundle without kernels.
static Expected<std::unique_ptr<Device>> openAnyDevice(StringRef library) {
  for (const Launcher &launcher : getLaunchers())
    if (auto device = expectedToOptional(launcher.openDevice(library, 0)))
      return std::move(*device);
  return make_error<UnavailableError>(
      "there is no device; cg-run --list-devices says why");
}

Error BundleRun::openDeviceOnce() {
  if (device)
    return Error::success();
  StringRef name = options.device;
  if (name.empty() && !bundle.modules.empty())
    name = bundle.modules.front().api;
  CG_TRY((name.empty() ? openAnyDevice(options.driverLibrary)
                       : openDevice(name, options.driverLibrary))
             .moveInto(device));
  for (const KernelModule &module : bundle.modules)
    if (module.api != name.split(':').first)
      return failWith("the bundle is for {0}, and cannot run on {1}",
                      module.api, name);
  report["device"] = json::fixUTF8(device->getInfo().name);
  report["arch"] = device->getInfo().arch;
  return Error::success();
}

Expected<bool> BundleRun::runProgram(const HostProgram &program,
                                     json::Array &reports) {
  const Signature &signature = program.signature;
  // Bad data is the same error on any machine, so it is looked for first.
  Call call;
  CG_TRY(prepareCall(signature, options.data).moveInto(call));
  CG_TRY(openDeviceOnce());
  Execution execution;
  CG_TRY(execute(bundle, program, call, *device, options.benchmark, out)
             .moveInto(execution));

  DataOptions data = options.data;
  bool isQuiet = options.benchmark && data.outputs.empty();
  if (isQuiet && !execution.outputs.empty())
    data.outputs = {skippedOutput.str()};
  bool passed = false;
  CG_TRY(
      reportOutputs(signature, execution.outputs, data, out).moveInto(passed));
  for (const std::string &failure : execution.failedChecks)
    err << failure << "\n";
  passed &= execution.failedChecks.empty();
  if (execution.checks)
    out << formatv("{0}: {1} of {2} passed\n", signature.name,
                   execution.checks - execution.failedChecks.size(),
                   countOf(execution.checks, "check"));
  if (execution.timing)
    printTimings(signature.name, execution, out);
  reports.push_back(executionToJson(signature.name, execution, passed));
  return passed;
}

Expected<bool> BundleRun::runAll() {
  CG_TRY(readBundle(options.bundlePath).moveInto(bundle));
  std::vector<FunctionChoice> choices;
  choices.reserve(bundle.programs.size());
  for (const HostProgram &program : bundle.programs)
    choices.push_back({program.signature.name, program.isSelfCheck});
  std::vector<size_t> selected;
  CG_TRY(selectFunctions(choices, options.data).moveInto(selected));

  bool allPassed = true;
  json::Array functions;
  for (size_t index : selected) {
    bool passed = false;
    CG_TRY(runProgram(bundle.programs[index], functions).moveInto(passed));
    allPassed &= passed;
  }
  report["functions"] = std::move(functions);
  return allPassed;
}

RunStatus cg::runBundle(const BundleRunOptions &options, raw_ostream &out,
                        raw_ostream &err) {
  auto fail = [&](Error error) {
    bool unavailable = error.isA<UnavailableError>();
    out.flush();
    handleAllErrors(std::move(error), [&](const ErrorInfoBase &each) {
      err << "cg-run: error: " << each.message() << "\n";
    });
    return unavailable ? RunStatus::Unavailable : RunStatus::Failed;
  };
  BundleRun run(options, out, err);
  Expected<bool> passed = run.runAll();
  if (!passed)
    return fail(passed.takeError());
  if (!options.jsonPath.empty()) {
    out.flush();
    run.report["format"] = 1;
    run.report["passed"] = *passed;
    std::string text = formatv("{0:2}\n", json::Value(std::move(run.report)));
    if (Error error = writeFile(options.jsonPath, text))
      return fail(std::move(error));
  }
  return *passed ? RunStatus::Passed : RunStatus::Failed;
}

void cg::listDevices(StringRef driverLibrary, raw_ostream &out) {
  for (const Launcher &launcher : getLaunchers()) {
    auto devices = launcher.listDevices(driverLibrary);
    if (!devices) {
      out << "no " << launcher.api
          << " device: " << toString(devices.takeError()) << "\n";
      continue;
    }
    for (auto [ordinal, info] : enumerate(*devices))
      out << formatv("{0}:{1}\t{2}\t{3}\t{4:N} MiB\t{5:N} shared bytes\n",
                     launcher.api, ordinal, info.name, info.arch,
                     info.memoryBytes >> 20, info.maxSharedBytes);
  }
}
