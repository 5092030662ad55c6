// `vector.print`, in the format of upstream's runner, and `gpu.printf`.

#include "Interpreter/Numerics/ShadowArithmetic.h"
#include "Ops.h"
#include "Print.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace cg::interp {

/// Makes text dear enough that the step budget also bounds its size.
constexpr int64_t stepsPerCharacter = 16;

bool print(Thread &t, StringRef text) {
  t.worker.outcome.printed += text;
  return t.spend(text.size() * stepsPerCharacter);
}

void emitText(Decoder &d, StringRef text) {
  if (!text.empty())
    d.emit([text = text.str()](Thread &t) { return print(t, text); });
}

bool printNumber(Thread &t, Slot slot, ScalarType type, bool isSigned,
                 const char *format) {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (type.isFloat() && t.machine.options.shadowing) {
    appendShadow(t.machine, type, slot, t.worker.outcome.printedFloats);
    os << "?";
  } else if (type.isFloat())
    os << llvm::format(format, type.toDouble(slot.bits));
  else
    os << llvm::format(format,
                       static_cast<long long>(
                           isSigned ? type.toSigned(slot.bits) : slot.bits));
  return t.requireDefined(slot, "as printed output") && print(t, text);
}

void emitNumber(Decoder &d, Reg reg, ScalarType type, bool isSigned,
                const std::string &format) {
  d.emit([=](Thread &t) {
    return printNumber(t, t.scalar(reg), type, isSigned, format.c_str());
  });
}

static void emitNestedVector(Decoder &d, Reg reg, ArrayRef<int64_t> shape,
                             Type element) {
  if (shape.empty()) {
    auto type = ScalarType::of(element);
    bool isSigned = !element.isIndex() && !element.isUnsignedInteger() &&
                    type.getWidth() > 1;
    if (type.isFloat())
      return emitNumber(d, reg, type, isSigned, "%g");
    return emitNumber(d, reg, type, isSigned, isSigned ? "%lld" : "%llu");
  }
  uint32_t part = reg.count / shape.front();
  for (uint32_t first = 0; first < reg.count; first += part) {
    emitText(d, first ? ", " : "( ");
    emitNestedVector(d, reg.slice(first, part), shape.drop_front(), element);
  }
  emitText(d, " )");
}

static StringRef getText(vector::PrintPunctuation punctuation) {
  switch (punctuation) {
  case vector::PrintPunctuation::NewLine:
    return "\n";
  case vector::PrintPunctuation::Comma:
    return ", ";
  case vector::PrintPunctuation::Open:
    return "( ";
  case vector::PrintPunctuation::Close:
    return " )";
  default:
    return "";
  }
}

static void decodePrint(Decoder &d, vector::PrintOp op) {
  if (op.getStringLiteral())
    return emitText(d, op.getStringLiteralAttr().getValue());
  d.setCost(1);
  if (Value value = op.getSource()) {
    Indices shape;
    if (auto type = dyn_cast<VectorType>(value.getType()))
      shape = type.getRank() ? Indices(type.getShape()) : Indices{1};
    emitNestedVector(d, d.reg(value), shape, getElementTypeOrSelf(value));
  }
  emitText(d, getText(op.getPunctuation()));
}

static void decodePrintf(Decoder &d, gpu::PrintfOp op) {
  // Only what this matches, checked against its argument, reaches the C
  // library.
  llvm::Regex conversion(
      "^(%[-+ #0]*[0-9]{0,3}(\\.[0-9]{0,3})?)(hh|h|ll|l|z)?([diuxXoeEfFgG])");
  StringRef rest = op.getFormat();
  auto argument = op.getArgs().begin();
  while (true) {
    emitText(d, rest.substr(0, rest.find('%')));
    rest = rest.substr(rest.find('%'));
    if (rest.empty())
      return;
    if (rest.consume_front("%%")) {
      emitText(d, "%");
      continue;
    }
    SmallVector<StringRef> parts;
    if (!conversion.match(rest, &parts) || argument == op.getArgs().end())
      return d.emitUnsupported("with this format");
    Value value = *argument++;
    auto type = ScalarType::of(value.getType());
    StringRef letter = parts.back();
    if (type.isFloat() != StringRef("eEfFgG").contains(letter))
      return d.emitUnsupported("whose format does not suit its arguments");
    emitNumber(d, d.reg(value), type,
               type.getWidth() > 1 && StringRef("di").contains(letter),
               (parts[1] + (type.isFloat() ? "" : "ll") + letter).str());
    rest = rest.drop_front(parts[0].size());
  }
}

void addPrintOps(OpTable &table) { table.add(decodePrint, decodePrintf); }

} // namespace cg::interp
