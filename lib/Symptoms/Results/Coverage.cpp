#include "Coverage.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

/// Whether no element of an argument can reach `result`.
static bool ignoresArguments(Value result) {
  SetVector<Value> reached;
  reached.insert(result);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value value = reached[next];
    Operation *op = value.getDefiningOp();
    if (auto shaped = dyn_cast<ShapedType>(value.getType());
        shaped && shaped.hasRank() && llvm::is_contained(shaped.getShape(), 0))
      continue;
    if (!op || isa<BaseMemRefType>(value.getType()) || isa<CallOpInterface>(op))
      return false;
    if (isa<ShapedDimOpInterface>(op))
      continue;
    reached.insert_range(op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), reached);
  }
  return true;
}

Coverage::Coverage(func::FuncOp function, size_t count, bool needsVariety)
    : outputs(count, Output{{}, {}, !needsVariety}) {
  if (auto exit = dyn_cast<func::ReturnOp>(function.front().back()))
    for (auto [output, result] : llvm::zip(outputs, exit.getOperands()))
      output.mayBeConstant |= ignoresArguments(result);
}

bool Coverage::isTelling(const CallResult &truth) const {
  return llvm::all_of(ArrayRef(truth.shadows).take_front(outputs.size()),
                      [](const auto &output) {
                        size_t lost = 0;
                        for (auto [value, error] :
                             llvm::zip(output.values, output.errors))
                          lost += std::isnan(value) || std::isinf(error);
                        return 2 * lost <= output.values.size();
                      });
}

void Coverage::add(const CallResult &truth) {
  for (auto [output, tensor, shadows] :
       llvm::zip(outputs, truth.outputs, truth.shadows)) {
    if (output.wasNumber.empty())
      output.wasNumber.resize(shadows.values.size());
    for (auto [i, value] : llvm::enumerate(shadows.values)) {
      if (!tensor.isKnown(i)) {
        output.wasNumber[i % output.wasNumber.size()] = true;
      } else if (!std::isnan(value)) {
        output.wasNumber[i % output.wasNumber.size()] = true;
        output.mayBeConstant |= output.firstValue.value_or(value) != value;
        output.firstValue = value;
      }
    }
  }
}

std::string Coverage::findBlindOutput() const {
  for (auto [number, output] : llvm::enumerate(outputs)) {
    size_t lost = llvm::count(output.wasNumber, false),
           all = output.wasNumber.size();
    if (2 * lost > all)
      return llvm::formatv("{0}output {1} is NaN", lost < all ? "most of " : "",
                           number);
    if (output.firstValue && !output.mayBeConstant)
      return llvm::formatv("output {0} is constant", number);
  }
  return "";
}
