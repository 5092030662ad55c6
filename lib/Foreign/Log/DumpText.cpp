// Cuts the IR of a dump out of the diagnostics and prose around it.

#include "DumpLog.h"
#include "LogScanner.h"
#include "Support/Assert.h"
#include "Support/Lexer.h"
#include "cg/Support/Limits.h"

using namespace cg;
using llvm::StringRef;

static bool isAliasLine(StringRef line) {
  line = line.ltrim();
  return (line.starts_with("#") || line.starts_with("!")) &&
         Lexer(line).peek() == "=";
}

/// How many more braces and parentheses `line` opens than it closes.
static int64_t countOpened(StringRef line) {
  int64_t opened = 0;
  for (Lexer lexer(line); !lexer.atEnd(); lexer.next()) {
    char c = lexer.getToken().front();
    opened += (c == '{' || c == '(') - (c == '}' || c == ')');
  }
  return opened;
}

namespace {
/// Aliases, then one op, then more aliases and a block of resources.
struct DumpCutter final : LogListener {
  void onBanner(const Banner &) override { --bannersAhead; }
  void onLine(StringRef line) override {
    if (bannersAhead != 0)
      return;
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
  bool needsWholeLines() const override { return bannersAhead == 0; }
  bool isDone() const override {
    return bannersAhead < 0 || part == Part::End || text.size() > limit;
  }

  /// The last of them is that of the dump.
  int64_t bannersAhead = 0;
  enum class Part { Aliases, Op, Tail, Resources, End } part = Part::Aliases;
  int64_t depth = 0;
  uint64_t limit = 0;
  std::string text;
};

/// Collects the diagnostics between the next failed dump and the dump before.
struct FailureCollector final : LogListener {
  void onBanner(const Banner &banner) override {
    hasFailed |= banner.hasFailed && offset >= failedOffset;
    if (!hasFailed)
      diagnostics.clear();
  }
  void onLine(StringRef line) override {
    if (!hasFailed && (line.contains("error: ") || line.contains("note: ")))
      diagnostics += line.str() + "\n";
  }
  bool isDone() const override { return hasFailed; }

  uint64_t failedOffset = 0;
  std::string diagnostics;
  bool hasFailed = false;
};
} // namespace

std::string DumpLog::readDiagnostics(size_t dump) const {
  FailureCollector collector;
  collector.failedOffset = offsets[dump];
  llvm::consumeError(scanLog(source, collector, dump ? offsets[dump - 1] : 0));
  return collector.diagnostics;
}

llvm::Expected<std::vector<std::string>>
DumpLog::readDumps(llvm::ArrayRef<size_t> dumps) const {
  auto refuse = [&](const llvm::Twine &reason) {
    return llvm::createStringError("'" + path + "' " + reason);
  };
  // Reading a dump takes many times its size.
  uint64_t limit = std::min(maxInputBytes, getMemoryLimit() / 16);
  std::vector<std::string> texts;
  for (size_t dump : dumps) {
    CG_ASSERT(dump < offsets.size() && "the log has that dump");
    DumpCutter cutter;
    cutter.limit = limit;
    // Lines that end in a carriage return alone share an offset.
    cutter.bannersAhead =
        offsets.begin() + dump - llvm::lower_bound(offsets, offsets[dump]) + 1;
    if (llvm::Error error = scanLog(source, cutter, offsets[dump]))
      return error;
    if (cutter.text.size() > limit)
      return refuse("has a dump that is larger than the limit of " +
                    llvm::Twine(limit >> 20) + " MiB");
    if (cutter.bannersAhead > 0)
      return refuse("has changed while it was read");
    if (cutter.part != DumpCutter::Part::Tail &&
        cutter.part != DumpCutter::Part::End)
      return refuse("is cut off inside the IR of this step");
    texts.push_back(std::move(cutter.text));
  }
  return texts;
}
