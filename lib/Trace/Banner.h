// The line that MLIR prints above each dump of IR.

#ifndef CG_TRACE_BANNER_H
#define CG_TRACE_BANNER_H

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace cg {

struct Banner {
  /// Finds a banner of any MLIR version within `line`.
  static std::optional<Banner> find(llvm::StringRef line);

  bool isAfter = false;
  bool hasFailed = false;
  /// The pass's argument, or in old logs its class name.
  llvm::StringRef pass;
  llvm::StringRef className;
  /// With their braces, if they are shown.
  llvm::StringRef options;
  /// The op that the pass ran on, where the dump shows the whole module.
  llvm::StringRef scopeOp, scopeSymbol;
  /// What a paste has joined to the line, on either side.
  llvm::StringRef before, after;
};

} // namespace cg

#endif // CG_TRACE_BANNER_H
