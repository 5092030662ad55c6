#include "Passes/Vulkan/Passes.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/Threading.h"
#include "mlir/Target/SPIRV/Serialization.h"

namespace cg {
#define GEN_PASS_DEF_SERIALIZESPIRVPASS
#include "Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static FailureOr<Attribute> serializeModule(spirv::ModuleOp module,
                                            spirv::TargetEnvAttr environment) {
  SmallVector<uint32_t, 0> words;
  if (failed(spirv::serialize(module, words)))
    return failure();
  Builder builder(module);
  DictionaryAttr properties;
  spirv::ResourceLimitsAttr limits = environment.getResourceLimits();
  if (std::optional<int> size = limits.getMinSubgroupSize())
    properties = builder.getDictionaryAttr(builder.getNamedAttr(
        limits.getMaxSubgroupSize() ? "subgroup_size" : "min_subgroup_size",
        builder.getI64IntegerAttr(*size)));
  StringRef bytes(reinterpret_cast<const char *>(words.data()),
                  words.size() * sizeof(uint32_t));
  return Attribute(builder.getAttr<gpu::ObjectAttr>(
      environment, gpu::CompilationTarget::Binary, builder.getStringAttr(bytes),
      properties, nullptr));
}

namespace {
struct SerializeSpirv final : cg::impl::SerializeSpirvPassBase<SerializeSpirv> {
  void runOnOperation() override {
    struct Item {
      gpu::GPUModuleOp kernels;
      spirv::ModuleOp converted;
      spirv::TargetEnvAttr environment;
      FailureOr<Attribute> object;
    };
    SmallVector<Item> items;
    for (auto kernels : getOperation().getOps<gpu::GPUModuleOp>()) {
      auto converted = kernels.getOps<spirv::ModuleOp>();
      ArrayAttr targets = kernels.getTargetsAttr();
      if (llvm::hasSingleElement(converted) && targets)
        if (auto environment = dyn_cast<spirv::TargetEnvAttr>(targets[0]))
          items.push_back(
              {kernels, *converted.begin(), environment, failure()});
    }
    parallelForEach(&getContext(), items, [](Item &item) {
      item.object = serializeModule(item.converted, item.environment);
    });
    for (Item &item : items) {
      if (failed(item.object))
        return signalPassFailure();
      OpBuilder builder(item.kernels);
      gpu::BinaryOp::create(
          builder, item.kernels.getLoc(), item.kernels.getName(),
          /*offloadingHandler=*/nullptr, ArrayRef(*item.object));
      item.kernels.erase();
    }
  }
};
} // namespace
