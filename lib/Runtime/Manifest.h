// The JSON manifest of a bundle.

#ifndef CG_LIB_RUNTIME_MANIFEST_H
#define CG_LIB_RUNTIME_MANIFEST_H

#include "Bundle.h"
#include "llvm/Support/JSON.h"

namespace cg {

/// Describes `bundle`. Its code and constants are appended to `payload`.
llvm::json::Value writeManifest(const Bundle &bundle, std::string &payload);

llvm::Expected<Bundle> readManifest(const llvm::json::Value &manifest,
                                    llvm::StringRef payload);

} // namespace cg

#endif // CG_LIB_RUNTIME_MANIFEST_H
