#include "ParsePaste.h"

#include "Pipelines/GuardedParse.h"
#include "Syntax/ForeignDialects.h"
#include "Syntax/Tokens.h"
#include "Unread/Unread.h"
#include "cg/Pipelines/Input.h"
#include "cg/Support/Limits.h"
#include "mlir/Bytecode/BytecodeReader.h"

using namespace mlir;
using namespace cg;

/// The names of the groups of external resources in `text`.
static SmallVector<StringRef> findResourceGroups(StringRef text) {
  constexpr StringLiteral key = "external_resources:";
  // Searching backwards is slow, and most texts have none.
  text = text.substr(text.find(key));
  Tokens tokens(text.substr(text.rfind(key)));
  llvm::SetVector<StringRef> groups;
  for (size_t i = 3; tokens[i + 1] == ":"; i = tokens.skip(i + 2) + 1)
    groups.insert(tokens[i]);
  return groups.takeVector();
}

OwningOpRef<Operation *> cg::parsePaste(StringRef contents, StringRef name,
                                        const ParserConfig &config,
                                        UpgradeLog &log, bool mustReturn) {
  MLIRContext &context = *config.getContext();
  addForeignDialects(context);
  auto parse = [&](StringRef text, const ParserConfig &with) {
    return parseGuarded(makeSources(text, name), with, /*implicitModule=*/true,
                        mustReturn);
  };
  bool hasUnread = contents.contains(unreadDialect);
  if (hasUnread)
    admitUnknownOps(context);
  if (isBytecode({contents, name}))
    return parse(contents, config);

  if (std::optional<ExceededTextLimit> exceeded = checkTextLimits(contents)) {
    emitError(FileLineColLoc::get(&context, name, exceeded->line, 1),
              exceeded->message);
    return nullptr;
  }
  // Some upgrades need the IR before it is verified.
  std::string text = upgradeText(contents, context, log, hasUnread);
  UnreadOps unread;
  if (hasUnread)
    text = unread.replaceInText(text, context, log);
  ParserConfig unverified(&context, /*verifyAfterParse=*/false);
  for (StringRef group : findResourceGroups(text))
    if (AsmResourceParser *target = config.getResourceParser(group))
      unverified.attachResourceParser(
          group, std::bind_front(&AsmResourceParser::parseResource, target));
  OwningOpRef<Operation *> root = parse(text, unverified);
  if (!root || (hasUnread && failed(unread.rebuild(*root))) ||
      failed(upgradeOps(*root, log)))
    return nullptr;
  return root;
}
