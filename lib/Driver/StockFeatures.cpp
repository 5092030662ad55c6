#include "StockFeatures.h"

#include "Support/CommandFiles.h"
#include "ToolFiles.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/IRDL/IRDLLoading.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Remark/RemarkStreamer.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Remarks/RemarkFormat.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace mlir;
using namespace cg;

StockInstruments::StockInstruments() {
  applyDefaultTimingManagerCLOptions(timers);
  timing = timers.getRootScope();
}

LogicalResult StockInstruments::attachTo(PassManager &manager) {
  manager.enableTiming(timing);
  return applyPassManagerCLOptions(manager);
}

LogicalResult cg::configureContext(MLIRContext &context,
                                   const MlirOptMainConfig &config) {
  if (!config.getIrdlFile().empty()) {
    llvm::SourceMgr sources;
    SourceMgrDiagnosticHandler handler(sources, &context);
    auto dialects =
        parseSourceFile<ModuleOp>(config.getIrdlFile(), sources, &context);
    if (!dialects || failed(irdl::loadDialects(*dialects)))
      return failure();
  }
  context.allowUnregisteredDialects(config.shouldAllowUnregisteredDialects());
  return success();
}

bool cg::isHidden(const Diagnostic &diagnostic,
                  const MlirOptMainConfig &config) {
  VerbosityLevel level = config.getDiagnosticVerbosityLevel();
  switch (diagnostic.getSeverity()) {
  case DiagnosticSeverity::Error:
    return false;
  case DiagnosticSeverity::Warning:
    return level < VerbosityLevel::ErrorsAndWarnings;
  case DiagnosticSeverity::Remark:
    return level < VerbosityLevel::ErrorsWarningsAndRemarks;
  case DiagnosticSeverity::Note:
    return !config.shouldShowNotes();
  }
  llvm_unreachable("unknown severity");
}

LogicalResult cg::enableRemarks(MLIRContext &context,
                                const MlirOptMainConfig &config) {
  remark::RemarkCategories categories{
      .all = config.getRemarksAllFilter(),
      .passed = config.getRemarksPassedFilter(),
      .missed = config.getRemarksMissedFilter(),
      .analysis = config.getRemarksAnalyseFilter(),
      .failed = config.getRemarksFailedFilter()};
  std::unique_ptr<remark::detail::RemarkEmittingPolicyBase> policy;
  if (config.getRemarkPolicy() == RemarkPolicy::REMARK_POLICY_FINAL)
    policy = std::make_unique<remark::RemarkEmittingPolicyFinal>();
  else
    policy = std::make_unique<remark::RemarkEmittingPolicyAll>();
  if (config.getRemarkFormat() == RemarkFormat::REMARK_FORMAT_STDOUT)
    return remark::enableOptimizationRemarks(context, nullptr,
                                             std::move(policy), categories,
                                             /*printAsEmitRemarks=*/true);

  bool isYaml = config.getRemarkFormat() == RemarkFormat::REMARK_FORMAT_YAML;
  // The pieces of a split input share it.
  static const std::string file =
      config.getRemarksOutputFile().empty()
          ? std::string(chooseUnusedName("mlir-remarks",
                                         isYaml ? ".yaml" : ".bitstream"))
          : config.getRemarksOutputFile();
  return remark::enableOptimizationRemarksWithLLVMStreamer(
      context, file,
      isYaml ? llvm::remarks::Format::YAML : llvm::remarks::Format::Bitstream,
      std::move(policy), categories);
}

/// Upstream writes only to a named file, which it empties first, and it aborts
/// on a full disk.
llvm::Error cg::writeStockReproducer(PassManager &manager, Operation *root,
                                     StringRef path) {
  int descriptor = memfd_create("reproducer", MFD_CLOEXEC);
  if (descriptor < 0)
    return llvm::createFileError(path, llvm::errnoAsErrorCode());
  llvm::scope_exit cleanUp([&] { close(descriptor); });
  std::string draft = "/proc/self/fd/" + std::to_string(descriptor);
  makeReproducer(manager.getOpAnchorName(), manager.getPasses(), root, draft);
  auto contents = llvm::MemoryBuffer::getFile(draft);
  if (!contents)
    return llvm::createFileError(draft, contents.getError());
  return writeOutputFile(path.str(), (*contents)->getBuffer());
}

static std::string printExactly(Operation *root) {
  std::string text;
  llvm::raw_string_ostream os(text);
  root->print(os, OpPrintingFlags().printGenericOpForm().enableDebugInfo());
  return text;
}

static LogicalResult verifyReadsBack(Operation *root, StringRef form,
                                     StringRef serialized,
                                     const MlirOptMainConfig &config) {
  // In the original context, resources would get new names.
  MLIRContext context(root->getContext()->getDialectRegistry());
  if (failed(configureContext(context, config)))
    return failure();
  FallbackAsmResourceMap resources;
  auto copy = parseSourceString<Operation *>(
      serialized,
      ParserConfig(&context, config.shouldVerifyOnParsing(), &resources));
  if (!copy)
    return root->emitOpError() << "cannot be read back from " << form;
  std::string before = printExactly(root), after = printExactly(*copy);
  if (before == after)
    return success();
  return root->emitOpError()
         << "changes in a round trip through " << form << ", from\n"
         << before << "\nto\n"
         << after;
}

LogicalResult cg::verifyRoundTrip(Operation *root,
                                  const MlirOptMainConfig &config) {
  std::string bytecode;
  llvm::raw_string_ostream os(bytecode);
  if (failed(writeBytecodeToFile(root, os)))
    return root->emitOpError("cannot be written as bytecode");
  return success(
      succeeded(verifyReadsBack(root, "text", printExactly(root), config)) &&
      succeeded(verifyReadsBack(root, "bytecode", bytecode, config)));
}

LogicalResult cg::printOutput(const Input &input,
                              const MlirOptMainConfig &config,
                              raw_ostream &os) {
  Operation *root = *input.root;
  std::optional<int64_t> version = config.bytecodeVersionToEmit();
  if (config.shouldEmitBytecode()) {
    BytecodeWriterConfig writer(*input.resources);
    if (version)
      writer.setDesiredBytecodeVersion(*version);
    writer.setElideResourceDataFlag(
        config.shouldElideResourceDataFromBytecode());
    return writeBytecodeToFile(root, os, writer);
  }
  if (version)
    return emitError(UnknownLoc::get(root->getContext()),
                     "bytecode version while not emitting bytecode");
  AsmState state(root, OpPrintingFlags(), /*locationMap=*/nullptr,
                 input.resources.get());
  root->print(os, state);
  os << '\n';
  return success();
}
