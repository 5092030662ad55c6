#include "Passes/Vulkan/Passes.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"
#include "mlir/IR/Threading.h"

#include <spirv-tools/libspirv.hpp>

namespace cg {
#define GEN_PASS_DEF_VALIDATESPIRVPASS
#include "Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// What is wrong with `bytes`; empty if nothing is.
static std::string findFaults(StringRef bytes) {
  if (bytes.size() % sizeof(uint32_t) != 0)
    return "it is not a whole number of words";
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  llvm::copy(bytes, reinterpret_cast<char *>(words.data()));
  std::string faults;
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_2);
  tools.SetMessageConsumer([&](spv_message_level_t, const char *,
                               const spv_position_t &,
                               const char *message) { faults += message; });
  if (tools.Validate(words))
    return "";
  return faults.empty() ? "the validator gives no reason"
                        : StringRef(faults).trim().str();
}

namespace {
struct ValidateSpirv final : cg::impl::ValidateSpirvPassBase<ValidateSpirv> {
  void runOnOperation() override {
    struct Item {
      gpu::BinaryOp binary;
      StringRef bytes;
      std::string faults;
    };
    SmallVector<Item> items;
    for (auto binary : getOperation().getOps<gpu::BinaryOp>())
      for (auto object : binary.getObjectsAttr().getAsRange<gpu::ObjectAttr>())
        if (isa<spirv::TargetEnvAttr>(object.getTarget()))
          items.push_back({binary, object.getObject(), ""});
    parallelForEach(&getContext(), items,
                    [](Item &item) { item.faults = findFaults(item.bytes); });
    for (Item &item : items)
      if (!item.faults.empty()) {
        emitError(item.binary.getLoc())
            << "@" << item.binary.getName()
            << " is not valid SPIR-V for Vulkan: " << item.faults;
        signalPassFailure();
      }
    markAllAnalysesPreserved();
  }
};
} // namespace
