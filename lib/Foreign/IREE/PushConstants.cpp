// Host code is not imported, so its integer arithmetic is followed in its text.

#include "PushConstants.h"

#include "Support/Lexer.h"
#include "Trace/IRStore.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

using namespace cg;
using llvm::StringRef;

/// Ragged, and more than a subgroup wide where the ranks leave room for that.
static uint64_t chooseDynamicSize(StringRef program) {
  return program.contains("x?x?x?x") ? 7 : program.contains("?x?x?x") ? 19 : 70;
}

/// The number after `key = ` in `text`.
static std::optional<uint64_t> findNumberAfter(StringRef text, StringRef key) {
  uint64_t number = 0;
  StringRef rest = text.split(key).second.ltrim(" =");
  return rest.consumeInteger(10, number) ? std::nullopt : std::optional(number);
}

namespace {
class HostIntegers {
public:
  explicit HostIntegers(uint64_t dynamicSize) : dynamicSize(dynamicSize) {}

  /// Of the value at the lexer, as in `%a` or `%a#1`. One that is not known is
  /// a dynamic size.
  uint64_t take(Lexer &lexer) const {
    std::string name = lexer.getToken().str();
    if (lexer.getRest().starts_with("#")) {
      lexer.next();
      name += lexer.getToken();
    }
    auto known = values.find(name);
    return known == values.end() ? dynamicSize : known->second;
  }

  /// The lexer is at the name of the op that defines `result`.
  void define(StringRef result, Lexer lexer) {
    StringRef op = lexer.getToken();
    values.erase(result);
    lexer.next();
    if (op == "util.assume.int")
      return assume(result, lexer);
    if (op == "arith.bitcast") {
      // The bits of 0.75, for a float that is an argument of the program.
      StringRef type = lexer.getRest().split(": ").second.split(' ').first;
      values[result] = llvm::StringSwitch<uint64_t>(type)
                           .Case("f16", 0x3A00)
                           .Case("bf16", 0x3F40)
                           .Case("f64", 0x3FE8ULL << 48)
                           .Default(0x3F400000);
    } else if (uint64_t bits = 0; op == "arith.constant") {
      bool isNegative = lexer.getToken() == "-";
      if (!(isNegative ? lexer.peek() : lexer.getToken()).getAsInteger(0, bits))
        values[result] = isNegative ? -bits : bits;
    } else if (lexer.getToken().starts_with("%")) {
      uint64_t a = take(lexer), b = 1;
      if (lexer.peek() == ",") {
        lexer.next();
        lexer.next();
        b = take(lexer);
      }
      if (std::optional<uint64_t> value = compute(op, a, b))
        values[result] = *value;
    }
  }

private:
  static std::optional<uint64_t> compute(StringRef op, uint64_t a, uint64_t b) {
    uint64_t divisor = std::max<uint64_t>(b, 1);
    op.consume_front("arith.");
    return llvm::StringSwitch<std::optional<uint64_t>>(op)
        .Cases({"index_cast", "index_castui", "extui", "extsi", "trunci"}, a)
        .Case("addi", a + b)
        .Case("subi", a - b)
        .Case("muli", a * b)
        .Cases({"divui", "divsi"}, a / divisor)
        .Cases({"ceildivui", "ceildivsi"}, llvm::divideCeil(a, divisor))
        .Cases({"remui", "remsi"}, a % divisor)
        .Cases({"maxui", "maxsi"}, std::max(a, b))
        .Cases({"minui", "minsi"}, std::min(a, b))
        .Case("shrui", a >> (b % 64))
        .Case("shli", a << (b % 64))
        .Case("util.align", llvm::divideCeil(a, divisor) * divisor)
        .Default(std::nullopt);
  }

  /// Each result is the nearest value to its operand that keeps the promise.
  void assume(StringRef result, Lexer &lexer) {
    for (unsigned index = 0; lexer.getToken().starts_with("%"); ++index) {
      uint64_t value = take(lexer);
      StringRef facts = llvm::is_contained<StringRef>({"<", "["}, lexer.peek())
                            ? lexer.takeGroup()
                            : "";
      uint64_t divisor =
          std::max<uint64_t>(findNumberAfter(facts, "udiv").value_or(1), 1);
      value = std::max(value, findNumberAfter(facts, "umin").value_or(0));
      value = std::min(llvm::divideCeil(value, divisor) * divisor,
                       findNumberAfter(facts, "umax").value_or(UINT64_MAX));
      values[(result + "#" + llvm::Twine(index)).str()] = values[result] =
          value;
      lexer.next();
      if (lexer.getToken() == ",")
        lexer.next();
    }
  }

  uint64_t dynamicSize;
  llvm::StringMap<uint64_t> values;
};
} // namespace

std::vector<std::string> iree::findPushConstants(StringRef program,
                                                 StringRef function,
                                                 IRStore &states) {
  HostIntegers integers(chooseDynamicSize(program));
  StringRef result;
  bool isInLaunch = false;
  for (Lexer lexer(program); !lexer.atEnd(); lexer.next()) {
    StringRef token = lexer.getToken();
    if (token.starts_with("%") && lexer.getGap().contains('\n'))
      result = token;
    if (token == "=" && !result.empty()) {
      lexer.next();
      integers.define(std::exchange(result, ""), lexer);
    }
    isInLaunch = (isInLaunch && token != "{") || token == "stream.cmd.dispatch";
    if (!isInLaunch || token.ltrim('@').trim('"') != function)
      continue;
    auto takeList = [&](StringRef opening) {
      std::vector<int64_t> list;
      for (Lexer operands(lexer.peek() == opening ? lexer.takeGroup() : "");
           !operands.atEnd(); operands.next())
        if (operands.getToken().starts_with("%"))
          list.push_back(int64_t(integers.take(operands)));
      return list;
    };
    states.annotate = [workload = takeList("[")](mlir::Operation *root) {
      root->walk([&](mlir::Operation *op) {
        if (llvm::is_contained(
                {"hal.executable.export", "iree_codegen.dispatch_config"},
                op->getName().getStringRef()))
          op->setAttr(workloadAttrName, mlir::DenseI64ArrayAttr::get(
                                            root->getContext(), workload));
      });
    };
    std::vector<std::string> constants;
    for (int64_t value : takeList("("))
      constants.push_back(std::to_string(int32_t(value)));
    return constants;
  }
  return {};
}
