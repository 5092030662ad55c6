// The functions of floats that no higher op has, as the formulas by which the
// specifications define them. Each step of a formula is rounded.

#include "Interpreter/Ops/Elementwise.h"
#include "SpirvOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

using namespace mlir;

namespace cg::interp {
namespace {

using Slots = ArrayRef<Slot>;

/// The operands and the result of one op, and arithmetic in their float type.
struct Formula {
  Slots operator[](size_t operand) const { return t[operands[operand]]; }

  Slot number(double value) const { return {type.fromDouble(value)}; }
  Slot fold(CombiningKind kind, const Slot &a, const Slot &b) const {
    return combine(t.machine, kind, type, a, b);
  }
  Slot add(const Slot &a, const Slot &b) const {
    return fold(CombiningKind::ADD, a, b);
  }
  Slot multiply(const Slot &a, const Slot &b) const {
    return fold(CombiningKind::MUL, a, b);
  }
  Slot subtract(const Slot &a, Slot b) const {
    b.bits ^= uint64_t{1} << (type.getWidth() - 1);
    b.value = -b.value;
    return add(a, b);
  }
  Slot clamp(const Slot &x, const Slot &low, const Slot &high) const {
    return fold(CombiningKind::MINNUMF, fold(CombiningKind::MAXNUMF, x, low),
                high);
  }
  /// Of `count` elements; those of `a` lie `stride` apart.
  Slot dot(const Slot *a, const Slot *b, size_t count,
           size_t stride = 1) const {
    Slot sum = multiply(*a, *b);
    for (size_t i = 1; i < count; ++i)
      sum = add(sum, multiply(a[i * stride], b[i]));
    return sum;
  }
  Slot length(Slots x) const {
    if (x.size() == 1)
      return apply(FunctionKind::Rounded, x,
                   [](const double *v) { return std::abs(*v); });
    return apply(FunctionKind::Rounded, dot(x.data(), x.data(), x.size()),
                 [](const double *v) { return std::sqrt(*v); });
  }
  Slot divide(const Slot &a, const Slot &b) const {
    return apply(FunctionKind::Rounded, {a, b},
                 [](const double *v) { return v[0] / v[1]; });
  }
  Slot apply(FunctionKind kind, Slots arguments,
             function_ref<double(const double *)> compute) const;
  /// A function with whole values, as an integer of the type `to`.
  Slot toInteger(const Slot &x, ScalarType to,
                 function_ref<double(const double *)> compute) const;

  Thread &t;
  ScalarType type;
  ArrayRef<Reg> operands;
  MutableArrayRef<Slot> result;
};

} // namespace

Slot Formula::apply(FunctionKind kind, Slots arguments,
                    function_ref<double(const double *)> compute) const {
  Taint taint = std::max(arguments.front().taint, arguments.back().taint);
  if (!t.machine.options.shadowing) {
    std::array values = {type.toDouble(arguments.front().bits),
                         type.toDouble(arguments.back().bits)};
    return {type.fromDouble(compute(values.data())), taint};
  }
  ShadowArithmetic floats(t.machine, type);
  auto estimates = llvm::map_to_vector<2>(
      arguments, [&](const Slot &slot) { return floats.read(slot); });
  return floats.write(floats.apply(kind, estimates, compute), taint);
}

Slot Formula::toInteger(const Slot &x, ScalarType to,
                        function_ref<double(const double *)> compute) const {
  Slot whole = apply(FunctionKind::Step, x, compute);
  Slot integer{to.wrap(static_cast<int64_t>(type.toDouble(whole.bits))),
               whole.taint};
  if (whole.tag && whole.variance > 0)
    markDoubtful(integer, std::sqrt(whole.variance));
  return integer;
}

/// `compute` takes the formula and the number of an element of the result. The
/// floats are of the first operand's type, or else of the result's.
template <typename Compute>
static void emitFormula(Decoder &d, Operation *op, Compute compute) {
  Type floats = op->getOperand(0).getType();
  if (auto matrix = dyn_cast<spirv::MatrixType>(floats))
    floats = matrix.getElementType();
  if (!ScalarType::of(floats).isFloat())
    floats = op->getResult(0).getType();
  d.emit([=, type = ScalarType::of(floats),
          operands = d.regs(op->getOperands()),
          result = d.reg(op->getResult(0))](Thread &t) {
    Formula formula{t, type, operands, t[result]};
    for (size_t i = 0; i < result.count; ++i)
      t[result][i] = compute(formula, i);
  });
}

static void addFormula(OpTable &table, StringRef name,
                       Slot (*compute)(const Formula &, size_t)) {
  table.add(name,
            [=](Decoder &d, Operation *op) { emitFormula(d, op, compute); });
}

static void addScalarFormulas(OpTable &table) {
  using enum FunctionKind;
  addFormula(table, "spirv.FMod", [](const Formula &f, size_t i) {
    return f.apply(Step, {f[0][i], f[1][i]}, [](const double *x) {
      double rest = std::fmod(x[0], x[1]);
      return rest != 0 && (rest < 0) != (x[1] < 0) ? rest + x[1] : rest;
    });
  });
  // A negative base is outside its domain, whatever the exponent.
  addFormula(table, "spirv.GL.Pow", [](const Formula &f, size_t i) {
    return f.apply(Approximate, {f[0][i], f[1][i]}, [](const double *x) {
      return x[0] < 0 ? NAN : std::pow(std::abs(x[0]), x[1]);
    });
  });
  addFormula(table, "spirv.GL.FSign", [](const Formula &f, size_t i) {
    return f.apply(Step, f[0][i], [](const double *x) {
      return *x == 0 ? *x : std::copysign(1, *x);
    });
  });
  addFormula(table, "spirv.GL.Fract", [](const Formula &f, size_t i) {
    return f.subtract(f[0][i], f.apply(Step, f[0][i], [](const double *x) {
      return std::floor(*x);
    }));
  });
  addFormula(table, "spirv.GL.FClamp", [](const Formula &f, size_t i) {
    return f.clamp(f[0][i], f[1][i], f[2][i]);
  });
  addFormula(table, "spirv.GL.FMix", [](const Formula &f, size_t i) {
    return f.add(f.multiply(f[0][i], f.subtract(f.number(1), f[2][i])),
                 f.multiply(f[1][i], f[2][i]));
  });
  addFormula(table, "spirv.CL.mix", [](const Formula &f, size_t i) {
    return f.add(f[0][i], f.multiply(f.subtract(f[1][i], f[0][i]), f[2][i]));
  });
}

static void addVectorFormulas(OpTable &table) {
  for (StringRef name : {"spirv.VectorTimesScalar", "spirv.MatrixTimesScalar"})
    addFormula(table, name, [](const Formula &f, size_t i) {
      return f.multiply(f[0][i], f[1][0]);
    });
  // A matrix has its columns in a row.
  for (StringRef name : {"spirv.Dot", "spirv.VectorTimesMatrix"})
    addFormula(table, name, [](const Formula &f, size_t i) {
      return f.dot(f[0].data(), &f[1][i * f[0].size()], f[0].size());
    });
  addFormula(table, "spirv.GL.Length",
             [](const Formula &f, size_t) { return f.length(f[0]); });
  addFormula(table, "spirv.GL.Distance", [](const Formula &f, size_t) {
    SmallVector<Slot, 4> difference;
    for (auto [a, b] : llvm::zip(f[0], f[1]))
      difference.push_back(f.subtract(a, b));
    return f.length(difference);
  });
  addFormula(table, "spirv.GL.Normalize", [](const Formula &f, size_t i) {
    return f.divide(f[0][i], f.length(f[0]));
  });
  addFormula(table, "spirv.GL.Cross", [](const Formula &f, size_t i) {
    size_t j = (i + 1) % f.result.size(), k = (i + 2) % f.result.size();
    return f.subtract(f.multiply(f[0][j], f[1][k]),
                      f.multiply(f[1][j], f[0][k]));
  });
  addFormula(table, "spirv.GL.Reflect", [](const Formula &f, size_t i) {
    Slot along = f.dot(f[1].data(), f[0].data(), f[0].size());
    return f.subtract(f[0][i],
                      f.multiply(f.multiply(f.number(2), along), f[1][i]));
  });
}

static void decodeMatrixTimes(Decoder &d, Operation *op) {
  auto left = cast<spirv::MatrixType>(op->getOperand(0).getType());
  emitFormula(d, op,
              [rows = left.getNumRows(),
               inner = left.getNumColumns()](const Formula &f, size_t i) {
                return f.dot(&f[0][i % rows], &f[1][i / rows * inner], inner,
                             rows);
              });
}

static void decodeLdexp(Decoder &d, Operation *op) {
  constexpr int64_t beyondAnyRange = 4096;
  auto type = ScalarType::of(op->getOperand(1).getType());
  emitFormula(d, op, [=](const Formula &f, size_t i) {
    const Slot &exponent = f[1][i];
    Slot scaled = f.apply(FunctionKind::Rounded, f[0][i], [&](const double *x) {
      return std::ldexp(*x, std::clamp(type.toSigned(exponent.bits),
                                       -beyondAnyRange, beyondAnyRange));
    });
    scaled.taint = std::max(scaled.taint, exponent.taint);
    if (exponent.tag == doubtfulTag)
      scaled.variance = INFINITY;
    return scaled;
  });
}

/// The significands come first, and then the exponents.
static void decodeFrexp(Decoder &d, Operation *op) {
  auto word = ScalarType::of(IntegerType::get(op->getContext(), 32));
  emitFormula(d, op, [=](const Formula &f, size_t i) {
    const Slot &x = f[0][i % f[0].size()];
    if (!x.taint && !std::isfinite(f.type.toDouble(x.bits)))
      return Slot{0, f.t.getPoisonTaint("this op takes only finite floats")};
    Slot exponent = f.toInteger(x, word, [](const double *value) {
      return *value == 0 || !std::isfinite(*value) ? 0 : std::logb(*value) + 1;
    });
    if (i >= f[0].size())
      return exponent;
    Slot significand = f.apply(FunctionKind::Rounded, x, [&](const double *v) {
      return std::ldexp(*v, -word.toSigned(exponent.bits));
    });
    if (exponent.tag == doubtfulTag)
      significand.variance = INFINITY;
    return significand;
  });
}

constexpr double snormScale = 127;

static void decodePackSnorm(Decoder &d, Operation *op) {
  auto byte = ScalarType::of(IntegerType::get(op->getContext(), 8));
  auto word = ScalarType::of(op->getResult(0).getType());
  emitFormula(d, op, [=](const Formula &f, size_t) {
    SmallVector<Slot, 4> bytes;
    for (const Slot &x : f[0])
      bytes.push_back(f.toInteger(
          f.multiply(f.clamp(x, f.number(-1), f.number(1)),
                     f.number(snormScale)),
          byte, [](const double *value) { return std::nearbyint(*value); }));
    Slot packed;
    regroupBits(byte, bytes, word, packed);
    return packed;
  });
}

static Slot unpackSnorm(const Formula &f, size_t i) {
  const Slot &word = f[0][0];
  Slot byte = f.number(static_cast<int8_t>(word.bits >> 8 * i));
  byte.taint = word.taint;
  if (word.tag == doubtfulTag)
    markDoubtful(byte);
  return f.clamp(f.divide(byte, f.number(snormScale)), f.number(-1),
                 f.number(1));
}

/// Whether `spacing` is that of `f16` at `x`.
static bool isSpacingOfHalf(double spacing, double x) {
  constexpr int fractionBits = 10, leastExponent = -14;
  return !std::isfinite(x) ||
         spacing == std::ldexp(1, std::max(std::ilogb(x), leastExponent) -
                                      fractionBits);
}

/// Drivers drop a conversion to `f16` and back, so code that means one counts
/// the spacings of `f16` in a value, and rounds that. To a shadow run this is a
/// conversion like any other.
static void decodeSpirvProduct(Decoder &d, spirv::FMulOp op) {
  getOpTable().get<arith::MulFOp>()(d, op);
  auto whole = op.getOperand1().getDefiningOp<spirv::GLRoundEvenOp>();
  auto scaled =
      whole ? whole.getOperand().getDefiningOp<spirv::FMulOp>() : nullptr;
  if (!d.machine.options.shadowing || !scaled || !op.getType().isF32() ||
      !op.getOperand2().getDefiningOp<spirv::BitcastOp>())
    return;
  auto type = ScalarType::of(op.getType());
  d.emit([=, singles = ShadowArithmetic(d.machine, type),
          halves = ShadowArithmetic(d.machine,
                                    ScalarType::of(Builder(op).getF16Type())),
          value = d.reg(scaled.getOperand1()),
          inverse = d.reg(scaled.getOperand2()),
          spacing = d.reg(op.getOperand2()), result = d.reg(op)](Thread &t) {
    auto read = [&](Reg reg) { return type.toDouble(t.scalar(reg).bits); };
    if (read(spacing) * read(inverse) == 1 &&
        isSpacingOfHalf(read(spacing), read(value)))
      t.scalar(result) =
          singles.write(halves.convert(singles.read(t.scalar(value))),
                        t.scalar(result).taint);
  });
}

void addSpirvFloatFunctions(OpTable &table) {
  table.add(decodeSpirvProduct);
  addScalarFormulas(table);
  addVectorFormulas(table);
  table.add("spirv.MatrixTimesMatrix", decodeMatrixTimes);
  table.add("spirv.MatrixTimesVector", decodeMatrixTimes);
  table.add("spirv.GL.Ldexp", decodeLdexp);
  table.add("spirv.GL.FrexpStruct", decodeFrexp);
  table.add("spirv.GL.PackSnorm4x8", decodePackSnorm);
  addFormula(table, "spirv.GL.UnpackSnorm4x8", unpackSnorm);
}

} // namespace cg::interp
