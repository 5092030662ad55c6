#include "Banner.h"

#include "llvm/ADT/StringExtras.h"

using namespace cg;
using llvm::StringRef;

static bool isPassArgument(StringRef word) {
  return !word.empty() && llvm::all_of(word, [](char c) {
    return llvm::isAlnum(c) || c == '-' || c == '_' || c == '.';
  });
}

/// Takes `('func.func' operation: @k)` off the end of `text`.
static void takeScope(StringRef &text, Banner &banner) {
  size_t start = text.rfind("('");
  if (start == StringRef::npos || !text.substr(start).contains("' operation"))
    return;
  auto [op, rest] = text.substr(start + 2).split('\'');
  banner.scopeOp = op;
  banner.scopeSymbol = rest.split('@').second.rsplit(')').first.trim('"');
  text = text.take_front(start).rtrim();
}

/// Reads `Class`, `Class (argument)` or `Class: argument{options}`.
static void readPass(StringRef text, Banner &banner) {
  auto dropFailed = [&](StringRef &words) {
    banner.hasFailed |= words.consume_back(" Failed");
  };
  dropFailed(text);
  auto [name, shown] = text.split(": ");
  StringRef argument = shown.split('{').first;
  if (isPassArgument(argument)) {
    banner.options = shown.substr(argument.size());
  } else {
    std::tie(name, argument) = text.rsplit(" (");
    if (!argument.consume_back(")") ||
        !(argument.empty() || isPassArgument(argument)))
      std::tie(name, argument) = std::pair(text, StringRef());
  }
  dropFailed(name);
  banner.className = name;
  banner.pass = argument.empty() ? name : argument;
}

std::optional<Banner> Banner::find(StringRef line) {
  auto [head, text] = line.split("IR Dump ");
  Banner banner;
  banner.isAfter = text.consume_front("After ");
  if (!banner.isAfter && !text.consume_front("Before "))
    return std::nullopt;
  head = head.rtrim();
  bool isOldest = head.ends_with("***");
  if (!isOldest && !head.ends_with("-//"))
    return std::nullopt;
  banner.before = head.rtrim("/-* ");

  std::tie(text, banner.after) = text.split(isOldest ? " ***" : " //-----");
  banner.after = banner.after.ltrim();
  banner.after.consume_front("//");
  text = text.rtrim();
  takeScope(isOldest ? banner.after : text, banner);
  readPass(text, banner);
  return banner;
}
