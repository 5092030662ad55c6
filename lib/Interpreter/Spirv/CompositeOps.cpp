// The constants and composites of the spirv dialect. Of a cooperative matrix, a
// lane has only its own elements.

#include "Interpreter/Core/Aggregates.h"
#include "Interpreter/Numerics/ShadowArithmetic.h"
#include "Interpreter/Ops/Views.h"
#include "SpirvOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

using namespace mlir;

namespace cg::interp {

static bool appendConstantSlots(Decoder &d, Attribute value,
                                std::vector<Slot> &slots) {
  if (auto members = dyn_cast<ArrayAttr>(value))
    return llvm::all_of(members, [&](Attribute member) {
      return appendConstantSlots(d, member, slots);
    });
  if (auto name = dyn_cast<SymbolRefAttr>(value)) {
    auto scalar = SymbolTable::lookupNearestSymbolFrom<spirv::SpecConstantOp>(
        d.getCurrentOp(), name);
    return scalar && appendConstantSlots(d, scalar.getDefaultValue(), slots);
  }
  auto typed = dyn_cast<TypedAttr>(value);
  std::optional<ScalarType> type =
      typed ? ScalarType::find(typed.getType()) : std::nullopt;
  if (!type)
    return false;
  auto append = [&](uint64_t bits) {
    slots.push_back(makeConstant(d.machine, *type, bits));
  };
  if (auto integer = dyn_cast<IntegerAttr>(value)) {
    append(integer.getValue().getZExtValue());
    return true;
  }
  if (auto real = dyn_cast<FloatAttr>(value)) {
    append(real.getValue().bitcastToAPInt().getZExtValue());
    return true;
  }
  auto elements = dyn_cast<ElementsAttr>(value);
  size_t start = slots.size();
  if (!elements || !readElements(elements, append))
    return false;
  slots.resize(start + elements.getNumElements(), Slot(slots.back()));
  return true;
}

/// A `value` that is shorter than `type` is repeated.
static std::optional<Reg> makeSpirvConstant(Decoder &d, Attribute value,
                                            Type type) {
  std::vector<Slot> slots;
  if (!value || !isSupported(type) || !appendConstantSlots(d, value, slots) ||
      slots.empty())
    return std::nullopt;
  auto matrix = dyn_cast<spirv::CooperativeMatrixType>(type);
  std::vector<Slot> all(
      matrix ? llvm::divideCeil(getSaturatedProduct(matrix.getShape()),
                                d.machine.subgroupSize)
             : countSlots(type).value_or(0));
  for (auto [index, slot] : llvm::enumerate(all))
    slot = slots[index % slots.size()];
  return d.constants(all);
}

std::optional<Reg> getSpecConstant(Decoder &d, Operation *symbol, Type type) {
  Attribute value;
  for (StringRef name : {"default_value", "constituents", "constituent"})
    if (symbol && symbol->hasAttr(name))
      value = symbol->getAttr(name);
  return makeSpirvConstant(d, value, type);
}

static void decodeSpirvConstant(Decoder &d, Operation *op) {
  Value result = op->getResult(0);
  auto reference = dyn_cast<spirv::ReferenceOfOp>(op);
  std::optional<Reg> reg =
      reference ? getSpecConstant(d,
                                  SymbolTable::lookupNearestSymbolFrom(
                                      op, reference.getSpecConstAttr()),
                                  result.getType())
                : makeSpirvConstant(d, op->getAttr("value"), result.getType());
  if (!reg)
    return d.emitUnsupported("with this kind of value");
  d.alias(result, *reg);
}

/// One constituent fills a cooperative matrix.
static void decodeCompositeConstruct(Decoder &d,
                                     spirv::CompositeConstructOp op) {
  d.emit([parts = d.regs(op.getConstituents()),
          isSplat = isa<spirv::CooperativeMatrixType>(op.getType()),
          result = d.reg(op)](Thread &t) {
    if (isSplat)
      return llvm::fill(t[result], t.scalar(parts.front()));
    Slot *next = t[result].begin();
    for (Reg part : parts)
      next = llvm::copy(t[part], next);
  });
}

/// The slots of the `member` that `indices` name in `composite`. Emits a
/// failure if there are none.
static std::optional<Reg> findMember(Decoder &d, Value composite,
                                     ArrayAttr indices, Type member) {
  Type type = composite.getType();
  int64_t first = 0;
  for (const APInt &number : indices.getAsValueRange<IntegerAttr>()) {
    int64_t index = number.getSExtValue();
    first += isAggregate(type) ? findMemberSlot(type, index) : index;
    type = cast<spirv::CompositeType>(type).getElementType(index);
  }
  Reg whole = d.reg(composite);
  if (first >= 0 && first + *countSlots(member) <= whole.count)
    return whole.slice(first, *countSlots(member));
  d.emitFailure(FailureKind::OutOfBounds, "index " + Twine(first) +
                                              " is outside a lane's " +
                                              Twine(whole.count) + " elements");
  return std::nullopt;
}

static void decodeCompositeExtract(Decoder &d, spirv::CompositeExtractOp op) {
  if (std::optional<Reg> member =
          findMember(d, op.getComposite(), op.getIndices(), op.getType()))
    d.alias(op, *member);
}

static void decodeCompositeInsert(Decoder &d, spirv::CompositeInsertOp op) {
  std::optional<Reg> member = findMember(d, op.getComposite(), op.getIndices(),
                                         op.getObject().getType());
  if (member)
    d.emit([first = member->first, whole = d.reg(op.getComposite()),
            object = d.reg(op.getObject()), result = d.reg(op)](Thread &t) {
      llvm::copy(t[whole], t[result].begin());
      llvm::copy(t[object], t[result].begin() + (first - whole.first));
    });
}

/// The operands are a vector, perhaps a new element, and an index.
static void decodeDynamicElement(Decoder &d, Operation *op) {
  d.emit([operands = d.regs(op->getOperands()),
          result = d.reg(op->getResult(0))](Thread &t) {
    ArrayRef<Slot> vector = t[operands.front()];
    const Slot &index = t.scalar(operands.back());
    if (index.taint || index.bits >= vector.size())
      return llvm::fill(
          t[result],
          Slot{0, index.taint ? index.taint
                              : t.getPoisonTaint(
                                    "this index lies outside the vector")});
    if (operands.size() == 2) {
      t.scalar(result) = vector[index.bits];
      return;
    }
    llvm::copy(vector, t[result].begin());
    t[result][index.bits] = t.scalar(operands[1]);
  });
}

static void decodeSpirvShuffle(Decoder &d, spirv::VectorShuffleOp op) {
  SmallVector<uint32_t, 4> components;
  for (const APInt &number : op.getComponents().getAsValueRange<IntegerAttr>())
    components.push_back(number.getZExtValue());
  d.emit([=, first = d.reg(op.getVector1()), second = d.reg(op.getVector2()),
          result = d.reg(op)](Thread &t) {
    for (auto [index, element] : llvm::zip(components, t[result]))
      if (index < first.count)
        element = t[first][index];
      else if (index - first.count < second.count)
        element = t[second][index - first.count];
      else
        element = {0, t.getUninitializedTaint()};
  });
}

static void decodeSpirvTranspose(Decoder &d, spirv::TransposeOp op) {
  auto type = cast<spirv::MatrixType>(op.getMatrix().getType());
  d.emit([rows = type.getNumRows(), columns = type.getNumColumns(),
          source = d.reg(op.getMatrix()), result = d.reg(op)](Thread &t) {
    for (auto [i, element] : llvm::enumerate(t[result]))
      element = t[source][i % columns * rows + i / columns];
  });
}

void addSpirvCompositeOps(OpTable &table) {
  using namespace spirv;
  table.add(decodeCompositeConstruct, decodeCompositeExtract,
            decodeCompositeInsert, decodeSpirvShuffle, decodeSpirvTranspose);
  table.addAll<ConstantOp, EXTConstantCompositeReplicateOp, ReferenceOfOp>(
      decodeSpirvConstant);
  table.addAll<VectorExtractDynamicOp, VectorInsertDynamicOp>(
      decodeDynamicElement);
  table.addAll<UndefOp>(table.get<LLVM::UndefOp>());
}

} // namespace cg::interp
