// The powers of two that integers are known to be multiples of.

#ifndef CG_PASSES_KERNEL_DIVISIBILITY_H
#define CG_PASSES_KERNEL_DIVISIBILITY_H

#include "mlir/IR/AffineMap.h"
#include "mlir/IR/Value.h"
#include "llvm/ADT/DenseMap.h"

namespace cg {

class Divisibility {
public:
  /// A power of two that divides `value`, whatever it is at run time.
  uint64_t of(mlir::Value value);

private:
  uint64_t compute(mlir::Value value);
  uint64_t ofMap(mlir::AffineMap map, mlir::ValueRange operands);
  uint64_t ofExpr(mlir::AffineExpr expr, unsigned dimCount,
                  mlir::ValueRange operands);

  llvm::DenseMap<mlir::Value, uint64_t> known;
};

} // namespace cg

#endif // CG_PASSES_KERNEL_DIVISIBILITY_H
