#include "ReproCommands.h"

#include "cg/Reduce/Check.h"
#include "cg/Support/Text.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace cg;
namespace fs = llvm::sys::fs;

static std::string makeAbsolute(StringRef path) {
  SmallString<128> absolute(path);
  if (!fs::exists(path) || fs::make_absolute(absolute))
    return path.str();
  llvm::sys::path::remove_dots(absolute);
  return std::string(absolute);
}

llvm::Expected<std::string> cg::anchorCommand(StringRef line, StringRef role) {
  llvm::Expected<std::vector<std::string>> command = parseCommand(line, role);
  if (!command)
    return command.takeError();
  if (StringRef(command->front()).contains('/'))
    command->front() = makeAbsolute(command->front());
  return shellJoin(*command);
}

std::optional<std::string> cg::takePipelineFlag(std::string &line) {
  std::vector<std::string> command = llvm::cantFail(parseCommand(line, "tool"));
  for (auto word = command.begin() + 1; word != command.end(); ++word) {
    auto [name, value] = StringRef(*word).ltrim('-').split('=');
    if (name != "pass-pipeline")
      continue;
    bool valueFollows = value.empty() && word + 1 != command.end();
    std::string pipeline = valueFollows ? word[1] : value.str();
    command.erase(word, word + 1 + valueFollows);
    line = shellJoin(command);
    return pipeline;
  }
  return std::nullopt;
}

ReproCommands::ReproCommands(ArrayRef<std::string> arguments,
                             StringRef reduceName, StringRef optName,
                             const Setup &setup)
    : reduceName(reduceName), optName(optName), setup(setup),
      ownPath(fs::getMainExecutable(arguments.front().c_str(), nullptr)) {
  for (size_t i = 1; i < arguments.size(); ++i) {
    auto [name, value] = StringRef(arguments[i]).ltrim('-').split('=');
    if (name == "allow-unregistered-dialect")
      loadFlags.push_back(arguments[i]);
    if (name != "load-pass-plugin" && name != "load-dialect-plugin" &&
        name != "irdl-file")
      continue;
    if (value.empty() && i + 1 < arguments.size())
      value = arguments[++i];
    loadFlags.push_back("--" + name.str() + "=" + makeAbsolute(value));
  }
}

std::vector<std::string>
ReproCommands::getCheckFlags(const Repro &repro) const {
  std::vector<std::string> flags = loadFlags;
  if (setup.isForeign())
    flags.push_back("--tool=" + setup.tool);
  if (symptomNamesCommand(setup.symptom))
    flags.push_back("--symptom=" + setup.symptom);
  if (setup.memoryBytes)
    flags.push_back("--memory-limit=" +
                    std::to_string(*setup.memoryBytes >> 20));
  if (errorToBool(requireConsent(repro, setup, /*isPipelineGiven=*/false)))
    flags.push_back("--pass-pipeline=" + repro.pipeline.value_or(""));
  return flags;
}

std::vector<RunLine> ReproCommands::getRunLines(const Repro &repro) const {
  RunLine check{reduceName.str(), "--check", "%s"};
  llvm::append_range(check, getCheckFlags(repro));
  const Finding &finding = repro.finding;
  if (!finding.step || finding.symptom == "hang" || repro.repeats > 1 ||
      setup.memoryBytes)
    return {check};

  // The second line needs no reducer. `not` has to be told whether a signal
  // ends the tool, which a wrapper may turn into a status; a shell always does.
  RunLine show{"not"};
  if (finding.symptom == "crash")
    show.insert(show.end(), {"sh", "-c", "\"$@\"; exit $?", "sh"});
  if (setup.isForeign()) {
    llvm::append_range(show, llvm::cantFail(parseCommand(setup.tool, "tool")));
    show.insert(show.end(), {"%s", "--pass-pipeline=" + *repro.pipeline});
  } else {
    show.insert(show.end(), {optName.str(), "--run-reproducer", "%s"});
    llvm::append_range(show, loadFlags);
  }
  return {check, show};
}

bool ReproCommands::replay(StringRef file) const {
  llvm::Expected<Repro> repro = parseRepro(file);
  if (!repro)
    return !errorToBool(repro.takeError());
  std::vector<std::string> check{ownPath, "--check"};
  llvm::append_range(check, getCheckFlags(*repro));
  if (setup.repeats && repro->symptom.empty())
    check.push_back("--repeat=" + std::to_string(*setup.repeats));
  if (!runCommandOn(check, file, {}).hasSucceeded())
    return false;

  std::vector<std::string> opt{
      (llvm::sys::path::parent_path(ownPath) + "/" + optName).str()};
  if (setup.isForeign() || repro->finding.pass.empty() ||
      repro->finding.symptom == "hang" || !fs::can_execute(opt.front()))
    return true;
  llvm::append_range(opt, loadFlags);
  check.push_back("--tool=" + shellJoin(opt));
  return runCommandOn(check, file, {}).hasSucceeded();
}
