#include "Strategies.h"

#include "Support/Text.h"

using namespace mlir;
using namespace cg;

ArrayRef<const ReducerStrategy *> cg::getStrategies() {
  static const ReducerStrategy *const table[] = {
#define STRATEGY(name) &strategies::name,
#include "Table.def"
  };
  return table;
}

llvm::Expected<std::vector<const ReducerStrategy *>>
cg::selectStrategies(ArrayRef<std::string> included,
                     ArrayRef<std::string> excluded) {
  std::vector<std::string> names;
  std::vector<const ReducerStrategy *> selected;
  for (const ReducerStrategy *strategy : getStrategies()) {
    const std::string &name = names.emplace_back(strategy->name);
    if ((included.empty() || llvm::is_contained(included, name)) &&
        !llvm::is_contained(excluded, name))
      selected.push_back(strategy);
  }
  for (const std::string &name :
       llvm::concat<const std::string>(included, excluded))
    if (!llvm::is_contained(names, name))
      return llvm::createStringError("unknown strategy '" + name + "'" +
                                     suggestNames(name, names));
  return selected;
}

std::vector<Site>
strategies::findOpSites(const ReducerState &current,
                        function_ref<bool(Operation *)> wanted) {
  return findIndexedSites(current,
                          [&](Operation *op) { return wanted(op) ? 1 : 0; });
}

std::vector<Site>
strategies::findIndexedSites(const ReducerState &current,
                             function_ref<size_t(Operation *)> count) {
  std::vector<Site> sites;
  for (Operation *op : collectOps(current.getRoot()))
    for (int64_t index = count(op); index-- > 0;)
      sites.push_back({op, index});
  return sites;
}
