#include "Printing.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Regex.h"

using namespace cg;
using namespace llvm;

std::optional<Conversion> Conversion::consume(StringRef &format) {
  // Only what this matches reaches the C library.
  static const Regex pattern("^(%[-+ #0]*[0-9]{0,3}(\\.[0-9]{0,3})?)"
                             "(hh|h|ll|l|z|j|t)?([diuxXocsaAeEfFgG])");
  SmallVector<StringRef> parts;
  if (!pattern.match(format, &parts))
    return std::nullopt;
  format = format.drop_front(parts[0].size());
  StringRef length = parts[3];
  Conversion conversion;
  conversion.flags = parts[1];
  conversion.width = length.empty()   ? 32
                     : length == "hh" ? 8
                     : length == "h"  ? 16
                                      : 64;
  conversion.letter = parts[4].front();
  return conversion;
}

static std::string printInC(const std::string &conversion, auto value) {
  std::string text;
  raw_string_ostream(text) << format(conversion.c_str(), value);
  return text;
}

std::string Conversion::printInteger(uint64_t bits, unsigned valueWidth) const {
  if (letter == 'c')
    return printInC(flags + letter, static_cast<int>(bits & 0xFF));
  unsigned kept = width < 32 ? std::min(width, valueWidth) : valueWidth;
  bool isSigned = kept > 1 && (letter == 'd' || letter == 'i');
  return printInC(flags + "ll" + letter,
                  static_cast<long long>(isSigned ? SignExtend64(bits, kept)
                                                  : bits & maxUIntN(kept)));
}

std::string Conversion::printFloat(double value) const {
  return printInC(flags + letter, value);
}

std::string Conversion::printString(const std::string &text) const {
  return printInC(flags + letter, text.c_str());
}

std::optional<PrintFormat> PrintFormat::parse(StringRef format) {
  PrintFormat parsed{{""}, {}};
  while (true) {
    parsed.texts.back() += format.substr(0, format.find('%'));
    format = format.substr(format.find('%'));
    if (format.empty())
      return parsed;
    if (format.consume_front("%%")) {
      parsed.texts.back() += '%';
      continue;
    }
    std::optional<Conversion> conversion = Conversion::consume(format);
    if (!conversion)
      return std::nullopt;
    parsed.conversions.push_back(*conversion);
    parsed.texts.emplace_back();
  }
}

std::string cg::describeMemref(int64_t offset, ArrayRef<int64_t> sizes,
                               ArrayRef<int64_t> strides) {
  // An address would differ from run to run.
  return formatv("base@ = 0x0 rank = {0} offset = {1} sizes = [{2}] strides = "
                 "[{3}]",
                 sizes.size(), offset, iterator_range(sizes),
                 iterator_range(strides));
}

/// Prints the elements whose index starts with `index`.
static bool printPart(ArrayRef<int64_t> sizes, SmallVectorImpl<int64_t> &index,
                      function_ref<bool(StringRef)> printText,
                      function_ref<bool(ArrayRef<int64_t>)> printElement) {
  size_t dim = index.size();
  if (dim == sizes.size())
    return printElement(index);
  std::string separator =
      (dim + 1 == sizes.size() ? ", " : ", \n") + std::string(dim + 1, ' ');
  if (!printText("["))
    return false;
  for (index.push_back(0); index[dim] < sizes[dim]; ++index[dim])
    if ((index[dim] && !printText(separator)) ||
        !printPart(sizes, index, printText, printElement))
      return false;
  index.pop_back();
  return printText("]");
}

bool cg::printMemrefData(ArrayRef<int64_t> sizes,
                         function_ref<bool(StringRef)> printText,
                         function_ref<bool(ArrayRef<int64_t>)> printElement) {
  SmallVector<int64_t> index;
  return printText(sizes.empty() ? " data = \n[" : " data = \n") &&
         printPart(sizes, index, printText, printElement) &&
         printText(sizes.empty() ? "]" : "");
}
