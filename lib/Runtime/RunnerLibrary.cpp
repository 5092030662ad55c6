#include "RunnerLibrary.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

using namespace cg;
using namespace llvm;
using RunnerKind = RunnerFunction::Kind;

/// `what` is the name without `print`.
static std::optional<RunnerFunction> findPrinter(StringRef what) {
  StringRef text = StringSwitch<StringRef>(what)
                       .Case("newline", "\n")
                       .Case("comma", ", ")
                       .Case("open", "( ")
                       .Case("close", " )")
                       .Default("");
  if (!text.empty())
    return RunnerFunction{RunnerKind::PrintText, text.str()};
  if (is_contained({"f16", "bf16", "f32", "f64", "i32", "i64", "u64"}, what))
    return RunnerFunction{RunnerKind::PrintNumber, what.str()};
  SmallVector<StringRef> parts;
  if (!Regex("^memref(shape)?([0-9]d)?(.*)$").match(what, &parts))
    return std::nullopt;
  RunnerFunction printer{parts[1].empty() ? RunnerKind::PrintMemref
                                          : RunnerKind::PrintShape,
                         parts[3].str()};
  if (!parts[2].empty())
    printer.rank = parts[2].front() - '0';
  return printer;
}

static std::optional<RunnerFunction> findPlain(StringRef name) {
  if (name.consume_front("print"))
    return findPrinter(name);
  SmallVector<StringRef> parts;
  if (!Regex("^(fillresource|fill[fi]32buffer|mgpumemgetdevicememref)([0-9]d)?")
           .match(name, &parts))
    return std::nullopt;
  return RunnerFunction{name.starts_with("fill") ? RunnerKind::Fill
                                                 : RunnerKind::Share,
                        "", parts[2].empty() ? 1 : parts[2].front() - '0'};
}

std::optional<RunnerFunction> RunnerFunction::find(StringRef name) {
  bool hasCInterface = name.consume_front("_mlir_ciface_");
  std::string spelling = name.lower();
  erase(spelling, '_');
  std::optional<RunnerFunction> function = findPlain(spelling);
  if (function)
    function->hasCInterface = hasCInterface;
  return function;
}

StringRef RunnerFunction::getConversion(bool isFloat) const {
  if (isFloat)
    return "%g";
  return StringSwitch<StringRef>(detail)
      .Case("i8", "%c")
      .Cases({"ind", "u64"}, "%llu")
      .Default("%lld");
}
