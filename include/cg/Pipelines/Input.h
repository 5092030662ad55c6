// How the tools turn an input buffer into IR, and IR into such a buffer.

#ifndef CG_PIPELINES_INPUT_H
#define CG_PIPELINES_INPUT_H

#include "mlir/IR/AsmState.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SourceMgr.h"

#include <map>

namespace cg {

/// Reads IR that stock MLIR rejects. A tool hands one to its driver.
class Importer {
public:
  virtual ~Importer();

  /// Called only after stock parsing of the last buffer of `sources` failed.
  /// Returns nothing, and emits nothing, to decline: the stock parser's errors
  /// are then shown. Otherwise those are dropped, and the result is the IR, or
  /// null after an error was emitted.
  virtual std::optional<mlir::OwningOpRef<mlir::Operation *>>
  import(const std::shared_ptr<llvm::SourceMgr> &sources,
         const mlir::ParserConfig &config) = 0;

  /// Called on all IR that was read, however it was, to write into it what the
  /// command line says about it.
  virtual mlir::LogicalResult annotate(mlir::Operation *root) {
    return mlir::success();
  }
};

/// What a reproducer file says beside its IR.
struct ReproducerInfo {
  /// The entries of upstream's `mlir_reproducer` resource.
  std::optional<std::string> pipeline;
  std::optional<bool> verifyEach;
  std::optional<bool> disableThreading;
  /// The entries of its sibling, the `cg` resource.
  std::map<std::string, std::string> notes;
};

struct ReadOptions {
  Importer *importer = nullptr;
  bool implicitModule = true;
  bool verify = true;
  /// Moves the reproducer resources to `Input::reproducer`. Otherwise they pass
  /// through to the output, as in mlir-opt.
  bool takeReproducer = true;
  llvm::function_ref<void(const mlir::ParserConfig &)> configure = nullptr;
};

struct Input {
  mlir::OwningOpRef<mlir::Operation *> root;
  ReproducerInfo reproducer;
  /// External resources that no dialect owns.
  std::unique_ptr<mlir::FallbackAsmResourceMap> resources;
};

/// One buffer with a copy of `text`.
std::shared_ptr<llvm::SourceMgr>
makeSources(llvm::StringRef text, llvm::StringRef name = "input.mlir");

/// Reads the last buffer of `sources`, text or bytecode. Errors are emitted as
/// diagnostics.
mlir::FailureOr<Input>
readInput(const std::shared_ptr<llvm::SourceMgr> &sources,
          mlir::MLIRContext &context, const ReadOptions &options);

/// Flags under which printed IR reads back the same, whatever the command line
/// says about eliding.
mlir::OpPrintingFlags getLosslessPrintingFlags();

struct PrintOptions {
  bool generic = false;
  bool locations = false;
  /// For people to read: a trace may show a large constant by its digest.
  bool elidesConstants = false;

  bool operator==(const PrintOptions &) const = default;
};

/// Prints IR so that it reads back the same.
std::string printIR(mlir::Operation *root, PrintOptions options);

/// `info` in upstream's reproducer format, as a block that may follow any IR.
std::string printReproducerResources(const ReproducerInfo &info);

} // namespace cg

#endif // CG_PIPELINES_INPUT_H
