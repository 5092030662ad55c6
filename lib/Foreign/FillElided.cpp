#include "Passes.h"
#include "cg/Runtime/HostTensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace cg {
#define GEN_PASS_DEF_FILLELIDEDPASS
#include "Foreign/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static FailureOr<DenseElementsAttr> makeUpData(ShapedType type, uint64_t seed,
                                               uint64_t stream, Location loc) {
  std::string name;
  llvm::raw_string_ostream(name) << type.getElementType();
  std::optional<ElementType> element = ElementType::parse(name);
  if (!element)
    return emitError(loc) << "cannot make up data of type " << type;
  llvm::Expected<HostTensor> tensor =
      HostTensor::create({*element, type.getShape().vec()});
  if (!tensor)
    return emitError(loc, toString(tensor.takeError()));
  tensor->fillRandom(seed, stream);
  unsigned width = element->getWidth();
  if (width >= 8 && width == element->getStorageBits())
    return DenseElementsAttr::getFromRawBuffer(
        type, {reinterpret_cast<const char *>(tensor->bytes.data()),
               tensor->bytes.size()});
  SmallVector<APInt> values;
  for (int64_t i = 0; i < type.getNumElements(); ++i)
    values.emplace_back(width, tensor->getBits(i));
  return DenseElementsAttr::get(type, values);
}

namespace {
struct FillElided final : cg::impl::FillElidedPassBase<FillElided> {
  using Base::Base;

  void runOnOperation() override {
    // Inputs take the streams from 0 up.
    constexpr uint64_t firstStream = uint64_t(1) << 32;
    SmallVector<Location> filled;
    WalkResult walk = getOperation().walk([&](Operation *op) {
      for (NamedAttribute attr : op->getAttrDictionary()) {
        auto resource = dyn_cast<DenseResourceElementsAttr>(attr.getValue());
        if (!resource || resource.getRawHandle().getBlob())
          continue;
        auto data = makeUpData(resource.getType(), seed,
                               firstStream + filled.size(), op->getLoc());
        if (failed(data))
          return WalkResult::interrupt();
        op->setAttr(attr.getName(), *data);
        filled.push_back(op->getLoc());
      }
      return WalkResult::advance();
    });
    if (walk.wasInterrupted())
      return signalPassFailure();
    if (filled.empty())
      return markAllAnalysesPreserved();
    emitRemark(filled.front(), "this constant is elided").attachNote()
        << "made up data from seed " << seed.getValue() << " for "
        << filled.size()
        << (filled.size() == 1 ? " elided constant" : " elided constants");
  }
};
} // namespace
