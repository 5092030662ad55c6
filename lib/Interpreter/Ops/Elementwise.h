// Building blocks for ops that work on each element of their operands alike.

#ifndef CG_INTERPRETER_OPS_ELEMENTWISE_H
#define CG_INTERPRETER_OPS_ELEMENTWISE_H

#include "Interpreter/Core/Decoder.h"
#include "Interpreter/Numerics/ShadowArithmetic.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cmath>

namespace cg::interp {

/// The bits of a result, or nothing if it is poison.
using MaybeBits = std::optional<uint64_t>;

/// Whether an error in an integer operand of `op` is no greater in its result.
bool keepsErrors(mlir::Operation *op);

/// Sets each element of `result` to `compute` of the bits of the same element
/// of each operand. If it returns an empty `MaybeBits`, `whyPoison` says why.
template <typename Compute, typename... Operands>
void emitMap(Decoder &d, Reg result, const char *whyPoison, Compute compute,
             Operands... operands) {
  d.emit([=, keeps = keepsErrors(d.getCurrentOp())](Thread &t) {
#pragma nounroll
    for (uint32_t i = 0; i < result.count; ++i) {
      Taint taint = std::max({t[operands][i].taint...});
      MaybeBits bits = compute(t[operands][i].bits...);
      if (!bits && !taint)
        taint = t.getPoisonTaint(whyPoison);
      Slot &out = t[result][i];
      if (LLVM_UNLIKELY((t[operands][i].tag | ...))) {
        Slot shadowed{bits.value_or(0), taint};
        (inheritShadow(shadowed, t[operands][i], keeps), ...);
        out = shadowed;
        continue;
      }
      out.bits = bits.value_or(0);
      out.taint = taint;
      out.tag = 0;
    }
  });
}

/// For a shadow run: sets each element of `result` to the slot that `compute`
/// makes of the operands' slots, but for the taint.
template <typename Compute, typename... Operands>
void emitShadowMap(Decoder &d, Reg result, Compute compute,
                   Operands... operands) {
  d.emit([=](Thread &t) {
    for (uint32_t i = 0; i < result.count; ++i) {
      Slot computed = compute(t[operands][i]...);
      computed.taint = std::max({t[operands][i].taint...});
      t[result][i] = computed;
    }
  });
}

using mlir::vector::CombiningKind;

/// The binary operations that reductions and atomics choose from.
LLVM_ATTRIBUTE_ALWAYS_INLINE uint64_t combineBits(CombiningKind kind,
                                                  ScalarType type, uint64_t a,
                                                  uint64_t b) {
  switch (kind) {
  case CombiningKind::ADD:
    return type.isFloat() ? type.fromDouble(type.toDouble(a) + type.toDouble(b))
                          : type.wrap(a + b);
  case CombiningKind::MUL:
    return type.isFloat() ? type.fromDouble(type.toDouble(a) * type.toDouble(b))
                          : type.wrap(a * b);
  case CombiningKind::MINUI:
    return std::min(a, b);
  case CombiningKind::MAXUI:
    return std::max(a, b);
  case CombiningKind::MINSI:
    return type.toSigned(a) < type.toSigned(b) ? a : b;
  case CombiningKind::MAXSI:
    return type.toSigned(a) < type.toSigned(b) ? b : a;
  case CombiningKind::AND:
    return a & b;
  case CombiningKind::OR:
    return a | b;
  case CombiningKind::XOR:
    return a ^ b;
  default:
    break;
  }
  double x = type.toDouble(a);
  double y = type.toDouble(b);
  bool keepsNan =
      kind == CombiningKind::MINIMUMF || kind == CombiningKind::MAXIMUMF;
  if (std::isnan(x) || std::isnan(y))
    return std::isnan(x) == keepsNan ? a : b;
  // -0 counts as less than +0.
  bool isLess = x == y ? std::signbit(x) : x < y;
  bool wantsGreater =
      kind == CombiningKind::MAXIMUMF || kind == CombiningKind::MAXNUMF;
  return isLess == wantsGreater ? b : a;
}

/// `combineBits` for the floats of a shadow run.
Estimate combineShadows(const ShadowArithmetic &floats, CombiningKind kind,
                        Estimate a, Estimate b);

/// `combineBits` with taints and shadows. A defined operand that alone decides
/// the result, such as 0 in an `and`, makes it defined.
Slot combine(Machine &machine, CombiningKind kind, ScalarType type,
             const Slot &a, const Slot &b);

/// `convertBits` with taints and shadows.
Slot convert(Machine &machine, ScalarType from, ScalarType to, bool isSigned,
             const Slot &source);

/// Nothing for `assign`.
std::optional<CombiningKind> getCombiningKind(mlir::arith::AtomicRMWKind kind);

/// Emits `combine` for each element.
void emitCombine(Decoder &d, CombiningKind kind, ScalarType type, Reg result,
                 Reg lhs, Reg rhs);

/// Emit the comparison of the two operands of `op`.
void emitComparison(Decoder &d, mlir::Operation *op,
                    mlir::arith::CmpIPredicate predicate);
void emitComparison(Decoder &d, mlir::Operation *op,
                    mlir::arith::CmpFPredicate predicate);

/// Regroups the bits of `source` as `result`, the first element holding the
/// lowest. `source` has at least as many.
void regroupBits(ScalarType from, llvm::ArrayRef<Slot> source, ScalarType to,
                 llvm::MutableArrayRef<Slot> result);

/// Converts to a type of the same family, rounding or wrapping.
inline uint64_t convertBits(ScalarType from, ScalarType to, bool isSigned,
                            uint64_t bits) {
  if (from.isFloat())
    return to.fromDouble(from.toDouble(bits));
  return to.wrap(isSigned ? from.toSigned(bits) : bits);
}

/// The mask of the `vector.mask` around `op`, or an empty register.
Reg getEnclosingMask(Decoder &d, mlir::Operation *op);

} // namespace cg::interp

#endif // CG_INTERPRETER_OPS_ELEMENTWISE_H
