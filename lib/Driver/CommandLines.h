// The command line that was given, and commands for the user made out of it.

#ifndef CG_DRIVER_COMMANDLINES_H
#define CG_DRIVER_COMMANDLINES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace cg {
struct Tool;

/// The exit status of --blame and --check where they can say neither yes nor
/// no.
constexpr int troubleStatus = 2;

struct CommandLine {
  /// With the words of its response files.
  std::vector<std::string> arguments;
  std::string inputName, outputName;
};

/// Takes a command off the end. One word after `--` is a file, as in mlir-opt.
std::vector<std::string> takeCommand(int &argc, char **argv);

/// Sets all flags, among them the input and -o. If that fails, prints why and
/// exits: with `troubleStatus` if the `question` flag is given, or else with 1.
CommandLine parseCommandLine(int argc, char **argv, const Tool &tool,
                             llvm::StringRef overview,
                             llvm::StringRef question);

/// Removes the flags in `names` with their values, and the positional input.
std::vector<std::string> removeArguments(llvm::ArrayRef<std::string> arguments,
                                         llvm::ArrayRef<llvm::StringRef> names);

/// The flags among `arguments` that choose the passes, or say how to read the
/// IR, and nothing about what to write.
std::vector<std::string> keepRunFlags(llvm::ArrayRef<std::string> arguments);

/// The flags in `names` alone, without the program.
std::vector<std::string> keepArguments(llvm::ArrayRef<std::string> arguments,
                                       llvm::ArrayRef<llvm::StringRef> names);

/// The value of each use of the flag, which must be one that needs a value.
std::vector<std::string> getFlagValues(llvm::ArrayRef<std::string> arguments,
                                       llvm::StringRef name);

/// The flags that add dialects and passes, each as one word.
std::vector<std::string> keepLoadFlags(llvm::ArrayRef<std::string> arguments);

/// Those that hold for each run of the interpreter.
std::vector<std::string>
keepInterpreterFlags(llvm::ArrayRef<std::string> arguments);

/// `path` in a form that no command takes for a flag.
std::string asOperand(llvm::StringRef path);

/// `in.before-`, for `dir/in.mlir`.
std::string getSnapshotPrefix(llvm::StringRef inputName);

} // namespace cg

#endif // CG_DRIVER_COMMANDLINES_H
