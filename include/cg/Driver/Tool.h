// What the command-line drivers have in common.

#ifndef CG_DRIVER_TOOL_H
#define CG_DRIVER_TOOL_H

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

namespace mlir {
class DialectRegistry;
class Operation;
} // namespace mlir

namespace cg {
class Importer;

/// What a project supplies to get a tool of its own from a driver.
struct Tool {
  llvm::StringRef name;
  llvm::StringRef version;
  /// The first line of --help.
  llvm::StringRef overview;
  mlir::DialectRegistry &registry;
  /// Tried where stock parsing fails; may be null.
  Importer *importer = nullptr;
  /// The dispatches that an op of a module is the kernel of; none if it is no
  /// kernel. After a kernel fails, the others are tried too. May be null.
  std::vector<std::string> (*getDispatchNames)(mlir::Operation *) = nullptr;

  /// Prints `name: error: ...`, and returns `status`.
  int fail(llvm::Error error, int status = 1) const;
  void warn(const llvm::Twine &message) const;
  void note(const llvm::Twine &message) const;
};

/// The category that --help lists first.
llvm::cl::OptionCategory &getFlagCategory();

/// Removes libLLVM's flag of this name, if it has one, and returns the name, so
/// that a flag can be declared as `cl::opt<T> flag{claimFlag("name"), ...}`.
llvm::StringRef claimFlag(llvm::StringRef name);

/// A flag of the category that --help lists first.
template <typename Flag, typename... Modifiers>
Flag declareFlag(llvm::StringRef name, llvm::StringRef value,
                 llvm::StringRef help, Modifiers... modifiers) {
  return Flag(claimFlag(name), llvm::cl::value_desc(value),
              llvm::cl::desc(help), llvm::cl::cat(getFlagCategory()),
              modifiers...);
}

/// The value of a flag, unless the command line lacks it.
template <typename T>
std::optional<T> getIfGiven(const llvm::cl::opt<T> &flag) {
  return flag.getNumOccurrences() ? std::optional(flag.getValue())
                                  : std::nullopt;
}

/// `NAME-reduce`, for `NAME-opt`.
std::string getReducerName(llvm::StringRef optName);

/// Registers all of mlir-opt's flags and --version. libLLVM's own flags, which
/// exist by now, move to --help-hidden. Returns the header for --help.
std::string registerStockFlags(const Tool &tool);

} // namespace cg

#endif // CG_DRIVER_TOOL_H
