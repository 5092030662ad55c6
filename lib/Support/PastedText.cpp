#include "PastedText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using namespace llvm;

std::string cg::decodeText(StringRef bytes) {
  ArrayRef<char> units(bytes.data(), bytes.size() & ~size_t(1));
  std::string text;
  if (hasUTF16ByteOrderMark(units) && convertUTF16ToUTF8String(units, text))
    return text;
  bytes.consume_front("\xEF\xBB\xBF");
  return bytes.str();
}

/// The length of the terminal's control sequence that `text` starts with.
static size_t getEscapeLength(StringRef text) {
  if (!text.starts_with("\x1B["))
    return 0;
  size_t end = text.find_first_not_of("0123456789;:?", 2);
  return end == StringRef::npos ? text.size() : end + isAlpha(text[end]);
}

std::string cg::removeDecoration(StringRef text) {
  static constexpr std::pair<StringLiteral, StringLiteral> replacements[] = {
      {"\r\r\n", "\n"}, {"\r\n", "\n"},  {"\r", "\n"},
      {"\u00A0", " "},  {"\u2007", " "}, {"\u202F", " "},
      {"\u200B", ""},   {"\u2060", ""},  {"\uFEFF", ""}};
  auto isSuspect = [](char c) {
    return c == '\r' || c == '\x1B' || !isASCII(c);
  };
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    size_t run =
        std::find_if(text.begin(), text.end(), isSuspect) - text.begin();
    plain += text.take_front(run);
    text = text.substr(run);
    const auto *match = find_if(replacements, [&](const auto &entry) {
      return text.starts_with(entry.first);
    });
    size_t length = getEscapeLength(text);
    if (match != std::end(replacements)) {
      plain += match->second;
      length = match->first.size();
    } else if (length == 0) {
      plain += text.take_front(++length);
    }
    text = text.substr(length);
  }
  return plain;
}

/// The language after a fence, or nothing if `line` is no fence.
static std::optional<StringRef> getFenceLanguage(StringRef line) {
  line = line.trim();
  if (!line.starts_with("```") && !line.starts_with("~~~"))
    return std::nullopt;
  return line.ltrim("`~ ");
}

std::string cg::keepFencedCode(StringRef text) {
  SmallVector<StringRef> languages;
  for (StringRef line : split(text, '\n'))
    if (std::optional<StringRef> language = getFenceLanguage(line))
      languages.push_back(*language);
  auto isMlir = [](StringRef language) {
    return language.equals_insensitive("mlir");
  };
  bool onlyMarked = any_of(languages, isMlir);
  // With fewer than two fences, a paste has caught one end of a block.
  bool keepsAll = languages.size() < 2;

  std::string code;
  bool inside = false, keeping = false;
  ListSeparator newline("\n");
  for (StringRef line : split(text, '\n')) {
    code += newline;
    if (std::optional<StringRef> language = getFenceLanguage(line)) {
      inside = !inside;
      keeping = inside && (!onlyMarked || isMlir(*language));
    } else if (keeping || keepsAll) {
      code += line;
    }
  }
  return code;
}
