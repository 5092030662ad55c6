// The functions through which lowered code prints: `printf` in its forms for C,
// CUDA and HIP, and those of `mlir-runner` that take descriptors.

#include "Descriptors.h"
#include "Interpreter/Ops/Print.h"
#include "LibraryCalls.h"
#include "Pointers.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace cg::interp {

/// Gives the next argument, which C passes in so many bytes.
using NextArgument = function_ref<bool(unsigned bytes, Slot &)>;

static bool callPrintf(Thread &t, const Slot &pointer, NextArgument next) {
  std::string text;
  if (!readString(t, pointer, text))
    return false;
  std::optional<PrintFormat> format = PrintFormat::parse(text);
  if (!format)
    return t.fail(FailureKind::Unsupported, "'printf' with this format");
  return printFormatted(t, *format, [&](const Conversion &conversion) {
    Slot value;
    if (!next(conversion.getPassedBytes(), value))
      return false;
    if (conversion.takesString()) {
      std::string string;
      return readString(t, value, string) &&
             print(t, conversion.printString(string));
    }
    return printNumber(
        t, value,
        conversion.takesFloat()
            ? ScalarType::of(Float64Type::get(t.pc->op->getContext()))
            : getIntegerType(t, 8 * conversion.getPassedBytes()),
        conversion);
  });
}

/// The first of `arguments` is the format.
static bool printArguments(Thread &t, ArrayRef<Slot> arguments) {
  return callPrintf(t, arguments.consume_front(), [&](unsigned, Slot &value) {
    if (arguments.empty())
      return t.fail(FailureKind::InvalidOperation,
                    "'printf' has fewer arguments than its format takes");
    value = arguments.consume_front();
    return true;
  });
}

/// CUDA's takes a format, and the arguments in memory, each aligned to its
/// size.
static bool callVprintf(Thread &t, MutableArrayRef<Slot> slots) {
  int64_t offset = 0;
  return callPrintf(t, slots[0], [&](unsigned bytes, Slot &value) {
    offset = llvm::alignTo(offset, bytes) + bytes;
    return loadFrom(t, addBytes(slots[1], offset - bytes),
                    getIntegerType(t, 8 * bytes), value);
  });
}

// HIP's collects a message over several calls. Here that is a buffer of words,
// the first of which counts the others.

static bool beginMessage(Thread &t, MutableArrayRef<Slot> slots) {
  constexpr int64_t maxWords = 256;
  View view;
  return allocate(t, view, {getIntegerType(t, 64).getLog2StorageBits()},
                  maxWords, Storage::Heap, /*taint=*/0) &&
         takeAddress(t, view, slots.back().bits);
}

/// The first of `slots` is the message, and the last two say whether it ends
/// here, and receive it.
static bool appendToMessage(Thread &t, MutableArrayRef<Slot> slots,
                            ArrayRef<Slot> words) {
  View view;
  int64_t start = 0;
  Slot count;
  slots.back() = slots.front();
  if (!resolveGranules(t, slots.front(), view, start) ||
      !load(t, view, start, count) ||
      !store(t, view, start + 1 + count.bits, words))
    return false;
  count.bits += words.size();
  if (!slots.end()[-2].bits || !count.bits)
    return store(t, view, start, count);
  SmallVector<Slot> arguments(count.bits);
  return load(t, view, start + 1, arguments) && printArguments(t, arguments) &&
         deallocate(t, view);
}

static bool appendString(Thread &t, MutableArrayRef<Slot> slots) {
  return appendToMessage(t, slots, slots[1]);
}

/// Takes a count, and that many of seven words.
static bool appendWords(Thread &t, MutableArrayRef<Slot> slots) {
  return t.requireDefined(slots[1], "as a size") &&
         appendToMessage(t, slots, slots.slice(2, 7).take_front(slots[1].bits));
}

static bool emitPrintfCall(Decoder &d, Operation *op, StringRef name) {
  std::string types = spellCallTypes(op);
  if (name == "__ockl_printf_begin" && types == "i:i")
    emitSlotCall(d, op, beginMessage);
  else if (name == "__ockl_printf_append_string_n" && types == "ipii:i")
    emitSlotCall(d, op, appendString);
  else if (name == "__ockl_printf_append_args" && types == "iiiiiiiiii:i")
    emitSlotCall(d, op, appendWords);
  else if (name == "vprintf" && types == "pp:i" && op->use_empty())
    emitSlotCall(d, op, callVprintf);
  else if (name == "printf" && llvm::Regex("^p[pid]*:i?$").match(types) &&
           op->use_empty())
    emitSlotCall(d, op, [count = op->getNumOperands()](Thread &t, auto slots) {
      return printArguments(t, slots.take_front(count));
    });
  else
    return false;
  return true;
}

/// Sets `view` to the memref that `function` is passed in `slots`.
static bool readPassedMemref(Thread &t, const RunnerFunction &function,
                             ArrayRef<Slot> slots, ScalarType type,
                             View &view) {
  ElementLayout element{type.getLog2StorageBits()};
  ScalarType word = getIntegerType(t, 64);
  if (function.rank && !function.hasCInterface)
    return readDescriptor(t, slots, word, element, view);
  if (function.rank)
    return loadDescriptor(t, {uint64_t(*function.rank)}, slots[0], element,
                          view);
  std::array<Slot, 2> unranked = {slots.front(), slots.back()};
  return (!function.hasCInterface || loadFrom(t, slots[0], word, unranked)) &&
         loadDescriptor(t, unranked[0], unranked[1], element, view);
}

/// The types of those slots.
static std::string spellPassedMemref(const RunnerFunction &function) {
  if (function.hasCInterface)
    return "p";
  return function.rank ? "pp" + std::string(1 + 2 * *function.rank, 'i') : "ip";
}

/// Null if the name of `function` has none that is a scalar.
static Type getPrintedType(const RunnerFunction &function, Builder builder) {
  return llvm::StringSwitch<Type>(function.detail)
      .Case("bf16", builder.getBF16Type())
      .Case("f16", builder.getF16Type())
      .Case("f32", builder.getF32Type())
      .Case("f64", builder.getF64Type())
      .Case("i8", builder.getI8Type())
      .Case("i16", builder.getI16Type())
      .Case("i32", builder.getI32Type())
      .Cases({"i64", "ind"}, builder.getI64Type())
      .Default(Type());
}

static bool emitDescriptorCall(Decoder &d, Operation *op,
                               const RunnerFunction &function) {
  using enum RunnerFunction::Kind;
  std::string types = spellCallTypes(op), memref = spellPassedMemref(function);
  StringRef rest = types;
  if (!rest.consume_front(memref))
    return false;
  size_t count = memref.size();
  if (function.kind == Share && rest == ":?" &&
      d.reg(op->getResult(0)).count == count) {
    for (auto [field, value] : llvm::enumerate(op->getOperands()))
      d.emitCopy(d.reg(value), d.reg(op->getResult(0)).slice(field, 1));
    return true;
  }
  if (function.kind == Fill && llvm::is_contained({"i:", "f:"}, rest)) {
    auto type = ScalarType::of(op->getOperand(count).getType());
    emitSlotCall(d, op, [=](Thread &t, ArrayRef<Slot> slots) {
      View view;
      return readPassedMemref(t, function, slots.drop_back(), type, view) &&
             fill(t, view, slots.back());
    });
    return true;
  }
  Type element = getPrintedType(function, Builder(op));
  if (!llvm::is_contained({PrintMemref, PrintShape}, function.kind) ||
      rest != ":" || !element)
    return false;
  emitSlotCall(d, op,
               [=, type = ScalarType::of(element)](Thread &t, auto slots) {
                 View view;
                 return readPassedMemref(t, function, slots, type, view) &&
                        printMemref(t, function, view, type);
               });
  return true;
}

bool emitLoweredPrintCall(Decoder &d, Operation *op, StringRef name) {
  std::optional<RunnerFunction> function = RunnerFunction::find(name);
  return function ? emitDescriptorCall(d, op, *function)
                  : emitPrintfCall(d, op, name);
}

} // namespace cg::interp
