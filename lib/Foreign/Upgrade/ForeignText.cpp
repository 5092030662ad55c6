// What IREE's syntax needs and MLIR's parser interface cannot do: it can
// neither skip a balanced group nor resolve an alias inside one.

#include "Foreign/Syntax/ForeignDialects.h"
#include "TextEditor.h"

using namespace mlir;
using namespace cg;

static bool isForeignName(StringRef name) {
  return name.contains('.') && isForeignDialect(name.split('.').first);
}

/// Returns the token after the opaque body that opens at `open`.
static size_t expandAliasesIn(TextEditor &editor, size_t open) {
  size_t end = editor.tokens.skip(open);
  for (size_t i = open; i < end; ++i)
    if (editor.isAliasUse(i))
      editor.replace(i, editor.expand(i, i + 1));
  return end;
}

static bool isHostToken(StringRef token) {
  return token.starts_with("!hal.") || token.starts_with("!util.") ||
         (token.starts_with("!stream.") && token != "!stream.binding") ||
         token == "flow.dispatch";
}

/// Returns the token after the op at `index` if that was removed as host code.
static size_t removeHostCode(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  StringRef name = tokens[index].trim('"');
  bool isFunction =
      llvm::is_contained({"util.func", "func.func", "func"}, name);
  if ((!isFunction &&
       !llvm::is_contained({"util.global", "util.initializer", "vm.module",
                            "hal.executable.binary"},
                           name)) ||
      !tokens.startsLine(index))
    return index;
  size_t end = index + 1;
  while (end < tokens.size() && tokens[end] != "}" &&
         (!tokens.startsLine(end) ||
          llvm::is_contained({"->", "{", "attributes"}, tokens[end])))
    end = tokens.skip(end);
  if (isFunction && llvm::none_of(llvm::seq(index, end), [&](size_t i) {
        return isHostToken(tokens[i]);
      }))
    return index;
  editor.replace(index, end, "");
  ++editor.log.hostOps;
  return end;
}

/// Older exports have their attributes without the keyword, and newer ones as
/// properties.
static void completeExport(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  size_t at = index + 1;
  while (at < tokens.size() && tokens[at] != "{" && !tokens.startsLine(at)) {
    if (tokens[at] == "<" && tokens.followsGap(at))
      editor.turnIntoAttributes(at, "attributes ");
    at = tokens.skip(at);
  }
  if (tokens[at] == "{" && tokens[at - 1] != "attributes" &&
      tokens[at + 2] == "=" && !tokens[at + 1].starts_with("%"))
    editor.insertBefore(at, " attributes ");
  if (size_t after = tokens.skip(at); tokens[at] == "{" && tokens[after] == "<")
    editor.turnIntoAttributes(after, "attributes ");
}

/// Foreign ops have no properties here, so in the generic form `<{a}> (regions)
/// {b}` becomes `(regions) {a, b}`.
static size_t mergeProperties(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  size_t open = tokens.skip(index + 1), end = tokens.skip(open);
  if (tokens[index + 1] != "(" || tokens[open] != "<" ||
      tokens[open + 1] != "{")
    return index;
  std::string entries = editor.expand(open + 2, end - 2);
  editor.replace(open, end, "");
  size_t after = tokens[end] == "(" ? tokens.skip(end) : end;
  if (tokens[after] == "{")
    editor.insertAfter(after, entries + ", ");
  else
    editor.insertBefore(after, "{" + entries + "} ");
  return end;
}

/// Only the generic form shows the terminator of a container, which has none
/// here. Returns the token after it.
static size_t removeContainerEnd(TextEditor &editor, size_t index) {
  size_t end = index + 1;
  while (end < editor.tokens.size() && editor.tokens[end] != "}")
    end = editor.tokens.skip(end);
  // Without a label, an empty block would be no block.
  editor.replace(index, end, editor.tokens[index - 1] == "{" ? "^bb0:" : "");
  return end;
}

size_t cg::prepareForeignText(TextEditor &editor, size_t index,
                              bool hasExecutables) {
  const Tokens &tokens = editor.tokens;
  StringRef token = tokens[index];
  if (token.starts_with("#") && isForeignName(token.drop_front()) &&
      tokens[index + 1] == "<" && token != "#rock.transform_map" &&
      token != "#util.byte_pattern" && token != "#iree_gpu.lane_id")
    return expandAliasesIn(editor, index + 1);

  bool isTarget = token == "target" && tokens[index + 3].starts_with("\"");
  if (tokens[index + 2] == "<" &&
      ((token == "layout" && tokens[index + 1] == "(") || isTarget)) {
    editor.insertBefore(index + 2, isTarget ? "#hal.executable.target"
                                            : "#hal.pipeline.layout");
    return expandAliasesIn(editor, index + 2);
  }
  if (token == "hal.executable.export" || token == "hal.executable.entry_point")
    completeExport(editor, index);
  if (llvm::is_contained({"flow.executable_end", "hal.executable.variant_end",
                          "hal.executable_end", "hal.interface_end",
                          "stream.executable.end"},
                         token.trim('"')) &&
      tokens[index + 1] == "(")
    return removeContainerEnd(editor, index);
  if (size_t next = hasExecutables ? removeHostCode(editor, index) : index;
      next != index)
    return next;
  if (token.starts_with("\"") && isForeignName(token.trim('"')))
    return mergeProperties(editor, index);
  return index;
}
