// Cuts the IR of a dump out of the diagnostics and prose around it.

#include "DumpLog.h"
#include "Foreign/Syntax/Tokens.h"
#include "LogScanner.h"
#include "cg/Support/Limits.h"

#include <map>

using namespace cg;
using llvm::StringRef;

static bool isAliasLine(StringRef line) {
  line = line.ltrim();
  return (line.starts_with("#") || line.starts_with("!")) &&
         Tokens(line.take_front(200))[1] == "=";
}

/// How many more braces and parentheses `line` opens than it closes.
static int64_t countOpened(StringRef line) {
  Tokens tokens(line);
  int64_t opened = 0;
  for (size_t i = 0; i < tokens.size(); ++i)
    opened += StringRef("{(").contains(tokens[i].front()) -
              StringRef("})").contains(tokens[i].front());
  return opened;
}

namespace {
/// Aliases, then one op, then more aliases and a block of resources.
class DumpCutter {
public:
  void add(StringRef line) {
    if (part == Part::Aliases && !getTopLevelOp(line).empty())
      part = Part::Op;
    if (part == Part::Tail && line.ltrim().starts_with("{-#"))
      part = Part::Resources;
    bool keeps = part == Part::Op || part == Part::Resources ||
                 (part != Part::End && isAliasLine(line));
    if (keeps)
      (text += line) += '\n';
    depth += part == Part::Op ? countOpened(line) : 0;
    if (part == Part::Op && depth <= 0)
      part = Part::Tail;
    else if ((part == Part::Resources && line.contains("#-}")) ||
             (part == Part::Tail && !keeps && !line.trim().empty()))
      part = Part::End;
  }

  bool isComplete() const { return part == Part::Tail || part == Part::End; }

  std::string text;

private:
  enum class Part { Aliases, Op, Tail, Resources, End } part = Part::Aliases;
  int64_t depth = 0;
};

struct DumpCollector final : LogListener {
  void onBanner(const Banner &) override {
    auto found = wanted.find(dumps++);
    current = found == wanted.end() ? nullptr : &found->second;
  }
  void onLine(StringRef line) override {
    if (current)
      current->add(line);
    isTooLarge |= current && current->text.size() > limit;
  }
  bool needsWholeLines() const override { return current; }
  bool isDone() const override {
    return isTooLarge || (!current && dumps > wanted.rbegin()->first);
  }

  std::map<size_t, DumpCutter> wanted;
  DumpCutter *current = nullptr;
  size_t dumps = 0;
  /// Reading a dump takes many times its size.
  uint64_t limit = std::min(maxInputBytes, getMemoryLimit() / 16);
  bool isTooLarge = false;
};
} // namespace

llvm::Expected<std::vector<std::string>>
DumpLog::readDumps(llvm::ArrayRef<size_t> dumps) const {
  DumpCollector collector;
  for (size_t dump : dumps)
    collector.wanted[dump];
  if (llvm::Error error =
          dumps.empty() ? llvm::Error::success() : scanLog(source, collector))
    return error;
  if (collector.isTooLarge)
    return llvm::createStringError(
        "'" + path + "' has a dump that is larger than the limit of " +
        llvm::Twine(collector.limit >> 20) + " MiB");
  std::vector<std::string> texts;
  for (size_t dump : dumps) {
    if (dump >= collector.dumps)
      return llvm::createStringError("'" + path +
                                     "' has changed while it was read");
    if (!collector.wanted[dump].isComplete())
      return llvm::createStringError("'" + path +
                                     "' is cut off inside the IR of this step");
    texts.push_back(collector.wanted[dump].text);
  }
  return texts;
}
