#include "DataSpec.h"

#include "Errors.h"
#include "Npy.h"
#include "llvm/ADT/StringExtras.h"

using namespace cg;
using namespace llvm;

bool cg::asksForRandomData(StringRef spec) {
  return HostType::parse(spec).has_value();
}

/// Reads one value for all elements, or one for each.
static Error fillFromText(HostTensor &tensor, StringRef text) {
  SmallVector<StringRef> words;
  SplitString(text, words, " ,[]\t\n");
  int64_t count = tensor.type.getNumElements();
  if (words.size() != 1 && int64_t(words.size()) != count)
    return failWith("{0} takes one value or {1}, not {2}", tensor.type.str(),
                    count, words.size());
  std::vector<uint64_t> values;
  for (StringRef word : words) {
    std::optional<uint64_t> bits = tensor.type.element.parseValue(word);
    if (!bits)
      return failWith("'{0}' is not a value of type {1}", word,
                      tensor.type.element.str());
    values.push_back(*bits);
  }
  for (int64_t i = 0; i < count; ++i)
    tensor.setBits(i, values[values.size() == 1 ? 0 : i]);
  return Error::success();
}

Expected<HostTensor> cg::readDataSpec(StringRef spec, const Port &port) {
  if (spec.consume_front("@"))
    return readNpy(spec, port.element);
  auto [typeText, values] = spec.split('=');
  std::optional<HostType> type = HostType::parse(typeText);
  if (!type && port.shape.empty() && port.element.parseValue(spec)) {
    type = HostType{port.element, {}};
    values = spec;
  }
  if (!type)
    return failWith(
        "cannot read '{0}'; write @file.npy, 2x4xf32=1.5 or 2x4xf32", spec);
  // An import drops the signedness that its input had.
  if (!type->element.isFloat() &&
      port.element.str() == "i" + utostr(type->element.getWidth()) &&
      !type->element.isIndex())
    type->element = port.element;
  Expected<HostTensor> tensor = HostTensor::create(*type);
  if (tensor && !asksForRandomData(spec))
    CG_TRY(fillFromText(*tensor, values));
  return tensor;
}

static int64_t getLayoutSpan(const LogicalLayout &layout) {
  int64_t span = 1;
  for (auto [size, stride] : zip(layout.sizes, layout.strides))
    span += (size - 1) * stride;
  return span;
}

/// The buffer may go on after the last element.
static Shape getFlatShape(const Port &port) {
  int64_t span = getLayoutSpan(*port.layout);
  if (port.shape.size() != 1 || !port.shape.front())
    return {span};
  return {std::max(span, port.shape.front()->getLiteral().value_or(0))};
}

static int64_t getFlatPosition(const LogicalLayout &layout, int64_t position) {
  int64_t flat = 0;
  for (size_t axis = layout.sizes.size(); axis--;
       position /= layout.sizes[axis])
    flat += position % layout.sizes[axis] * layout.strides[axis];
  return flat;
}

bool cg::hasLogicalShape(const HostTensor &tensor, const Port &port) {
  return port.layout && tensor.type.element == port.element &&
         tensor.type.shape == port.layout->sizes &&
         tensor.type.shape != getFlatShape(port);
}

Expected<HostTensor> cg::applyLayout(const HostTensor &logical,
                                     const Port &port) {
  const LogicalLayout &layout = *port.layout;
  Expected<HostTensor> flat =
      HostTensor::create({port.element, getFlatShape(port)});
  if (!flat)
    return flat;
  int64_t count = logical.type.getNumElements();
  for (int64_t i = 0; i < count; ++i)
    flat->setBits(getFlatPosition(layout, i), logical.getBits(i));
  for (int64_t i = 0; i < count; ++i)
    if (flat->getBits(getFlatPosition(layout, i)) != logical.getBits(i))
      return failWith("the layout broadcasts the element at {0}, and the data "
                      "has several values for it",
                      formatIndices(layout.sizes, i));
  return flat;
}

Expected<HostTensor> cg::removeLayout(const HostTensor &flat,
                                      const Port &port) {
  const LogicalLayout &layout = *port.layout;
  if (flat.type.getNumElements() < getLayoutSpan(layout))
    return failWith("{0} is too small for its layout", flat.type.str());
  return gather(flat, 0, layout.sizes, layout.strides);
}
