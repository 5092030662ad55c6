#include "Rocmlir.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace cg;

namespace {
/// The body of an elementwise op of migraphx.
struct ScalarOp {
  TensorBuilder &b;
  Operation *op;
  ValueRange x;

  bool isUnsigned(size_t operand) const {
    Type type =
        getLogicalType(op->getOperand(operand).getType()).getElementType();
    return type.isUnsignedInteger() || type.isInteger(1);
  }
  Type getOriginalResult() const {
    return getLogicalType(op->getResult(0).getType()).getElementType();
  }
  Type getResult() const { return getSignless(getOriginalResult()); }
  bool isFloat() const { return isa<FloatType>(x[0].getType()); }
  Value constant(double value) const {
    return b.createScalar(x[0].getType(), value);
  }
  Value get(size_t operand, Type type) const {
    return b.convert(x[operand], type, isUnsigned(operand));
  }

  Value apply(StringRef name, ValueRange operands) const {
    return b
        .OpBuilder::create(b.getLoc(), b.getStringAttr(name), operands,
                           operands[0].getType())
        ->getResult(0);
  }

  Value compare(arith::CmpFPredicate real, arith::CmpIPredicate whole) const {
    Value holds = isFloat() ? Value(arith::CmpFOp::create(b, real, x[0], x[1]))
                            : arith::CmpIOp::create(b, whole, x[0], x[1]);
    return b.convert(holds, getResult(), /*isUnsigned=*/true);
  }

  /// Whether the first operand is other than 0.
  Value compareWithZero() const {
    if (isFloat())
      return arith::CmpFOp::create(b, arith::CmpFPredicate::UNE, x[0],
                                   constant(0));
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, x[0],
                                 constant(0));
  }

  Value convert() const;
  Value quantize() const;
  Value dequantize() const;
  Value build(StringRef name) const;
};

/// An op that is one upstream op, for floats and, where it has one, for
/// integers.
struct DirectOp {
  size_t operands;
  StringRef real, whole = {};
};
} // namespace

/// As rocMLIR lowers it: only from a float to an integer does it saturate.
Value ScalarOp::convert() const {
  Type result = getResult();
  // Before rocMLIR had unsigned types, this flag stood for them.
  bool zeroExtends = op->hasAttr(zeroExtendAttrName);
  if (result.isInteger(1))
    return compareWithZero();
  if (isFloat() && isa<IntegerType>(result))
    return b.saturate(x[0], result,
                      zeroExtends || getOriginalResult().isUnsignedInteger());
  return b.convert(x[0], result, zeroExtends || isUnsigned(0));
}

/// `saturate(round(x / scale) + zero)`, where a float result is not rounded
/// first.
Value ScalarOp::quantize() const {
  Type result = getResult();
  Type narrow =
      isa<FloatType>(x[1].getType()) ? x[1].getType() : b.getF32Type();
  Type wide = b.getAccumulator(narrow);
  Value value =
      b.convert(arith::DivFOp::create(b, get(0, narrow), get(1, narrow)), wide);
  auto real = dyn_cast<FloatType>(result);
  if (!real)
    value = math::RoundEvenOp::create(b, value);
  bool toUnsigned = getOriginalResult().isUnsignedInteger();
  if (x.size() > 2 && result.isInteger(32)) {
    // An f32 does not hold the sum.
    Type i64 = b.getI64Type();
    auto clamp = [&](Value sum, double low, double high) {
      return b.min(b.max(sum, b.createScalar(i64, low)),
                   b.createScalar(i64, high));
    };
    Value sum = b.add(clamp(b.saturate(value, i64, false), -0x1p40, 0x1p40),
                      get(2, i64));
    return b.convert(toUnsigned ? clamp(sum, 0, UINT32_MAX)
                                : clamp(sum, INT32_MIN, INT32_MAX),
                     result);
  }
  if (x.size() > 2)
    value = b.add(value, get(2, wide));
  if (!real)
    return b.saturate(value, result, toUnsigned);
  double high = APFloat::getLargest(real.getFloatSemantics()).convertToDouble();
  return b.convert(b.min(b.max(value, b.createScalar(wide, -high)),
                         b.createScalar(wide, high)),
                   result);
}

Value ScalarOp::dequantize() const {
  Type wide = getResult().isF64() ? getResult() : b.getF32Type();
  Value value = get(0, wide);
  if (x.size() > 2)
    value = arith::SubFOp::create(b, value, get(2, wide));
  return b.convert(arith::MulFOp::create(b, value, get(1, wide)), getResult());
}

/// Null if the op does not take these operands.
Value ScalarOp::build(StringRef name) const {
  static const llvm::StringMap<DirectOp> directOps = {
      {"abs", {1, "math.absf", "math.absi"}},
      {"add", {2, "arith.addf", "arith.addi"}},
      {"ceil", {1, "math.ceil"}},
      {"div", {2, "arith.divf", "arith.divsi"}},
      {"erf", {1, "math.erf"}},
      {"exp", {1, "math.exp"}},
      {"floor", {1, "math.floor"}},
      {"log", {1, "math.log"}},
      {"mul", {2, "arith.mulf", "arith.muli"}},
      {"neg", {1, "arith.negf"}},
      {"pow", {2, "math.powf", "math.ipowi"}},
      {"rsqrt", {1, "math.rsqrt"}},
      {"sqrt", {1, "math.sqrt"}},
      {"sub", {2, "arith.subf", "arith.subi"}},
      {"tanh", {1, "math.tanh"}}};
  size_t count = x.size();
  if (name == "convert" && count == 1)
    return convert();
  if (name.ends_with("quantizelinear") && (count == 2 || count == 3))
    return name.starts_with("de") ? dequantize() : quantize();
  if (name == "where" && count == 3)
    return arith::SelectOp::create(b, compareWithZero(), x[1], x[2]);
  if (!llvm::all_equal(x.getTypes()))
    return {};
  if (name == "equal" && count == 2)
    return compare(arith::CmpFPredicate::OEQ, arith::CmpIPredicate::eq);
  if (name == "greater" && count == 2)
    return compare(arith::CmpFPredicate::OGT, isUnsigned(0)
                                                  ? arith::CmpIPredicate::ugt
                                                  : arith::CmpIPredicate::sgt);
  if (name == "clip" && count == 3)
    return b.min(b.max(x[0], x[1], isUnsigned(0)), x[2], isUnsigned(0));
  if (name == "relu" && count == 1)
    return b.max(x[0], constant(0), isUnsigned(0));
  if (name == "recip" && count == 1 && isFloat())
    return arith::DivFOp::create(b, constant(1), x[0]);
  if (name == "sigmoid" && count == 1 && isFloat())
    return arith::DivFOp::create(
        b, constant(1),
        b.add(constant(1), apply("math.exp", apply("arith.negf", x))));

  auto direct = directOps.find(name);
  if (direct == directOps.end() || direct->second.operands != count)
    return {};
  if (isFloat())
    return apply(direct->second.real, x);
  if (name == "neg")
    return arith::SubIOp::create(b, constant(0), x[0]);
  if (isUnsigned(0) && (name == "div" || name == "abs"))
    return name == "div" ? apply("arith.divui", x) : x[0];
  return direct->second.whole.empty() ? Value()
                                      : apply(direct->second.whole, x);
}

FailureOr<Value> cg::convertMigraphxElementwise(TensorBuilder &builder,
                                                Operation *op,
                                                ValueRange operands) {
  RankedTensorType type = getLogicalType(op->getResult(0).getType());
  Type element = getSignless(type.getElementType());
  for (Value operand : operands) {
    Dims shape = getShape(operand);
    auto fits = [](int64_t from, int64_t to) {
      return from == to || from == 1;
    };
    if (shape.size() > type.getShape().size() ||
        !llvm::equal(shape, type.getShape().take_back(shape.size()), fits))
      return emitError(op->getLoc())
             << operand.getType() << " does not broadcast to " << type;
  }
  bool isValid = true;
  Value result = builder.createElementwise(
      operands, type.getShape(), element, [&](ValueRange x) {
        Value value = ScalarOp{builder, op, x.drop_back()}.build(
            op->getName().stripDialect());
        isValid = value && value.getType() == element;
        return isValid ? value : x.back();
      });
  if (!isValid)
    return emitError(op->getLoc())
           << "'" << op->getName() << "' does not take these types";
  return result;
}
