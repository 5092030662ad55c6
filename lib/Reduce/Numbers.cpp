#include "Numbers.h"

#include "Support/Lexer.h"
#include "llvm/ADT/StringExtras.h"

using namespace cg;
using llvm::StringRef;

/// Adds those of a word such as `16`, `4x8xf32` or, after `?` or `]`, `x8xf32`.
static void addNumbers(StringRef word, StringRef rest,
                       std::vector<Number> &numbers) {
  while (!word.empty() && llvm::isDigit(word.front())) {
    StringRef digits = word.take_while(llvm::isDigit);
    word = word.drop_front(digits.size());
    bool isExtent = word.consume_front("x") || rest.starts_with("]x");
    if (int64_t value = 0; !digits.getAsInteger(10, value))
      numbers.push_back({digits, value, isExtent});
  }
}

std::vector<Number> cg::findNumbers(StringRef text) {
  std::vector<Number> numbers;
  StringRef previous;
  for (Lexer lexer(text); !lexer.atEnd(); lexer.next()) {
    StringRef token = lexer.getToken(), rest = lexer.getRest();
    bool isFloat = llvm::isDigit(token.front()) && token.contains('.');
    if (StringRef before = std::exchange(previous, token);
        before == "?" || before == "]")
      token.consume_front("x");
    if (token == "loc" && rest.starts_with("(")) {
      lexer.takeGroup();
    } else if (token == "operandSegmentSizes" ||
               token == "operand_segment_sizes") {
      while (!lexer.atEnd() && lexer.getToken() != ">")
        lexer.next();
    } else if ((token.starts_with("%") && rest.starts_with(":")) ||
               (isFloat && token.ends_with_insensitive("e"))) {
      // The count in `%0:2`, or the exponent in `1.0e-05`.
      lexer.next();
      if (lexer.getRest().take_front().find_if(llvm::isDigit) == 0)
        lexer.next();
    } else if (!isFloat && !token.starts_with("0x")) {
      addNumbers(token, rest, numbers);
    }
  }
  return numbers;
}

std::vector<int64_t> cg::getSmallerValues(int64_t value) {
  std::vector<int64_t> values;
  for (int64_t power = 1; power <= value / 2; power *= 2)
    values.push_back(power);
  for (int64_t gap = value / 2; gap > 0; gap /= 2)
    if (values.back() < value - gap)
      values.push_back(value - gap);
  return values;
}
