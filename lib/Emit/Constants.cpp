#include "Constants.h"

#include "cg/Runtime/HostTensor.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace cg;

/// MLIR packs `i1` and pads other narrow integers; memory does the opposite.
template <typename GetBits>
static std::string packElements(ElementType element, int64_t count,
                                GetBits getBits) {
  HostType type{element, {count}};
  HostTensor packed{type, std::vector<uint8_t>(type.getNumBytes())};
  for (int64_t i = 0; i < count; ++i)
    packed.setBits(i, getBits(i));
  return {packed.bytes.begin(), packed.bytes.end()};
}

FailureOr<std::string> cg::getConstantBytes(Attribute value,
                                            ElementType element, Location loc) {
  bool fillsBytes =
      element.getWidth() >= 8 && element.getWidth() == element.getStorageBits();
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(value)) {
    if (fillsBytes)
      return std::string(dense.getRawData().begin(), dense.getRawData().end());
    auto values = dense.value_begin<APInt>();
    bool isSplat = dense.isSplat();
    return packElements(element, isSplat ? 8 : dense.size(), [&](int64_t i) {
      return (*(values + (isSplat ? 0 : i))).getZExtValue();
    });
  }
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  ArrayRef<char> data = resource ? resource.getData() : ArrayRef<char>();
  if (data.empty())
    return emitError(loc, "this constant has no data that a bundle can hold; "
                          "cg-fill-elided makes some up for an elided one");
  int64_t count = resource.size();
  if (data.size() == element.getStorageBytes(count))
    return std::string(data.begin(), data.end());
  if (element.getWidth() < 8 && int64_t(data.size()) == count)
    return packElements(element, count, [&](int64_t i) { return data[i]; });
  return emitError(loc) << "a resource of " << data.size()
                        << " bytes cannot be a " << resource.getType();
}
