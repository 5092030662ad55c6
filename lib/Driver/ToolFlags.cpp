#include "ToolFlags.h"

#include "Support/Command.h"
#include "Support/Lexer.h"
#include "Support/Text.h"
#include "Trace/ToolCommand.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace cg;

static StringRef getNameOfFlag(StringRef word) {
  return word.starts_with("-") ? word.ltrim('-').split('=').first : "";
}

void cg::handFlagsToTool(std::vector<std::string> &arguments) {
  auto isUnknown = [](StringRef word) {
    StringRef name = getNameOfFlag(word);
    return !name.empty() && llvm::isAlpha(name.front()) &&
           !llvm::cl::getRegisteredOptions().contains(name);
  };
  if (llvm::none_of(arguments, isUnknown))
    return;
  std::vector<std::string> own, theirs;
  for (const std::string &word : arguments) {
    StringRef name = getNameOfFlag(word);
    bool isTheirs = isUnknown(word) || PassInfo::lookup(name) ||
                    PassPipelineInfo::lookup(name);
    (isTheirs ? theirs : own).push_back(word);
  }
  auto tool = llvm::find_if(
      own, [](StringRef word) { return getNameOfFlag(word) == "tool"; });
  if (tool != own.end() && !StringRef(*tool).contains('='))
    ++tool;
  if (tool == own.end())
    return;
  *tool += " " + shellJoin(theirs);
  arguments = std::move(own);
}

/// The steps that the tool makes of `flags`.
static std::vector<Step> askForSteps(ArrayRef<std::string> command,
                                     std::vector<std::string> flags) {
  flags.insert(flags.end(), {"--dump-pass-pipeline", "-o=/dev/null"});
  std::string log = runTool(command, flags, "", {.time = {.least = 30}}).log;
  Lexer lexer(StringRef(log).split(" passes:\n").second);
  if (lexer.peek() != "(")
    return {};
  std::string root = lexer.getToken().str();
  auto pipeline = llvm::expectedToOptional(
      Pipeline::parseForeign(root + lexer.takeGroup().str()));
  return pipeline ? pipeline->steps : std::vector<Step>();
}

static std::optional<std::string>
takePassFlags(std::vector<std::string> &command) {
  auto flags = llvm::find_if(
      command, [](StringRef word) { return getNameOfFlag(word).size() > 1; });
  std::vector<std::string> rest(command.begin(), flags), steps;
  if (flags == command.end() || askForSteps(command, {}).empty())
    return std::nullopt;
  for (const std::string &word : llvm::make_range(flags, command.end())) {
    auto [name, options] = StringRef(word).ltrim('-').split('=');
    // A flag that loads passes comes before them.
    std::vector<Step> made =
        word.starts_with("-") ? askForSteps(rest, {word}) : std::vector<Step>();
    if (made.empty()) {
      rest.push_back(word);
      continue;
    }
    // A named pipeline stays one step.
    Step step =
        made.size() == 1 && made.front().name == name ? made.front() : Step();
    step.name = name;
    step.options = {};
    if (!options.empty())
      step.options.push_back(options.str());
    steps.push_back(step.getText());
  }
  command = std::move(rest);
  return llvm::join(steps, ",");
}

std::optional<std::string> cg::takePipelineFlag(std::string &line) {
  std::vector<std::string> command = llvm::cantFail(parseCommand(line, "tool"));
  std::optional<std::string> pipeline;
  for (auto word = command.begin() + 1; word != command.end(); ++word) {
    auto [name, value] = StringRef(*word).ltrim('-').split('=');
    if (name != "pass-pipeline")
      continue;
    bool valueFollows = value.empty() && word + 1 != command.end();
    pipeline = valueFollows ? word[1] : value.str();
    command.erase(word, word + 1 + valueFollows);
    break;
  }
  if (!pipeline)
    pipeline = takePassFlags(command);
  if (pipeline)
    line = shellJoin(command);
  return pipeline;
}
