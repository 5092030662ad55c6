// Makes locations unknown. They are in the text only if the failure went away
// without them.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findLocated(const Scene &scene, unsigned) {
  if (!StringRef(scene.text.ir).contains(" loc("))
    return {};
  auto isLocated = [](Operation *op) { return !isa<UnknownLoc>(op->getLoc()); };
  std::vector<Site> sites = strategies::findOpSites(scene, isLocated);
  if (isLocated(scene.getRoot()))
    sites.push_back({scene.getRoot()});
  return sites;
}

static void dropLocation(const Scene &, Site site, Editor &) {
  Location unknown = UnknownLoc::get(site.op->getContext());
  site.op->setLoc(unknown);
  for (Region &region : site.op->getRegions())
    for (Block &block : region)
      for (BlockArgument argument : block.getArguments())
        argument.setLoc(unknown);
}

const Strategy strategies::dropLocations{
    .name = "drop-locations",
    .summary = "Remove locations",
    .stage = Strategy::Stage::Polish,
    .findSites = findLocated,
    .editIR = dropLocation,
};
