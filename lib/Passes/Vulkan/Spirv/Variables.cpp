#include "Variables.h"

#include "Analysis/Memory.h"

using namespace mlir;
using namespace cg;
using spirv::StorageClass;

spirv::GlobalVariableOp EntryInterface::declare(StringRef role, Type type,
                                                StorageClass storage) {
  OpBuilder builder(kernel);
  return spirv::GlobalVariableOp::create(
      builder, kernel.getLoc(), spirv::PointerType::get(type, storage),
      (kernel.getName() + "." + role + "." + Twine(declared++)).str());
}

RegisterWriter EntryInterface::atStart() {
  return {ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front()),
          target};
}

Type cg::getBlockType(ArrayRef<Type> members, ArrayRef<uint32_t> offsets,
                      bool isReadOnly) {
  Attribute unit = UnitAttr::get(members.front().getContext());
  // NVIDIA's driver takes all variables of a type for read-only if one is, so
  // those that are have a type of their own.
  SmallVector<spirv::StructType::MemberDecorationInfo> decorations;
  if (isReadOnly)
    decorations.emplace_back(0, spirv::Decoration::NonWritable, unit);
  return spirv::StructType::get(members, offsets, decorations,
                                {{spirv::Decoration::Block, unit}});
}

static bool isRestrict(const KernelBuffer &buffer, gpu::GPUFuncOp kernel) {
  return kernel.getArgAttr(cast<BlockArgument>(buffer.root).getArgNumber(),
                           LLVM::LLVMDialect::getNoAliasAttrName()) != nullptr;
}

bool cg::mayCarryMessages(const KernelBuffer &buffer, gpu::GPUFuncOp kernel) {
  return !isRestrict(buffer, kernel) || (buffer.isRead() && buffer.isWritten());
}

BufferVariables::BufferVariables(EntryInterface &interface,
                                 const KernelBuffer &buffer,
                                 std::optional<unsigned> binding)
    : interface(interface), buffer(buffer),
      word(IntegerType::get(buffer.root.getContext(), 32)),
      bits(getStoredBits(buffer.scalar)),
      storage(binding                       ? StorageClass::StorageBuffer
              : isSharedMemory(buffer.root) ? StorageClass::Workgroup
                                            : StorageClass::Function),
      binding(binding), onlyUnit(binding ? Type() : chooseOnlyUnit()) {}

int64_t BufferVariables::countWords(const BufferAccess &access) const {
  return llvm::MinAlign(
             llvm::MinAlign(access.count * bits, access.alignment * 8),
             maxAccessBytes * 8) /
         32;
}

Type BufferVariables::getWords(int64_t count) const {
  return count > 1 ? VectorType::get(count, word) : word;
}

Type BufferVariables::getElementUnit() const {
  bool addressable = interface.target.hasNarrowTypes
                         ? bits >= 8 && storage != StorageClass::Function
                         : bits == 16 && binding;
  if (!addressable)
    return word;
  return buffer.scalar.isF16() ? buffer.scalar
                               : IntegerType::get(word.getContext(), bits);
}

Type BufferVariables::getAtomicUnit() const {
  return IntegerType::get(word.getContext(), std::max(bits, 32U));
}

Type BufferVariables::chooseOnlyUnit() const {
  if (llvm::any_of(buffer.accesses, std::mem_fn(&BufferAccess::isAtomic)))
    return getAtomicUnit();
  if (storage == StorageClass::Function)
    return word;
  int64_t widest = 1;
  for (const BufferAccess &access : buffer.accesses) {
    if (countWords(access) == 0)
      return getElementUnit();
    widest = std::max(widest, countWords(access));
  }
  return getWords(widest);
}

Type BufferVariables::chooseUnit(const BufferAccess &access) const {
  if (onlyUnit)
    return onlyUnit;
  if (access.isAtomic())
    return getAtomicUnit();
  return countWords(access) ? getWords(countWords(access)) : getElementUnit();
}

Value BufferVariables::getInitializer(RegisterWriter &out,
                                      spirv::ArrayType type) {
  auto use = buffer.root.getDefiningOp<memref::GetGlobalOp>();
  auto global = use ? SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
                          interface.module->getParentOp(), use.getNameAttr())
                    : nullptr;
  auto values =
      global ? dyn_cast_or_null<DenseElementsAttr>(global.getInitialValueAttr())
             : nullptr;
  if (!values)
    return nullptr;
  APInt all = APInt::getZero(type.getNumElements() * 32);
  for (auto [index, value] : llvm::enumerate(values.getValues<Attribute>())) {
    auto number = dyn_cast<FloatAttr>(value);
    all.insertBits(number ? number.getValue().bitcastToAPInt()
                          : cast<IntegerAttr>(value).getValue(),
                   index * bits);
  }
  SmallVector<Attribute> words;
  for (unsigned start = 0; start < all.getBitWidth(); start += 32)
    words.push_back(out.getIntegerAttr(word, all.extractBits(32, start)));
  return out.make<spirv::ConstantOp>(type, out.getArrayAttr(words));
}

Value BufferVariables::getVariable(Type unit) {
  Value &variable = variables[unit];
  if (variable)
    return variable;
  RegisterWriter out = interface.atStart();
  int64_t unitBytes = getByteSize(unit);
  if (binding) {
    spirv::GlobalVariableOp global = interface.declare(
        "buffer",
        getBlockType(spirv::RuntimeArrayType::get(unit, unitBytes), 0,
                     !buffer.isWritten()),
        storage);
    global.setDescriptorSet(0);
    global.setBinding(binding);
    globals.push_back(global);
    return variable = out.make<spirv::AddressOfOp>(global);
  }
  int64_t bytes = std::max<int64_t>(
      *getBufferBytes(cast<MemRefType>(buffer.root.getType())), 1);
  auto array = spirv::ArrayType::get(unit, llvm::divideCeil(bytes, unitBytes));
  if (storage == StorageClass::Workgroup)
    return variable = out.make<spirv::AddressOfOp>(
               interface.declare("shared", array, storage));
  return variable = out.make<spirv::VariableOp>(
             spirv::PointerType::get(array, storage), storage,
             getInitializer(out, array));
}

Value BufferVariables::pointTo(RegisterWriter &out, Type unit,
                               ValueRange path) {
  SmallVector<Value> indices;
  if (binding)
    indices.push_back(out.word(0));
  llvm::append_range(indices, path);
  return out.make<spirv::AccessChainOp>(getVariable(unit), indices);
}

spirv::MemoryAccessAttr BufferVariables::getMemoryAccess() {
  bool isShared = storage == StorageClass::Workgroup ||
                  (binding && mayCarryMessages(buffer, interface.kernel));
  if (!isShared || !interface.hasVulkanMemoryModel())
    return nullptr;
  return spirv::MemoryAccessAttr::get(word.getContext(),
                                      spirv::MemoryAccess::NonPrivatePointer);
}

spirv::Scope BufferVariables::getScope() {
  if (!binding)
    return spirv::Scope::Workgroup;
  return interface.hasVulkanMemoryModel() ? spirv::Scope::QueueFamily
                                          : spirv::Scope::Device;
}

void BufferVariables::finish() {
  if (!binding)
    return;
  if (variables.empty())
    getVariable(word);
  bool aliased = !isRestrict(buffer, interface.kernel) ||
                 (globals.size() > 1 && buffer.isWritten());
  for (spirv::GlobalVariableOp global : globals) {
    Attribute unit = UnitAttr::get(global.getContext());
    if (aliased)
      global->setAttr("aliased", unit);
    if (!buffer.isWritten())
      global->setAttr("non_writable", unit);
  }
}
