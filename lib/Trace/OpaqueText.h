// Generic text of another MLIR, made readable to ours with no dialect loaded.

#ifndef CG_TRACE_OPAQUETEXT_H
#define CG_TRACE_OPAQUETEXT_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace cg {

/// The builtin dialect is always loaded, and its module differs among versions.
constexpr llvm::StringLiteral disguisedModuleName = "cg_opaque.module";

/// Puts each alias's definition in its place. Within an opaque type or
/// attribute the parser would leave the name, and the printer then omit its
/// definition.
std::string expandAliases(llvm::StringRef text);

/// Expands aliases, renames modules, and wraps the element types and memory
/// spaces that a memref does not accept in opaque form.
std::string disguiseForOpaqueParsing(llvm::StringRef text);
std::string removeDisguise(llvm::StringRef text);

/// Expands aliases, and makes each type or attribute of a dialect opaque unless
/// `isReadable` accepts its text.
std::string
hideUnreadable(llvm::StringRef text,
               llvm::function_ref<bool(llvm::StringRef)> isReadable);

/// Moves each op of this name to the dialect of unread ops.
std::string hideOps(llvm::StringRef text, llvm::StringRef name);

} // namespace cg

#endif // CG_TRACE_OPAQUETEXT_H
