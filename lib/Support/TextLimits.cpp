#include "cg/Support/Limits.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

using namespace cg;

/// Each is a level of the expression's tree.
constexpr int64_t maxAffineOperators = 4000;
/// What aliases may add to each other's definitions, beside a few times the
/// size of the text.
constexpr uint64_t maxAliasGrowth = uint64_t{64} << 20;

static bool isNameCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         (c >= '0' && c <= '9') || c == '_' || c == '$' || c == '.';
}

namespace {
class LimitScanner {
public:
  explicit LimitScanner(std::string_view text) : text(text) {}
  std::optional<ExceededTextLimit> run();

private:
  /// What an alias stands for, with the aliases in it put in their places.
  struct Alias {
    int64_t depth = 0;
    uint64_t bytes = 0;
    /// A location is printed by its alias, however often it is used.
    bool isLocation = false;
  };

  void step();
  void skipString();
  void skipComment();
  void close(char bracket);
  void takeAlias();
  void reach(int64_t depth);
  void countOperator();
  std::string_view takeName(bool mayHoldDashes);

  std::string_view text;
  size_t at = 0;
  std::vector<char> open;
  int64_t operators = 0;
  std::unordered_map<std::string_view, Alias> aliases;
  /// The one that is being defined, if any.
  Alias *current = nullptr;
  uint64_t growth = 0;
  std::string problem;
};
} // namespace

std::string_view LimitScanner::takeName(bool mayHoldDashes) {
  size_t begin = at++;
  while (at < text.size() &&
         (isNameCharacter(text[at]) || (mayHoldDashes && text[at] == '-')))
    ++at;
  return text.substr(begin, at - begin);
}

void LimitScanner::skipString() {
  for (++at; at < text.size() && text[at] != '"' && text[at] != '\n'; ++at)
    at += text[at] == '\\';
  ++at;
}

void LimitScanner::skipComment() {
  if (text.substr(at).starts_with("// -----\n"))
    open.clear();
  at = std::min(text.find_first_of("\r\n", at), text.size());
}

/// In an integer set, `<` and `>` are no brackets.
void LimitScanner::close(char bracket) {
  while (bracket != '>' && !open.empty() && open.back() == '<')
    open.pop_back();
  if (!open.empty() && (bracket != '>' || open.back() == '<'))
    open.pop_back();
}

void LimitScanner::reach(int64_t depth) {
  if (current)
    current->depth = std::max(current->depth, depth);
  if (depth > maxNestingDepth)
    problem = "regions, attributes, types or locations are nested more than " +
              std::to_string(maxNestingDepth) + " deep";
}

void LimitScanner::countOperator() {
  if (!open.empty() && ++operators > maxAffineOperators)
    problem = "an expression has more than " +
              std::to_string(maxAffineOperators) + " operators";
}

void LimitScanner::takeAlias() {
  std::string_view name = takeName(/*mayHoldDashes=*/true);
  auto skipBlanks = [&](size_t from) {
    return text.substr(
        std::min(text.find_first_not_of(" \t", from), text.size()));
  };
  if (std::string_view rest = skipBlanks(at);
      open.empty() && rest.starts_with('=')) {
    current = &(aliases[name] = {});
    current->isLocation =
        skipBlanks(rest.data() - text.data() + 1).starts_with("loc");
    return;
  }
  auto used = aliases.find(name);
  if (used == aliases.end())
    return;
  reach(std::ssize(open) + used->second.depth);
  if (!current || used->second.isLocation)
    return;
  growth += used->second.bytes;
  current->bytes += used->second.bytes;
  if (growth > maxAliasGrowth + 4 * text.size())
    problem = "aliases that are made of each other stand for more than " +
              std::to_string(maxAliasGrowth >> 20) + " MiB of text";
}

void LimitScanner::step() {
  std::string_view rest = text.substr(at);
  switch (char c = rest.front()) {
  case '"':
    return skipString();
  case '#':
  case '!':
    return takeAlias();
  case '%':
  case '^':
    takeName(/*mayHoldDashes=*/true);
    return;
  case '/':
    if (rest.starts_with("//"))
      return skipComment();
    break;
  case '(':
  case '[':
  case '{':
  case '<':
    open.push_back(c);
    reach(std::ssize(open));
    break;
  case ')':
  case ']':
  case '}':
  case '>':
    close(c);
    break;
  case '-':
  case '+':
  case '*':
    if (rest.starts_with("->"))
      ++at;
    else
      countOperator();
    break;
  case ',':
  case ':':
  case '=':
    operators = 0;
    break;
  case '\n':
    if (open.empty() && current && current->bytes > 2)
      current = nullptr;
    break;
  default:
    if (!isNameCharacter(c))
      break;
    if (std::string_view word = takeName(/*mayHoldDashes=*/false);
        word == "mod" || word == "floordiv" || word == "ceildiv")
      countOperator();
    return;
  }
  ++at;
}

std::optional<ExceededTextLimit> LimitScanner::run() {
  while (at < text.size() && problem.empty()) {
    size_t begin = at;
    Alias *defined = current;
    step();
    if (defined && defined == current && text[begin] > ' ')
      defined->bytes += at - begin;
  }
  if (problem.empty())
    return std::nullopt;
  uint64_t line = 1 + std::ranges::count(text.substr(0, at), '\n');
  return ExceededTextLimit{line, problem + ", which is the limit"};
}

std::optional<ExceededTextLimit> cg::checkTextLimits(std::string_view text) {
  return LimitScanner(text).run();
}
