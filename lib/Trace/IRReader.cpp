#include "IRReader.h"

#include "Dialect/Unread.h"
#include "OpaqueText.h"
#include "Support/Files.h"
#include "cg/Pipelines/Input.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace cg;

/// `firstError` gets the reason if that fails.
static SharedIR readInto(const std::shared_ptr<MLIRContext> &context,
                         StringRef bytes, const ReadOptions &options,
                         std::string *firstError = nullptr) {
  ScopedDiagnosticHandler silence(context.get(), [&](Diagnostic &diagnostic) {
    if (firstError && firstError->empty() &&
        diagnostic.getSeverity() == DiagnosticSeverity::Error)
      *firstError = diagnostic.str();
  });
  // Without a file's name, an op that states no location has none.
  FailureOr<Input> input = readInput(makeSources(bytes, ""), *context, options);
  if (failed(input))
    return nullptr;
  return {input->root.release(), [context](Operation *root) { root->erase(); }};
}

static SharedIR markUnread(SharedIR root, StringRef part) {
  if (root && !part.empty())
    root->setAttr(unreadPartAttrName,
                  StringAttr::get(root->getContext(), part));
  return root;
}

/// The op that the parser or the verifier refuses, or empty.
static StringRef findRefusedOp(StringRef error) {
  static const llvm::Regex named("(^'|operation '|for op )([A-Za-z0-9_.]+)");
  SmallVector<StringRef> groups;
  return named.match(error, &groups) ? groups[2] : "";
}

/// For the generic text of another MLIR. One attribute or op that is unknown
/// here must not keep the others from being what they are.
SharedIR IRReader::readKnownParts(StringRef bytes) {
  std::string firstHidden;
  auto isReadable = [&](StringRef text) {
    auto [verdict, isNew] = verdicts.try_emplace(text.str());
    if (isNew)
      verdict->second = bool(readInto(
          context, ("module attributes {cg.a = " + text + "} {}").str(),
          {.importer = importer}));
    if (!verdict->second && firstHidden.empty())
      firstHidden = text;
    return verdict->second;
  };
  // With this word, the importer admits unknown ops.
  std::string text = ("// " + unreadDialect + "\n" + bytes).str();
  // Each attempt finds one op, and the states of a run have the same ones.
  for (StringRef op : refusedOps)
    if (bytes.contains(op))
      text = hideOps(text, op);
  if (llvm::is_contained(llvm::make_second_range(verdicts), false))
    if (std::string hidden = hideUnreadable(text, isReadable);
        !firstHidden.empty())
      text = std::move(hidden);
  while (true) {
    std::string error;
    if (SharedIR ir = readInto(context, text, {.importer = importer}, &error))
      return markUnread(ir, firstHidden);
    StringRef op = findRefusedOp(error);
    std::string hidden = hideOps(text, op);
    if (op.starts_with(unreadDialect))
      return nullptr;
    if (hidden != text) {
      refusedOps.push_back(op.str());
    } else {
      if (!firstHidden.empty())
        return nullptr;
      hidden = hideUnreadable(text, isReadable);
      if (firstHidden.empty())
        return nullptr;
    }
    text = std::move(hidden);
  }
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
  if (SharedIR ir = readKnownParts(bytes))
    return ir;
  if (!opaqueContext) {
    opaqueContext =
        std::make_shared<MLIRContext>(MLIRContext::Threading::DISABLED);
    opaqueContext->allowUnregisteredDialects();
  }
  return markUnread(readInto(opaqueContext, disguiseForOpaqueParsing(bytes),
                             {.verify = false}),
                    "its ops");
}

SharedIR IRReader::readRecorded(StringRef bytes, bool elidesConstants) {
  MutedStandardError muted;
  auto attachConstants = [&](const ParserConfig &config) {
    constants.attachTo(config, elidesConstants);
  };
  for (bool isStrict : {true, false}) {
    getContext().allowUnregisteredDialects(!isStrict);
    if (SharedIR ir = readInto(context, bytes,
                               {.importer = importer,
                                .verify = false,
                                .configure = attachConstants})) {
      // The run has verified it. Its other parts may have such ops.
      context->allowUnregisteredDialects();
      return ir;
    }
  }
  return nullptr;
}
