#include "Lexer.h"
#include "cg/Support/Limits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace cg;
using llvm::StringRef;

/// Each is a level of the expression's tree.
constexpr int64_t maxAffineOperators = 4000;
/// What aliases may add to each other's definitions, beside a few times the
/// size of the text.
constexpr uint64_t maxAliasGrowth = uint64_t{64} << 20;

namespace {
/// What an alias stands for, with the aliases in it put in their places.
struct ExpandedAlias {
  int64_t depth = 0;
  uint64_t bytes = 0;
  /// A location is printed by its alias, however often it is used.
  bool isLocation = false;
};

struct TextGauge {
  void measure(const Lexer &lexer);
  void countOperator(StringRef token);

  llvm::StringMap<ExpandedAlias> aliases;
  /// The one that is being defined, if any.
  ExpandedAlias *defined = nullptr;
  int64_t depth = 0, operators = 0;
  uint64_t growth = 0;
};
} // namespace

void TextGauge::countOperator(StringRef token) {
  if (token == "," || token == ":" || token == "=")
    operators = 0;
  else if (token == "+" || token == "-" || token == "*" || token == "mod" ||
           token == "floordiv" || token == "ceildiv")
    operators += depth > 0;
}

void TextGauge::measure(const Lexer &lexer) {
  StringRef token = lexer.getToken();
  depth = lexer.getDepth();
  countOperator(token);
  ExpandedAlias used;
  if (token.front() == '#' || token.front() == '!') {
    if (Lexer next(lexer.getRest()); depth == 0 && next.getToken() == "=") {
      defined = &(aliases[token] = {.isLocation = next.peek() == "loc"});
      return;
    }
    used = aliases.lookup(token);
  }
  depth += used.depth;
  if (!defined)
    return;
  uint64_t added = used.isLocation ? 0 : used.bytes;
  growth += added;
  defined->bytes += added + token.size();
  defined->depth = std::max(defined->depth, depth);
  if (lexer.getDepth() == 0 && token != "=" &&
      Lexer(lexer.getRest()).getGap().contains('\n'))
    defined = nullptr;
}

std::optional<ExceededTextLimit> cg::checkTextLimits(std::string_view text) {
  TextGauge gauge;
  // The pieces of a split file need not close their brackets.
  for (StringRef piece : llvm::split(text, "// -----\n"))
    for (Lexer lexer(piece); !lexer.atEnd(); lexer.next()) {
      auto refuse = [&](const llvm::Twine &problem) {
        StringRef before(text);
        before = before.take_front(lexer.getRest().begin() - before.begin());
        return ExceededTextLimit{1 + before.count('\n'),
                                 (problem + ", which is the limit").str()};
      };
      gauge.measure(lexer);
      if (gauge.depth > maxNestingDepth)
        return refuse(
            "regions, attributes, types or locations are nested more than " +
            llvm::Twine(maxNestingDepth) + " deep");
      if (gauge.operators > maxAffineOperators)
        return refuse("an expression has more than " +
                      llvm::Twine(maxAffineOperators) + " operators");
      if (gauge.growth > maxAliasGrowth + 4 * text.size())
        return refuse(
            "aliases that are made of each other stand for more than " +
            llvm::Twine(maxAliasGrowth >> 20) + " MiB of text");
    }
  return std::nullopt;
}
