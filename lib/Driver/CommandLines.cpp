#include "CommandLines.h"

#include "cg/Driver/Tool.h"
#include "llvm/Support/Path.h"

#include <unistd.h>

using namespace mlir;
using namespace cg;
namespace cl = llvm::cl;

std::vector<std::string> cg::removeArguments(ArrayRef<std::string> arguments,
                                             ArrayRef<StringRef> names) {
  std::vector<std::string> kept{arguments.front()};
  for (size_t i = 1; i < arguments.size(); ++i) {
    StringRef argument = arguments[i];
    StringRef name = argument.ltrim('-').split('=').first;
    if (!argument.starts_with("-") || name.empty())
      continue;
    cl::Option *flag = cl::getRegisteredOptions().lookup(name);
    bool valueFollows = flag && !argument.contains('=') &&
                        i + 1 < arguments.size() &&
                        flag->getValueExpectedFlag() == cl::ValueRequired;
    if (!llvm::is_contained(names, name))
      llvm::append_range(kept, arguments.slice(i, 1 + valueFollows));
    i += valueFollows;
  }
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
  std::vector<StringRef> others;
  for (auto [name, flag] : cl::getRegisteredOptions())
    if (!llvm::is_contained(names, name))
      others.push_back(name);
  std::vector<std::string> kept = removeArguments(arguments, others);
  kept.erase(kept.begin());
  return kept;
}

std::string cg::getSnapshotPrefix(StringRef inputName) {
  StringRef stem = llvm::sys::path::stem(inputName).ltrim('-');
  return (stem.empty() ? "input" : stem.str()) + ".before-";
}

static int statusOnExit = 0;

UsageStatus::UsageStatus(ArrayRef<std::string> arguments, StringRef flag,
                         int status) {
  auto has = [&](StringRef name) {
    return llvm::any_of(arguments, [&](StringRef argument) {
      return argument.starts_with("-") && argument.ltrim('-').starts_with(name);
    });
  };
  if (!has(flag) || has("help") || has("version"))
    return;
  statusOnExit = status;
  // LLVM's parser calls `exit(1)`.
  std::atexit([] {
    if (statusOnExit)
      _exit(statusOnExit);
  });
}

UsageStatus::~UsageStatus() { statusOnExit = 0; }
