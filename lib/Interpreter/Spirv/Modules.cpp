#include "Modules.h"

#include "Support/Walk.h"
#include "cg/Emit/EntrySignature.h"
#include "mlir/Analysis/CFGLoopInfo.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Target/SPIRV/Deserialization.h"

#include <spirv-tools/libspirv.hpp>

using namespace mlir;

namespace cg::interp {

/// The deserializer lists blocks as they are first named. Lanes that have gone
/// different ways meet again only if each block comes after those that lead to
/// it, and what follows a loop after all of the loop.
static void sortBlocks(Region &region) {
  if (region.empty() || region.hasOneBlock())
    return;
  DominanceInfo dominance;
  CFGLoopInfo loops(dominance.getDomTree(&region));
  DenseSet<Block *> entered;
  SmallVector<std::pair<Block *, bool>> stack = {{&region.front(), false}};
  while (!stack.empty()) {
    auto [block, isDone] = stack.pop_back_val();
    if (isDone && block != &region.front())
      block->moveBefore(&region, region.begin());
    if (!entered.insert(block).second)
      continue;
    stack.emplace_back(block, true);
    SmallVector<Block *> next(block->getSuccessors());
    llvm::sort(next, [&](Block *a, Block *b) {
      return loops.getLoopDepth(a) > loops.getLoopDepth(b);
    });
    for (Block *successor : next)
      stack.emplace_back(successor, false);
  }
}

static OwningOpRef<spirv::ModuleOp> readSpirvObject(gpu::ObjectAttr object) {
  StringRef bytes = object.getObject();
  if (!isa<spirv::TargetEnvAttr>(object.getTarget()) || bytes.size() % 4)
    return nullptr;
  std::vector<uint32_t> words(bytes.size() / 4);
  llvm::copy(bytes, reinterpret_cast<char *>(words.data()));
  // The deserializer trusts its input.
  if (!spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_6).Validate(words))
    return nullptr;
  MLIRContext *context = object.getContext();
  context->loadDialect<spirv::SPIRVDialect>();
  // Plain branches are all that the interpreter needs.
  OwningOpRef<spirv::ModuleOp> read = spirv::deserialize(
      words, context, {.enableControlFlowStructurization = false});
  return read && succeeded(verify(*read)) ? std::move(read) : nullptr;
}

void readSpirvBinaries(ModuleOp module) {
  for (gpu::BinaryOp binary : listOps<gpu::BinaryOp>(module)) {
    auto object = cast<gpu::ObjectAttr>(binary.getObjects()[0]);
    OwningOpRef<spirv::ModuleOp> read = readSpirvObject(object);
    if (!read)
      continue;
    read->walk([&](Operation *op) { op->setLoc(binary.getLoc()); });
    for (auto function : read->getOps<spirv::FuncOp>())
      sortBlocks(function.getBody());
    OpBuilder builder(binary);
    gpu::GPUModuleOp::create(builder, binary.getLoc(), binary.getName(),
                             ArrayRef(object.getTarget()))
        .getBody()
        ->push_back(read.release());
    binary.erase();
  }
}

static SmallVector<Value> castEach(ImplicitLocOpBuilder &builder,
                                   ValueRange values, TypeRange types) {
  SmallVector<Value> results(values);
  for (auto [value, type] : llvm::zip(results, types))
    if (value.getType() != type)
      value =
          UnrealizedConversionCastOp::create(builder, type, value).getResult(0);
  return results;
}

static void wrapInEntry(spirv::FuncOp function,
                        const EntryDeclaration &declaration) {
  std::string name = function.getName().str();
  SymbolTable symbols(function->getParentOp());
  if (declaration.type.getNumInputs() != function.getNumArguments() ||
      declaration.type.getNumResults() != function.getNumResults() ||
      failed(symbols.renameToUnique(function, {})))
    return;
  function.getContext()->loadDialect<func::FuncDialect>();
  ImplicitLocOpBuilder builder(function.getLoc(), function);
  auto entry = func::FuncOp::create(
      builder, name, declaration.type, /*sym_visibility=*/StringAttr(),
      declaration.argumentAttrs, declaration.resultAttrs);
  builder.setInsertionPointToStart(entry.addEntryBlock());
  auto call = func::CallOp::create(
      builder, function.getName(), function.getResultTypes(),
      castEach(builder, entry.getArguments(), function.getArgumentTypes()));
  func::ReturnOp::create(builder, castEach(builder, call.getResults(),
                                           declaration.type.getResults()));
}

static bool isOnScalars(spirv::FuncOp function) {
  auto isPlain = [](Type type) {
    return getElementTypeOrSelf(type).isIntOrFloat() &&
           !isa<spirv::CooperativeMatrixType>(type);
  };
  return function.getNumResults() &&
         llvm::all_of(function.getArgumentTypes(), isPlain) &&
         llvm::all_of(function.getResultTypes(), isPlain);
}

void raiseSpirvEntries(ModuleOp module, FindDeclaration find) {
  if (auto only = dyn_cast_if_present<spirv::ModuleOp>(
          llvm::hasSingleElement(*module.getBody()) ? &module.front()
                                                    : nullptr);
      only && only.getOps<spirv::EntryPointOp>().empty()) {
    module.getBody()->getOperations().splice(module.begin(),
                                             only.getBody()->getOperations());
    only.erase();
  }
  SmallVector<spirv::FuncOp> undeclared;
  for (spirv::FuncOp function : listOps<spirv::FuncOp>(module)) {
    if (function.isExternal() || !isa<ModuleOp>(function->getParentOp()))
      continue;
    if (auto declaration = find ? find(function.getName()) : std::nullopt)
      wrapInEntry(function, *declaration);
    else
      undeclared.push_back(function);
  }
  if (undeclared.empty() || !getEntryFunctions(module).empty())
    return;
  for (spirv::FuncOp function : undeclared)
    if (isOnScalars(function))
      wrapInEntry(function, {function.getFunctionType()});
}

} // namespace cg::interp
