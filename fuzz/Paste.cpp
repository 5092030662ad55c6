// IR as people paste it: cleaned, upgraded, parsed with the foreign dialects,
// and converted. What the import passes accept, they leave valid.

#include "Context.h"
#include "Foreign/Passes.h"
#include "Foreign/PasteImporter.h"
#include "Target.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Pass/PassManager.h"

using namespace cg;
using namespace cg::fuzz;
using namespace mlir;

static bool tryPaste(StringRef bytes) {
  static llvm::cl::OptionCategory category("import");
  static PasteImporter importer(category);
  // Its reader is upstream's alone.
  if (isBytecode({bytes, ""}))
    return false;
  std::unique_ptr<MLIRContext> context = makeContext();
  FailureOr<Input> input =
      readInput(makeSources(bytes), *context, {.importer = &importer});
  if (failed(input))
    return false;
  require(succeeded(verify(*input->root)), "what is read is valid");
  input->root->print(llvm::nulls());
  PassManager manager(context.get());
  manager.addPass(createImportIreePass());
  manager.addPass(createImportRocmlirPass());
  manager.addPass(createFillElidedPass());
  if (succeeded(manager.run(*input->root)))
    require(succeeded(verify(*input->root)), "what is imported is valid");
  return true;
}

static const fuzz::Target pasteTarget(tryPaste);
