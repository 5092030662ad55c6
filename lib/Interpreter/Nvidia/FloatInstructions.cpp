// Float arithmetic and conversions with their roundings, which libdevice is
// written in. What a GPU approximates is computed in `f64` and rounded.

#include "Interpreter/Ops/Elementwise.h"
#include "Ptx.h"
#include "llvm/ADT/APSInt.h"

using namespace mlir;
using llvm::RoundingMode;

namespace cg::interp {
namespace {

/// What the modifiers of an instruction say of the floats of one type.
struct FloatRules {
  FloatRules(const PtxInstruction &ptx, ScalarType type);

  /// For an operand.
  double read(uint64_t bits) const { return flush(type.toDouble(bits)); }
  /// In the type, and rounded as the instruction asks.
  APFloat round(double x) const;
  double flush(double x) const {
    return std::abs(x) < flushedBelow ? std::copysign(0, x) : x;
  }
  double saturate(double x) const {
    return !saturates ? x : x > 0 ? std::min(x, 1.0) : 0;
  }
  /// For a result that is rounded already, or is to be rounded to nearest.
  uint64_t write(double x) const {
    return type.fromDouble(saturate(read(type.fromDouble(x))));
  }

  ScalarType type;
  const llvm::fltSemantics &semantics;
  RoundingMode mode;
  double flushedBelow;
  bool saturates;
};

enum class Arithmetic { Add, Subtract, Multiply, Fuse, Divide, Invert };

} // namespace

static RoundingMode getRoundingMode(const PtxInstruction &ptx) {
  return ptx.has("rz") || ptx.has("rzi")   ? RoundingMode::TowardZero
         : ptx.has("rm") || ptx.has("rmi") ? RoundingMode::TowardNegative
         : ptx.has("rp") || ptx.has("rpi") ? RoundingMode::TowardPositive
                                           : RoundingMode::NearestTiesToEven;
}

static const llvm::fltSemantics &getSemantics(ScalarType type) {
  if (type.getWidth() != 16)
    return type.getWidth() == 32 ? APFloat::IEEEsingle()
                                 : APFloat::IEEEdouble();
  return type.getNarrowFloat() == &NarrowFloat::get(APFloat::BFloat())
             ? APFloat::BFloat()
             : APFloat::IEEEhalf();
}

FloatRules::FloatRules(const PtxInstruction &ptx, ScalarType type)
    : type(type), semantics(getSemantics(type)), mode(getRoundingMode(ptx)),
      flushedBelow(
          ptx.has("ftz") && (type.getWidth() == 32 || !ptx.has("cvt"))
              ? APFloat::getSmallestNormalized(semantics).convertToDouble()
              : 0),
      saturates(ptx.has("sat")) {}

APFloat FloatRules::round(double x) const {
  APFloat number(x);
  bool isInexact = false;
  number.convert(semantics, mode, &isInexact);
  return number;
}

static bool isPlainFloat(const PtxType &type) {
  return type.scalar.isFloat() && type.scalar.getWidth() >= 16 &&
         type.name != "tf32";
}

using RealFunction = double (*)(const FloatRules &, const double *);
using ShadowFunction = Estimate (*)(const ShadowArithmetic &,
                                    ArrayRef<Estimate>);

static bool emitOnFloats(Decoder &d, const PtxInstruction &ptx,
                         RealFunction real, ShadowFunction shadow) {
  if (!ptx[0].count || ptx.types.size() != 1 || !isPlainFloat(ptx.types[0]))
    return false;
  FloatRules rules(ptx, ptx.types[0].scalar);
  size_t count = ptx.operands.size() - 1;
  Reg a = ptx[1], b = ptx[std::min<size_t>(count, 2)], c = ptx[count];
  if (!d.machine.options.shadowing) {
    emitMap(
        d, ptx[0], nullptr,
        [=](auto... bits) {
          double operands[] = {rules.read(bits)...};
          return rules.write(real(rules, operands));
        },
        a, b, c);
    return true;
  }
  emitShadowMap(
      d, ptx[0],
      [=,
       floats = ShadowArithmetic(d.machine, rules.type)](const auto &...slots) {
        Estimate operands[] = {floats.read(slots)...};
        Estimate x = shadow(floats, ArrayRef(operands, count));
        x.value = rules.saturate(x.value);
        return floats.write(x);
      },
      a, b, c);
  return true;
}

template <Arithmetic Operation>
static double computeRounded(const FloatRules &rules, const double *x) {
  using enum Arithmetic;
  if (Operation == Fuse && rules.mode == RoundingMode::NearestTiesToEven) {
    ScalarType type = rules.type;
    return type.toDouble(type.fuseMultiplyAdd(
        type.fromDouble(x[0]), type.fromDouble(x[1]), type.fromDouble(x[2])));
  }
  APFloat result = rules.round(Operation == Invert ? 1 : x[0]);
  APFloat other = rules.round(Operation == Subtract ? -x[1] : x[1]);
  if (Operation == Add || Operation == Subtract)
    result.add(other, rules.mode);
  else if (Operation == Multiply)
    result.multiply(other, rules.mode);
  else if (Operation == Fuse)
    result.fusedMultiplyAdd(other, rules.round(x[2]), rules.mode);
  else
    result.divide(other, rules.mode);
  return result.convertToDouble();
}

template <Arithmetic Operation>
static Estimate computeShadow(const ShadowArithmetic &floats,
                              ArrayRef<Estimate> x) {
  using enum Arithmetic;
  switch (Operation) {
  case Add:
  case Subtract:
    return floats.add(x[0], Operation == Add ? x[1] : -x[1]);
  case Multiply:
    return floats.multiply(x[0], x[1]);
  case Fuse:
    return floats.add(floats.multiply(x[0], x[1]), x[2]);
  default:
    return floats.divide(Operation == Invert ? Estimate::exactly(1) : x[0],
                         x.back());
  }
}

template <Arithmetic Operation>
static bool emitArithmetic(Decoder &d, const PtxInstruction &ptx) {
  return emitOnFloats(d, ptx, computeRounded<Operation>,
                      computeShadow<Operation>);
}

template <auto Function, FunctionKind Kind>
static Estimate applyFunction(const ShadowArithmetic &floats,
                              ArrayRef<Estimate> x) {
  return floats.apply(Kind, x, [](const double *y) { return Function(*y); });
}

/// The result of `Function` is rounded twice, so it is exact only below `f64`.
template <auto Function>
static bool emitFunction(Decoder &d, const PtxInstruction &ptx) {
  if (ptx.has("f64") && getRoundingMode(ptx) != RoundingMode::NearestTiesToEven)
    return false;
  return emitOnFloats(
      d, ptx,
      [](const FloatRules &rules, const double *x) {
        return rules.round(Function(*x)).convertToDouble();
      },
      ptx.has("approx") ? applyFunction<Function, FunctionKind::Approximate>
                        : applyFunction<Function, FunctionKind::Rounded>);
}

template <bool WantsGreater>
static bool emitExtreme(Decoder &d, const PtxInstruction &ptx) {
  return emitOnFloats(
      d, ptx,
      [](const FloatRules &, const double *x) {
        APFloat a(x[0]), b(x[1]);
        return (WantsGreater ? llvm::maxnum(a, b) : llvm::minnum(a, b))
            .convertToDouble();
      },
      [](const ShadowArithmetic &floats, ArrayRef<Estimate> x) {
        return floats.takeExtreme(x[0], x[1], WantsGreater, /*keepsNan=*/false);
      });
}

static double roundToWhole(double x, RoundingMode mode) {
  APFloat number(x);
  number.roundToIntegral(mode);
  return number.convertToDouble();
}

/// Saturates. NaN gives 0, or the sign bit where either type has 64 bits.
static uint64_t convertToInteger(double x, const FloatRules &from,
                                 const PtxType &to) {
  unsigned width = to.scalar.getWidth();
  if (std::isnan(x))
    return std::max(width, from.type.getWidth()) == 64
               ? uint64_t{1} << (width - 1)
               : 0;
  APSInt integer(width, !to.isSigned);
  bool isExact = false;
  APFloat(x).convertToInteger(integer, from.mode, &isExact);
  return integer.getZExtValue();
}

static void emitFloatToInteger(Decoder &d, const PtxInstruction &ptx) {
  FloatRules from(ptx, ptx.types[1].scalar);
  emitShadowMap(
      d, ptx[0],
      [=, to = ptx.types[0], &machine = d.machine](const Slot &source) {
        if (!machine.options.shadowing)
          return Slot{convertToInteger(from.read(source.bits), from, to)};
        Estimate x = ShadowArithmetic(machine, from.type).read(source);
        double error = std::sqrt(x.variance);
        Slot integer{convertToInteger(x.value, from, to)};
        if (convertToInteger(x.value - error, from, to) !=
            convertToInteger(x.value + error, from, to))
          markDoubtful(integer, error + 1);
        return integer;
      },
      ptx[1]);
}

static void emitIntegerToFloat(Decoder &d, const PtxInstruction &ptx) {
  emitShadowMap(
      d, ptx[0],
      [to = FloatRules(ptx, ptx.types[0].scalar), from = ptx.types[1],
       &machine = d.machine](const Slot &source) {
        if (machine.options.shadowing) {
          ShadowArithmetic floats(machine, to.type);
          return floats.write(
              floats.convert(source, from.scalar, from.isSigned));
        }
        APFloat number(to.semantics);
        number.convertFromAPInt(
            APInt(from.scalar.getWidth(), from.scalar.wrap(source.bits)),
            from.isSigned, to.mode);
        return Slot{to.write(number.convertToDouble())};
      },
      ptx[1]);
}

static void emitFloatToFloat(Decoder &d, const PtxInstruction &ptx) {
  bool isToWhole = llvm::any_of(
      ptx.parts, [](StringRef part) { return part.ends_with("i"); });
  emitShadowMap(
      d, ptx[0],
      [=, to = FloatRules(ptx, ptx.types[0].scalar),
       from = FloatRules(ptx, ptx.types[1].scalar),
       &machine = d.machine](const Slot &source) {
        auto compute = [&](const double *x) {
          return to.round(isToWhole ? roundToWhole(*x, to.mode) : *x)
              .convertToDouble();
        };
        double real = from.read(source.bits);
        if (!machine.options.shadowing)
          return Slot{to.write(compute(&real))};
        // A rounding that names its direction is a part of the function.
        ShadowArithmetic floats(machine, to.type);
        Estimate x = ShadowArithmetic(machine, from.type).read(source);
        x = isToWhole || to.mode != RoundingMode::NearestTiesToEven
                ? floats.apply(FunctionKind::Step, x, compute)
                : floats.convert(x);
        x.value = to.saturate(x.value);
        return floats.write(x);
      },
      ptx[1]);
}

static bool emitCvt(Decoder &d, const PtxInstruction &ptx) {
  if (!ptx[0].count || ptx.types.size() != 2)
    return false;
  const PtxType &to = ptx.types[0], &from = ptx.types[1];
  if (isPlainFloat(from) && isPlainFloat(to))
    emitFloatToFloat(d, ptx);
  else if (isPlainFloat(from) && !to.scalar.isFloat())
    emitFloatToInteger(d, ptx);
  else if (!from.scalar.isFloat() && isPlainFloat(to))
    emitIntegerToFloat(d, ptx);
  else
    return false;
  return true;
}

/// The result is an `f32` whose last 13 bits are 0. `rna` takes a half away
/// from zero.
static bool emitCvtToTf32(Decoder &d, const PtxInstruction &ptx) {
  constexpr uint64_t lastPlace = 1 << 13;
  constexpr double unit = 0x1p-11;
  if (!ptx[0].count || ptx.types.size() != 2 || ptx.types[0].name != "tf32" ||
      ptx.types[1].name != "f32")
    return false;
  emitShadowMap(
      d, ptx[0],
      [type = ptx.types[1].scalar, isAway = ptx.has("rna"),
       isToEven = ptx.has("rn"), &machine = d.machine](const Slot &source) {
        if (const Shadowing *rules = machine.options.shadowing) {
          ShadowArithmetic floats(machine, type);
          Estimate x = floats.read(source);
          if (rules->measure != Shadowing::Measure::Slack &&
              std::isfinite(x.value))
            x.variance = std::max(x.variance, std::pow(unit * x.value, 2));
          return floats.write(x);
        }
        uint64_t bits = source.bits, isEven = !(bits & lastPlace);
        if (std::isnan(type.toDouble(bits)))
          bits = type.fromDouble(NAN);
        else if (isAway || isToEven)
          bits += lastPlace / 2 - (isToEven && isEven);
        return Slot{bits / lastPlace * lastPlace};
      },
      ptx[1]);
  return true;
}

ArrayRef<PtxDefinition> getFloatInstructions() {
  using enum Arithmetic;
  constexpr StringRef rounded = "rn rz rm rp ftz sat approx full";
  constexpr StringRef approximate = "approx ftz";
  static const PtxDefinition definitions[] = {
      {"abs", "ds", "ftz", emitFunction<[](double x) { return std::abs(x); }>},
      {"add", "dss", rounded, emitArithmetic<Add>},
      {"cos", "ds", approximate,
       emitFunction<[](double x) { return std::cos(x); }>},
      {"cvt", "ds", "rn rz rm rp rni rzi rmi rpi ftz sat", emitCvt},
      {"cvt", "ds", "rna rn rz", emitCvtToTf32},
      {"div", "dss", rounded, emitArithmetic<Divide>},
      {"ex2", "ds", approximate,
       emitFunction<[](double x) { return std::exp2(x); }>},
      {"fma", "dsss", rounded, emitArithmetic<Fuse>},
      {"lg2", "ds", approximate,
       emitFunction<[](double x) { return std::log2(x); }>},
      {"max", "dss", "ftz", emitExtreme<true>},
      {"min", "dss", "ftz", emitExtreme<false>},
      {"mul", "dss", rounded, emitArithmetic<Multiply>},
      {"rcp", "ds", rounded, emitArithmetic<Invert>},
      {"rsqrt", "ds", approximate,
       emitFunction<[](double x) { return 1 / std::sqrt(x); }>},
      {"sin", "ds", approximate,
       emitFunction<[](double x) { return std::sin(x); }>},
      {"sqrt", "ds", rounded,
       emitFunction<[](double x) { return std::sqrt(x); }>},
      {"sub", "dss", rounded, emitArithmetic<Subtract>},
      {"tanh", "ds", approximate,
       emitFunction<[](double x) { return std::tanh(x); }>}};
  return definitions;
}

} // namespace cg::interp
