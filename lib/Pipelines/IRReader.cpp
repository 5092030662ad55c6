#include "cg/Pipelines/IRReader.h"

#include "cg/Pipelines/Input.h"
#include "cg/Pipelines/OpaqueText.h"
#include "cg/Support/Files.h"
#include "mlir/Bytecode/BytecodeReader.h"

using namespace mlir;
using namespace cg;

static SharedIR readInto(const std::shared_ptr<MLIRContext> &context,
                         StringRef bytes, const ReadOptions &options) {
  ScopedDiagnosticHandler silence(context.get(), [](Diagnostic &) {});
  // Without a file's name, an op that states no location has none.
  FailureOr<Input> input = readInput(makeSources(bytes, ""), *context, options);
  if (failed(input))
    return nullptr;
  return {input->root.release(), [context](Operation *root) { root->erase(); }};
}

MLIRContext &IRReader::getContext() {
  if (!context)
    context = makeContext();
  return *context;
}

SharedIR IRReader::read(StringRef bytes) {
  MutedStandardError muted;
  // The importer's dialects come in only where the stock parser fails, and some
  // of its upgrades only where the verifier does.
  bool isText = !isBytecode({bytes, ""});
  for (bool isStrict : {true, false}) {
    getContext().allowUnregisteredDialects(!isStrict);
    if (SharedIR ir =
            readInto(context, bytes, {.importer = importer, .verify = isText}))
      return ir;
  }
  if (!isText)
    return nullptr;
  if (!bytes.contains("\"("))
    return readInto(context, bytes, {.importer = importer, .verify = false});
  if (!opaqueContext) {
    opaqueContext =
        std::make_shared<MLIRContext>(MLIRContext::Threading::DISABLED);
    opaqueContext->allowUnregisteredDialects();
  }
  return readInto(opaqueContext, disguiseForOpaqueParsing(bytes),
                  {.verify = false});
}
