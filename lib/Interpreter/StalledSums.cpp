// A sum in a narrow type stops growing once its terms are below half a unit in
// its last place. A shadow run shows what that has cost.

#include "Core/Decoder.h"
#include "cg/Interpreter/Interpreter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace cg::interp {

/// Whether `add` takes a value that a loop carries, or updates memory.
static bool accumulates(Operation *add) {
  return llvm::any_of(add->getOperands(), [&](Value operand) {
    if (auto argument = dyn_cast<BlockArgument>(operand)) {
      Operation *owner = argument.getOwner()->getParentOp();
      auto structured = dyn_cast<linalg::LinalgOp>(owner);
      return structured ? structured.getNumReductionLoops() > 0
                        : isa<LoopLikeOpInterface>(owner);
    }
    Operation *source = operand.getDefiningOp();
    return source->getNumOperands() && isView(source->getOperandTypes()[0]) &&
           llvm::any_of(add->getUsers(), [&](Operation *user) {
             return llvm::is_contained(user->getOperands(),
                                       source->getOperand(0));
           });
  });
}

static bool isNarrowSum(Operation *op) {
  if (op->getNumResults() != 1)
    return false;
  std::optional<ScalarType> type = ScalarType::find(op->getResultTypes()[0]);
  if (!type || !type->getNarrowFloat())
    return false;
  return isa<vector::ContractionOp, vector::ReductionOp,
             vector::MultiDimReductionOp, vector::OuterProductOp,
             gpu::SubgroupMmaComputeOp, nvgpu::MmaSyncOp, memref::AtomicRMWOp>(
             op) ||
         (isa<arith::AddFOp, arith::SubFOp, vector::FMAOp>(op) &&
          accumulates(op));
}

std::optional<Note> findStalledSum(FunctionOpInterface function,
                                   const Signature &signature, const Call &call,
                                   Options options, const Result &real) {
  constexpr double leastErrors = 8, leastShare = 0.02;
  SetVector<Location> sums;
  function->getParentOp()->walk([&](Operation *op) {
    // The body of a named op has no locations.
    if (isNarrowSum(op))
      sums.insert(isa<UnknownLoc>(op->getLoc()) ? op->getParentOp()->getLoc()
                                                : op->getLoc());
  });
  if (sums.empty())
    return std::nullopt;
  Shadowing shadowing{.tieMargin = leastErrors};
  options.shadowing = &shadowing;
  options.checks = false;
  Result unrounded = interpret(function, signature, call, options);
  for (auto [number, output] : llvm::enumerate(unrounded.outputs)) {
    const HostTensor &rounded = real.outputs[number];
    const auto &[values, errors] = unrounded.shadows[number];
    if (!output.type.element.isFloat() || output.type != rounded.type)
      continue;
    for (auto [i, value] : llvm::enumerate(values))
      if (rounded.isKnown(i) &&
          std::abs(rounded.getDouble(i) - value) >
              std::max(leastErrors * errors[i], leastShare * std::abs(value)))
        return Note{
            sums.size() == 1 ? sums.front() : function.getLoc(),
            llvm::formatv("a sum stalls in its narrow type, which rounds its "
                          "terms away: element {0} of output {1} is {2}, and "
                          "would be {3} without rounding",
                          formatIndices(output.type.shape, i), number,
                          output.type.element.formatValue(rounded.getBits(i)),
                          output.type.element.formatValue(output.getBits(i)))};
  }
  return std::nullopt;
}

} // namespace cg::interp
