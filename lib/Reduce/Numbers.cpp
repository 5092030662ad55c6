#include "Numbers.h"

#include "Trace/OpaqueText.h"
#include "llvm/ADT/StringExtras.h"

using cg::isIdentifierCharacter;
using llvm::StringRef;

/// Drops the token that `text` starts with, which is not a number.
static StringRef dropOtherToken(StringRef text) {
  if (text.front() == '"')
    return text.drop_front(cg::getStringLength(text));
  if (text.starts_with("loc(") || text.starts_with("//"))
    return text.substr(text.find_first_of(text.front() == 'l' ? ")" : "\n"));
  if (text.starts_with("operandSegmentSizes") ||
      text.starts_with("operand_segment_sizes"))
    return text.substr(text.find('>'));
  if (text.consume_front("?x") || text.consume_front("]x"))
    return text;
  if (text.front() == '%') {
    text = text.drop_front().drop_while(
        [](char c) { return isIdentifierCharacter(c) || c == '-'; });
    return text.consume_front(":") ? text.drop_while(llvm::isDigit) : text;
  }
  if (isIdentifierCharacter(text.front()) ||
      StringRef("^@#!").contains(text.front()))
    return text.drop_front().drop_while(isIdentifierCharacter);
  return text.drop_front();
}

std::vector<cg::Number> cg::findNumbers(StringRef text) {
  std::vector<Number> numbers;
  while (!text.empty()) {
    if (!llvm::isDigit(text.front())) {
      text = dropOtherToken(text);
      continue;
    }
    StringRef digits = text.take_while(llvm::isDigit);
    text = text.drop_front(digits.size());
    if (text.starts_with(".") || (digits == "0" && text.starts_with("x"))) {
      text = text.drop_while([](char c) {
        return isIdentifierCharacter(c) || c == '+' || c == '-';
      });
      continue;
    }
    bool isExtent = text.consume_front("x") || text.starts_with("]x");
    if (int64_t value = 0; !digits.getAsInteger(10, value))
      numbers.push_back({digits, value, isExtent});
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
