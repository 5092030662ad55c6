#include "ReproCommands.h"

#include "CommandLines.h"
#include "Foreign/Command/Logging.h"
#include "Reduce/Check.h"
#include "Support/Command.h"
#include "Support/Files.h"
#include "Support/Text.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace cg;
namespace fs = llvm::sys::fs;

ReproCommands::ReproCommands(ArrayRef<std::string> arguments,
                             StringRef reduceName, StringRef optName,
                             const Setup &setup)
    : reduceName(reduceName), optName(optName), setup(setup),
      ownPath(fs::getMainExecutable(arguments.front().c_str(), nullptr)),
      loadFlags(keepLoadFlags(arguments)),
      interpreterFlags(keepInterpreterFlags(arguments)) {
  // A repro is replayed from anywhere.
  for (std::string &flag : loadFlags)
    if (auto [name, path] = StringRef(flag).split('='); !path.empty())
      flag = name.str() + "=" + makeAbsolute(path);
}

std::vector<std::string>
ReproCommands::getCheckFlags(const Repro &repro) const {
  std::vector<std::string> flags = loadFlags;
  llvm::append_range(flags, interpreterFlags);
  if (setup.isForeign() && setup.command.empty())
    flags.push_back("--tool=" + setup.tool);
  if (getSymptomTraits(setup.symptom).namesCommand)
    flags.push_back("--symptom=" + setup.symptom);
  if (setup.memoryBytes)
    flags.push_back("--memory-limit=" +
                    std::to_string(*setup.memoryBytes >> 20));
  for (auto [flag, text] : {std::pair("--pass-pipeline=", repro.pipeline),
                            {"--baseline-pipeline=", repro.baseline}})
    if (text && findPathOption(*text))
      flags.push_back(flag + *text);
  return flags;
}

std::vector<RunLine> ReproCommands::getRunLines(const Repro &repro) const {
  RunLine check{reduceName.str(), "--check", "%s"};
  llvm::append_range(check, getCheckFlags(repro));
  const RunLine &command = shortCommand.empty() ? setup.command : shortCommand;
  if (!command.empty())
    llvm::append_range(check, withFlags({"--"}, command));
  const Finding &finding = repro.finding;
  if (!getSymptomTraits(finding.symptom).isFailure ||
      finding.symptom == "hang" || repro.repeats > 1 || setup.memoryBytes)
    return {check};

  // The second line needs no reducer. `not` has to be told whether a signal
  // ends the tool, which a wrapper may turn into a status; a shell always does.
  RunLine show{"not"};
  if (finding.symptom == "crash")
    show.insert(show.end(), {"sh", "-c", "\"$@\"; exit $?", "sh"});
  if (!command.empty()) {
    llvm::append_range(show, command);
  } else if (setup.isForeign()) {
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
  if (!setup.command.empty())
    return runContained({},
                        [&](Container &container) {
                          std::string path = container.folder + "/input.mlir";
                          if (writeFileAtomically(path, file))
                            return 1;
                          return execute(withFlags(
                              withFlags(check, {path, "--"}), setup.command));
                        })
        .hasSucceeded();
  if (!runCommandOn(check, file, {}).hasSucceeded())
    return false;

  std::vector<std::string> opt{
      (llvm::sys::path::parent_path(ownPath) + "/" + optName).str()};
  if (setup.isForeign() || !getSymptomTraits(repro->symptom).isFailure ||
      repro->finding.symptom == "hang" || !fs::can_execute(opt.front()))
    return true;
  llvm::append_range(opt, loadFlags);
  check.push_back("--tool=" + shellJoin(opt));
  return runCommandOn(check, file, {}).hasSucceeded();
}
