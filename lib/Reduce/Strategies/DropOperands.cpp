// Removes operands that an op can do without: optional and variadic ones, and
// those of a structured op with their indexing maps and block arguments.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findOperands(const Scene &scene, unsigned) {
  return strategies::findIndexedSites(scene, [](Operation *op) -> size_t {
    bool isFixed = isTerminator(op) || op->hasTrait<OpTrait::OneOperand>() ||
                   op->hasTrait<OpTrait::Elementwise>();
    return isFixed ? 0 : op->getNumOperands();
  });
}

static void dropOperand(const Scene &, Site site, Editor &editor) {
  Operation *op = site.op;
  for (Region &region : op->getRegions()) {
    if (region.getNumArguments() != op->getNumOperands())
      continue;
    editor.replaceUses(region.getArgument(site.index), nullptr, op);
    region.eraseArgument(site.index);
  }
  if (auto maps = op->getAttrOfType<ArrayAttr>("indexing_maps");
      maps && maps.size() == op->getNumOperands())
    eraseArrayElement(op, "indexing_maps", site.index);
  editor.eraseOperand(op, site.index);
}

const Strategy strategies::dropOperands{
    .name = "drop-operands",
    .summary = "Remove optional operands, and operands of structured ops",
    .stage = Strategy::Stage::Fine,
    .findSites = findOperands,
    .editIR = dropOperand,
};
