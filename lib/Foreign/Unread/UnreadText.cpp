// Finds the ops of printed IR by its layout: an op starts a line, and goes on
// over the lines that are indented further.

#include "Foreign/Syntax/ForeignDialects.h"
#include "Foreign/Upgrade/TextEditor.h"
#include "Unread.h"
#include "llvm/ADT/ScopedHashTable.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace cg;

static constexpr StringLiteral markStart = "// cg_unread:";

std::string cg::getUnreadMark(const std::set<std::string> &names) {
  return (markStart + " " + llvm::join(names, " ") + "\n").str();
}

/// The token after the results that may start at `index`.
static size_t skipResults(const Tokens &tokens, size_t index) {
  size_t at = index;
  while (tokens[at].starts_with("%")) {
    at += tokens[at + 1] == ":" ? 3 : 1;
    if (tokens[at++] == "=")
      return at;
    if (tokens[at - 1] != ",")
      break;
  }
  return index;
}

static bool looksLikeOpName(StringRef token) {
  token = token.trim('"');
  return !token.empty() && llvm::isAlpha(token.front()) && token.contains('.');
}

StringRef cg::getOpNameAtLine(StringRef text, unsigned line) {
  SmallVector<StringRef> lines;
  text.split(lines, '\n', line);
  size_t widest = StringRef::npos;
  for (StringRef candidate : llvm::reverse(ArrayRef(lines).take_front(line))) {
    size_t indent = candidate.find_first_not_of(' ');
    if (indent > widest)
      continue;
    Tokens tokens(candidate);
    StringRef name = tokens[skipResults(tokens, 0)];
    if (looksLikeOpName(name))
      return name.trim('"');
    widest = indent;
  }
  return {};
}

namespace {
/// An op or a block's label, as positions of tokens.
struct Statement {
  size_t begin, name, end;
  /// The braces that open its regions.
  SmallVector<size_t, 1> regions;
};

class UnreadScanner {
public:
  UnreadScanner(StringRef text, MLIRContext &context, UpgradeLog &log,
                UnreadOps &found);

  std::string run() {
    scanRegion(0, tokens.size(), "");
    return editor.getResult();
  }

private:
  /// The group of a deferred name; nothing for one that the parser resolves.
  using Names = llvm::ScopedHashTable<StringRef, std::optional<size_t>>;

  bool opensRegion(size_t index) const;
  SmallVector<Statement> split(size_t begin, size_t end) const;
  SmallVector<size_t> getOwnTokens(const Statement &statement) const;
  std::optional<std::string> getUnreadName(const Statement &statement) const;
  SmallVector<Type> guessTypes(const Statement &statement, size_t count) const;
  size_t defer(StringRef name, ArrayRef<Type> types, std::string &definitions);
  void defineResults(const Statement &statement, UnreadOp *op,
                     std::string &definitions);
  void replaceOp(const Statement &statement, size_t number,
                 std::string &definitions);
  void scanRegion(size_t begin, size_t end, std::string definitions);

  TextEditor editor;
  const Tokens &tokens;
  MLIRContext &context;
  UnreadOps &found;
  SmallVector<StringRef> marked;
  Names names;
};
} // namespace

UnreadScanner::UnreadScanner(StringRef text, MLIRContext &context,
                             UpgradeLog &log, UnreadOps &found)
    : editor(text, context, log), tokens(editor.tokens), context(context),
      found(found) {
  llvm::SplitString(text.split(markStart).second.split('\n').first, marked);
  for (size_t i = 0; i < tokens.size() && !log.hasUnknownSymbols; ++i) {
    StringRef token = tokens[i];
    if ((token.consume_front("#") || token.consume_front("!")) &&
        looksLikeOpName(token))
      log.hasUnknownSymbols = !context.getOrLoadDialect(token.split('.').first);
  }
}

bool UnreadScanner::opensRegion(size_t index) const {
  if (tokens[index] != "{" || !tokens.startsLine(index + 1) ||
      tokens.skip(index) == index + 1)
    return false;
  size_t name = skipResults(tokens, index + 1);
  StringRef first = tokens[name];
  return first == "}" || first.starts_with("^") || first == "return" ||
         first == "module" || first == "call" ||
         (looksLikeOpName(first) && tokens[name + 1] != "=");
}

SmallVector<Statement> UnreadScanner::split(size_t begin, size_t end) const {
  SmallVector<Statement> statements;
  while (begin < end) {
    Statement &statement = statements.emplace_back(
        Statement{begin, skipResults(tokens, begin), tokens.skip(begin), {}});
    size_t &at = statement.end, column = tokens.getColumn(begin);
    bool isLabel = tokens[begin].starts_with("^");
    while (at < end && !(tokens.startsLine(at) &&
                         (isLabel || tokens.getColumn(at) <= column)))
      at = tokens.skip(at);
    at = std::min(at, end);
    for (size_t i = statement.name; i < at;) {
      bool isRegion = opensRegion(i) && tokens.skip(i) <= at;
      if (isRegion)
        statement.regions.push_back(i);
      i = isRegion ? tokens.skip(i) : i + 1;
    }
    begin = at;
  }
  return statements;
}

/// From its name on, without its regions.
SmallVector<size_t>
UnreadScanner::getOwnTokens(const Statement &statement) const {
  SmallVector<size_t> own;
  for (size_t i = statement.name; i < statement.end; ++i) {
    if (llvm::is_contained(statement.regions, i))
      i = tokens.skip(i) - 1;
    else
      own.push_back(i);
  }
  return own;
}

/// The name that the op is to have, if it is an unread one.
std::optional<std::string>
UnreadScanner::getUnreadName(const Statement &statement) const {
  StringRef token = tokens[statement.name], name = token.trim('"');
  StringRef dialectName = name.split('.').first;
  if (statement.name >= statement.end || !looksLikeOpName(name) ||
      dialectName == unreadDialect || dialectName == outdatedDialect)
    return std::nullopt;
  Dialect *dialect = context.getOrLoadDialect(dialectName);
  bool isKnown = RegisteredOperationName::lookup(name, &context).has_value();
  bool mayBeUnknown = !dialect || dialect->allowsUnknownOperations();
  if (isKnown && !llvm::is_contained(marked, name))
    return std::nullopt;
  // The generic form says all there is to say.
  if (!isKnown && mayBeUnknown && token != name) {
    editor.log.hasUnknownSymbols = true;
    return std::nullopt;
  }
  editor.log.unread.insert(name.str());
  if (!isKnown && mayBeUnknown)
    return name.str();
  return (unreadDialect + "." + name).str();
}

/// The last types that the op spells out, or nulls.
SmallVector<Type> UnreadScanner::guessTypes(const Statement &statement,
                                            size_t count) const {
  SmallVector<size_t> starts;
  bool isInTypes = false;
  for (size_t i = statement.name; i < statement.end;) {
    StringRef token = tokens[i];
    isInTypes |= token == ":" || token == "->" || token == ">";
    if (isInTypes && tokens[i - 1] != "in" && tokens[i - 1] != "loc" &&
        (token.starts_with("!") || llvm::isLower(token.front())))
      starts.push_back(i);
    i = token == "(" && tokens[i - 1] == "->" ? i + 1 : tokens.skip(i);
  }
  SmallVector<Type> types(count);
  for (size_t start : llvm::reverse(starts))
    if (Type type = count ? editor.parseType(start) : Type())
      types[--count] = type;
  return types;
}

size_t UnreadScanner::defer(StringRef name, ArrayRef<Type> types,
                            std::string &definitions) {
  size_t group = found.groups.size();
  found.groups.emplace_back(types);
  names.insert(name, group);
  llvm::raw_string_ostream os(definitions);
  os << " " << name << ":" << types.size() << " = " << unreadDialect
     << ".values " << group << " (";
  llvm::interleaveComma(llvm::seq(types.size()), os,
                        [&](size_t i) { os << name << "#" << i; });
  os << ") ";
  return group;
}

/// `op` is null for a statement that the parser reads by itself.
void UnreadScanner::defineResults(const Statement &statement, UnreadOp *op,
                                  std::string &definitions) {
  constexpr size_t maxResults = 1 << 12;
  bool isLabel = tokens[statement.begin].starts_with("^");
  SmallVector<std::pair<StringRef, size_t>> results;
  size_t total = 0;
  for (size_t i :
       llvm::seq(statement.begin, isLabel ? statement.end : statement.name)) {
    if (!tokens[i].starts_with("%"))
      continue;
    size_t count = 1;
    if (op && tokens[i + 1] == ":")
      tokens[i + 2].getAsInteger(10, count);
    total +=
        results.emplace_back(tokens[i], std::min(count, maxResults)).second;
  }
  SmallVector<Type> types =
      op ? guessTypes(statement, total) : SmallVector<Type>();
  ArrayRef<Type> rest = types;
  for (auto [name, count] : results) {
    if (!op) {
      names.insert(name, std::nullopt);
      continue;
    }
    op->results.push_back(defer(name, rest.take_front(count), definitions));
    rest = rest.drop_front(count);
  }
}

/// A name that is not yet visible is an argument of the op's region. Those are
/// added to `definitions`.
void UnreadScanner::replaceOp(const Statement &statement, size_t number,
                              std::string &definitions) {
  UnreadOp &op = found.ops[number];
  SmallVector<size_t> own = getOwnTokens(statement);
  size_t end = statement.end;
  for (size_t i = statement.name + 1; i < statement.end; i = tokens.skip(i))
    if (tokens[i] == "loc" && tokens.skip(i + 1) == statement.end)
      end = i;
  SmallVector<std::string> operands, successors;
  llvm::StringSet<> arguments;
  for (size_t i :
       llvm::make_filter_range(own, [&](size_t i) { return i < end; })) {
    StringRef token = tokens[i];
    op.text += i > statement.name && tokens.followsGap(i) ? " " : "";
    op.text += editor.expand(i, i + 1);
    unsigned result = 0;
    if (tokens[i + 1].starts_with("#") && !tokens.followsGap(i + 1))
      tokens[i + 1].drop_front().getAsInteger(10, result);
    if (token.starts_with("^"))
      successors.push_back(token.str());
    if (!token.starts_with("%") || arguments.contains(token))
      continue;
    if (std::optional<size_t> group = names.lookup(token)) {
      if (result < found.groups[*group].size())
        op.operands.push_back(UnreadOp::Deferred{*group, result});
    } else if (names.count(token)) {
      op.operands.emplace_back();
      operands.push_back((token + "#" + Twine(result)).str());
    } else if (!statement.regions.empty()) {
      arguments.insert(token);
      Type type = tokens[i + 1] == ":" ? editor.parseType(i + 2) : Type();
      op.arguments.push_back(defer(token, type, definitions));
    }
  }
  size_t symbol = statement.name + 1;
  symbol += tokens[symbol] == "public" || tokens[symbol] == "private";
  if (!statement.regions.empty() && op.results.empty() &&
      tokens[symbol].starts_with("@"))
    op.symbol = tokens[symbol] == "@" ? tokens[symbol + 1].trim('"')
                                      : tokens[symbol].drop_front();

  std::string head = (unreadDialect + ".op " + Twine(number) + " (" +
                      llvm::join(operands, ", ") + ") ")
                         .str();
  if (!successors.empty())
    head += "[" + llvm::join(successors, ", ") + "] ";
  size_t from = statement.begin;
  for (size_t open : statement.regions) {
    editor.replace(from, open, std::exchange(head, ""));
    from = tokens.skip(open);
  }
  editor.replace(from, end, head);
}

/// `definitions` go at its end, after those of its own unread ops.
void UnreadScanner::scanRegion(size_t begin, size_t end,
                               std::string definitions) {
  Names::ScopeTy scope(names);
  SmallVector<Statement> statements = split(begin, end);
  SmallVector<std::optional<size_t>> numbers;
  for (const Statement &statement : statements) {
    std::optional<std::string> name = getUnreadName(statement);
    numbers.push_back(name ? std::optional(found.ops.size()) : std::nullopt);
    if (name)
      found.ops.emplace_back().name = *name;
    defineResults(statement, name ? &found.ops.back() : nullptr, definitions);
  }
  for (auto [statement, number] : llvm::zip(statements, numbers)) {
    Names::ScopeTy header(names);
    std::string arguments;
    if (number)
      replaceOp(statement, *number, arguments);
    else if (!statement.regions.empty())
      for (size_t i : getOwnTokens(statement))
        if (tokens[i].starts_with("%") && !names.count(tokens[i]))
          names.insert(tokens[i], std::nullopt);
    for (size_t open : statement.regions)
      scanRegion(open + 1, tokens.skip(open) - 1, std::exchange(arguments, ""));
  }
  // A terminator without operands would take the first name for one.
  if (!definitions.empty())
    editor.insertBefore(end, " " + unreadDialect + ".gap 0 ()" + definitions);
}

std::string UnreadOps::replaceInText(StringRef text, MLIRContext &context,
                                     UpgradeLog &log) {
  return UnreadScanner(text, context, log, *this).run();
}
