#include "DeviceProgram.h"

#include "Emit/Emit.h"
#include "Runtime/Npy.h"
#include "Support/Files.h"
#include "Support/WriteFailure.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

#include <unistd.h>

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;
using llvm::createStringError;
using llvm::Expected;

Expected<DeviceProgram> DeviceProgram::create(Operation *root,
                                              const Conditions &conditions) {
  if (!root)
    return createStringError("what the steps leave cannot be read here");
  std::string problem = "the IR is no module", bundle;
  ScopedDiagnosticHandler collector(
      root->getContext(),
      [&](Diagnostic &diagnostic) { problem = diagnostic.str(); });
  llvm::raw_string_ostream os(bundle);
  auto module = dyn_cast<ModuleOp>(root);
  if (!module || failed(emitArtifact(module, Artifact::Bundle, os)))
    return createStringError("what the steps leave cannot run on a device: " +
                             problem);
  return DeviceProgram(std::move(bundle), conditions);
}

constexpr int notFoundStatus = 127;

/// Returns the exit status of the command, whose output goes to the log.
static int runToEnd(const std::vector<std::string> &command) {
  std::string problem = "cannot find " + command.front();
  bool isAbsent = true;
  int status = -1;
  if (auto program = llvm::sys::findProgramByName(command.front()))
    status = llvm::sys::ExecuteAndWait(
        *program, llvm::to_vector_of<StringRef>(command), /*Env=*/std::nullopt,
        {std::nullopt, "/dev/stderr", std::nullopt}, /*SecondsToWait=*/0,
        /*MemoryLimit=*/0, &problem, &isAbsent);
  if (status < 0)
    llvm::errs() << "error: " << problem << "\n";
  return isAbsent ? notFoundStatus : status < 0 ? 1 : status;
}

static std::string getComplaint(const ContainedResult &result) {
  StringRef log = result.log;
  StringRef error = log.split("error: ").second;
  if (error.empty())
    return "cg-run " + result.describeEnd();
  return error.split('\n').first.str();
}

Expected<ContainedResult> DeviceProgram::run(
    function_ref<DataOptions(const std::string &)> prepare, bool benchmark,
    function_ref<std::string(const std::string &)> collect) const {
  constexpr double longestSeconds = 300;
  constexpr int absentStatus = 2;
  ContainedResult result = runContained(
      {.time = {.least = longestSeconds}}, [&](Container &container) {
        const std::string &folder = container.folder;
        std::vector<std::string> command = runner;
        if (runner.empty()) {
          command = {conditions->runTool, folder + "/bundle",
                     "--json=" + folder + "/json"};
          noteWriteFailure(writeFileAtomically(command[1], bundle));
        }
        command.push_back("--device=" + conditions->device);
        if (benchmark)
          command.emplace_back("--benchmark");
        llvm::append_range(command, prepare(folder).toArguments());
        exitOnWriteFailure();
        int status = runToEnd(command);
        if (status == 0)
          writeAll(STDOUT_FILENO, collect(folder));
        return status;
      });
  // Its status does not tell a missing device from a fault.
  if (!runner.empty() && !result.hasSucceeded())
    return createStringError(runner.front() + " " + result.describeEnd() +
                             ":\n" + StringRef(result.log).rtrim());
  if (result.end == ContainedResult::End::Exited &&
      (result.code == absentStatus || result.code == notFoundStatus))
    return createStringError("cannot use --device=" + conditions->device +
                             ": " + getComplaint(result));
  return result;
}

static std::string getDataPath(const std::string &folder, StringRef kind,
                               size_t index) {
  return llvm::formatv("{0}/{1}{2}.npy", folder, kind, index);
}

/// Takes a line with the type, and then the bytes, from the front of `rest`.
static std::optional<HostTensor> takeTensor(StringRef &rest) {
  auto [line, bytes] = rest.split('\n');
  std::optional<HostType> type = HostType::parse(line);
  if (!type || type->getNumBytes() > bytes.size())
    return std::nullopt;
  rest = bytes.drop_front(type->getNumBytes());
  return HostTensor{*type, {bytes.begin(), rest.begin()}};
}

Expected<CallResult> DeviceProgram::call(const Signature &signature,
                                         const Call &data) const {
  std::vector<const Port *> outputs = signature.getOutputs();
  auto prepare = [&](const std::string &folder) {
    DataOptions flags;
    flags.function = signature.name;
    flags.constants = conditions->data.constants;
    for (auto [index, argument] : llvm::enumerate(signature.arguments)) {
      if (!argument.isInput)
        continue;
      std::string bytes, path = getDataPath(folder, "in", index);
      llvm::raw_string_ostream os(bytes);
      writeNpy(data.readArgument(index), os);
      noteWriteFailure(writeFileAtomically(path, bytes));
      flags.inputs.push_back("@" + path);
    }
    for (size_t index = 0; index < outputs.size(); ++index)
      flags.outputs.push_back("@" + getDataPath(folder, "out", index));
    return flags;
  };
  auto collect = [&](const std::string &folder) {
    std::string bytes;
    for (auto [index, port] : llvm::enumerate(outputs))
      if (auto tensor = llvm::expectedToOptional(
              readNpy(getDataPath(folder, "out", index), port->element)))
        bytes +=
            tensor->type.str() + "\n" + llvm::toStringRef(tensor->bytes).str();
    return bytes;
  };
  Expected<ContainedResult> result = run(prepare, /*benchmark=*/false, collect);
  if (!result)
    return result.takeError();
  if (!result->hasSucceeded()) {
    // A check that fails, a fault or a time-out is the program's doing.
    StringRef log = result->log;
    bool isRefusal = log.contains("cg-run: error: ") &&
                     !log.contains_insensitive("illegal") &&
                     !log.contains_insensitive("misaligned") &&
                     !log.contains("DEVICE_LOST");
    if (isRefusal)
      return createStringError("cannot run on " + conditions->device + ": " +
                               getComplaint(*result));
    return CallResult{.kind = CallResult::Kind::Faulted,
                      .problem = getComplaint(*result),
                      .notes = {log.trim().split('\n').first.str()},
                      .faultKind = "device fault"};
  }
  CallResult ended{.kind = CallResult::Kind::Finished};
  StringRef rest = result->output;
  while (std::optional<HostTensor> tensor = takeTensor(rest))
    ended.outputs.push_back(std::move(*tensor));
  if (ended.outputs.size() != outputs.size())
    return createStringError("cannot read the outputs that cg-run wrote");
  return ended;
}

/// Other work on the machine only ever adds time, so the least counts.
static double getLeastTime(const llvm::json::Object &timed) {
  const llvm::json::Object *time = timed.getObject("time");
  return time ? time->getNumber("min_us").value_or(0) : 0;
}

static std::vector<const llvm::json::Object *>
getObjects(const llvm::json::Object *parent, StringRef key) {
  std::vector<const llvm::json::Object *> objects;
  if (const llvm::json::Array *array = parent ? parent->getArray(key) : nullptr)
    for (const llvm::json::Value &value : *array)
      if (value.getAsObject())
        objects.push_back(value.getAsObject());
  return objects;
}

Expected<DeviceProgram::Times> DeviceProgram::time() const {
  auto prepare = [&](const std::string &) {
    DataOptions flags = conditions->data;
    flags.outputs = flags.expectedOutputs = {};
    return flags;
  };
  auto collect = [](const std::string &folder) {
    auto file = llvm::MemoryBuffer::getFile(folder + "/json");
    return file ? (*file)->getBuffer().str() : "";
  };
  Expected<ContainedResult> result = run(prepare, /*benchmark=*/true, collect);
  if (!result)
    return result.takeError();
  if (!result->hasSucceeded())
    return createStringError("cannot time the program: " +
                             getComplaint(*result));
  Expected<llvm::json::Value> report = llvm::json::parse(result->output);
  if (!report)
    return report.takeError();
  Times times;
  for (const auto *function : getObjects(report->getAsObject(), "functions")) {
    times[""] += getLeastTime(*function);
    for (const auto *launch : getObjects(function, "launches"))
      times[launch->getString("kernel").value_or("?").str()] +=
          getLeastTime(*launch);
  }
  return times;
}
