// What another project's tool prints: errors, the trace of a crash, and generic
// IR of dialects that are unknown here.

#include "Target.h"
#include "Trace/OpaqueText.h"
#include "Trace/StackTrace.h"
#include "cg/Support/Limits.h"
#include "cg/Trace/Outcome.h"

using namespace cg;
using namespace cg::fuzz;
using namespace llvm;

static void checkDisguise(StringRef text) {
  std::string plain = removeDisguise(disguiseForOpaqueParsing(text));
  if (text.contains("memref<") || text.contains("cg_opaque"))
    return;
  require(plain == expandAliases(text) || text.contains(" = "),
          "a disguise comes off");
}

static bool tryToolOutput(StringRef text) {
  if (checkTextLimits(text))
    return false;
  checkDisguise(text);
  StringRef message = text.split("error: ").second.split('\n').first;
  require(!StringRef(normalizeMessage(message, text)).contains('\n'),
          "a signature is one line");
  require(text.contains(findSubject(text, message)) &&
              message.contains(findQuotedOp(message)),
          "an op's name is taken from the text");
  std::vector<std::string> frames = parseTopFrames(text);
  require(frames.size() <= 3, "a crash is known by a few frames");
  return !frames.empty() || !findLastWords(text).empty() || !message.empty();
}

static const fuzz::Target toolOutputTarget(tryToolOutput);
