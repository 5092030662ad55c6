// Reads IR as people paste it.

#ifndef CG_FOREIGN_PASTEIMPORTER_H
#define CG_FOREIGN_PASTEIMPORTER_H

#include "cg/Pipelines/Input.h"
#include "llvm/Support/CommandLine.h"

namespace cg {

/// Reads IREE's and rocMLIR's ops, and the syntax of other MLIR versions. It
/// declares --workgroup-size and --workgroup-count.
class PasteImporter final : public Importer {
public:
  explicit PasteImporter(llvm::cl::OptionCategory &category);

  std::optional<mlir::OwningOpRef<mlir::Operation *>>
  import(const std::shared_ptr<llvm::SourceMgr> &sources,
         const mlir::ParserConfig &config) override;

  mlir::LogicalResult annotate(mlir::Operation *root) override;

private:
  llvm::cl::opt<std::string> workgroupSize, workgroupCount;
};

} // namespace cg

#endif // CG_FOREIGN_PASTEIMPORTER_H
