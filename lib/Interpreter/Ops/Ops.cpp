#include "Ops.h"

#include "Interpreter/Core/Decoder.h"
#include "Interpreter/Spirv/SpirvOps.h"

namespace cg::interp {

static constexpr std::array builtInOps = {
    addAffineOps, addAmdgpuOps, addAsyncOps, addBufferizationOps, addCgOps,
    addControlFlowOps, addConversionOps, addFloatOps, addGpuOps,
    addGpuCollectiveOps, addGpuMatrixOps, addHopperOps, addIntegerOps,
    addLinalgOps, addLinalgUnstructuredOps, addMemRefOps, addNvgpuOps,
    addPrintOps, addScfOps, addTensorOps, addVectorMemoryOps,
    addVectorReductionOps, addVectorShapeOps, addViewOps,
    // These borrow handlers from those above.
    addLlvmArithmeticOps, addLlvmControlOps, addLlvmMemoryOps, addLlvmValueOps,
    addNvvmOps, addRocdlOps, addSpirvOps};

OpTable &getOpTable() {
  static OpTable table = [] {
    OpTable all;
    for (auto *add : builtInOps)
      add(all);
    return all;
  }();
  return table;
}

} // namespace cg::interp
