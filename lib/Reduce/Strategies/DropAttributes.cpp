// Removes attributes, and in the second variant single entries of those that
// are dictionaries, or lists of them as for the arguments of a function.

#include "Strategies.h"

using namespace mlir;
using namespace cg;

static bool isStructural(StringRef name) {
  return llvm::is_contained<ArrayRef<StringRef>>(
      {"function_type", "operandSegmentSizes", "operand_segment_sizes"}, name);
}

/// Counts the entries of the dictionaries in `attribute`, and returns it
/// without the entry at which `count` passes `target`.
static Attribute eraseEntry(Attribute attribute, int64_t target,
                            int64_t &count) {
  MLIRContext *context = attribute.getContext();
  if (auto array = dyn_cast<ArrayAttr>(attribute))
    return ArrayAttr::get(context,
                          llvm::map_to_vector(array, [&](Attribute element) {
                            return eraseEntry(element, target, count);
                          }));
  auto dictionary = dyn_cast<DictionaryAttr>(attribute);
  if (!dictionary)
    return attribute;
  NamedAttrList kept;
  for (NamedAttribute entry : dictionary)
    if (count++ != target)
      kept.push_back(entry);
  return kept.getDictionary(context);
}

static std::vector<Site> findAttributes(const ReducerState &current,
                                        unsigned variant) {
  std::vector<Operation *> ops = collectOps(current.getRoot());
  ops.push_back(current.getRoot());
  std::vector<Site> sites;
  for (Operation *op : ops) {
    NamedAttrList attributes = getAttributes(op);
    for (int64_t index = attributes.getAttrs().size(); index-- > 0;) {
      NamedAttribute attribute = attributes.getAttrs()[index];
      int64_t entries = 0;
      if (variant == 1)
        eraseEntry(attribute.getValue(), /*target=*/-1, entries);
      else if (!isStructural(attribute.getName()))
        sites.push_back({op, index});
      while (entries-- > 0)
        sites.push_back({op, index, entries});
    }
  }
  return sites;
}

static void dropAttribute(const ReducerState &, Site site, Editor &editor) {
  NamedAttribute attribute = getAttributes(site.op).getAttrs()[site.index];
  if (site.variant == 0)
    return editor.eraseAttribute(site.op, attribute.getName());
  int64_t count = 0;
  setAttribute(site.op, attribute.getName(),
               eraseEntry(attribute.getValue(), site.value, count));
}

const ReducerStrategy strategies::dropAttributes{
    .name = "drop-attributes",
    .summary = "Remove attributes, or entries of them",
    .stage = ReducerStrategy::Stage::Polish,
    .variants = 2,
    .findSites = findAttributes,
    .editIR = dropAttribute,
};
