// Everything that the tools can parse and run. Only the tools link this; the
// debugging libraries know dialects and passes through the registries alone.

#ifndef CG_REGISTRATION_REGISTRATION_H
#define CG_REGISTRATION_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace cg {

/// The version of this project.
const char *getVersion();

/// Adds upstream's dialects, extensions and translations, and ours.
void registerDialects(mlir::DialectRegistry &registry);

/// Registers upstream's passes and pipelines, and ours.
void registerPasses();

} // namespace cg

#endif // CG_REGISTRATION_REGISTRATION_H
