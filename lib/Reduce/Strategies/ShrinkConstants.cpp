// Shrinks one number by itself, such as the bound of a single loop or the size
// of a single launch. A site has its position among the numbers, and its new
// value.

#include "Reduce/Numbers.h"
#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findConstants(const ReducerState &current, unsigned) {
  std::vector<Site> sites;
  for (auto [index, number] : llvm::enumerate(findNumbers(current.text.ir)))
    if (!number.isExtent)
      for (int64_t smaller : getSmallerValues(number.value))
        sites.push_back(
            {.index = static_cast<int64_t>(index), .value = smaller});
  return sites;
}

static void shrinkConstant(const ReducerState &current, Site site,
                           Editor &editor) {
  std::string text = current.text.ir;
  StringRef digits = findNumbers(text)[site.index].digits;
  editor.setText(text.replace(digits.data() - text.data(), digits.size(),
                              std::to_string(site.value)));
}

const ReducerStrategy strategies::shrinkConstants{
    .name = "shrink-constants",
    .summary = "Shrink single constants and integer attributes",
    .stage = ReducerStrategy::Stage::Polish,
    .isBatched = false,
    .findSites = findConstants,
    .editIR = shrinkConstant,
};
