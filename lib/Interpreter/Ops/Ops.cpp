#include "Ops.h"

#include "Interpreter/Core/Decoder.h"

namespace cg::interp {

const OpTable &getOpTable() {
  static const OpTable table = [] {
    OpTable all;
    for (auto *add : {addAffineOps,
                      addAmdgpuOps,
                      addAsyncOps,
                      addBufferizationOps,
                      addCgOps,
                      addControlFlowOps,
                      addConversionOps,
                      addFloatOps,
                      addGpuOps,
                      addGpuCollectiveOps,
                      addGpuMatrixOps,
                      addHopperOps,
                      addIntegerOps,
                      addLinalgOps,
                      addLinalgUnstructuredOps,
                      addMemRefOps,
                      addNvgpuOps,
                      addPrintOps,
                      addScfOps,
                      addTensorOps,
                      addVectorMemoryOps,
                      addVectorReductionOps,
                      addVectorShapeOps,
                      addViewOps})
      add(all);
    return all;
  }();
  return table;
}

} // namespace cg::interp
