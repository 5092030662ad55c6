#include "LoweredEntries.h"

#include "Spirv/Modules.h"
#include "cg/Emit/EntrySignature.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace cg::interp {

static SmallVector<Value> castValues(OpBuilder &builder, Location location,
                                     ValueRange values, TypeRange types) {
  if (llvm::equal(values.getTypes(), types))
    return values;
  return UnrealizedConversionCastOp::create(builder, location, types, values)
      .getResults();
}

/// The new function has a copy of the body, between casts. The old one stays
/// under another name for those who call it.
static void raiseEntry(LLVM::LLVMFuncOp lowered,
                       const EntryDeclaration &declaration) {
  std::string name = lowered.getName().str();
  SymbolTable symbols(lowered->getParentOp());
  if (failed(symbols.renameToUnique(lowered, {})))
    return;
  lowered.getContext()->loadDialect<func::FuncDialect>();
  OpBuilder builder(lowered);
  auto entry = func::FuncOp::create(
      builder, lowered.getLoc(), name, declaration.type, /*sym_visibility=*/{},
      declaration.argumentAttrs, declaration.resultAttrs);
  builder.setInsertionPointToStart(entry.addEntryBlock());
  IRMapping copies;
  lowered.getBody().cloneInto(&entry.getBody(), copies);
  LLVM::BrOp::create(builder, entry.getLoc(),
                     castValues(builder, entry.getLoc(), entry.getArguments(),
                                lowered.getArgumentTypes()),
                     copies.lookup(&lowered.front()));
  for (Block &block : entry) {
    auto exit = dyn_cast<LLVM::ReturnOp>(block.back());
    if (!exit)
      continue;
    builder.setInsertionPoint(exit);
    func::ReturnOp::create(builder, exit.getLoc(),
                           castValues(builder, exit.getLoc(),
                                      exit.getOperands(),
                                      declaration.type.getResults()));
    exit.erase();
  }
}

static std::optional<EntryDeclaration> declareAsItIs(LLVM::LLVMFuncOp lowered) {
  auto isScalar = [](Type type) { return type.isIntOrFloat(); };
  if (!lowered.isPublic() || lowered.getLinkage() != LLVM::Linkage::External ||
      !llvm::all_of(lowered.getArgumentTypes(), isScalar) ||
      !llvm::all_of(lowered.getResultTypes(), isScalar))
    return std::nullopt;
  return EntryDeclaration{FunctionType::get(lowered.getContext(),
                                            lowered.getArgumentTypes(),
                                            lowered.getResultTypes())};
}

void raiseLoweredEntries(ModuleOp module, FindDeclaration find) {
  readSpirvBinaries(module);
  raiseSpirvEntries(module, find);
  SmallVector<LLVM::LLVMFuncOp> undeclared;
  module.walk([&](LLVM::LLVMFuncOp function) {
    if (function.isExternal() || !isa<ModuleOp>(function->getParentOp()))
      return;
    if (auto declaration = find ? find(function.getName()) : std::nullopt)
      raiseEntry(function, *declaration);
    else
      undeclared.push_back(function);
  });
  if (undeclared.empty() || !getEntryFunctions(module).empty())
    return;
  for (LLVM::LLVMFuncOp function : undeclared)
    if (auto declaration = declareAsItIs(function))
      raiseEntry(function, *declaration);
}

} // namespace cg::interp
