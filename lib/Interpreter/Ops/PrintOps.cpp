// `vector.print`, in the format of upstream's runner, and `gpu.printf`.

#include "Interpreter/Numerics/ShadowArithmetic.h"
#include "Ops.h"
#include "Print.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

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

bool printNumber(Thread &t, Slot slot, ScalarType type,
                 const Conversion &conversion) {
  if (!t.requireDefined(slot, "as printed output"))
    return false;
  if (!type.isFloat())
    return print(t, conversion.printInteger(slot.bits, type.getWidth()));
  if (!t.machine.options.shadowing)
    return print(t, conversion.printFloat(type.toDouble(slot.bits)));
  appendShadow(t.machine, type, slot, t.worker.outcome.printedFloats);
  return print(t, "?");
}

bool printFormatted(Thread &t, const PrintFormat &format,
                    function_ref<bool(const Conversion &)> printArgument) {
  for (auto [text, conversion] : llvm::zip(format.texts, format.conversions))
    if (!print(t, text) || !printArgument(conversion))
      return false;
  return print(t, format.texts.back());
}

std::optional<PrintFormat> parseFormatFor(StringRef text,
                                          ArrayRef<ScalarType> types) {
  std::optional<PrintFormat> format = PrintFormat::parse(text);
  auto suits = [](const Conversion &conversion, ScalarType type) {
    return !conversion.takesString() &&
           conversion.takesFloat() == type.isFloat();
  };
  if (format &&
      llvm::equal(format->conversions,
                  types.take_front(format->conversions.size()), suits))
    return format;
  return std::nullopt;
}

void emitNumber(Decoder &d, Reg reg, ScalarType type, StringRef conversion) {
  d.emit([=, parsed = Conversion::get(conversion)](Thread &t) {
    return printNumber(t, t.scalar(reg), type, parsed);
  });
}

static void emitNestedVector(Decoder &d, Reg reg, ArrayRef<int64_t> shape,
                             Type element) {
  if (shape.empty()) {
    auto type = ScalarType::of(element);
    bool isSigned = !element.isIndex() && !element.isUnsignedInteger();
    return emitNumber(d, reg, type,
                      type.isFloat() ? "%g"
                      : isSigned     ? "%lld"
                                     : "%llu");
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
  auto types = llvm::map_to_vector(op.getArgs().getTypes(), ScalarType::of);
  std::optional<PrintFormat> format = parseFormatFor(op.getFormat(), types);
  if (!format)
    return d.emitUnsupported("whose format does not suit its arguments");
  d.emit([=, arguments = d.regs(op.getArgs())](Thread &t) {
    size_t next = 0;
    return printFormatted(t, *format, [&](const Conversion &conversion) {
      size_t number = next++;
      return printNumber(t, t.scalar(arguments[number]), types[number],
                         conversion);
    });
  });
}

void addPrintOps(OpTable &table) { table.add(decodePrint, decodePrintf); }

} // namespace cg::interp
