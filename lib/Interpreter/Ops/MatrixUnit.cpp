#include "MatrixUnit.h"

#include "ShadowProduct.h"

#include <cmath>
#include <numeric>

using namespace mlir;

namespace cg::interp {
namespace {

/// One operand's matrices, gathered from the lanes in row-major order.
class LaneMatrix {
public:
  LaneMatrix(const MatrixOperand &operand, int64_t blocks, int64_t rows,
             int64_t columns);

  /// Whether the fragments hold the matrices, with no slot left over.
  bool fits(int64_t lanes) const;
  void read(Lanes lanes, SmallVectorImpl<double> &values,
            SmallVectorImpl<Taint> &taints) const;
  void write(Lanes lanes, Reg result, ArrayRef<double> values,
             ArrayRef<Taint> taints) const;

  // For a shadow run.
  SmallVector<Estimate, 256> readShadows(Lanes lanes) const;
  void writeShadows(Lanes lanes, Reg result, const ShadowArithmetic &floats,
                    ArrayRef<Estimate> values) const;
  bool has(Lanes lanes, function_ref<bool(const Slot &)> matches) const;

private:
  MatrixOperand operand;
  std::vector<std::pair<uint16_t, uint16_t>> holders;
};

struct LaneProduct {
  void run(Lanes lanes) const;
  void runShadowed(Lanes lanes, const ShadowProduct &product,
                   const ShadowArithmetic &sums) const;
  bool has(Lanes lanes, function_ref<bool(const Slot &)> matches) const {
    return a.has(lanes, matches) || b.has(lanes, matches) ||
           c.has(lanes, matches);
  }

  int64_t m, n, k, blocks;
  LaneMatrix a, b, c;
  Reg result;
  /// An f64 product is the only one that a `double` does not hold exactly.
  bool isFused;
};

} // namespace

LaneMatrix::LaneMatrix(const MatrixOperand &operand, int64_t blocks,
                       int64_t rows, int64_t columns)
    : operand(operand) {
  forEachIndex({blocks, rows, columns}, [&](ArrayRef<int64_t> index) {
    Holder holder = operand.layout(index[0], index[1], index[2]);
    holders.emplace_back(holder.lane, holder.element);
    return true;
  });
  this->operand.layout = nullptr;
}

bool LaneMatrix::fits(int64_t lanes) const {
  return llvm::divideCeil(holders.size(), lanes) == operand.fragment.count &&
         llvm::all_of(holders, [&](auto holder) {
           return holder.first < lanes &&
                  holder.second < operand.fragment.count;
         });
}

static double flush(double value, double below) {
  return std::abs(value) < below ? std::copysign(0, value) : value;
}

void LaneMatrix::read(Lanes lanes, SmallVectorImpl<double> &values,
                      SmallVectorImpl<Taint> &taints) const {
  values.resize_for_overwrite(holders.size());
  taints.resize_for_overwrite(holders.size());
  ScalarType type = operand.type;
  uint64_t kept = operand.isTf32 ? ~uint64_t{0x1fff} : ~uint64_t{0};
  double sign = operand.isNegated ? -1 : 1;
  for (size_t i = 0; i < holders.size(); ++i) {
    const Slot &slot =
        (*lanes[holders[i].first])[operand.fragment][holders[i].second];
    if (type.isFloat())
      values[i] =
          sign * flush(type.toDouble(slot.bits & kept), operand.flushedBelow);
    else
      values[i] = operand.isSigned ? type.toSigned(slot.bits)
                                   : static_cast<int64_t>(slot.bits);
    taints[i] = slot.taint;
  }
}

void LaneMatrix::write(Lanes lanes, Reg result, ArrayRef<double> values,
                       ArrayRef<Taint> taints) const {
  ScalarType type = operand.type;
  for (size_t i = 0; i < holders.size(); ++i)
    (*lanes[holders[i].first])[result][holders[i].second] = {
        type.isFloat() ? type.fromDouble(flush(values[i], operand.flushedBelow))
                       : type.wrap(static_cast<int64_t>(values[i])),
        taints[i]};
}

SmallVector<Estimate, 256> LaneMatrix::readShadows(Lanes lanes) const {
  constexpr double unitOfTf32 = 0x1p-11;
  ShadowArithmetic floats(lanes.front()->machine, operand.type);
  bool countsRounding = lanes.front()->machine.options.shadowing->measure !=
                        Shadowing::Measure::Slack;
  SmallVector<Estimate, 256> values;
  for (auto [lane, element] : holders) {
    Estimate x = floats.read((*lanes[lane])[operand.fragment][element]);
    double lost = std::abs(x.value) < operand.flushedBelow ? x.value
                  : operand.isTf32 ? unitOfTf32 * x.value
                                   : 0;
    if (countsRounding && std::isfinite(lost))
      x.variance = std::max(x.variance, lost * lost);
    values.push_back(operand.isNegated ? -x : x);
  }
  return values;
}

/// Keeps the taints that are there.
void LaneMatrix::writeShadows(Lanes lanes, Reg result,
                              const ShadowArithmetic &floats,
                              ArrayRef<Estimate> values) const {
  for (auto [holder, value] : llvm::zip(holders, values)) {
    Slot &slot = (*lanes[holder.first])[result][holder.second];
    slot = floats.write(value, slot.taint);
  }
}

bool LaneMatrix::has(Lanes lanes,
                     function_ref<bool(const Slot &)> matches) const {
  return llvm::any_of(lanes, [&](Thread *lane) {
    return llvm::any_of((*lane)[operand.fragment], matches);
  });
}

/// Runs `z = step(z, x, y)` over the blocks of a matrix product.
template <typename T, typename Step>
static void forEachTerm(const LaneProduct &shape, const T *__restrict x,
                        const T *__restrict y, T *__restrict z, Step step) {
  const int64_t n = shape.n;
  const int64_t k = shape.k;
  for (int64_t row = 0; row < shape.blocks * shape.m; ++row, z += n) {
    const T *right = y + row / shape.m * k * n;
    for (int64_t inner = 0; inner < k; ++inner, right += n, ++x)
      for (int64_t column = 0; column < n; ++column)
        z[column] = step(z[column], *x, right[column]);
  }
}

void LaneProduct::run(Lanes lanes) const {
  SmallVector<double, 256> x, y, z;
  SmallVector<Taint, 256> xTaints, yTaints, zTaints;
  a.read(lanes, x, xTaints);
  b.read(lanes, y, yTaints);
  c.read(lanes, z, zTaints);
  if (isFused)
    forEachTerm(
        *this, x.data(), y.data(), z.data(),
        [](double sum, double p, double q) { return std::fma(p, q, sum); });
  else
    forEachTerm(*this, x.data(), y.data(), z.data(),
                [](double sum, double p, double q) { return sum + p * q; });
  auto isTainted = [](ArrayRef<Taint> taints) {
    return std::reduce(taints.begin(), taints.end(), Taint(), std::bit_or<>());
  };
  if (isTainted(xTaints) || isTainted(yTaints))
    forEachTerm(
        *this, xTaints.data(), yTaints.data(), zTaints.data(),
        [](Taint sum, Taint p, Taint q) { return std::max({sum, p, q}); });
  bool isInDoubt =
      lanes.front()->machine.options.shadowing &&
      has(lanes, [](const Slot &slot) { return slot.tag == doubtfulTag; });
  c.write(lanes, result, z, zTaints);
  for (Thread *lane : isInDoubt ? lanes : Lanes())
    for (Slot &slot : (*lane)[result])
      markDoubtful(slot);
}

void LaneProduct::runShadowed(Lanes lanes, const ShadowProduct &product,
                              const ShadowArithmetic &sums) const {
  SmallVector<Estimate, 256> totals = c.readShadows(lanes);
  product.run(sums, a.readShadows(lanes), b.readShadows(lanes), totals);
  if (has(lanes, [](const Slot &slot) { return slot.taint != 0; }))
    run(lanes);
  else
    for (Thread *lane : lanes)
      for (Slot &slot : (*lane)[result])
        slot.taint = 0;
  c.writeShadows(lanes, result, sums, totals);
}

void emitMatrixProduct(Decoder &d, const MatrixProduct &product) {
  auto [m, n, k, blocks] =
      std::tuple(product.m, product.n, product.k, product.blocks);
  if (product.scope == Collective::Scope::FullSubgroup &&
      product.subgroupSize != d.machine.subgroupSize)
    return d.emitUnsupported("with subgroups of " +
                             Twine(d.machine.subgroupSize) + " lanes");
  if (product.a.type.isFloat() != product.c.type.isFloat() ||
      product.b.type.isFloat() != product.c.type.isFloat())
    return d.emitUnsupported("that mixes integers and floats");
  LaneProduct code{m,
                   n,
                   k,
                   blocks,
                   LaneMatrix(product.a, blocks, m, k),
                   LaneMatrix(product.b, blocks, k, n),
                   LaneMatrix(product.c, blocks, m, n),
                   product.result,
                   product.a.type.getWidth() == 64};
  for (const LaneMatrix *matrix : {&code.a, &code.b, &code.c})
    if (!matrix->fits(product.subgroupSize))
      return d.emitUnsupported(
          "whose operands do not have the instruction's size");
  d.setCost(blocks * m * n * k / product.subgroupSize / 4);
  if (d.machine.options.shadowing && product.c.type.isFloat())
    return d.emitCollective(
        {product.scope, [=, sums = ShadowArithmetic(d.machine, product.c.type),
                         loops = ShadowProduct({{blocks, {m * k, k * n, m * n}},
                                                {m, {k, 0, n}},
                                                {n, {0, 1, 1}},
                                                {k, {1, n, 0}}})](Lanes lanes) {
           code.runShadowed(lanes, loops, sums);
           return true;
         }});
  d.emitCollective({product.scope, [=](Lanes lanes) {
                      code.run(lanes);
                      return true;
                    }});
}

} // namespace cg::interp
