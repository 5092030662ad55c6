#include "ParseDump.h"

#include "Foreign/ParsePaste.h"
#include "Foreign/Unread/Unread.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace cg;

ParsedDump cg::parseDump(StringRef text, StringRef name, MLIRContext &context) {
  constexpr int maxAttempts = 64;
  ParsedDump dump;
  unsigned line = 0;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (!dump.problem.empty() ||
        diagnostic.getSeverity() != DiagnosticSeverity::Error)
      return;
    dump.problem = diagnostic.str();
    auto place = dyn_cast<FileLineColLoc>(diagnostic.getLocation());
    line = place && place.getFilename() == name ? place.getLine() : 0;
  });

  // An op that is known here by name may have had another syntax there.
  UpgradeLog log;
  for (int attempt = 0; attempt < maxAttempts; ++attempt) {
    dump.problem.clear();
    std::string marked = getUnreadMark(log.unread) + text.str();
    FallbackAsmResourceMap resources;
    dump.root = parsePaste(
        marked, name,
        ParserConfig(&context, /*verifyAfterParse=*/false, &resources), log,
        /*mustReturn=*/true);
    StringRef culprit = dump.root ? "" : getOpNameAtLine(marked, line);
    if (culprit.empty() || !log.unread.insert(culprit.str()).second)
      break;
  }
  if (!dump.root)
    return dump;
  std::ignore = verify(*dump.root);
  // Types and attributes of unknown dialects need the mark too.
  if (!log.unread.empty() || log.hasUnknownSymbols)
    dump.mark = getUnreadMark(log.unread);
  return dump;
}
