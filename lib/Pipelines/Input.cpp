#include "cg/Pipelines/Input.h"

#include "GuardedParse.h"
#include "Nesting.h"
#include "Support/PastedText.h"
#include "cg/Support/Limits.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace cg;

static constexpr StringLiteral upstreamResource = "mlir_reproducer";
static constexpr StringLiteral ownResource = "cg";

Importer::~Importer() = default;

template <typename T, typename Field>
static LogicalResult assignParsed(const FailureOr<T> &value, Field &field) {
  field = value.value_or(T());
  return value;
}

static void attachReproducerParsers(ParserConfig &config,
                                    ReproducerInfo &info) {
  config.attachResourceParser(
      upstreamResource, [&](AsmParsedResourceEntry &entry) -> LogicalResult {
        if (entry.getKey() == "pipeline")
          return assignParsed(entry.parseAsString(), info.pipeline);
        if (entry.getKey() == "verify_each")
          return assignParsed(entry.parseAsBool(), info.verifyEach);
        if (entry.getKey() == "disable_threading")
          return assignParsed(entry.parseAsBool(), info.disableThreading);
        return entry.emitError() << "unknown '" << upstreamResource
                                 << "' resource key '" << entry.getKey() << "'";
      });
  config.attachResourceParser(ownResource, [&](AsmParsedResourceEntry &entry) {
    return assignParsed(entry.parseAsString(),
                        info.notes[entry.getKey().str()]);
  });
}

static Input
readWith(MLIRContext &context, const ReadOptions &options, bool &isTooDeep,
         function_ref<OwningOpRef<Operation *>(const ParserConfig &)> parse) {
  Input input;
  input.resources = std::make_unique<FallbackAsmResourceMap>();
  ParserConfig config(&context, options.verify, input.resources.get());
  if (options.takeReproducer)
    attachReproducerParsers(config, input.reproducer);
  if (options.configure)
    options.configure(config);
  stopAtDeepAttributes(config, isTooDeep);
  input.root = parse(config);
  return input;
}

std::shared_ptr<llvm::SourceMgr> cg::makeSources(StringRef text,
                                                 StringRef name) {
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, name),
                              SMLoc());
  return sources;
}

/// What a web page has added to a paste may crash the stock parser, although
/// the importer can remove it.
static bool isPaste(llvm::MemoryBufferRef file) {
  constexpr size_t maxPasteBytes = 1 << 20;
  return file.getBufferSize() < maxPasteBytes &&
         removeDecoration(file.getBuffer()) != file.getBuffer();
}

FailureOr<Input> cg::readInput(const std::shared_ptr<llvm::SourceMgr> &sources,
                               MLIRContext &context,
                               const ReadOptions &options) {
  llvm::MemoryBufferRef file =
      *sources->getMemoryBuffer(sources->getNumBuffers());
  // The verifier, too, must wait until the nesting is known.
  bool isUsersBytecode = options.verify && isBytecode(file);
  ReadOptions reading = options;
  reading.verify &= !isUsersBytecode;
  bool isTooDeep = false;
  std::vector<Diagnostic> held;
  Input input =
      readWith(context, reading, isTooDeep, [&](const ParserConfig &config) {
        ScopedDiagnosticHandler holder(&context, [&](Diagnostic &diagnostic) {
          if (options.importer)
            held.push_back(std::move(diagnostic));
          return success(options.importer != nullptr);
        });
        return parseGuarded(sources, config, options.implicitModule,
                            /*mustReturn=*/options.importer && isPaste(file));
      });
  if (!input.root && options.importer && !isTooDeep)
    input =
        readWith(context, reading, isTooDeep, [&](const ParserConfig &config) {
          auto imported = options.importer->import(sources, config);
          if (!imported)
            return OwningOpRef<Operation *>();
          held.clear();
          return std::move(*imported);
        });
  if (isTooDeep || (input.root &&
                    (hasTooDeepRegions(*input.root) ||
                     (isUsersBytecode && hasTooDeepAttributes(*input.root))))) {
    // Erasing it would recurse too.
    std::ignore = input.root.release();
    return emitError(UnknownLoc::get(&context))
           << "regions, attributes, types or locations are nested more than "
           << maxNestingDepth << " deep, which is the limit";
  }
  for (Diagnostic &diagnostic : held)
    context.getDiagEngine().emit(std::move(diagnostic));
  if (!input.root || (isUsersBytecode && failed(verify(*input.root))) ||
      (options.importer && failed(options.importer->annotate(*input.root))))
    return failure();
  return input;
}

OpPrintingFlags cg::getLosslessPrintingFlags() {
  constexpr int64_t noLimit = std::numeric_limits<int64_t>::max();
  return OpPrintingFlags()
      .elideLargeElementsAttrs(noLimit)
      .elideLargeResourceString(noLimit)
      .skipRegions(false)
      .enableDebugInfo(false, /*prettyForm=*/false);
}

/// Enough for the hex digits of large constants, and usually for the rest. Text
/// that had to grow would be in memory twice.
static size_t estimateTextBytes(Operation *root) {
  size_t bytes = 1 << 16;
  root->walk([&](Operation *op) {
    bytes += 256;
    for (NamedAttribute named : op->getAttrDictionary())
      if (auto dense = dyn_cast<DenseElementsAttr>(named.getValue()))
        bytes += 2 * dense.getRawData().size();
      else if (auto blob =
                   dyn_cast<DenseResourceElementsAttr>(named.getValue()))
        bytes += 2 * blob.getData().size();
  });
  return bytes;
}

std::string cg::printIR(Operation *root, PrintOptions options) {
  std::string text;
  text.reserve(estimateTextBytes(root));
  llvm::raw_string_ostream os(text);
  root->print(os, getLosslessPrintingFlags()
                      .printGenericOpForm(options.generic)
                      .enableDebugInfo(options.locations));
  text.resize(StringRef(text).rtrim().size());
  text += '\n';
  return text;
}

std::string cg::printReproducerResources(const ReproducerInfo &info) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  OwningOpRef<ModuleOp> empty = ModuleOp::create(UnknownLoc::get(&context));
  AsmState state(*empty, getLosslessPrintingFlags());
  state.attachResourcePrinter(
      upstreamResource, [&](Operation *, AsmResourceBuilder &builder) {
        if (info.pipeline)
          builder.buildString("pipeline", *info.pipeline);
        if (info.disableThreading)
          builder.buildBool("disable_threading", *info.disableThreading);
        if (info.verifyEach)
          builder.buildBool("verify_each", *info.verifyEach);
      });
  state.attachResourcePrinter(ownResource,
                              [&](Operation *, AsmResourceBuilder &builder) {
                                for (const auto &[key, value] : info.notes)
                                  builder.buildString(key, value);
                              });
  std::string carrier;
  llvm::raw_string_ostream os(carrier);
  empty->print(os, state);
  return carrier.substr(carrier.find("{-#"));
}
