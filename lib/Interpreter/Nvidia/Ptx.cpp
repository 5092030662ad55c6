#include "Ptx.h"

#include "Interpreter/Core/Aggregates.h"
#include "Interpreter/Core/Memory.h"
#include "Interpreter/Ops/Elementwise.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace cg::interp {

static ScalarType getWordType(Decoder &d, unsigned width) {
  return ScalarType::of(
      IntegerType::get(d.getCurrentOp()->getContext(), width));
}

static void appendRegisters(Decoder &d, Type type, Reg reg, bool isWritable,
                            PtxOperand &operand) {
  auto record = dyn_cast<LLVM::LLVMStructType>(type);
  if (!record) {
    // A handle, such as a token of nvgpu, is a word.
    operand.push_back(
        {reg, ScalarType::find(type).value_or(getWordType(d, 64)), isWritable});
    return;
  }
  uint32_t used = 0;
  for (Type member : record.getBody()) {
    Reg part = reg.slice(used, *countSlots(member));
    appendRegisters(d, member, part, isWritable, operand);
    used += part.count;
  }
}

PtxOperand getPtxOperand(Decoder &d, ValueRange values) {
  PtxOperand operand;
  for (Value value : values) {
    // Upstream's importer gives assembly such a result in place of none.
    if (isa<LLVM::LLVMVoidType>(value.getType()))
      continue;
    appendRegisters(d, value.getType(), d.reg(value),
                    value.getDefiningOp() == d.getCurrentOp(), operand);
    if (APInt number; value.getType().isIntOrIndex() &&
                      matchPattern(value, m_ConstantInt(&number)))
      operand.back().literal = number.getBitWidth() == 1
                                   ? number.getBoolValue()
                                   : number.trySExtValue();
  }
  return operand;
}

PtxOperand getPtxLiteral(Decoder &d, int64_t value) {
  return {{d.constant(value), getWordType(d, 64), false, value}};
}

PtxOperand makePtxRegister(Decoder &d, unsigned width) {
  return {{d.temporary(), getWordType(d, width), true}};
}

std::optional<PtxType> PtxType::find(Decoder &d, StringRef name) {
  Builder types(d.getCurrentOp()->getContext());
  Type type = llvm::StringSwitch<Type>(name)
                  .Case("pred", types.getI1Type())
                  .Case("f16", types.getF16Type())
                  .Case("bf16", types.getBF16Type())
                  .Cases({"f32", "tf32"}, types.getF32Type())
                  .Case("f64", types.getF64Type())
                  .Case("e4m3", types.getType<Float8E4M3FNType>())
                  .Case("e5m2", types.getType<Float8E5M2Type>())
                  .Default(Type());
  if (unsigned width = 0; name.find_first_of("bsu") == 0 &&
                          !name.drop_front().getAsInteger(10, width) &&
                          llvm::isPowerOf2_32(width) && width <= 64)
    type = types.getIntegerType(width);
  if (!type)
    return std::nullopt;
  return PtxType{name, ScalarType::of(type), name.front() == 's'};
}

std::optional<MatrixShape> MatrixShape::parse(StringRef name) {
  constexpr int64_t maxExtent = 256;
  MatrixShape shape{};
  auto consume = [&](StringRef letter, int64_t &extent) {
    return name.consume_front(letter) && !name.consumeInteger(10, extent) &&
           extent > 0 && extent <= maxExtent;
  };
  if (consume("m", shape.m) && consume("n", shape.n) && consume("k", shape.k) &&
      name.empty())
    return shape;
  return std::nullopt;
}

std::string MatrixShape::str() const {
  return llvm::formatv("m{0}n{1}k{2}", m, n, k);
}

Reg PtxInstruction::operator[](size_t operand) const {
  return operand < operands.size() && !operands[operand].empty()
             ? operands[operand].front().reg
             : Reg();
}

std::optional<int64_t> PtxInstruction::getLiteral(size_t operand) const {
  return (*this)[operand].count ? operands[operand].front().literal
                                : std::nullopt;
}

static ArrayRef<const PtxDefinition *> findDefinitions(StringRef opcode) {
  static const auto definitions = [] {
    llvm::StringMap<SmallVector<const PtxDefinition *, 2>> all;
    for (ArrayRef<PtxDefinition> group :
         {getBarrierInstructions(), getCopyInstructions(),
          getFloatInstructions(), getIntegerInstructions(),
          getWarpInstructions(), getWarpMatrixInstructions(),
          getWarpgroupInstructions()})
      for (const PtxDefinition &definition : group)
        all[definition.opcode].push_back(&definition);
    return all;
  }();
  auto found = definitions.find(opcode);
  if (found == definitions.end())
    return {};
  return found->second;
}

static bool fitsLetter(const PtxOperand &operand, char letter) {
  bool isScalar = operand.size() == 1 && operand.front().reg.count == 1;
  bool isWritable =
      llvm::all_of(operand, [](const PtxRegister &r) { return r.isWritable; });
  switch (letter) {
  case 's':
    return isScalar;
  case 'n':
    return isScalar && operand.front().literal;
  case 'd':
    return isWritable && (isScalar || operand.empty());
  default:
    return !operand.empty() && (letter == 'v' || isWritable);
  }
}

static bool fitsSignature(ArrayRef<PtxOperand> operands, StringRef signature) {
  auto [needed, optional] = signature.split('|');
  std::string letters = (needed + optional).str();
  return operands.size() >= needed.size() &&
         llvm::equal(operands, StringRef(letters).take_front(operands.size()),
                     fitsLetter);
}

static bool tryEmitPtx(Decoder &d, const PtxDefinition *definition,
                       StringRef opcode, ArrayRef<PtxOperand> operands) {
  if (!fitsSignature(operands, definition->signature))
    return false;
  // These define what they do for 32 lanes.
  auto holds = [&](ArrayRef<PtxDefinition> group) {
    return llvm::is_contained(llvm::make_pointer_range(group), definition);
  };
  if (d.machine.subgroupSize != warpLanes &&
      (holds(getWarpInstructions()) || holds(getWarpMatrixInstructions()) ||
       holds(getWarpgroupInstructions()))) {
    d.emitUnsupported("with subgroups of " + Twine(d.machine.subgroupSize) +
                      " lanes");
    return true;
  }
  PtxInstruction instruction{{}, {}, {}, operands};
  opcode.split(instruction.parts, '.');
  for (StringRef modifier :
       llvm::drop_begin(instruction.parts, definition->opcode.count('.') + 1)) {
    if (std::optional<PtxType> type = PtxType::find(d, modifier))
      instruction.types.push_back(*type);
    else if (std::optional<MatrixShape> shape = MatrixShape::parse(modifier))
      instruction.shape = shape;
    else if (!llvm::is_contained(llvm::split(definition->modifiers, ' '),
                                 modifier))
      return false;
  }
  return !definition->emit || definition->emit(d, instruction);
}

void emitPtx(Decoder &d, const Twine &opcode, ArrayRef<PtxOperand> operands) {
  std::string text = opcode.str();
  d.setCost(1);
  for (size_t end = text.size(); end != StringRef::npos;
       end = StringRef(text).rfind('.', end))
    for (const PtxDefinition *definition :
         findDefinitions(StringRef(text).take_front(end)))
      if (tryEmitPtx(d, definition, text, operands))
        return;
  d.emitUnsupported("as this form of the PTX instruction '" + text + "'");
}

void emitPredicated(Decoder &d, Value predicate,
                    function_ref<void()> emitBody) {
  Label end = d.makeLabel();
  if (predicate)
    d.emitJumpUnless(d.reg(predicate), end);
  emitBody();
  d.bind(end);
}

static uint32_t countElements(const PtxRegister &r, ScalarType type) {
  return r.reg.count * r.type.getWidth() / type.getWidth();
}

std::optional<Reg> getElementSlots(Decoder &d, const PtxOperand &operand,
                                   ScalarType type) {
  Reg own{operand.front().reg.first, 0};
  bool isInPlace = true;
  for (const PtxRegister &r : operand) {
    if (r.reg.count * r.type.getWidth() % type.getWidth())
      return std::nullopt;
    isInPlace &= r.reg.first == own.first + own.count &&
                 r.type.getWidth() == type.getWidth();
    own.count += countElements(r, type);
  }
  return isInPlace ? own : d.temporary(own.count);
}

static void emitRegrouping(Decoder &d, const PtxOperand &operand,
                           ScalarType type, Reg elements, bool packs) {
  if (elements.first == operand.front().reg.first)
    return;
  d.setCost(elements.count);
  d.emit([=](Thread &t) {
    MutableArrayRef<Slot> rest = t[elements];
    for (const PtxRegister &r : operand) {
      MutableArrayRef<Slot> part = rest.take_front(countElements(r, type));
      rest = rest.drop_front(part.size());
      if (r.type.getWidth() == type.getWidth())
        llvm::copy(packs ? part : t[r.reg], (packs ? t[r.reg] : part).begin());
      else if (packs)
        regroupBits(type, part, r.type, t[r.reg]);
      else
        regroupBits(r.type, t[r.reg], type, part);
    }
  });
}

void emitUnpack(Decoder &d, const PtxOperand &operand, ScalarType type,
                Reg elements) {
  emitRegrouping(d, operand, type, elements, /*packs=*/false);
}

void emitPack(Decoder &d, Reg elements, ScalarType type,
              const PtxOperand &operand) {
  emitRegrouping(d, operand, type, elements, /*packs=*/true);
}

PtxOperand emitAddress(Decoder &d, Value memref, Value index, int64_t count) {
  PtxOperand address = makePtxRegister(d, 64);
  d.setCost(1);
  d.emit([=, source = d.view(memref), regs = index ? d.regs(index) : Regs(),
          result = address.front().reg](Thread &t) {
    const View &view = t[source];
    Indices at;
    int64_t position = 0;
    Slot &pointer = t.scalar(result) = {};
    if (!t.readIndices(regs, at) || !locateRow(t, view, at, count, position) ||
        !takeAddress(t, view, pointer.bits))
      return false;
    pointer.bits += ((position - view.base) << view.element.log2Bits) / 8;
    return true;
  });
  return address;
}

} // namespace cg::interp
