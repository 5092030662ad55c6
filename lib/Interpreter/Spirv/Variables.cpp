// The variables of each storage class, and the built-in ones.

#include "Variables.h"

#include "Access.h"
#include "Interpreter/Core/Aggregates.h"
#include "Interpreter/Core/Memory.h"
#include "Interpreter/Lowered/Lanes.h"
#include "Layout.h"
#include "SpirvOps.h"

using namespace mlir;
using spirv::StorageClass;

namespace cg::interp {

static StorageClass getStorageClass(Type pointer) {
  return cast<spirv::PointerType>(pointer).getStorageClass();
}

bool isHeldInRegister(Value pointer) {
  Operation *source = pointer.getDefiningOp();
  if (!isa_and_present<spirv::VariableOp>(source) &&
      !(isa_and_present<spirv::AddressOfOp>(source) &&
        getStorageClass(pointer.getType()) == StorageClass::Input))
    return false;
  // Its register is chosen when it is decoded, so no user may come earlier.
  Block *block = source->getBlock();
  return isSupported(getPointee(pointer.getType())) &&
         llvm::all_of(pointer.getUses(), [&](OpOperand &use) {
           Operation *user = use.getOwner();
           return isa<spirv::LoadOp, spirv::StoreOp>(user) &&
                  use.getOperandNumber() == 0 &&
                  (block->isEntryBlock() ||
                   block->findAncestorOpInBlock(*user));
         });
}

SmallVector<spirv::GlobalVariableOp> listResources(Operation *scope) {
  return llvm::filter_to_vector(
      scope->getRegion(0).getOps<spirv::GlobalVariableOp>(),
      [](spirv::GlobalVariableOp variable) {
        return variable.getBinding() ||
               variable.storageClass() == StorageClass::PushConstant;
      });
}

/// The width of the narrowest value that `op` may pack into a word.
static unsigned findPackedWidth(Operation *op) {
  constexpr unsigned none = 64;
  if (isa<spirv::AtomicAndOp>(op))
    return 4;
  if (isa<spirv::GLPackHalf2x16Op>(op))
    return 16;
  if (auto insertion = dyn_cast<spirv::BitFieldInsertOp>(op)) {
    APInt count;
    return matchPattern(insertion.getCount(), m_ConstantInt(&count)) &&
                   count.isPowerOf2() && count.ugt(1)
               ? count.getLimitedValue(none)
               : none;
  }
  return isa<spirv::BitcastOp>(op)
             ? ScalarType::of(op->getOperand(0).getType()).getWidth()
             : none;
}

/// Taints, shadows and races are kept for granules, so those of a variable are
/// as narrow as any value that its words may hold.
static ElementLayout chooseGranule(Operation *user, const SpirvLayout &layout) {
  unsigned bits = std::min(layout.narrowest, 32U);
  SymbolTable::getNearestSymbolTable(user)->walk([&](Operation *op) {
    bits = std::min(bits, findPackedWidth(op));
    for (Type type : op->getResultTypes())
      if (auto matrix = dyn_cast<spirv::CooperativeMatrixType>(type))
        bits = std::min(bits, matrix.getElementType().getIntOrFloatBitWidth());
  });
  return {llvm::Log2_32(bits)};
}

void emitSpirvVariable(Decoder &d, Type type, ViewReg holder, Reg pointer) {
  std::optional<SpirvLayout> layout = SpirvLayout::require(d, type);
  if (!layout)
    return;
  ElementLayout granule = chooseGranule(d.getCurrentOp(), *layout);
  d.emit([=, count = layout->bytes * 8 >> granule.log2Bits](Thread &t) {
    if (Buffer *earlier = t[holder].buffer.get())
      earlier->free(t.pc->op->getLoc());
    t.scalar(pointer) = {};
    return allocate(t, t[holder], granule, count, Storage::Stack) &&
           takeAddress(t, t[holder], t.scalar(pointer).bits);
  });
}

/// Defines `pointer` as a variable of one thread, which starts as `contents`
/// unless that is empty.
static void emitOwnVariable(Decoder &d, Value pointer, Reg contents) {
  Type type = getPointee(pointer.getType());
  if (!isHeldInRegister(pointer)) {
    emitSpirvVariable(d, type, d.view(pointer), d.reg(pointer));
    if (contents.count)
      emitSpirvAccess(d, d.reg(pointer), type, contents, /*isStore=*/true);
    return;
  }
  std::optional<SpirvLayout> layout = SpirvLayout::of(type, 1);
  uint32_t count = countSlots(type).value_or(0);
  if (!count && layout)
    count = listLeaves(type, d.machine.subgroupSize).front().count;
  Reg held = d.temporary(count);
  d.alias(pointer, held);
  if (contents.count)
    return d.emitCopy(contents, held);
  d.emit([=](Thread &t) {
    llvm::fill(t[held], Slot{0, t.getUninitializedTaint()});
  });
}

static void decodeVariable(Decoder &d, spirv::VariableOp op) {
  Value start = op.getInitializer();
  if (start && start.getType() != getPointee(op.getType()))
    return d.emitUnsupported("with an initializer of another type");
  emitOwnVariable(d, op, start ? d.reg(start) : Reg());
}

static int64_t getGlobalId(const Thread &t, unsigned dim) {
  return ids::workgroup(t, dim) * ids::workgroupSize(t, dim) +
         ids::thread(t, dim);
}

/// Word `word` of the mask of the lanes that `Compare` relates to this one.
template <typename Compare>
static int64_t getLaneMask(const Thread &t, unsigned word) {
  int64_t mask = 0;
  for (int64_t bit = 0, lane = 32 * int64_t{word};
       bit < 32 && lane < t.machine.subgroupSize; ++bit, ++lane)
    mask |= int64_t{Compare()(lane, ids::lane(t))} << bit;
  return mask;
}

/// The query, and how many components it has at most.
static std::pair<IdQuery, unsigned> findBuiltIn(StringRef name) {
  static const llvm::StringMap<std::pair<IdQuery, unsigned>> builtIns = {
      {"GlobalInvocationId", {getGlobalId, 3}},
      {"GlobalSize",
       {[](const Thread &t, unsigned dim) {
          return ids::gridSize(t, dim) * ids::workgroupSize(t, dim);
        },
        3}},
      {"LocalInvocationId", {ids::thread, 3}},
      {"LocalInvocationIndex",
       {[](const Thread &t, unsigned) { return t.linearId; }, 1}},
      {"NumSubgroups",
       {[](const Thread &t, unsigned) {
          return llvm::divideCeilSigned(t.workgroup->getThreadCount(),
                                        t.machine.subgroupSize);
        },
        1}},
      {"NumWorkgroups", {ids::gridSize, 3}},
      {"SubgroupEqMask", {getLaneMask<std::equal_to<>>, 4}},
      {"SubgroupGeMask", {getLaneMask<std::greater_equal<>>, 4}},
      {"SubgroupGtMask", {getLaneMask<std::greater<>>, 4}},
      {"SubgroupLeMask", {getLaneMask<std::less_equal<>>, 4}},
      {"SubgroupLtMask", {getLaneMask<std::less<>>, 4}},
      {"SubgroupId",
       {[](const Thread &t, unsigned) {
          return t.linearId / t.machine.subgroupSize;
        },
        1}},
      {"SubgroupLocalInvocationId", {ids::lane, 1}},
      {"SubgroupMaxSize", {ids::subgroupSize, 1}},
      {"SubgroupSize", {ids::subgroupSize, 1}},
      {"WorkgroupId", {ids::workgroup, 3}},
      {"WorkgroupSize", {ids::workgroupSize, 3}}};
  return builtIns.lookup(name);
}

static bool requireLaunch(Thread &t) {
  return t.workgroup || t.fail(FailureKind::Unsupported,
                               "a variable of a launch outside a kernel");
}

static void emitBuiltIn(Decoder &d, spirv::AddressOfOp op, StringRef name) {
  auto [query, components] = findBuiltIn(name);
  Type type = getPointee(op.getType());
  if (!ScalarType::find(type) ||
      countSlots(type).value_or(INT64_MAX) > components)
    return d.emitUnsupported("of the built-in '" + name + "'");
  Reg values = d.temporary(*countSlots(type));
  d.emit([=, scalar = ScalarType::of(type)](Thread &t) {
    if (!requireLaunch(t))
      return false;
    for (auto [dim, value] : llvm::enumerate(t[values]))
      value = {scalar.wrap(query(t, dim))};
    return true;
  });
  if (isHeldInRegister(op))
    d.alias(op, values);
  else
    emitOwnVariable(d, op, values);
}

static void emitResourceAddress(Decoder &d, spirv::GlobalVariableOp variable,
                                Reg result) {
  auto resources = listResources(variable->getParentOp());
  size_t fromEnd = resources.end() - llvm::find(resources, variable);
  if (!fromEnd)
    return d.emitUnsupported("of a variable that has no binding");
  d.emit([=](Thread &t) {
    if (!requireLaunch(t))
      return false;
    ArrayRef<Place> given = t.workgroup->launch.arguments.take_back(fromEnd);
    if (given.size() < fromEnd || given.front().view)
      return t.fail(FailureKind::Unsupported, "a variable that is not bound");
    t.scalar(result) = t.workgroup->parent.scalar(given.front().reg);
    return true;
  });
}

/// The private variables of all threads lie in a row in one shared buffer.
static void emitWorkgroupVariable(Decoder &d, spirv::GlobalVariableOp variable,
                                  Reg result) {
  Type type = getPointee(variable.getType());
  std::optional<SpirvLayout> layout = SpirvLayout::require(d, type);
  if (!layout)
    return;
  std::optional<Reg> start;
  if (variable.getInitializer()) {
    start = getSpecConstant(d,
                            SymbolTable::lookupNearestSymbolFrom(
                                variable, variable.getInitializerAttr()),
                            type);
    if (!start || variable.storageClass() != StorageClass::Private)
      return d.emitUnsupported("of a variable with this initializer");
  }
  ElementLayout granule = chooseGranule(variable, *layout);
  bool isPrivate = variable.storageClass() == StorageClass::Private;
  // After its contents, a private variable has a flag that they have been set.
  int64_t flagOffset = llvm::alignTo(layout->bytes, 8);
  int64_t bytes = isPrivate ? flagOffset + 8 : layout->bytes;
  d.emit([=, key = variable.getOperation()](Thread &t) {
    bool hasOthers = isPrivate && t.workgroup;
    int64_t copies = hasOthers ? t.workgroup->getThreadCount() : 1;
    View view;
    Slot &pointer = t.scalar(result) = {};
    if (!getSharedBuffer(t, key, view, granule,
                         copies * bytes * 8 >> granule.log2Bits) ||
        !takeAddress(t, view, pointer.bits))
      return false;
    pointer.bits += hasOthers ? t.linearId * bytes : 0;
    return true;
  });
  if (!start)
    return;
  Label done = d.makeLabel();
  Reg isFirst = d.temporary();
  d.emit([=, word = ScalarType::of(Builder(variable).getI32Type())](Thread &t) {
    Slot flag, address = advancePointer(t.scalar(result), flagOffset);
    bool isLoaded = loadScalars(t, address, word, flag);
    t.scalar(isFirst) = {!flag.bits};
    return isLoaded && storeScalars(t, address, word, Slot{1});
  });
  d.emitJumpUnless(isFirst, done);
  emitSpirvAccess(d, result, type, *start, /*isStore=*/true);
  d.bind(done);
}

static void decodeSpirvAddressOf(Decoder &d, spirv::AddressOfOp op) {
  auto variable = SymbolTable::lookupNearestSymbolFrom<spirv::GlobalVariableOp>(
      op, op.getVariableAttr());
  if (!variable)
    return d.emitUnsupported("of something other than a variable");
  StorageClass storage = variable.storageClass();
  if (storage == StorageClass::Input)
    emitBuiltIn(d, op, variable.getBuiltIn().value_or(""));
  else if (storage == StorageClass::Workgroup ||
           storage == StorageClass::Private)
    emitWorkgroupVariable(d, variable, d.reg(op));
  else
    emitResourceAddress(d, variable, d.reg(op));
}

void addSpirvVariableOps(OpTable &table) {
  table.add(decodeSpirvAddressOf, decodeVariable);
}

} // namespace cg::interp
