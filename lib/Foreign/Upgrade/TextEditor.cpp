#include "TextEditor.h"

#include "Support/Assert.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Diagnostics.h"

#include <map>

using namespace mlir;
using namespace cg;

static bool hasAliasSigil(StringRef token) {
  return (token.starts_with("#") || token.starts_with("!")) &&
         !token.contains('.');
}

TextEditor::TextEditor(StringRef text, MLIRContext &context, UpgradeLog &log)
    : tokens(text), log(log), text(text), context(context) {
  for (size_t i = 0; i < tokens.size(); i = tokens.skip(i)) {
    if (!hasAliasSigil(tokens[i]) || tokens[i + 1] != "=" ||
        tokens[i + 2] == "loc")
      continue;
    size_t begin = i + 2 + (tokens[i + 2] == "type"), end = skipValue(begin);
    if (tokens[end] == ":")
      end = skipValue(end + 1);
    aliases[tokens[i]] = expand(begin, end);
  }
}

void TextEditor::addEdit(StringRef old, const Twine &with) {
  std::string words = with.str();
  CG_ASSERT(old.begin() >= text.begin() && old.end() <= text.end());
  CG_ASSERT(!StringRef(words).contains('\n') && "tokens stay on their lines");
  edits.push_back({old, words.append(old.count('\n'), '\n')});
}

void TextEditor::replace(size_t begin, size_t end, const Twine &with) {
  if (StringRef old = tokens.getText(begin, end); !old.empty())
    addEdit(old, with);
}

std::string TextEditor::getResult() {
  // At one place, insertions come first, and otherwise the earlier edit.
  std::multimap<std::pair<const char *, bool>, Edit> sorted;
  for (Edit &edit : edits)
    sorted.emplace(std::pair(edit.old.begin(), !edit.old.empty()),
                   std::move(edit));
  std::string result;
  const char *done = text.begin();
  for (const auto &[old, with] : llvm::make_second_range(sorted))
    if (old.begin() >= done)
      result.append(std::exchange(done, old.end()), old.begin()).append(with);
  return result.append(done, text.end());
}

bool TextEditor::isAliasUse(size_t index) const {
  return hasAliasSigil(tokens[index]) && tokens[index + 1] != "<" &&
         aliases.contains(tokens[index]);
}

std::string TextEditor::expand(size_t begin, size_t end) const {
  std::string line;
  for (size_t i = begin; i < std::min(end, tokens.size()); ++i) {
    line += i > begin && tokens.followsGap(i) ? " " : "";
    line += isAliasUse(i) ? StringRef(aliases.at(tokens[i])) : tokens[i];
  }
  return line;
}

size_t TextEditor::skipValue(size_t index) const {
  index += tokens[index] == "-";
  size_t next = tokens.skip(index);
  return tokens[next] == "<" ? tokens.skip(next) : next;
}

Type TextEditor::parseType(size_t index) const {
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  std::string spelling = expand(index, skipValue(index));
  size_t read = 0;
  return mlir::parseType(spelling, &context, &read,
                         /*isKnownNullTerminated=*/true);
}

bool TextEditor::isAttribute(const Twine &spelling) const {
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  return bool(parseAttribute(spelling.str(), &context));
}

bool TextEditor::followsResults(size_t index) const {
  return index >= 2 && tokens[index - 1] == "=" &&
         (tokens[index - 2].starts_with("%") ||
          (tokens[index - 3] == ":" && tokens[index - 4].starts_with("%")));
}

size_t TextEditor::getOpStart(size_t index) const {
  return followsResults(index) ? index - 2 : index;
}

SmallVector<std::pair<size_t, size_t>>
TextEditor::splitList(size_t index) const {
  SmallVector<std::pair<size_t, size_t>> groups;
  for (size_t begin = index + 1, close = tokens.skip(index) - 1;
       begin < close;) {
    size_t end = std::min(tokens.find(begin, ","), close);
    groups.emplace_back(begin, end);
    begin = end + 1;
  }
  return groups;
}

void TextEditor::turnIntoAttributes(size_t index, StringRef keyword) {
  size_t end = tokens.skip(index), width = 1 + (tokens[index + 1] == "{");
  size_t brace = end + (tokens[end] == "attributes");
  bool hasMore = tokens[brace] == "{" &&
                 (brace > end || tokens[tokens.skip(brace)] == ":");
  replace(index, index + width, keyword + "{");
  replace(end - width, hasMore ? brace + 1 : end, hasMore ? ", " : "}");
}

std::string cg::upgradeText(StringRef text, MLIRContext &context,
                            UpgradeLog &log, bool keepsHostCode) {
  TextEditor editor(text, context, log);
  const Tokens &tokens = editor.tokens;
  bool hasExecutables = false;
  for (size_t i = 0; i < tokens.size() && !hasExecutables && !keepsHostCode;
       ++i)
    hasExecutables = llvm::is_contained(
        {"hal.executable", "flow.executable", "stream.executable",
         "\"hal.executable\"", "\"stream.executable\""},
        tokens[i]);

  for (size_t i = 0; i < tokens.size();) {
    // Each rule starts at a keyword or at the name of an op or attribute.
    if (char c = tokens[i].front(); !llvm::isAlpha(c) && c != '"' && c != '#') {
      ++i;
      continue;
    }
    if (size_t next = prepareForeignText(editor, i, hasExecutables);
        next != i) {
      i = next;
      continue;
    }
    upgradeOpSyntax(editor, i);
    upgradeLoweredSyntax(editor, i);
    markOutdatedTosa(editor, i);
    upgradeSpelling(editor, i++);
  }
  return editor.getResult();
}
