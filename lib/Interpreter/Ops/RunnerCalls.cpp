// The library functions with which tests for `mlir-runner` fill and print their
// buffers. Names are matched loosely, since their spelling has changed.

#include "Print.h"
#include "Views.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace cg::interp {

static const char *getPlainFormat(ScalarType type) {
  return type.isFloat() ? "%g" : "%lld";
}

/// Prints the elements whose index starts with `index`.
static bool printElements(Thread &t, const View &view, ScalarType type,
                          Indices &index) {
  size_t dim = index.size();
  if (dim == view.getRank()) {
    int64_t position = 0;
    Slot slot;
    return locate(t, view, index, position) && load(t, view, position, slot) &&
           printNumber(t, slot, type, /*isSigned=*/true, getPlainFormat(type));
  }
  std::string separator =
      dim + 1 == view.getRank() ? ",  " : ", \n" + std::string(dim + 1, ' ');
  if (!print(t, "["))
    return false;
  for (index.push_back(0); index[dim] < view.sizes[dim]; ++index[dim])
    if ((index[dim] && !print(t, separator)) ||
        !printElements(t, view, type, index))
      return false;
  index.pop_back();
  return print(t, "]");
}

static void emitPrintMemref(Decoder &d, Value memref) {
  d.emit([source = d.view(memref),
          type = ScalarType::of(memref.getType())](Thread &t) {
    const View &view = t[source];
    StringRef open = view.getRank() ? "" : "[";
    StringRef close = view.getRank() ? "\n" : "]\n";
    Indices index;
    return print(t, ("Unranked Memref base@ = 0x0 rank = " +
                     Twine(view.getRank()) + " offset = " + Twine(view.offset) +
                     " sizes = " + formatIndex(view.sizes) + " strides = " +
                     formatIndex(view.strides) + " data = \n" + open)
                        .str()) &&
           printElements(t, view, type, index) && print(t, close);
  });
}

static bool holdsScalars(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped && isView(type) &&
         shaped.getElementType().isIntOrIndexOrFloat();
}

static bool emitPrintCall(Decoder &d, StringRef what, ValueRange arguments) {
  if (arguments.empty()) {
    StringRef text = llvm::StringSwitch<StringRef>(what)
                         .Case("newline", "\n")
                         .Case("comma", ", ")
                         .Case("open", "( ")
                         .Case("close", " )")
                         .Default("");
    emitText(d, text);
    return !text.empty();
  }
  Value value = arguments.front();
  if (arguments.size() > 1)
    return false;
  if (what.starts_with("memref") && !what.contains("shape") &&
      holdsScalars(value.getType())) {
    emitPrintMemref(d, value);
    return true;
  }
  if (!value.getType().isIntOrIndexOrFloat() ||
      !llvm::is_contained({"f16", "bf16", "f32", "f64", "i32", "i64", "u64"},
                          what))
    return false;
  auto type = ScalarType::of(value.getType());
  bool isSigned = what != "u64" || type.isFloat();
  emitNumber(d, d.reg(value), type, isSigned,
             isSigned ? getPlainFormat(type) : "%llu");
  return true;
}

bool emitRunnerCall(Decoder &d, StringRef name, ValueRange arguments,
                    ValueRange results) {
  std::string spelling = name.lower();
  llvm::erase(spelling, '_');
  StringRef plain = spelling;
  if (plain.starts_with("mgpumemgetdevicememref") &&
      llvm::equal(arguments.getTypes(), results.getTypes())) {
    d.emitMoves(arguments, results);
    return true;
  }
  if (!results.empty())
    return false;
  if (plain.starts_with("fillresource") && arguments.size() == 2 &&
      isa<MemRefType>(arguments[0].getType()) &&
      getElementTypeOrSelf(arguments[0]) == arguments[1].getType()) {
    emitFill(d, d.view(arguments[0]), d.reg(arguments[1]));
    return true;
  }
  return plain.consume_front("print") && emitPrintCall(d, plain, arguments);
}

} // namespace cg::interp
