// The library functions with which tests for `mlir-runner` fill and print their
// buffers, and the printing of a log.

#include "Elementwise.h"
#include "Print.h"
#include "Views.h"

using namespace mlir;

namespace cg::interp {

bool printMemref(Thread &t, const RunnerFunction &function, const View &view,
                 ScalarType type) {
  auto printText = [&](StringRef text) { return print(t, text); };
  auto conversion = Conversion::get(function.getConversion(type.isFloat()));
  auto printElement = [&](ArrayRef<int64_t> index) {
    int64_t position = 0;
    Slot slot;
    return locate(t, view, index, position) && load(t, view, position, slot) &&
           printNumber(t, slot, type, conversion);
  };
  return printText(function.getTitle()) &&
         printText(describeMemref(view.offset, view.sizes, view.strides)) &&
         (function.kind == RunnerFunction::Kind::PrintShape ||
          printMemrefData(view.sizes, printText, printElement)) &&
         printText("\n");
}

namespace {
struct LoggedFormat {
  PrintFormat format;
  SmallVector<ScalarType> operands;
};
} // namespace

static std::optional<LoggedFormat> readLoggedFormat(Attribute entry) {
  auto parts = dyn_cast<ArrayAttr>(entry);
  if (!parts || parts.empty() || !isa<StringAttr>(parts[0]))
    return std::nullopt;
  SmallVector<ScalarType> types;
  for (Attribute part : parts.getValue().drop_front()) {
    auto type = dyn_cast<TypeAttr>(part);
    if (!type || !ScalarType::find(type.getValue()))
      return std::nullopt;
    types.push_back(ScalarType::of(type.getValue()));
  }
  auto format = parseFormatFor(cast<StringAttr>(parts[0]), types);
  if (!format || format->conversions.size() != types.size())
    return std::nullopt;
  return LoggedFormat{*format, types};
}

static bool printLog(Thread &t, const View &log, ArrayRef<LoggedFormat> formats,
                     ScalarType word) {
  int64_t next = 0;
  auto take = [&](ScalarType type, Slot &value) {
    SmallVector<Slot, 2> words(llvm::divideCeil(type.getWidth(), 32));
    if (!load(t, log, log.getStart() + next, words))
      return false;
    next += std::ssize(words);
    regroupBits(word, words, type, value);
    return true;
  };
  Slot used;
  if (!take(word, used) || !t.requireDefined(used, "as a size"))
    return false;
  if (std::cmp_greater_equal(used.bits, log.sizes.front()))
    return t.fail(FailureKind::MemoryBudget,
                  "a launch prints more than its log holds");
  while (std::cmp_less_equal(next, used.bits)) {
    Slot number;
    if (!take(word, number) || !t.requireDefined(number, "to choose a format"))
      return false;
    if (number.bits >= formats.size())
      return t.fail(FailureKind::InvalidOperation,
                    "the log has no format " + Twine(number.bits));
    const LoggedFormat &logged = formats[number.bits];
    ArrayRef<ScalarType> types = logged.operands;
    auto printOperand = [&](const Conversion &conversion) {
      ScalarType type = types.consume_front();
      Slot value;
      return take(type, value) && printNumber(t, value, type, conversion);
    };
    if (!printFormatted(t, logged.format, printOperand))
      return false;
  }
  return true;
}

static bool emitPrintLog(Decoder &d, Operation *op, ValueRange arguments) {
  auto entries = op->getAttrOfType<ArrayAttr>(printLogFormatsAttrName);
  auto type = arguments.size() == 1
                  ? dyn_cast<MemRefType>(arguments[0].getType())
                  : nullptr;
  if (!entries || op->getNumResults() || !type || type.getRank() != 1 ||
      !type.getElementType().isInteger(32) || !type.getLayout().isIdentity())
    return false;
  std::vector<LoggedFormat> formats;
  for (Attribute entry : entries) {
    std::optional<LoggedFormat> format = readLoggedFormat(entry);
    if (!format)
      return false;
    formats.push_back(std::move(*format));
  }
  d.emit([=, log = d.view(arguments[0]), word = ScalarType::of(type)](
             Thread &t) { return printLog(t, t[log], formats, word); });
  return true;
}

static bool holdsScalars(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped && isView(type) &&
         shaped.getElementType().isIntOrIndexOrFloat();
}

bool emitRunnerCall(Decoder &d, Operation *op, StringRef name,
                    ValueRange arguments) {
  using enum RunnerFunction::Kind;
  if (name == printLogFunctionName)
    return emitPrintLog(d, op, arguments);
  std::optional<RunnerFunction> function = RunnerFunction::find(name);
  if (!function)
    return false;
  if (function->kind == Share &&
      llvm::equal(arguments.getTypes(), op->getResultTypes())) {
    d.emitMoves(arguments, op->getResults());
    return true;
  }
  if (op->getNumResults())
    return false;
  Type only = arguments.size() == 1 ? arguments[0].getType() : nullptr;
  if (function->kind == PrintText && arguments.empty()) {
    emitText(d, function->detail);
  } else if (function->kind == PrintNumber && only &&
             only.isIntOrIndexOrFloat()) {
    auto type = ScalarType::of(only);
    emitNumber(d, d.reg(arguments[0]), type,
               function->getConversion(type.isFloat()));
  } else if (llvm::is_contained({PrintMemref, PrintShape}, function->kind) &&
             only && holdsScalars(only)) {
    d.emit([=, source = d.view(arguments[0]),
            type = ScalarType::of(only)](Thread &t) {
      return printMemref(t, *function, t[source], type);
    });
  } else if (function->kind == Fill && arguments.size() == 2 &&
             isa<MemRefType>(arguments[0].getType()) &&
             getElementTypeOrSelf(arguments[0]) == arguments[1].getType()) {
    emitFill(d, d.view(arguments[0]), d.reg(arguments[1]));
  } else {
    return false;
  }
  return true;
}

} // namespace cg::interp
