#include "PrintCommands.h"

#include "Errors.h"
#include "Printing.h"

using namespace cg;
using namespace llvm;

static bool suits(const Conversion &conversion, ElementType type) {
  return !conversion.takesString() && conversion.takesFloat() == type.isFloat();
}

bool command::LogFormat::isValid() const {
  std::optional<PrintFormat> format = PrintFormat::parse(text);
  return format && equal(format->conversions, operands, suits);
}

bool command::PrintLog::isValid() const {
  return source.element == ElementType() && source.sizes.size() == 1;
}

bool command::PrintMemref::isValid() const {
  if (!conversion)
    return true;
  StringRef rest = *conversion;
  std::optional<Conversion> parsed = Conversion::consume(rest);
  return parsed && rest.empty() && suits(*parsed, source.element);
}

static std::string printScalar(const Conversion &conversion, ElementType type,
                               uint64_t bits) {
  bits &= maxUIntN(type.getWidth());
  return type.isFloat() ? conversion.printFloat(type.toDouble(bits))
                        : conversion.printInteger(bits, type.getWidth());
}

void cg::printElements(const HostTensor &elements, StringRef conversion,
                       raw_ostream &os) {
  int64_t next = 0;
  printMemrefData(
      elements.type.shape,
      [&](StringRef text) {
        os << text;
        return true;
      },
      [&, parsed = Conversion::get(conversion)](ArrayRef<int64_t>) {
        os << printScalar(parsed, elements.type.element,
                          elements.getBits(next++));
        return true;
      });
}

static int64_t countWords(const command::LogFormat &format) {
  int64_t words = 1;
  for (ElementType type : format.operands)
    words += type.getWidth() > 32 ? 2 : 1;
  return words;
}

Error cg::printRecords(const HostTensor &words, bool hasOverflowed,
                       ArrayRef<command::LogFormat> formats, raw_ostream &os) {
  int64_t size = words.type.getNumElements(), end = size, next = 0;
  std::vector<PrintFormat> parsed;
  for (const command::LogFormat &format : formats) {
    parsed.push_back(*PrintFormat::parse(format.text));
    if (hasOverflowed)
      end = std::min(end, size - countWords(format));
  }
  while (next < end) {
    uint64_t number = words.getBits(next);
    if (number >= formats.size() || next + countWords(formats[number]) > size)
      return failWith("a kernel has spoiled the log of what it prints");
    ++next;
    for (auto [text, conversion, type] :
         zip(parsed[number].texts, parsed[number].conversions,
             formats[number].operands)) {
      uint64_t bits = words.getBits(next++);
      if (type.getWidth() > 32)
        bits |= words.getBits(next++) << 32;
      os << text << printScalar(conversion, type, bits);
    }
    os << parsed[number].texts.back();
  }
  if (hasOverflowed)
    return failWith("a launch prints more than the {0:N} words of its log; "
                    "cg-log-prints{{words=N} sets that size",
                    size + 1);
  return Error::success();
}
