// TOSA of other versions, as text. Many attributes have become operands in its
// version 1.0, so an older op is parsed under another name, and then built
// anew.

#include "Foreign/Syntax/ForeignDialects.h"
#include "TextEditor.h"

using namespace mlir;
using namespace cg;

size_t cg::getTosaOperandCount(StringRef name) {
  static const llvm::StringMap<size_t> counts = {
      {"avg_pool2d", 3}, {"conv2d", 5}, {"conv3d", 5}, {"depthwise_conv2d", 5},
      {"matmul", 4},     {"mul", 3},    {"negate", 3}, {"reshape", 2},
      {"rescale", 5},    {"slice", 3},  {"tile", 2},   {"transpose_conv2d", 5}};
  return counts.lookup(name);
}

/// Whether the op with these operands and attributes is in an old form.
static bool isOutdatedTosa(StringRef name, size_t operands,
                           const Tokens &tokens, size_t begin, size_t colon) {
  if (operands < getTosaOperandCount(name) ||
      (name == "transpose" && operands == 2))
    return true;
  if (name == "pad")
    return !tokens.getText(colon + 1, tokens.skip(colon + 1))
                .contains("!tosa.shape") ||
           operands == 2;
  for (size_t i = begin; i < colon; ++i) {
    if (tokens[i + 1] != "=")
      continue;
    if ((name == "const" && tokens[i] == "value") || tokens[i] == "min_fp" ||
        tokens[i] == "double_round" || tokens[i] == "out_shape" ||
        (tokens[i] == "axis" && tokens[i + 4] != "i32") ||
        (tokens[i] == "kernel" && tokens[i + 2] == "["))
      return true;
  }
  return false;
}

/// The attribute of a clause such as `axis(1)` or `nan_mode<IGNORE>`.
static std::string spellTosaClause(const TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  StringRef key = tokens[index];
  size_t close = tokens.skip(index + 1) - 1;
  std::string value = editor.expand(index + 2, close);
  if (tokens[index + 1] == "<")
    value =
        ("#tosa." + (key == "mode" ? "resize_mode" : key) + "<" + value + ">")
            .str();
  else if (tokens[index + 2] == "[")
    value = std::string(key == "perms" ? "array<i32: " : "array<i64: ") +
            editor.expand(index + 3, close - 1) + ">";
  else if (key == "axis")
    value += " : i32";
  return key.str() + " = " + value;
}

/// After MLIR 22 attributes are clauses. The generic form takes them as they
/// were.
static bool upgradeTosaClauses(TextEditor &editor, size_t index, size_t colon) {
  const Tokens &tokens = editor.tokens;
  size_t begin = index + 1;
  while (tokens[begin].starts_with("%") || tokens[begin].starts_with("#") ||
         tokens[begin] == ",")
    ++begin;
  SmallVector<std::string> entries;
  size_t end = begin;
  for (; end < colon && llvm::isAlpha(tokens[end].front()) &&
         (tokens[end + 1] == "(" || tokens[end + 1] == "<");
       end = tokens.skip(end + 1))
    entries.push_back(spellTosaClause(editor, end));
  if (entries.empty())
    return false;
  bool hasMore = tokens[end] == "{";
  editor.replace(index, "\"" + tokens[index] + "\"(");
  editor.replace(begin, end + hasMore,
                 ") {" + llvm::join(entries, ", ") + (hasMore ? ", " : "}"));
  editor.log.upgraded.insert("TOSA attributes as clauses");
  return true;
}

void cg::markOutdatedTosa(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  bool isGeneric = tokens[index].starts_with("\"");
  StringRef name = tokens[index].trim('"');
  if (!name.consume_front("tosa.") || !editor.followsResults(index))
    return;
  size_t colon = tokens.find(index, ":"), end = index + 1, operands = 0;
  if (!isGeneric && upgradeTosaClauses(editor, index, colon))
    return;
  if (name == "cond_if" && !isGeneric && tokens[index + 2] == "->") {
    editor.insertAfter(index + 1, " : tensor<i1>");
    editor.log.upgraded.insert("tosa.cond_if");
    return;
  }
  for (; end < colon && tokens[end] != "{" && tokens[end] != "<"; ++end)
    operands += tokens[end].starts_with("%");
  if (!isOutdatedTosa(name, operands, tokens, end, colon))
    return;
  if (name == "reduce_prod") {
    editor.log.upgraded.insert("tosa.reduce_prod");
    name = "reduce_product";
  }
  editor.replace(index, "\"" + outdatedDialect + ".tosa." + name +
                            (isGeneric ? "\"" : "\"("));
  if (!isGeneric)
    editor.insertAfter(end - 1, ")");
}
