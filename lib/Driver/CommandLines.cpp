#include "CommandLines.h"

#include "Support/CommandFiles.h"
#include "ToolFlags.h"
#include "cg/Driver/Tool.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace cg;
namespace cl = llvm::cl;

std::vector<std::string> cg::takeCommand(int &argc, char **argv) {
  char **end = argv + argc, **dashes = std::find(argv, end, StringRef("--"));
  if (end - dashes < 3)
    return {};
  argc = dashes - argv;
  return {dashes + 1, end};
}

CommandLine cg::parseCommandLine(int argc, char **argv, const Tool &tool,
                                 StringRef overview, StringRef question) {
  // Upstream's `parseCLIOptions` has these two, but always exits with 1.
  static cl::opt<std::string> input(cl::Positional, cl::desc("<input file>"),
                                    cl::init("-"));
  static cl::opt<std::string> output("o", cl::desc("Output filename"),
                                     cl::value_desc("filename"), cl::init("-"));
  std::vector<std::string> words;
  // A flag may keep a reference to its word.
  static std::vector<std::string> given(argv, argv + argc);
  handFlagsToTool(given);
  auto pointers =
      llvm::map_to_vector(given, [](std::string &word) { return word.data(); });
  if (parseFlags(int(pointers.size()), pointers.data(), tool.name, overview,
                 words))
    return {words, input, output};
  bool isAsked = llvm::any_of(words, [&](StringRef word) {
    return word.starts_with("-") && word.ltrim('-').starts_with(question);
  });
  std::exit(isAsked ? troubleStatus : 1);
}

/// The flags whose names are wanted, with their values.
static std::vector<std::string>
filterFlags(ArrayRef<std::string> arguments,
            function_ref<bool(StringRef)> isWanted) {
  std::vector<std::string> kept;
  for (size_t i = 1; i < arguments.size() && arguments[i] != "--"; ++i) {
    StringRef argument = arguments[i];
    StringRef name = argument.ltrim('-').split('=').first;
    if (!argument.starts_with("-") || name.empty())
      continue;
    cl::Option *flag = cl::getRegisteredOptions().lookup(name);
    bool valueFollows = flag && !argument.contains('=') &&
                        i + 1 < arguments.size() &&
                        flag->getValueExpectedFlag() == cl::ValueRequired;
    if (isWanted(name))
      llvm::append_range(kept, arguments.slice(i, 1 + valueFollows));
    i += valueFollows;
  }
  return kept;
}

std::vector<std::string> cg::removeArguments(ArrayRef<std::string> arguments,
                                             ArrayRef<StringRef> names) {
  std::vector<std::string> kept = filterFlags(arguments, [&](StringRef name) {
    return !llvm::is_contained(names, name);
  });
  kept.insert(kept.begin(), arguments.front());
  return kept;
}

std::vector<std::string> cg::keepRunFlags(ArrayRef<std::string> arguments) {
  std::vector<StringRef> names{"o", "snapshot", "stop-before", "stop-after"};
  for (auto [name, flag] : cl::getRegisteredOptions()) {
    bool isOurs = llvm::is_contained(flag->Categories, &getFlagCategory());
    bool affectsRun = name.starts_with("start-") ||
                      name.starts_with("workgroup-") || name == "skip" ||
                      name == "pipeline-file" || name == "tool";
    if ((isOurs && !affectsRun) || name.starts_with("mlir-elide-") ||
        name.starts_with("emit-bytecode") ||
        name == "mlir-print-skip-regions" || name == "mlir-pretty-debuginfo")
      names.push_back(name);
  }
  return removeArguments(arguments, names);
}

std::vector<std::string> cg::keepArguments(ArrayRef<std::string> arguments,
                                           ArrayRef<StringRef> names) {
  return filterFlags(arguments, [&](StringRef name) {
    return llvm::is_contained(names, name);
  });
}

std::vector<std::string> cg::getFlagValues(ArrayRef<std::string> arguments,
                                           StringRef name) {
  std::vector<std::string> words = keepArguments(arguments, name), values;
  for (size_t i = 0; i < words.size(); ++i) {
    bool follows = !StringRef(words[i]).contains('=') && i + 1 < words.size();
    values.push_back(follows ? words[++i]
                             : StringRef(words[i]).split('=').second.str());
  }
  return values;
}

std::vector<std::string> cg::keepLoadFlags(ArrayRef<std::string> arguments) {
  std::vector<std::string> flags =
      keepArguments(arguments, {"allow-unregistered-dialect"});
  for (StringRef name :
       {"load-dialect-plugin", "load-pass-plugin", "irdl-file"})
    for (const std::string &path : getFlagValues(arguments, name))
      flags.push_back("--" + name.str() + "=" + path);
  return flags;
}

std::vector<std::string>
cg::keepInterpreterFlags(ArrayRef<std::string> arguments) {
  return keepArguments(arguments, {"max-memory", "max-steps", "subgroup-size"});
}

std::string cg::asOperand(StringRef path) {
  return (path.starts_with("-") && path != "-" ? "./" : "") + path.str();
}

std::string cg::getSnapshotPrefix(StringRef inputName) {
  StringRef stem = llvm::sys::path::stem(inputName).ltrim('-');
  return (stem.empty() ? "input" : stem.str()) + ".before-";
}
