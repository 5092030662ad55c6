// Reads inline assembly: blocks, declarations of registers, labels, branches
// and predicated instructions.

#include "FrontEnds.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace cg::interp {
namespace {

class PtxReader {
public:
  PtxReader(Decoder &d, StringRef text, llvm::StringMap<PtxOperand> registers)
      : d(d), rest(text), registers(std::move(registers)),
        carry(makePtxRegister(d, 1)) {}

  void read();

private:
  struct Target {
    Label label;
    bool isBound = false;
  };

  void skipSpace();
  bool consume(StringRef token);
  StringRef readWord();
  Target &getTarget(StringRef name);
  bool readStatement();
  bool readDeclaration();
  bool readInstruction(StringRef opcode);
  bool readRegister(PtxOperand &operand);
  bool readOperand(SmallVectorImpl<PtxOperand> &operands);

  Decoder &d;
  StringRef rest;
  llvm::StringMap<PtxOperand> registers;
  PtxOperand carry;
  llvm::StringMap<Target> targets;
};

} // namespace

void PtxReader::skipSpace() {
  for (rest = rest.ltrim(); rest.starts_with("//") || rest.starts_with("/*");)
    rest = rest.split(rest[1] == '/' ? "\n" : "*/").second.ltrim();
}

bool PtxReader::consume(StringRef token) {
  skipSpace();
  return rest.consume_front(token);
}

/// An opcode, a name or a number. An operand may be in braces, as in `${0}`.
StringRef PtxReader::readWord() {
  skipSpace();
  size_t length = 0;
  while (length < rest.size()) {
    StringRef next = rest.drop_front(length);
    if (next.starts_with("${") || (!length && next.starts_with("{$")))
      length += std::min(next.find('}'), next.size() - 1) + 1;
    else if (next.starts_with("::"))
      length += 2;
    else if (llvm::isAlnum(next[0]) || StringRef("_$%.").contains(next[0]))
      ++length;
    else
      break;
  }
  StringRef word = rest.take_front(length);
  rest = rest.drop_front(length);
  return word;
}

PtxReader::Target &PtxReader::getTarget(StringRef name) {
  Target &target = targets[name];
  if (!target.label.target)
    target.label = d.makeLabel();
  return target;
}

/// Follows `.reg`.
bool PtxReader::readDeclaration() {
  std::optional<PtxType> type = PtxType::find(d, readWord().ltrim('.'));
  if (!type)
    return false;
  do {
    Reg reg = d.temporary();
    d.emit([=](Thread &t) { t.scalar(reg) = {0, t.getUninitializedTaint()}; });
    registers[readWord()] = {{reg, type->scalar, true}};
  } while (consume(","));
  return consume(";");
}

bool PtxReader::readRegister(PtxOperand &operand) {
  bool isNegative = consume("-");
  StringRef word = readWord();
  if (auto known = registers.find(word); known != registers.end()) {
    operand.append(known->second);
    return !isNegative;
  }
  // A float is given by its bits, as in `0f3F800000`.
  bool isFloat = word.consume_front_insensitive("0f") ||
                 word.consume_front_insensitive("0d");
  uint64_t number = 0;
  if (word.rtrim('U').getAsInteger(isFloat ? 16 : 0, number))
    return false;
  operand.append(getPtxLiteral(d, isNegative ? -number : number));
  return !(isFloat && isNegative);
}

bool PtxReader::readOperand(SmallVectorImpl<PtxOperand> &operands) {
  PtxOperand &operand = operands.emplace_back();
  if (consume("[")) {
    if (!readRegister(operand))
      return false;
    if (consume("+")) {
      PtxOperand base = operand, offset;
      if (!readRegister(offset))
        return false;
      operand = makePtxRegister(d, base.front().type.getWidth());
      emitPtx(d, "add.u64", {operand, base, offset});
    }
    return (!consume(",") || readOperand(operands)) && consume("]");
  }
  // Braces hold a list, unless they are part of a name.
  StringRef start = rest, word = readWord();
  if (word == "_")
    return true;
  rest = start;
  bool isList = !registers.contains(word) && consume("{");
  do {
    if (!readRegister(operand))
      return false;
  } while (consume(isList ? "," : "|"));
  return !isList || consume("}");
}

bool PtxReader::readInstruction(StringRef opcode) {
  if (opcode == "bra" || opcode == "bra.uni") {
    d.emitJump(getTarget(readWord()).label);
    return consume(";");
  }
  SmallVector<PtxOperand> operands;
  if (!consume(";")) {
    do {
      if (!readOperand(operands))
        return false;
    } while (consume(","));
    if (!consume(";"))
      return false;
  }
  if (opcode.contains(".cc.") ||
      llvm::is_contained({"addc", "madc", "subc"}, opcode.split('.').first))
    operands.push_back(carry);
  emitPtx(d, opcode, operands);
  return true;
}

bool PtxReader::readStatement() {
  if (consume("{") || consume("}"))
    return true;
  if (consume(".reg"))
    return readDeclaration();
  if (consume("@")) {
    bool isNegated = consume("!");
    PtxOperand predicate;
    if (!readRegister(predicate) || predicate.front().reg.count != 1)
      return false;
    Label body = d.makeLabel(), end = d.makeLabel();
    d.emitJumpUnless(predicate.front().reg, isNegated ? body : end);
    if (isNegated)
      d.emitJump(end);
    d.bind(body);
    bool isRead = readInstruction(readWord());
    if (isRead)
      d.bind(end);
    else
      targets[""] = {end};
    return isRead;
  }
  StringRef word = readWord();
  if (word.empty() || !consume(":"))
    return !word.empty() && readInstruction(word);
  Target &target = getTarget(word);
  if (std::exchange(target.isBound, true))
    return false;
  d.bind(target.label);
  return true;
}

void PtxReader::read() {
  Label end = d.makeLabel();
  StringRef statement;
  do {
    skipSpace();
    statement = rest;
  } while (!statement.empty() && readStatement());
  if (statement.empty())
    d.emitJump(end);
  // What cannot be read fails, and so does a jump past it or to no label.
  for (const auto &target : targets)
    if (!target.second.isBound)
      d.bind(target.second.label);
  d.emitUnsupported(statement.empty()
                        ? "with a branch out of its assembly"
                        : "with the assembly '" +
                              statement.split(';').first.str() + "'");
  d.bind(end);
}

/// `text` knows `registers` by their names.
static void emitInlinePtx(Decoder &d, StringRef text,
                          llvm::StringMap<PtxOperand> registers) {
  d.setCost(1);
  PtxReader(d, text, std::move(registers)).read();
}

/// Outputs are numbered first, and then inputs.
static llvm::StringMap<PtxOperand> numberRegisters(const PtxOperand &outputs,
                                                   const PtxOperand &inputs) {
  llvm::StringMap<PtxOperand> registers;
  size_t count = 0;
  for (const PtxRegister &r :
       llvm::concat<const PtxRegister>(outputs, inputs)) {
    std::string number = std::to_string(count++);
    registers["$" + number] = registers["${" + number + "}"] = {r};
  }
  return registers;
}

/// An output starts as the input that is tied to it, or else undefined.
static void emitOutputStarts(Decoder &d, const PtxOperand &outputs,
                             ArrayRef<Reg> tied) {
  d.emit([outputs, tied = Regs(tied)](Thread &t) {
    for (auto [output, input] : llvm::zip(outputs, tied))
      if (input.count)
        llvm::copy(t[input], t[output.reg].begin());
      else
        llvm::fill(t[output.reg], Slot{0, t.getUninitializedTaint()});
  });
}

static void decodeInlineAsm(Decoder &d, LLVM::InlineAsmOp op) {
  PtxOperand outputs = getPtxOperand(d, op->getResults());
  PtxOperand inputs = getPtxOperand(d, op.getOperands());
  SmallVector<StringRef> constraints;
  op.getConstraints().split(constraints, ',', -1, /*KeepEmpty=*/false);
  llvm::erase_if(constraints, [](StringRef c) { return c.starts_with("~"); });
  if (constraints.size() != outputs.size() + inputs.size() ||
      op.getConstraints().contains('*'))
    return d.emitUnsupported("with these constraints");
  Regs tied(outputs.size());
  for (auto [input, constraint] :
       llvm::zip(inputs, ArrayRef(constraints).drop_front(outputs.size()))) {
    size_t number = 0;
    if (constraint.getAsInteger(10, number))
      continue;
    if (number >= outputs.size() ||
        outputs[number].reg.count != input.reg.count)
      return d.emitUnsupported("with these constraints");
    tied[number] = input.reg;
    input = outputs[number];
  }
  if (!outputs.empty())
    emitOutputStarts(d, outputs, tied);
  emitInlinePtx(d, op.getAsmString(), numberRegisters(outputs, inputs));
}

static void decodeInlinePtx(Decoder &d, Operation *op) {
  // Those that are only read, those that are also written, and the predicate.
  ArrayRef<int32_t> counts =
      op->getAttrOfType<DenseI32ArrayAttr>("operandSegmentSizes");
  if (counts[1])
    return d.emitUnsupported("that writes to its operands");
  PtxOperand outputs = getPtxOperand(d, op->getResults());
  PtxOperand inputs = getPtxOperand(d, op->getOperands().take_front(counts[0]));
  llvm::StringMap<PtxOperand> registers = numberRegisters(outputs, inputs);
  for (auto [number, output] : llvm::enumerate(outputs))
    registers[("{$w" + Twine(number) + "}").str()] = {output};
  for (auto [number, input] : llvm::enumerate(inputs))
    registers[("{$r" + Twine(number) + "}").str()] = {input};
  emitOutputStarts(d, outputs, Regs(outputs.size()));
  emitPredicated(d, counts[2] ? op->getOperands().back() : Value(), [&] {
    emitInlinePtx(d, op->getAttrOfType<StringAttr>("ptxCode"), registers);
  });
}

void addInlinePtxOps(OpTable &table) {
  table.add(decodeInlineAsm);
  table.add("nvvm.inline_ptx", decodeInlinePtx);
}

} // namespace cg::interp
