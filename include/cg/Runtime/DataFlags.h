// The flags that say what data a function runs on, the same in every tool.

#ifndef CG_RUNTIME_DATAFLAGS_H
#define CG_RUNTIME_DATAFLAGS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace llvm::cl {
class OptionCategory;
} // namespace llvm::cl

namespace cg {

struct DataOptions {
  std::string function;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> expectedOutputs;
  std::vector<std::string> constants;
  uint64_t seed = 0;
  std::optional<double> rtol;
  std::optional<double> atol;

  /// The flags that give these options, one a string, defaults left out.
  std::vector<std::string> toArguments() const;

  /// Declares the files that they name, for `checkDeclaredFiles`.
  void declareFiles() const;
};

/// Declares the data flags. Call it before the command line is parsed.
llvm::cl::OptionCategory &registerDataFlags();

/// What the parsed command line says. What it leaves open is as in `recorded`,
/// unless it names another function.
DataOptions getDataFlags(const DataOptions &recorded = {});

/// The public functions of a program, as `selectFunctions` sees them.
struct FunctionChoice {
  std::string name;
  /// It takes and gives nothing, and checks its own results.
  bool isSelfCheck = false;
};

/// The positions of the functions to run: the one that `--function` names, the
/// only one, every self-checking test, or else `main`.
llvm::Expected<std::vector<size_t>>
selectFunctions(llvm::ArrayRef<FunctionChoice> functions,
                const DataOptions &options);

} // namespace cg

#endif // CG_RUNTIME_DATAFLAGS_H
