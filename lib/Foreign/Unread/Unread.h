// Ops whose syntax is not known here, read for their structure alone.
//
// A step of another compiler's log is mostly upstream ops, with that compiler's
// own between them. Such an op becomes an unregistered one with its operands,
// results, successors and regions; the rest of it is kept as text. That is
// enough to look at the IR, and never enough to compile or to run it.

#ifndef CG_FOREIGN_UNREAD_UNREAD_H
#define CG_FOREIGN_UNREAD_UNREAD_H

#include "Dialect/Unread.h"
#include "Foreign/Upgrade/Upgrade.h"
#include "mlir/IR/OpImplementation.h"

namespace cg {

/// The comment that has a file's unknown ops read so, and these known ones.
std::string getUnreadMark(const std::set<std::string> &names);

/// The name of the op that a line of printed IR belongs to, counting from 1.
llvm::StringRef getOpNameAtLine(llvm::StringRef text, unsigned line);

/// What is needed to rebuild an op after parsing.
struct UnreadOp {
  /// A value that the parser does not get to resolve, since its type is not
  /// known until all its uses have been seen.
  struct Deferred {
    size_t group;
    unsigned number;
  };

  std::string name, text, symbol;
  /// Those that are absent are the operands of the stand-in, in order.
  llvm::SmallVector<std::optional<Deferred>> operands;
  /// Of `UnreadOps::groups`. The arguments are those of the first region.
  llvm::SmallVector<size_t, 1> results, arguments;
};

/// Replaces unread ops by stand-ins in text, and rebuilds them in its IR.
class UnreadOps {
public:
  /// `text` must be laid out as MLIR prints it. Every line keeps its number.
  std::string replaceInText(llvm::StringRef text, mlir::MLIRContext &context,
                            UpgradeLog &log);
  mlir::LogicalResult rebuild(mlir::Operation *root) const;

  std::vector<UnreadOp> ops;
  /// For each name that the ops define, the types that its values seem to have.
  std::vector<llvm::SmallVector<mlir::Type, 1>> groups;
};

/// `cg_unread.op N (%a, ...) [^b, ...] {region} ...` stands for op N, and
/// `%v = cg_unread.values N (%v#0, ...)` defines group N after all its uses.
/// `cg_unread.gap 0 ()` only ends the op before it.
mlir::ParseResult parseStandIn(mlir::OpAsmParser &parser,
                               mlir::OperationState &state);

} // namespace cg

#endif // CG_FOREIGN_UNREAD_UNREAD_H
