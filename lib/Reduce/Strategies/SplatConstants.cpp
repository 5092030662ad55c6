// Gives all elements of a constant one value: zero, or else that of the first.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static Attribute getSplatOf(Attribute attribute, bool keepFirst) {
  auto dense = dyn_cast<DenseElementsAttr>(attribute);
  if (dense ? dense.isSplat() || dense.empty()
            : !isa<DenseResourceElementsAttr>(attribute))
    return nullptr;
  ShapedType type = cast<ElementsAttr>(attribute).getShapedType();
  Attribute element =
      Builder(type.getContext()).getZeroAttr(type.getElementType());
  if (keepFirst)
    element = dense ? *dense.value_begin<Attribute>() : nullptr;
  return element ? DenseElementsAttr::get(type, element) : nullptr;
}

static std::vector<Site> findLargeConstants(const ReducerState &current,
                                            unsigned variant) {
  return strategies::findOpSites(current, [&](Operation *op) {
    return llvm::any_of(getAttributes(op), [&](NamedAttribute attribute) {
      return getSplatOf(attribute.getValue(), variant == 1);
    });
  });
}

static void splatConstant(const ReducerState &, Site site, Editor &) {
  for (NamedAttribute attribute : getAttributes(site.op))
    if (Attribute splat = getSplatOf(attribute.getValue(), site.variant == 1))
      setAttribute(site.op, attribute.getName(), splat);
}

const ReducerStrategy strategies::splatConstants{
    .name = "splat-constants",
    .summary = "Replace the elements of large constants by one value",
    .stage = ReducerStrategy::Stage::Coarse,
    .variants = 2,
    .findSites = findLargeConstants,
    .editIR = splatConstant,
};
