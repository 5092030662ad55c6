// Renames symbols: functions to `f`, `g` and so on, and others to `m`, `n` and
// so on. Symbols of one name keep sharing a name, so that no use needs
// resolving.

#include "Strategies.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findLongNames(const ReducerState &current, unsigned) {
  std::vector<Site> sites = strategies::findOpSites(current, [](Operation *op) {
    StringAttr name = getSymbolName(op);
    return name && name.size() > 2;
  });
  std::ranges::reverse(sites);
  return sites;
}

static StringAttr findFreeName(ArrayRef<Operation *> ops, bool isFunction) {
  llvm::StringSet<> taken;
  for (Operation *op : ops)
    if (StringAttr name = getSymbolName(op))
      taken.insert(name);
  StringRef letters = isFunction ? "fgh" : "mn";
  for (size_t i = 0;; ++i) {
    std::string name = i < letters.size() ? letters.substr(i, 1).str()
                                          : letters[0] + std::to_string(i);
    if (!taken.contains(name))
      return StringAttr::get(ops.front()->getContext(), name);
  }
}

static void shortenName(const ReducerState &, Site site, Editor &editor) {
  StringAttr before = getSymbolName(site.op);
  if (before.size() <= 2)
    return;
  std::vector<Operation *> ops = collectOps(editor.getRoot());
  StringAttr after = findFreeName(ops, !!getFunctionType(site.op));
  AttrTypeReplacer renamer;
  renamer.addReplacement([&](SymbolRefAttr reference) -> Attribute {
    return reference.getRootReference() == before
               ? SymbolRefAttr::get(after, reference.getNestedReferences())
               : reference;
  });
  for (Operation *op : ops) {
    if (getSymbolName(op) == before)
      setAttribute(op, SymbolTable::getSymbolAttrName(), after);
    for (NamedAttribute attribute : getAttributes(op))
      if (Attribute renamed = renamer.replace(attribute.getValue());
          renamed && renamed != attribute.getValue())
        setAttribute(op, attribute.getName(), renamed);
  }
}

const ReducerStrategy strategies::shortenNames{
    .name = "shorten-names",
    .summary = "Give symbols short names",
    .stage = ReducerStrategy::Stage::Polish,
    .findSites = findLongNames,
    .editIR = shortenName,
};
