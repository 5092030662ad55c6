// Makes locations unknown. They are in the text only if the failure went away
// without them.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findLocated(const ReducerState &current, unsigned) {
  if (!StringRef(current.text.ir).contains(" loc("))
    return {};
  auto isLocated = [](Operation *op) { return !isa<UnknownLoc>(op->getLoc()); };
  std::vector<Site> sites = strategies::findOpSites(current, isLocated);
  if (isLocated(current.getRoot()))
    sites.push_back({current.getRoot()});
  return sites;
}

static void dropLocation(const ReducerState &, Site site, Editor &) {
  Location unknown = UnknownLoc::get(site.op->getContext());
  site.op->setLoc(unknown);
  for (Region &region : site.op->getRegions())
    for (Block &block : region)
      for (BlockArgument argument : block.getArguments())
        argument.setLoc(unknown);
}

const ReducerStrategy strategies::dropLocations{
    .name = "drop-locations",
    .summary = "Remove locations",
    .stage = ReducerStrategy::Stage::Polish,
    .findSites = findLocated,
    .editIR = dropLocation,
};
