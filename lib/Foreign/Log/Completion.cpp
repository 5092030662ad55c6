#include "Completion.h"

#include "Foreign/Upgrade/TextEditor.h"
#include "cg/Support/Limits.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

using namespace mlir;
using namespace cg;

/// The kernels are not in the dump, so an empty binary stands for their module.
static void declareKernels(ImplicitLocOpBuilder &builder, StringRef name) {
  MLIRContext *context = builder.getContext();
  context->loadDialect<NVVM::NVVMDialect>();
  Attribute object = gpu::ObjectAttr::get(NVVM::NVVMTargetAttr::get(context),
                                          gpu::CompilationTarget::Fatbin,
                                          builder.getStringAttr(""));
  gpu::BinaryOp::create(builder, name, Attribute(), ArrayRef(object));
  builder.getBlock()->getParentOp()->setAttr(
      gpu::GPUDialect::getContainerModuleAttrName(), builder.getUnitAttr());
}

/// Returns whether `user` is an op whose use tells enough for a declaration.
static bool declareFor(Operation *user, StringRef name,
                       ImplicitLocOpBuilder &builder) {
  if (auto call = dyn_cast<func::CallOp>(user))
    func::FuncOp::create(builder, name, call.getCalleeType()).setPrivate();
  else if (auto llvmCall = dyn_cast<LLVM::CallOp>(user))
    LLVM::LLVMFuncOp::create(builder, name, llvmCall.getCalleeFunctionType());
  else if (auto global = dyn_cast<memref::GetGlobalOp>(user))
    memref::GlobalOp::create(builder, name, builder.getStringAttr("private"),
                             global.getType(), Attribute(), /*constant=*/false,
                             IntegerAttr());
  else if (auto address = dyn_cast<LLVM::AddressOfOp>(user))
    LLVM::GlobalOp::create(
        builder, LLVM::LLVMArrayType::get(builder.getI8Type(), 0),
        /*isConstant=*/false, LLVM::Linkage::External, name, Attribute(),
        /*alignment=*/0, address.getType().getAddressSpace());
  else if (isa<gpu::LaunchFuncOp>(user))
    declareKernels(builder, name);
  else
    return false;
  return true;
}

SmallVector<std::string> cg::declareMissingSymbols(ModuleOp module) {
  SmallVector<std::string> declared;
  module.walk([&](Operation *op) {
    Operation *table = op->getParentWithTrait<OpTrait::SymbolTable>();
    for (NamedAttribute attr : op->getAttrDictionary()) {
      auto reference = dyn_cast<SymbolRefAttr>(attr.getValue());
      if (!table || !reference ||
          SymbolTable::lookupSymbolIn(table, reference.getRootReference()))
        continue;
      auto builder = ImplicitLocOpBuilder::atBlockBegin(
          op->getLoc(), &table->getRegion(0).front());
      if (declareFor(op, reference.getRootReference(), builder))
        declared.push_back("@" + reference.getRootReference().str());
    }
  });
  return declared;
}

std::string cg::describeLaunch(StringRef dump, StringRef function) {
  if (checkTextLimits(dump))
    return {};
  MLIRContext context(MLIRContext::Threading::DISABLED);
  UpgradeLog log;
  TextEditor editor(dump, context, log);
  const Tokens &tokens = editor.tokens;
  std::string symbol = ("@" + function).str(), size, body;
  for (size_t i = 0; i < tokens.size(); ++i)
    if (tokens[i] == "iree_codegen.dispatch_config" && tokens[i + 1] == symbol)
      return editor.expand(i, tokens.skip(tokens.find(i, "{"))) + "\n";
  size_t at = 0;
  while (at < tokens.size() &&
         (tokens[at] != "hal.executable.export" ||
          (tokens[at + 1] != symbol && tokens[at + 2] != symbol)))
    ++at;
  size_t arguments = tokens.size();
  for (++at; at < tokens.size() && !tokens.startsLine(at);
       at = tokens.skip(at)) {
    if (tokens[at] == "count")
      arguments = at + 1;
    if (tokens[at] != "{")
      continue;
    if (size_t key = tokens.find(at + 1, "workgroup_size"); key < tokens.size())
      size =
          " workgroup_size = " + editor.expand(key + 2, tokens.skip(key + 2));
    size_t exit = tokens.find(at + 1, "hal.return"), begin = at + 1;
    if (exit == tokens.size() ||
        tokens.getText(at, exit).contains("workgroup_count_from"))
      continue;
    if (tokens[begin].starts_with("^")) {
      arguments = begin + 1;
      begin = tokens.find(begin, ":") + 1;
    }
    // The first argument is the device.
    auto list = editor.splitList(arguments);
    body = "^bb0(" +
           (list.size() > 1 ? editor.expand(list[1].first, list.back().second)
                            : "") +
           "):\n  " + editor.expand(begin, exit) + "\n  iree_codegen.yield " +
           editor.expand(exit + 1, tokens.skip(at) - 1) + "\n";
  }
  if (size.empty() && body.empty())
    return {};
  return "iree_codegen.dispatch_config " + symbol + size + " {\n" + body +
         "}\n";
}
