#include "cg/Trace/Outcome.h"

#include "Support/Contained.h"
#include "Support/Lexer.h"
#include "Support/Signals.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using llvm::StringRef;

StringRef cg::describeEnding(Outcome::Kind kind) {
  switch (kind) {
  case Outcome::Kind::Passed:
    return "passed";
  case Outcome::Kind::NotRun:
    return "was not run";
  case Outcome::Kind::Error:
    return "failed";
  case Outcome::Kind::InvalidIR:
    return "left invalid IR";
  case Outcome::Kind::Crash:
    return "crashed";
  case Outcome::Kind::Hang:
    return "timed out";
  }
  llvm_unreachable("unknown outcome");
}

cg::Outcome cg::startOutcome(const ContainedResult &result) {
  Outcome outcome;
  outcome.log = result.log;
  outcome.seconds = result.seconds;
  outcome.limitSeconds = result.limitSeconds;
  outcome.peakBytes = result.peakBytes;
  return outcome;
}

void cg::recordCrash(Outcome &outcome, bool isSignal, int code) {
  outcome.kind = Outcome::Kind::Crash;
  outcome.cause =
      isSignal ? getSignalName(code) : "exit status " + std::to_string(code);
  outcome.messages = findLastWords(outcome.log);
}

static bool isNameCharacter(char c) {
  return llvm::isAlnum(c) || StringRef("_$.#").contains(c);
}

/// Drops the bracketed text that `text` starts with, if it is closed.
static StringRef dropBracketed(StringRef text) {
  cg::Lexer lexer(text);
  while (!lexer.atEnd() && lexer.getDepth() > 0)
    lexer.next();
  bool isClosed = lexer.getToken() == (text.front() == '<' ? ">" : ")");
  return isClosed ? lexer.getRest() : text.drop_front();
}

static bool isSymbolOf(StringRef ir, StringRef name) {
  if (name.empty() || name.contains(' '))
    return false;
  if (ir.contains(("sym_name = \"" + name + "\"").str()))
    return true;
  std::string reference = ("@" + name).str();
  for (size_t at = 0; (at = ir.find(reference, at)) != StringRef::npos;) {
    at += reference.size();
    if (at == ir.size() || !isNameCharacter(ir[at]))
      return true;
  }
  return false;
}

/// Whether quoted text that follows `before` names a symbol. That need not be
/// in the input: a step may have made it. The names of ops have dots.
static bool isQuotedName(StringRef quoted, StringRef before, StringRef ir) {
  static const llvm::Regex word("^[A-Za-z_][A-Za-z0-9_$]*$");
  static const llvm::Regex type("^(index|([su]?i|[bt]?f)[0-9][A-Za-z0-9]*)$");
  if (type.match(quoted) || before.ends_with("attribute "))
    return false;
  return word.match(quoted) || isSymbolOf(ir, quoted);
}

/// Some messages end with the whole op that they are about.
static StringRef dropPrintedOp(StringRef line) {
  size_t end = line.find(": %");
  if (size_t quote = line.find(": \""); line.substr(quote).contains("\"("))
    end = std::min(end, quote);
  return line.take_front(end);
}

std::string cg::normalizeMessage(StringRef message, StringRef ir) {
  std::string result;
  StringRef rest = dropPrintedOp(message.split('\n').first).trim();
  while (!rest.empty()) {
    char c = rest.front();
    bool afterWord = !result.empty() && llvm::isAlnum(result.back());
    if (rest.starts_with("loc(") && !afterWord) {
      rest = dropBracketed(rest.drop_front(3));
    } else if (c == '<' && afterWord) {
      rest = dropBracketed(rest);
    } else if (c == '%' || c == '@' || c == '^') {
      result += c;
      rest = rest.drop_front().drop_while(isNameCharacter);
    } else if (llvm::isDigit(c) ||
               (c == '-' && rest.size() > 1 && llvm::isDigit(rest[1]))) {
      // A list of numbers counts as one.
      if (StringRef(result).ends_with("N, "))
        result.resize(result.size() - 3);
      result += 'N';
      rest = rest.drop_front().drop_while(
          [](char c) { return llvm::isHexDigit(c) || c == 'x'; });
    } else if (StringRef quoted = rest.drop_front().split(c).first;
               (c == '\'' || c == '"') && isQuotedName(quoted, result, ir)) {
      result += '@';
      rest = rest.substr(quoted.size() + 2);
    } else {
      result += c;
      rest = rest.drop_front();
    }
  }
  return result;
}

StringRef cg::findSubject(StringRef log, StringRef message) {
  StringRef notes = log.split(("error: " + message.split('\n').first).str())
                        .second.split(" error: ")
                        .first;
  // The note shows the op in generic form, with its name in quotes.
  return notes.split("see current operation:")
      .second.split('"')
      .second.split('"')
      .first;
}

StringRef cg::findQuotedOp(StringRef message) {
  static const llvm::Regex quoted("'([a-z_][a-z0-9_]*\\.[A-Za-z0-9_.]+)'");
  llvm::SmallVector<StringRef, 2> groups;
  return quoted.match(message, &groups) ? groups[1] : "";
}

std::vector<std::string> cg::findLastWords(StringRef log) {
  for (StringRef line : llvm::split(log, '\n'))
    for (StringRef mark :
         {"LLVM ERROR: ", "Assertion `", "UNREACHABLE executed"})
      if (size_t at = line.find(mark); at != StringRef::npos)
        return {line.substr(at).str()};
  return {};
}
