// Intrinsics and library functions that are an op of `math` or `arith`. Each is
// taken by its meaning, however closely a library follows that.

#include "LibraryCalls.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace cg::interp {
namespace {

struct MathFunction {
  /// A letter for each operand, and then for the result: `f` for the one float
  /// type, and `i` for an integer.
  StringRef types;
  OpTable::Handler (OpTable::*getHandler)() const;
};

} // namespace

template <typename Op>
static constexpr MathFunction like(StringRef types = "ff") {
  return {types, &OpTable::get<Op>};
}

static const llvm::StringMap<MathFunction> &getMathFunctions() {
  using namespace math;
  static const llvm::StringMap<MathFunction> functions = {
      {"abs", like<AbsIOp>("ii")},
      {"acos", like<AcosOp>()},
      {"acosh", like<AcoshOp>()},
      {"asin", like<AsinOp>()},
      {"asinh", like<AsinhOp>()},
      {"atan", like<AtanOp>()},
      {"atan2", like<Atan2Op>("fff")},
      {"atanh", like<AtanhOp>()},
      {"cbrt", like<CbrtOp>()},
      {"ceil", like<CeilOp>()},
      {"copysign", like<CopySignOp>("fff")},
      {"cos", like<CosOp>()},
      {"cosh", like<CoshOp>()},
      {"erf", like<ErfOp>()},
      {"erfc", like<ErfcOp>()},
      {"exp", like<ExpOp>()},
      {"exp2", like<Exp2Op>()},
      {"expm1", like<ExpM1Op>()},
      {"fabs", like<AbsFOp>()},
      {"finite", like<IsFiniteOp>("fi")},
      {"floor", like<FloorOp>()},
      {"fma", like<FmaOp>("ffff")},
      {"fmax", like<arith::MaxNumFOp>("fff")},
      {"fmin", like<arith::MinNumFOp>("fff")},
      {"fmod", like<arith::RemFOp>("fff")},
      {"fmuladd", like<FmaOp>("ffff")},
      {"frsqrt_rn", like<RsqrtOp>()},
      {"isfinite", like<IsFiniteOp>("fi")},
      {"isinf", like<IsInfOp>("fi")},
      {"isnan", like<IsNaNOp>("fi")},
      {"log", like<LogOp>()},
      {"log10", like<Log10Op>()},
      {"log1p", like<Log1pOp>()},
      {"log2", like<Log2Op>()},
      {"maximum", like<arith::MaximumFOp>("fff")},
      {"maxnum", like<arith::MaxNumFOp>("fff")},
      {"minimum", like<arith::MinimumFOp>("fff")},
      {"minnum", like<arith::MinNumFOp>("fff")},
      {"nearbyint", like<RoundEvenOp>()},
      {"pow", like<PowFOp>("fff")},
      {"powi", like<FPowIOp>("fif")},
      {"pown", like<FPowIOp>("fif")},
      {"rint", like<RoundEvenOp>()},
      {"round", like<RoundOp>()},
      {"roundeven", like<RoundEvenOp>()},
      {"rsqrt", like<RsqrtOp>()},
      {"sin", like<SinOp>()},
      {"sinh", like<SinhOp>()},
      {"sqrt", like<SqrtOp>()},
      {"tan", like<TanOp>()},
      {"tanh", like<TanhOp>()},
      {"trunc", like<TruncOp>()}};
  return functions;
}

bool emitMathFunction(Decoder &d, Operation *op, StringRef name) {
  auto function = getMathFunctions().find(name);
  if (function == getMathFunctions().end() || op->getNumResults() != 1)
    return false;
  SmallVector<Value> values(op->getOperands());
  values.push_back(op->getResult(0));
  auto fits = [&](char letter, Value value) {
    Type element = getElementTypeOrSelf(value);
    return d.reg(value).count == d.reg(values.front()).count &&
           (letter == 'i' ? element.isInteger()
                          : isa<FloatType>(element) &&
                                value.getType() == values.front().getType());
  };
  if (!llvm::equal(function->second.types, values, fits))
    return false;
  (getOpTable().*function->second.getHandler)()(d, op);
  return true;
}

bool emitMathLibraryCall(Decoder &d, Operation *op, StringRef name) {
  if (name.consume_front("__ocml_"))
    return emitMathFunction(d, op, name.rsplit('_').first);
  bool isLibdevice = name.consume_front("__nv_");
  if (isLibdevice)
    name.consume_front("fast_");
  if (name == "sincos" || name == "sincosf")
    return emitSincosCall(d, op);
  return emitMathFunction(d, op, name) ||
         ((name.ends_with("f") || (isLibdevice && name.ends_with("d"))) &&
          emitMathFunction(d, op, name.drop_back()));
}

} // namespace cg::interp
