#include "Listing.h"
#include "Readers.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace cg;
using namespace cg::analysis;
using llvm::dyn_cast;
using llvm::isa;
using llvm::StringRef;

static std::unique_ptr<llvm::Module> parseBitcode(StringRef bitcode,
                                                  llvm::LLVMContext &context) {
  return expectedToOptional(llvm::parseBitcodeFile({bitcode, ""}, context))
      .value_or(nullptr);
}

static Instruction describeAccess(Instruction::Kind kind,
                                  const llvm::Value *address, llvm::Type *moved,
                                  const llvm::DataLayout &layout) {
  const llvm::Value *root = llvm::getUnderlyingObject(address);
  return {
      .kind = kind,
      .space = isa<llvm::AllocaInst>(root)
                   ? MemorySpace::Private
                   : getMemorySpace(root->getType()->getPointerAddressSpace()),
      .bytes = moved->isSized() ? int64_t(layout.getTypeStoreSize(moved)) : 0};
}

static Instruction classifyCall(const llvm::CallBase &call) {
  if (auto *assembly = dyn_cast<llvm::InlineAsm>(call.getCalledOperand()))
    return classifyInlineAssembly(assembly->getAsmString());
  StringRef name = call.getCalledOperand()->getName();
  if (!call.getIntrinsicID())
    return {};
  OpRole role = getIntrinsicRole(name);
  Instruction found = classifyRole(role);
  Instruction::Kind kind = found.kind;
  if (name.consume_front("llvm.nvvm.cp.async."))
    name.drop_until(llvm::isDigit).consumeInteger(10, found.bytes);
  if ((kind != Instruction::Load && kind != Instruction::Store) ||
      role == OpRole::GlobalLoad || role == OpRole::GlobalStore)
    return found;
  for (const llvm::Value *argument : call.args())
    if (argument->getType()->isPointerTy())
      return describeAccess(
          kind, argument,
          (kind == Instruction::Load ? &call : call.getArgOperand(0))
              ->getType(),
          call.getDataLayout());
  return {};
}

static Instruction classifyLlvm(const llvm::Instruction &instruction) {
  if (const llvm::Value *address =
          llvm::getLoadStorePointerOperand(&instruction))
    return describeAccess(isa<llvm::LoadInst>(instruction) ? Instruction::Load
                                                           : Instruction::Store,
                          address, llvm::getLoadStoreType(&instruction),
                          instruction.getDataLayout());
  if (instruction.isTerminator() && instruction.getNumSuccessors() > 1)
    return {.kind = Instruction::Branch};
  auto *call = dyn_cast<llvm::CallBase>(&instruction);
  if (call)
    if (Instruction found = classifyCall(*call);
        found.kind != Instruction::Other)
      return found;
  if (isa<llvm::PHINode, llvm::BitCastInst, llvm::ExtractValueInst,
          llvm::InsertValueInst, llvm::ExtractElementInst,
          llvm::InsertElementInst, llvm::ShuffleVectorInst>(instruction))
    return {};
  if (instruction.getType()->isFPOrFPVectorTy() ||
      isa<llvm::FCmpInst>(instruction))
    return {.kind = Instruction::Float};
  if ((instruction.getType()->isIntegerTy() && !call) ||
      isa<llvm::GetElementPtrInst>(instruction))
    return {.kind = Instruction::Index};
  return {};
}

static std::vector<Instruction> listInstructions(const llvm::Function &kernel) {
  Listing listing;
  for (const llvm::BasicBlock &block : kernel) {
    listing.addLabel(llvm::Twine(block.getNumber()));
    for (const llvm::Instruction &instruction : block)
      listing.add(classifyLlvm(instruction));
    for (const llvm::BasicBlock *next : llvm::successors(&block))
      listing.addJump(llvm::Twine(next->getNumber()));
    listing.endBlock();
  }
  return listing.finish();
}

static void listAllocations(const llvm::Function &kernel,
                            EntryPoints &entries) {
  const llvm::DataLayout &layout = kernel.getDataLayout();
  Profile &profile = entries[kernel.getName()];
  llvm::SmallPtrSet<const llvm::Value *, 4> seen;
  for (const llvm::Instruction &instruction : llvm::instructions(kernel)) {
    if (auto *stack = dyn_cast<llvm::AllocaInst>(&instruction))
      if (std::optional<llvm::TypeSize> size = stack->getAllocationSize(layout))
        entries.allocate(profile, MemorySpace::Private, *size, "alloca");
    for (const llvm::Value *operand : instruction.operand_values())
      if (auto *global = dyn_cast<llvm::GlobalVariable>(
              llvm::getUnderlyingObject(operand));
          global && seen.insert(global).second &&
          getMemorySpace(global->getAddressSpace()) == MemorySpace::Shared)
        entries.allocate(profile, MemorySpace::Shared,
                         layout.getTypeAllocSize(global->getValueType()),
                         "@" + global->getName());
  }
}

void cg::analysis::readBitcode(StringRef bitcode, EntryPoints &entries) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module = parseBitcode(bitcode, context);
  if (!module)
    return;
  for (const llvm::Function &function : *module) {
    if (function.isDeclaration() || !function.hasKernelCallingConv())
      continue;
    entries[function.getName()].instructions = listInstructions(function);
    listAllocations(function, entries);
  }
}

std::string cg::analysis::disassembleBitcode(StringRef bitcode) {
  llvm::LLVMContext context;
  std::string text;
  if (std::unique_ptr<llvm::Module> module = parseBitcode(bitcode, context))
    llvm::raw_string_ostream(text) << *module;
  return text;
}
