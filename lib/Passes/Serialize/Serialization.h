// What the steps that serialize kernels through LLVM share. Each step adds one
// object to a `gpu.binary`: bitcode, then assembly, then machine code.

#ifndef CG_PASSES_SERIALIZE_SERIALIZATION_H
#define CG_PASSES_SERIALIZE_SERIALIZATION_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/BuiltinOps.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace cg {

/// What LLVM needs to know of a target attribute.
struct Backend {
  llvm::StringRef triple, chip, features;
  int optLevel;
};

/// Gives nothing for the targets that a step is not for. For the others, it has
/// registered the backend with LLVM.
using BackendOf = std::optional<Backend> (*)(mlir::Attribute target);

/// Adds to a module in LLVM IR what its target needs, such as libraries.
using Completion = llvm::function_ref<mlir::LogicalResult(
    llvm::Module &, mlir::Attribute target, mlir::Location)>;

/// Replaces each `gpu.module` whose targets all have a backend by a binary of
/// optimized bitcode. `complete` runs before the optimizer.
mlir::LogicalResult translateToBitcode(mlir::ModuleOp module,
                                       BackendOf backendOf,
                                       Completion complete);

/// Adds assembly to each binary that holds bitcode for a backend.
mlir::LogicalResult compileToAssembly(mlir::ModuleOp module,
                                      BackendOf backendOf);

/// Turns the contents of one object into those of the next.
using Translation = llvm::function_ref<mlir::FailureOr<std::string>(
    mlir::gpu::BinaryOp, const Backend &, llvm::StringRef)>;

/// Adds an object of format `to`, made by `translate`, to each binary that has
/// one of format `from` for a backend and lacks that. Binaries run in parallel.
mlir::LogicalResult deriveObjects(mlir::ModuleOp module, BackendOf backendOf,
                                  mlir::gpu::CompilationTarget from,
                                  mlir::gpu::CompilationTarget to,
                                  Translation translate);

/// A function whose name starts so, and that `module` only declares; or null.
llvm::Function *findUndefined(llvm::Module &module, llvm::StringRef prefix);

/// Links what `module` needs of the bitcode file `path`, as private symbols.
mlir::LogicalResult linkLibrary(llvm::Module &module, llvm::StringRef path,
                                mlir::Location loc);

/// The path of `file` in `chosen`, or if that is empty, in the first of
/// `usualFolders` that has it.
std::optional<std::string>
findToolchainFile(llvm::StringRef file, llvm::StringRef chosen,
                  llvm::ArrayRef<std::string> usualFolders);

/// Runs `command FILE -o OUTPUT` on a file of `contents`, and gives the output.
/// A failure is reported at `binary`, with what the program printed, and the
/// value of `--emit` that shows its input.
mlir::FailureOr<std::string>
runAssembler(llvm::ArrayRef<llvm::StringRef> command, llvm::StringRef contents,
             llvm::StringRef inputKind, mlir::gpu::BinaryOp binary);

} // namespace cg

#endif // CG_PASSES_SERIALIZE_SERIALIZATION_H
