// Edits of MLIR text that leave every token on its line.

#ifndef CG_FOREIGN_UPGRADE_TEXTEDITOR_H
#define CG_FOREIGN_UPGRADE_TEXTEDITOR_H

#include "Foreign/Syntax/Tokens.h"
#include "Upgrade.h"
#include "llvm/ADT/StringMap.h"

namespace cg {

class TextEditor {
public:
  TextEditor(llvm::StringRef text, mlir::MLIRContext &context, UpgradeLog &log);

  /// Replaces the tokens from `begin` up to `end`. An edit that overlaps an
  /// earlier one is dropped.
  void replace(size_t begin, size_t end, const llvm::Twine &with);
  void replace(size_t index, const llvm::Twine &with) {
    replace(index, index + 1, with);
  }
  void insertBefore(size_t index, const llvm::Twine &words) {
    addEdit(tokens[index].take_front(0), words);
  }
  void insertAfter(size_t index, const llvm::Twine &words) {
    addEdit(tokens[index].take_back(0), words);
  }
  std::string getResult();

  /// The tokens on one line, with aliases replaced by what they stand for.
  std::string expand(size_t begin, size_t end) const;
  bool isAliasUse(size_t index) const;

  /// The token after the type or attribute that starts at `index`.
  size_t skipValue(size_t index) const;
  /// The type that starts at `index`; null if there is none.
  mlir::Type parseType(size_t index) const;
  bool isAttribute(const llvm::Twine &spelling) const;

  /// Whether the token is the name of an op that has named results.
  bool followsResults(size_t index) const;
  /// The first token of the op whose name is at `index`.
  size_t getOpStart(size_t index) const;
  /// The name of a value that the text does not have yet.
  std::string makeValueName() {
    return "%upgraded." + std::to_string(values++);
  }

  /// Rewrites the properties that open at `index`, `<{a = 1}>` or `<a = 1>`, as
  /// `keyword {a = 1}`, joined with the attributes that follow them.
  void turnIntoAttributes(size_t index, llvm::StringRef keyword = "");

  /// The groups between commas inside the brackets that open at `index`.
  llvm::SmallVector<std::pair<size_t, size_t>> splitList(size_t index) const;

  const Tokens tokens;
  UpgradeLog &log;

private:
  struct Edit {
    llvm::StringRef old;
    std::string with;
  };

  void addEdit(llvm::StringRef old, const llvm::Twine &with);

  llvm::StringRef text;
  mlir::MLIRContext &context;
  std::vector<Edit> edits;
  llvm::StringMap<std::string> aliases;
  int values = 0;
};

/// Each of these looks at the token at `index`, and edits what starts there if
/// it is spelled as MLIR 22 does not take it.
void upgradeSpelling(TextEditor &editor, size_t index);
void upgradeOpSyntax(TextEditor &editor, size_t index);
void upgradeLoweredSyntax(TextEditor &editor, size_t index);
void markOutdatedTosa(TextEditor &editor, size_t index);

/// Completes what IREE may leave out, and removes its host code. Returns the
/// next token that other rules may look at, which is `index` if none applied.
size_t prepareForeignText(TextEditor &editor, size_t index,
                          bool hasExecutables);

} // namespace cg

#endif // CG_FOREIGN_UPGRADE_TEXTEDITOR_H
