#include "TextArchive.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/LEB128.h"

using namespace mlir;
using namespace cg;

constexpr char numberMark = 1;

/// Moves to `numbers` the number that ends each name after `%` or `^`.
static void makeTemplate(StringRef line, SmallVectorImpl<char> &shape,
                         SmallVectorImpl<int64_t> &numbers) {
  constexpr size_t maxDigits = 8;
  while (!line.empty()) {
    char c = line.front();
    line = line.drop_front();
    shape.push_back(c == numberMark ? '?' : c);
    if (c != '%' && c != '^')
      continue;
    StringRef name =
        line.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    line = line.drop_front(name.size());
    StringRef digits = name.drop_front(name.rtrim("0123456789").size());
    int64_t number;
    bool moves = digits.size() <= maxDigits &&
                 (digits == "0" || !digits.starts_with("0")) &&
                 !digits.getAsInteger(10, number);
    llvm::append_range(shape, name.drop_back(moves ? digits.size() : 0));
    if (moves) {
      shape.push_back(numberMark);
      numbers.push_back(number);
    }
  }
}

void TextArchive::addLine(StringRef line) {
  SmallString<256> shape;
  SmallVector<int64_t, 16> found;
  makeTemplate(line, shape, found);
  auto [entry, isNew] = known.try_emplace(shape, Template{known.size(), {}});
  Template &used = entry->second;
  if (isNew) {
    used.lastNumbers.resize(found.size());
    templates.append(shape.data(), shape.size()).push_back('\n');
  }
  llvm::raw_string_ostream lineStream(lines), numberStream(numbers);
  llvm::encodeULEB128(isNew ? 1 : 2 + used.index, lineStream);
  for (auto [number, last] : llvm::zip_equal(found, used.lastNumbers))
    llvm::encodeSLEB128(number - std::exchange(last, number), numberStream);
}

void TextArchive::addVersion(StringRef text) {
  while (!text.empty()) {
    auto [line, rest] = text.split('\n');
    addLine(line);
    text = rest;
  }
  lines.push_back(0);
}

static std::string deflate(StringRef bytes) {
  SmallVector<uint8_t, 0> packed;
  llvm::compression::zlib::compress(llvm::arrayRefFromStringRef(bytes), packed);
  return llvm::encodeBase64(packed);
}

std::array<std::string, 3> TextArchive::pack() const {
  return {deflate(templates), deflate(lines), deflate(numbers)};
}
