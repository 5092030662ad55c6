// Removes operands that an op can do without: optional and variadic ones, and
// those of a structured op with their indexing maps and block arguments.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static std::vector<Site> findOperands(const ReducerState &current, unsigned) {
  return strategies::findIndexedSites(current, [](Operation *op) -> size_t {
    bool isFixed = isTerminator(op) || op->hasTrait<OpTrait::OneOperand>() ||
                   op->hasTrait<OpTrait::Elementwise>();
    return isFixed ? 0 : op->getNumOperands();
  });
}

static void dropOperand(const ReducerState &, Site site, Editor &editor) {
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

const ReducerStrategy strategies::dropOperands{
    .name = "drop-operands",
    .summary = "Remove optional operands, and operands of structured ops",
    .stage = ReducerStrategy::Stage::Fine,
    .findSites = findOperands,
    .editIR = dropOperand,
};
