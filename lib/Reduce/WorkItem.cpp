#include "WorkItem.h"

#include "Numbers.h"
#include "Trace/OpaqueText.h"

using namespace mlir;
using namespace cg;
using llvm::Expected;

Expected<std::unique_ptr<WorkItem>>
WorkItem::parse(StringRef text, Syntax syntax,
                std::unique_ptr<MLIRContext> context, bool opaque) {
  auto piece = std::make_unique<WorkItem>();
  piece->context = std::move(context);
  piece->printOptions = syntax.print;
  piece->opaque = opaque;
  std::string reason;
  ScopedDiagnosticHandler collector(
      piece->context.get(), [&](Diagnostic &diagnostic) {
        if (reason.empty() &&
            diagnostic.getSeverity() == DiagnosticSeverity::Error)
          reason = diagnostic.str();
      });
  FailureOr<Input> input = readInput(
      makeSources(opaque ? disguiseForOpaqueParsing(text) : text.str()),
      *piece->context, {.importer = syntax.importer});
  if (failed(input))
    return llvm::createStringError(reason);
  Block &body = input->root->getRegion(0).front();
  if (llvm::hasSingleElement(body) &&
      body.front().getName().getStringRef() == disguisedModuleName) {
    piece->root = &body.front();
    piece->root->remove();
  } else {
    piece->root = std::move(input->root);
  }
  return piece;
}

Expected<std::unique_ptr<WorkItem>>
WorkItem::load(StringRef text, Syntax syntax,
               const ContextFactory &makeContext) {
  if (syntax.dialects == Syntax::Dialects::Ours)
    return parse(text, syntax, makeContext(), /*opaque=*/false);
  auto parseOpaque = [&](StringRef source) {
    auto bare = std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);
    bare->allowUnregisteredDialects();
    return parse(source, syntax, std::move(bare), /*opaque=*/true);
  };
  auto asWritten = parseOpaque(text);
  if (!asWritten || syntax.dialects == Syntax::Dialects::None)
    return asWritten;

  auto typed = expectedToOptional(
      parse(expandAliases(text), syntax, makeContext(), /*opaque=*/false));
  if (!typed)
    return asWritten;
  auto asUnderstood = expectedToOptional(parseOpaque((*typed)->print()));
  if (asUnderstood && (*asUnderstood)->print() == (*asWritten)->print())
    return std::move(*typed);
  return asWritten;
}

std::string WorkItem::print() const {
  std::string text = printIR(*root, printOptions);
  return opaque ? removeDisguise(text) : text;
}

Size WorkItem::measure(const Case &text) const {
  Size size;
  size.steps = text.pipeline.steps.size();
  getRoot()->walk([&](Operation *op) {
    ++size.ops;
    size.values += op->getNumResults();
    size.operands += op->getNumOperands() + op->getNumSuccessors();
    for (Region &region : op->getRegions())
      for (Block &block : region)
        size.values += 1 + block.getNumArguments();
  });
  size.weight = text.ir.size() + text.pipeline.getText().size();
  for (const Number &number : findNumbers(text.ir))
    size.weight += std::log2(1.0 + number.value);
  return size;
}
