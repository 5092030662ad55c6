#include "ShadowProduct.h"

#ifdef __x86_64__
#define CG_ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define CG_ALSO_FOR_AVX2
#endif

using namespace mlir;

namespace cg::interp {

/// How many columns are summed side by side.
constexpr size_t panelWidth = 8;

namespace {
using PanelRow = std::array<double, panelWidth>;

/// One term's factors, or the sums, for the columns of a panel.
struct Panel {
  PanelRow values, magnitudes, squares, variances;
};
} // namespace

/// An infinity must not turn a variance of 0 into NaN.
static double getFiniteSquare(double x) { return std::isfinite(x) ? x * x : 0; }

CG_ALSO_FOR_AVX2 static void sumRow(const Estimate *row,
                                    const std::array<int64_t, 3> *terms,
                                    const Panel *factors, size_t count,
                                    Panel &result) {
  Panel sums = result;
  for (size_t term = 0; term < count; ++term) {
    const Estimate &a = row[terms[term][0]];
    const Panel &b = factors[term];
    double magnitude = std::abs(a.value), square = getFiniteSquare(a.value);
#pragma unroll
    for (size_t i = 0; i < panelWidth; ++i) {
      sums.values[i] += a.value * b.values[i];
      sums.magnitudes[i] += magnitude * b.magnitudes[i];
      sums.variances[i] += a.variance * b.squares[i] + square * b.variances[i];
    }
  }
  result = sums;
}

ShadowProduct::ShadowProduct(ArrayRef<ContractionLoop> loops) {
  for (const ContractionLoop &loop : loops) {
    auto [a, b, c] = loop.strides;
    Offsets &group = !c ? terms : a && b ? batches : b ? columns : rows;
    Offsets outer = std::exchange(group, {});
    for (auto [x, y, z] : outer)
      for (int64_t i = 0; i < loop.extent; ++i)
        group.push_back({x + i * a, y + i * b, z + i * c});
  }
  isSwapped = columns.size() < std::min(rows.size(), panelWidth);
  if (!isSwapped)
    return;
  std::swap(rows, columns);
  for (Offsets *group : {&batches, &rows, &columns, &terms})
    for (std::array<int64_t, 3> &offsets : *group)
      std::swap(offsets[0], offsets[1]);
}

void ShadowProduct::run(const ShadowArithmetic &sums, ArrayRef<Estimate> a,
                        ArrayRef<Estimate> b,
                        MutableArrayRef<Estimate> c) const {
  // Bounds the panel, so that it stays in the cache.
  constexpr size_t maxTerms = 1024;
  if (isSwapped)
    std::swap(a, b);
  SmallVector<Panel, 64> factors(std::min(terms.size(), maxTerms));
  for (auto [batchA, batchB, batchC] : batches) {
    for (size_t first = 0; first < columns.size(); first += panelWidth) {
      auto panel = ArrayRef(columns).drop_front(first).take_front(panelWidth);
      for (size_t done = 0; done < terms.size(); done += maxTerms) {
        auto part = ArrayRef(terms).drop_front(done).take_front(maxTerms);
        for (auto [term, factor] : llvm::zip(part, factors)) {
          for (auto [i, column] : llvm::enumerate(panel)) {
            const Estimate &y = b[batchB + term[1] + column[1]];
            factor.values[i] = y.value;
            factor.magnitudes[i] = std::abs(y.value);
            factor.squares[i] = getFiniteSquare(y.value);
            factor.variances[i] = y.variance;
          }
        }
        for (const std::array<int64_t, 3> &row : rows) {
          Estimate *totals = &c[batchC + row[2]];
          Panel sum{};
          for (auto [i, column] : llvm::enumerate(panel)) {
            sum.values[i] = totals[column[2]].value;
            sum.magnitudes[i] = totals[column[2]].magnitude;
            sum.variances[i] = totals[column[2]].variance;
          }
          sumRow(&a[batchA + row[0]], part.data(), factors.data(), part.size(),
                 sum);
          for (auto [i, column] : llvm::enumerate(panel))
            totals[column[2]] = sums.finishProducts(
                {sum.values[i], sum.variances[i], sum.magnitudes[i]},
                part.size());
        }
      }
    }
  }
}

} // namespace cg::interp
