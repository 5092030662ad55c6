// Removes all blocks of a region: an `else` branch, or the body of a function,
// which leaves a declaration.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findFilledRegions(const ReducerState &current,
                                           unsigned) {
  std::vector<Site> sites = strategies::findIndexedSites(
      current, std::mem_fn(&Operation::getNumRegions));
  llvm::erase_if(
      sites, [](Site site) { return site.op->getRegion(site.index).empty(); });
  return sites;
}

static void dropRegion(const ReducerState &, Site site, Editor &editor) {
  Region &region = site.op->getRegion(site.index);
  while (!region.empty())
    editor.erase(&region.back());
  if (getFunctionType(site.op))
    setAttribute(site.op, "sym_visibility",
                 StringAttr::get(site.op->getContext(), "private"));
}

const ReducerStrategy strategies::dropRegions{
    .name = "drop-regions",
    .summary = "Empty a region; a function becomes a declaration",
    .stage = ReducerStrategy::Stage::Fine,
    .findSites = findFilledRegions,
    .editIR = dropRegion,
};
