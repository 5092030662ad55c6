// A variable is an array of *units*: one, two or four words, or single elements
// of 8 or 16 bits. A storage buffer is declared once for each unit that its
// accesses want. Any other variable has one unit, which has to serve them all.

#include "Memory.h"

#include "cg/Passes/Support/Buffers.h"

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

namespace {
using Values = RegisterWriter::Values;

class BufferLowering {
public:
  BufferLowering(EntryInterface &interface, KernelBuffer &buffer,
                 std::optional<unsigned> binding)
      : interface(interface), buffer(buffer), binding(binding),
        word(IntegerType::get(buffer.root.getContext(), 32)),
        bits(getStoredBits(buffer.scalar)),
        storage(binding                       ? StorageClass::StorageBuffer
                : isSharedMemory(buffer.root) ? StorageClass::Workgroup
                                              : StorageClass::Function) {}

  void run() {
    if (!binding)
      onlyUnit = chooseOnlyUnit();
    for (const BufferAccess &access : buffer.accesses)
      lower(access);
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

private:
  static bool isAtomic(const BufferAccess &access) {
    return access.reads && access.writes;
  }

  /// The most words that `access` can move at once; 0 if it needs less than
  /// one.
  int64_t countWords(const BufferAccess &access) const {
    return llvm::MinAlign(
               llvm::MinAlign(access.count * bits, access.alignment * 8),
               maxAccessBytes * 8) /
           32;
  }

  Type getWords(int64_t count) const {
    return count > 1 ? VectorType::get(count, word) : word;
  }

  /// The unit of a single narrow element; a word if the target has none.
  Type getElementUnit() const {
    bool addressable = interface.target.hasNarrowTypes
                           ? bits >= 8 && storage != StorageClass::Function
                           : bits == 16 && binding;
    if (!addressable)
      return word;
    return buffer.scalar.isF16() ? buffer.scalar
                                 : IntegerType::get(word.getContext(), bits);
  }

  Type chooseOnlyUnit() const {
    if (storage == StorageClass::Function ||
        llvm::any_of(buffer.accesses, isAtomic))
      return word;
    int64_t widest = 1;
    for (const BufferAccess &access : buffer.accesses) {
      if (countWords(access) == 0)
        return getElementUnit();
      widest = std::max(widest, countWords(access));
    }
    return getWords(widest);
  }

  Type chooseUnit(const BufferAccess &access) const {
    if (onlyUnit)
      return onlyUnit;
    if (isAtomic(access))
      return word;
    return countWords(access) ? getWords(countWords(access)) : getElementUnit();
  }

  /// The contents of a constant global as words; null for any other buffer.
  Value getInitializer(RegisterWriter &out, spirv::ArrayType type) {
    auto use = buffer.root.getDefiningOp<memref::GetGlobalOp>();
    auto global = use ? SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
                            interface.module->getParentOp(), use.getNameAttr())
                      : nullptr;
    auto values =
        global
            ? dyn_cast_or_null<DenseElementsAttr>(global.getInitialValueAttr())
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

  Value getVariable(Type unit) {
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
    auto array =
        spirv::ArrayType::get(unit, llvm::divideCeil(bytes, unitBytes));
    if (storage == StorageClass::Workgroup)
      return variable = out.make<spirv::AddressOfOp>(
                 interface.declare("shared", array, storage));
    return variable = out.make<spirv::VariableOp>(
               spirv::PointerType::get(array, storage), storage,
               getInitializer(out, array));
  }

  Value pointTo(RegisterWriter &out, Type unit, ValueRange path) {
    Values indices;
    if (binding)
      indices.push_back(out.word(0));
    llvm::append_range(indices, path);
    return out.make<spirv::AccessChainOp>(getVariable(unit), indices);
  }

  /// `index`, which counts scalars, in pieces of `pieceBits`.
  Value rescale(RegisterWriter &out, Value index, unsigned pieceBits) const {
    return pieceBits >= bits
               ? out.shiftRight(index, llvm::Log2_32(pieceBits / bits))
               : out.shiftLeft(index, llvm::Log2_32(bits / pieceBits));
  }

  /// In Vulkan's memory model, barriers order only the accesses that say so.
  spirv::MemoryAccessAttr getOperands() {
    bool isShared = storage == StorageClass::Workgroup ||
                    (binding && mayCarryMessages(buffer, interface.kernel));
    if (!isShared || !interface.hasVulkanMemoryModel())
      return nullptr;
    return spirv::MemoryAccessAttr::get(word.getContext(),
                                        spirv::MemoryAccess::NonPrivatePointer);
  }

  Value load(RegisterWriter &out, Value pointer) {
    return out.make<spirv::LoadOp>(pointer, getOperands());
  }

  void store(RegisterWriter &out, Value pointer, Value value) {
    spirv::StoreOp::create(out, pointer, value, getOperands(), nullptr);
  }

  spirv::Scope getScope() {
    if (!binding)
      return spirv::Scope::Workgroup;
    return interface.hasVulkanMemoryModel() ? spirv::Scope::QueueFamily
                                            : spirv::Scope::Device;
  }

  template <typename OpT>
  Value update(RegisterWriter &out, Value pointer, Value value) {
    return out.make<OpT>(pointer, getScope(), spirv::MemorySemantics::None,
                         value);
  }

  /// Pointers to all the words of `access`, a whole unit at a time if it is
  /// aligned to that.
  Values pointToWords(RegisterWriter &out, const BufferAccess &access,
                      Type unit, Value index) {
    int64_t words = access.count * bits / 32, lanes = countScalars(unit);
    Values pointers;
    if (countWords(access) >= lanes) {
      Value first = rescale(out, index, 32 * lanes);
      for (int64_t i = 0; i < words / lanes; ++i)
        pointers.push_back(pointTo(out, unit, out.add(first, i)));
      return pointers;
    }
    Value first = rescale(out, index, 32);
    for (int64_t i = 0; i < words; ++i) {
      Value position = out.add(first, i);
      Values path = {out.shiftRight(position, llvm::Log2_64(lanes)),
                     out.mask(position, llvm::Log2_64(lanes))};
      pointers.push_back(pointTo(out, unit, path));
    }
    return pointers;
  }

  /// The first bit of element `index` within its word.
  Value getBitOffset(RegisterWriter &out, Value index) const {
    return out.mask(out.shiftLeft(index, llvm::Log2_32(bits)), 5);
  }

  Value cutElement(RegisterWriter &out, Value whole, Value offset) const {
    return out
        .unpack(out.make<spirv::ShiftRightLogicalOp>(whole, offset),
                buffer.scalar, 1)
        .front();
  }

  Value placeElement(RegisterWriter &out, Value whole, Value element,
                     Value offset) const {
    Value low = out.pack(element, buffer.scalar).front();
    return bits == 32 ? low
                      : out.make<spirv::BitFieldInsertOp>(whole, low, offset,
                                                          out.word(bits));
  }

  Value loadElement(RegisterWriter &out, Type unit, Value index) {
    if (unit == word) {
      Value whole = load(out, pointTo(out, word, rescale(out, index, 32)));
      return cutElement(out, whole, getBitOffset(out, index));
    }
    Value value = load(out, pointTo(out, unit, index));
    if (!unit.isF16())
      return out
          .unpack(out.make<spirv::UConvertOp>(word, value), buffer.scalar, 1)
          .front();
    return interface.target.hasNarrowTypes
               ? value
               : out.make<spirv::FConvertOp>(out.getF32Type(), value);
  }

  void storeElement(RegisterWriter &out, Type unit, Value index,
                    Value element) {
    if (unit != word) {
      if (!unit.isF16())
        element = out.make<spirv::UConvertOp>(
            unit, out.pack(element, buffer.scalar).front());
      else if (element.getType() != unit)
        element = out.make<spirv::FConvertOp>(unit, element);
      return store(out, pointTo(out, unit, index), element);
    }
    Value pointer = pointTo(out, word, rescale(out, index, 32));
    Value offset = getBitOffset(out, index);
    if (storage == StorageClass::Function)
      return store(out, pointer,
                   placeElement(out, load(out, pointer), element, offset));
    // Other threads may be writing the rest of the word.
    update<spirv::AtomicAndOp>(
        out, pointer, placeElement(out, out.word(~0U), element, offset));
    update<spirv::AtomicOrOp>(out, pointer,
                              placeElement(out, out.word(0), element, offset));
  }

  void lowerLoad(RegisterWriter &out, const BufferAccess &access, Type unit,
                 Value index) {
    Values elements;
    if (countWords(access) && getElementTypeOrSelf(unit) == word) {
      Values words;
      for (Value pointer : pointToWords(out, access, unit, index))
        words.append(out.split(load(out, pointer)));
      elements = out.unpack(words, buffer.scalar, access.count);
    } else {
      for (int64_t i = 0; i < access.count; ++i)
        elements.push_back(loadElement(out, unit, out.add(index, i)));
    }
    replaceByRegisters(out, access.op->getResult(0), elements);
  }

  void lowerStore(RegisterWriter &out, const BufferAccess &access, Type unit,
                  Value index) {
    Values elements = getRegisters(out, access.op->getOperand(0));
    if (!countWords(access) || getElementTypeOrSelf(unit) != word) {
      for (auto [i, element] : llvm::enumerate(elements))
        storeElement(out, unit, out.add(index, i), element);
      return;
    }
    Values words = out.pack(elements, buffer.scalar);
    Values pointers = pointToWords(out, access, unit, index);
    size_t lanes = words.size() / pointers.size();
    for (auto [i, pointer] : llvm::enumerate(pointers))
      store(out, pointer, out.join(ArrayRef(words).slice(i * lanes, lanes)));
  }

  void lowerMatrix(RegisterWriter &out, Operation *op, Type unit, Value index) {
    unsigned unitBits = getByteSize(unit) * 8;
    Value pointer = pointTo(out, unit, rescale(out, index, unitBits));
    auto describe = [&](auto access, Value matrix) {
      auto type = cast<gpu::MMAMatrixType>(matrix.getType());
      int64_t rowBits = access.getLeadDimension().getSExtValue() * bits *
                        countScalars(getElementTypeOrSelf(buffer.root));
      return std::tuple(getMatrixType(type), out.word(rowBits / unitBits),
                        access.getTranspose().value_or(false)
                            ? spirv::CooperativeMatrixLayoutKHR::ColumnMajor
                            : spirv::CooperativeMatrixLayoutKHR::RowMajor);
    };
    if (auto access = dyn_cast<gpu::SubgroupMmaLoadMatrixOp>(op)) {
      auto [type, stride, layout] = describe(access, access);
      Value matrix = out.make<spirv::KHRCooperativeMatrixLoadOp>(
          type, pointer, layout, stride, getOperands(), nullptr);
      return access.replaceAllUsesWith(out.toScalar(matrix, access.getType()));
    }
    auto access = cast<gpu::SubgroupMmaStoreMatrixOp>(op);
    auto [type, stride, layout] = describe(access, access.getSrc());
    spirv::KHRCooperativeMatrixStoreOp::create(
        out, pointer, out.toScalar(access.getSrc(), type), layout, stride,
        getOperands(), nullptr);
  }

  Value lowerAtomic(RegisterWriter &out, memref::AtomicRMWOp op,
                    Value pointer) {
    using enum arith::AtomicRMWKind;
    Value value = op.getValue();
    switch (op.getKind()) {
    case addi:
      return update<spirv::AtomicIAddOp>(out, pointer, value);
    case andi:
      return update<spirv::AtomicAndOp>(out, pointer, value);
    case ori:
      return update<spirv::AtomicOrOp>(out, pointer, value);
    case xori:
      return update<spirv::AtomicXorOp>(out, pointer, value);
    case maxs:
      return update<spirv::AtomicSMaxOp>(out, pointer, value);
    case maxu:
      return update<spirv::AtomicUMaxOp>(out, pointer, value);
    case mins:
      return update<spirv::AtomicSMinOp>(out, pointer, value);
    case minu:
      return update<spirv::AtomicUMinOp>(out, pointer, value);
    case assign:
      return update<spirv::AtomicExchangeOp>(out, pointer, value);
    default:
      return nullptr;
    }
  }

  /// Retries the body of `op` until no other thread has changed the word.
  Value lowerAtomic(RegisterWriter &out, memref::GenericAtomicRMWOp op,
                    Value pointer, Value offset) {
    Value first = update<spirv::AtomicOrOp>(out, pointer, out.word(0));
    auto attempt = [&](OpBuilder &builder, Location loc, ValueRange carried) {
      RegisterWriter inside({loc, builder}, interface.target);
      Value expected = carried.front();
      Block &body = op.getAtomicBody().front();
      IRMapping values;
      values.map(
          op.getCurrentValue(),
          inside.toScalar(cutElement(inside, expected, offset), buffer.scalar));
      for (Operation &inner : body.without_terminator())
        inside.clone(inner, values);
      Value next = inside.toRegister(
          values.lookupOrDefault(body.getTerminator()->getOperand(0)));
      Value found = inside.make<spirv::AtomicCompareExchangeOp>(
          pointer, getScope(), spirv::MemorySemantics::None,
          spirv::MemorySemantics::None,
          placeElement(inside, expected, next, offset), expected);
      scf::ConditionOp::create(
          inside, inside.make<spirv::INotEqualOp>(found, expected), found);
    };
    auto loop = scf::WhileOp::create(
        out, word, first, attempt,
        [](OpBuilder &builder, Location loc, ValueRange carried) {
          scf::YieldOp::create(builder, loc, carried);
        });
    return out.toScalar(cutElement(out, loop.getResult(0), offset),
                        buffer.scalar);
  }

  void lower(const BufferAccess &access) {
    Operation *op = access.op;
    RegisterWriter out({op->getLoc(), op}, interface.target);
    Type unit = chooseUnit(access);
    Value index = out.toRegister(access.index);
    if (access.count == 0) {
      lowerMatrix(out, op, unit, index);
    } else if (isAtomic(access)) {
      Value pointer = pointTo(out, word, rescale(out, index, 32));
      auto generic = dyn_cast<memref::GenericAtomicRMWOp>(op);
      Value old =
          generic ? lowerAtomic(out, generic, pointer, getBitOffset(out, index))
                  : lowerAtomic(out, cast<memref::AtomicRMWOp>(op), pointer);
      if (!old)
        return;
      op->getResult(0).replaceAllUsesWith(old);
    } else if (access.reads) {
      lowerLoad(out, access, unit, index);
    } else {
      lowerStore(out, access, unit, index);
    }
    op->erase();
  }

  EntryInterface &interface;
  KernelBuffer &buffer;
  std::optional<unsigned> binding;
  Type word;
  unsigned bits;
  StorageClass storage;
  /// Null for a storage buffer.
  Type onlyUnit;
  DenseMap<Type, Value> variables;
  SmallVector<spirv::GlobalVariableOp> globals;
};
} // namespace

void cg::lowerBuffer(EntryInterface &interface, KernelBuffer &buffer,
                     std::optional<unsigned> binding) {
  if (getRegisterType(buffer.scalar, interface.target))
    BufferLowering(interface, buffer, binding).run();
}
