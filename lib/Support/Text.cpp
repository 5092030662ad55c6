#include "Text.h"

#include "llvm/ADT/StringRef.h"

#include <algorithm>
#include <set>

static bool isPlainInShell(unsigned char c) {
  return std::isalnum(c) ||
         std::string_view("_-+=.,/:@").find(c) != std::string_view::npos;
}

std::string cg::shellQuote(std::string_view word) {
  if (!word.empty() && std::ranges::all_of(word, isPlainInShell))
    return std::string(word);
  std::string quoted = "'";
  for (char c : word)
    quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string cg::shellJoin(std::span<const std::string> words) {
  std::string line;
  for (const std::string &word : words)
    line += (line.empty() ? "" : " ") + shellQuote(word);
  return line;
}

std::string cg::flattenToLine(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  return line;
}

std::string cg::suggestNames(std::string_view name,
                             std::span<const std::string> candidates) {
  constexpr size_t maxSuggestions = 3;
  std::set<std::pair<size_t, std::string_view>> ranked;
  for (std::string_view candidate : candidates) {
    size_t distance = llvm::StringRef(name).edit_distance(candidate);
    bool isPart =
        name.size() >= 3 && candidate.find(name) != std::string_view::npos;
    if (isPart || distance <= std::max<size_t>(2, name.size() / 4))
      ranked.emplace(distance, candidate);
  }
  size_t count = std::min(ranked.size(), maxSuggestions);
  std::string text;
  auto next = ranked.begin();
  for (size_t i = 0; i < count; ++i, ++next) {
    text += i == 0 ? "; did you mean '" : i + 1 == count ? " or '" : ", '";
    text += std::string(next->second) + "'";
  }
  return text.empty() ? text : text + "?";
}
