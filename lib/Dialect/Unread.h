// The names under which the importer keeps ops whose syntax it does not know,
// for those who look at such IR.

#ifndef CG_DIALECT_UNREAD_H
#define CG_DIALECT_UNREAD_H

#include "llvm/ADT/StringRef.h"

namespace cg {

/// The dialect of the ops that are registered here under their own name, with
/// another syntax. Only text that holds this word may have unread ops.
constexpr llvm::StringLiteral unreadDialect = "cg_unread";
/// The text that an unread op came as.
constexpr llvm::StringLiteral unreadTextAttrName = "cg_unread.text";

/// On the root of IR that could be read only in part, and so may be looked at
/// but not given to passes: what could not be read.
constexpr llvm::StringLiteral unreadPartAttrName = "cg_unread.part";

/// The name that an op had in the input, whether or not it could be read.
inline llvm::StringRef getWrittenName(llvm::StringRef opName) {
  auto [dialect, rest] = opName.split('.');
  return dialect == unreadDialect ? rest : opName;
}

} // namespace cg

#endif // CG_DIALECT_UNREAD_H
