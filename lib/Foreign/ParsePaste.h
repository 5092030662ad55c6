// Parsing with the foreign dialects and the upgrades.

#ifndef CG_FOREIGN_PARSEPASTE_H
#define CG_FOREIGN_PARSEPASTE_H

#include "Upgrade/Upgrade.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/OwningOpRef.h"

namespace cg {

/// Parses text or bytecode as a module, which is not yet verified. Locations
/// name the file `name`. For `mustReturn`, see `parseGuarded`.
mlir::OwningOpRef<mlir::Operation *>
parsePaste(llvm::StringRef contents, llvm::StringRef name,
           const mlir::ParserConfig &config, UpgradeLog &log, bool mustReturn);

} // namespace cg

#endif // CG_FOREIGN_PARSEPASTE_H
