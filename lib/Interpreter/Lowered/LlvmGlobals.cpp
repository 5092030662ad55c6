// The globals of the llvm dialect, and their addresses.

#include "Interpreter/Ops/Views.h"
#include "LlvmOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace cg::interp {

uint64_t getFunctionAddress(StringRef name) {
  return llvm::xxh3_64bits(name) >> (64 - log2WindowBytes) | 1;
}

/// The bytes from the start of `aggregate` to its member at `path`.
static int64_t findMemberOffset(Type aggregate, ArrayRef<int64_t> path) {
  int64_t offset = 0;
  for (int64_t index : path) {
    if (auto record = dyn_cast<LLVM::LLVMStructType>(aggregate)) {
      offset += MemoryLayout::of(record)->offsets[index];
      aggregate = record.getBody()[index];
    } else {
      aggregate = cast<LLVM::LLVMArrayType>(aggregate).getElementType();
      offset += index * MemoryLayout::of(aggregate)->bytes;
    }
  }
  return offset;
}

/// Writes the constant `value` of `type`, which is made of one kind of scalar.
static bool writeFlatConstant(Attribute value, Type type, uint8_t *start) {
  MemRefType flat = getFlatMemRef(type);
  SmallVector<uint64_t> bits;
  if (auto text = dyn_cast<StringAttr>(value))
    llvm::append_range(bits, text.getValue().bytes());
  else if (!flat || !appendConstantBits(value, flat.getNumElements(), bits))
    return false;
  if (!flat || std::ssize(bits) != flat.getNumElements())
    return false;
  int64_t bytes = MemoryLayout::of(flat.getElementType())->bytes;
  for (auto [index, number] : llvm::enumerate(bits)) {
    uint64_t wrapped = ScalarType::of(flat).wrap(number);
    std::memcpy(start + index * bytes, &wrapped, bytes);
  }
  return true;
}

/// Writes what an initializer builds from constants with `llvm.insertvalue`.
/// As in an object file, what it leaves open is 0.
static bool writeInitializer(Value whole, uint8_t *data) {
  SmallVector<std::pair<Value, int64_t>> worklist = {{whole, 0}};
  while (!worklist.empty()) {
    auto [value, offset] = worklist.pop_back_val();
    Operation *op = value.getDefiningOp();
    if (auto insert = dyn_cast<LLVM::InsertValueOp>(op)) {
      worklist.emplace_back(
          insert.getValue(),
          offset + findMemberOffset(insert.getType(), insert.getPosition()));
      worklist.emplace_back(insert.getContainer(), offset);
    } else if (isa<LLVM::ZeroOp, LLVM::UndefOp, LLVM::PoisonOp>(op)) {
      std::memset(data + offset, 0, MemoryLayout::of(value.getType())->bytes);
    } else if (auto constant = dyn_cast<LLVM::ConstantOp>(op);
               !constant ||
               !writeFlatConstant(constant.getValue(), value.getType(),
                                  data + offset)) {
      return false;
    }
  }
  return true;
}

/// The value with which `global` starts, which is `LLVM::UndefAttr` if it has
/// none, and null if it is computed.
static Attribute getInitialValue(LLVM::GlobalOp global) {
  Attribute value = global.getValueOrNull();
  Block *initializer = global.getInitializerBlock();
  if (initializer)
    matchPattern(initializer->getTerminator()->getOperand(0),
                 m_Constant(&value));
  if (isa_and_present<LLVM::PoisonAttr>(value) || (!value && !initializer))
    return LLVM::UndefAttr::get(global.getContext());
  if (auto text = dyn_cast_if_present<StringAttr>(value))
    return DenseElementsAttr::getFromRawBuffer(
        RankedTensorType::get({std::ssize(text.getValue())},
                              IntegerType::get(global.getContext(), 8)),
        {text.data(), text.size()});
  if (isa_and_present<IntegerAttr, FloatAttr>(value))
    return DenseElementsAttr::get(
        RankedTensorType::get({}, cast<TypedAttr>(value).getType()), value);
  return value;
}

/// On failure, emits that.
static std::optional<View> createLlvmGlobal(Decoder &d, LLVM::GlobalOp global,
                                            MemRefType storage) {
  Attribute value = getInitialValue(global);
  auto contents = dyn_cast_if_present<ElementsAttr>(value);
  std::optional<ScalarType> given =
      contents ? ScalarType::find(contents.getElementType()) : std::nullopt;
  bool isPlain =
      isa_and_present<LLVM::UndefAttr, LLVM::ZeroAttr>(value) ||
      (given && given->getWidth() == ScalarType::of(storage).getWidth() &&
       contents.getNumElements() == storage.getNumElements());
  std::optional<View> view =
      createConstant(d, storage, isPlain ? contents : nullptr, Storage::Global,
                     global.getLoc());
  if (!view)
    return view;
  Block *initializer = global.getInitializerBlock();
  if (!isPlain &&
      !(initializer && writeInitializer(initializer->back().getOperand(0),
                                        view->buffer->data.get()))) {
    d.emitUnsupported("of a global with this kind of value");
    return std::nullopt;
  }
  Buffer &buffer = *view->buffer;
  buffer.readOnly = global.getConstant();
  if (isa_and_present<LLVM::UndefAttr>(value) && buffer.taints.get())
    std::fill_n(buffer.taints.get(), buffer.getGranuleCount(),
                d.machine.addOrigin(
                    {FailureKind::Uninitialized,
                     {global.getLoc(), "this global has no initial value"}}));
  return view;
}

/// An array of no elements stands for the dynamic shared memory of the launch.
static void emitSharedAddress(Decoder &d, LLVM::GlobalOp global,
                              MemRefType storage, Reg result) {
  d.emit([=, key = global.getOperation(), count = storage.getNumElements(),
          element = ElementLayout::of(storage),
          alignment = global.getAlignment().value_or(0)](Thread &t) {
    if (!t.workgroup)
      return t.fail(FailureKind::Unsupported, "shared memory outside a kernel");
    View view;
    if (!(count ? getSharedBuffer(t, key, view, element, count)
                : getSharedBuffer(t, &t.worker, view, ElementLayout(),
                                  t.workgroup->launch.dynamicSharedBytes)))
      return false;
    if (count)
      view.buffer->alignment = alignment;
    t.scalar(result) = {};
    return takeAddress(t, view, t.scalar(result).bits);
  });
}

/// A global that a nested module only declares is that of the outer one.
static LLVM::GlobalOp findDefinition(LLVM::GlobalOp global) {
  auto outer =
      dyn_cast_if_present<ModuleOp>(global->getParentOp()->getParentOp());
  if (!outer || !isa<ModuleOp>(global->getParentOp()) ||
      global.getLinkage() != LLVM::Linkage::External ||
      global.getValueOrNull() || global.getInitializerBlock())
    return global;
  auto linked = outer.lookupSymbol<LLVM::GlobalOp>(global.getName());
  return linked ? linked : global;
}

static void decodeAddressOf(Decoder &d, LLVM::AddressOfOp op) {
  Operation *symbol =
      SymbolTable::lookupNearestSymbolFrom(op, op.getGlobalNameAttr());
  if (isa_and_present<LLVM::LLVMFuncOp>(symbol))
    return d.alias(op, d.constant(getFunctionAddress(op.getGlobalName())));
  auto global = dyn_cast_if_present<LLVM::GlobalOp>(symbol);
  if (!global || !llvm::is_contained({Generic, Global, Shared, Constant},
                                     int64_t{global.getAddrSpace()}))
    return d.emitUnsupported("of an alias, or in this address space");
  global = findDefinition(global);
  if (!global.getConstant() &&
      !global->getBlock()->getOps<LLVM::GlobalCtorsOp>().empty())
    return d.emitUnsupported("of a global that a constructor may set");
  std::optional<MemoryLayout> layout = requireLayout(d, global.getType());
  if (!layout)
    return;
  MemRefType storage = getStorageType(global.getType(), *layout);
  if (global.getAddrSpace() == Shared)
    return emitSharedAddress(d, global, storage, d.reg(op));
  if (!d.machine.globals.contains(global)) {
    std::optional<View> view = createLlvmGlobal(d, global, storage);
    if (!view)
      return;
    d.machine.globals[global] = *view;
  }
  d.emit([view = d.machine.globals[global], result = d.reg(op)](Thread &t) {
    t.scalar(result) = {};
    return takeAddress(t, view, t.scalar(result).bits);
  });
}

void addLlvmGlobalOps(OpTable &table) { table.add(decodeAddressOf); }

} // namespace cg::interp
