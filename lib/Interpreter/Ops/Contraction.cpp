#include "Contraction.h"

#include "Interpreter/Core/Buffer.h"
#include "mlir/IR/BuiltinTypes.h"

#include <cmath>

// A fused multiply-add would skip the rounding of the product.
#pragma STDC FP_CONTRACT OFF

using namespace mlir;

namespace cg::interp {

bool isNativeAccumulator(Type type) {
  return type.isF32() || type.isF16() || type.isBF16() ||
         (type.isInteger() && type.getIntOrFloatBitWidth() <= 32);
}

PackedArray::PackedArray(Machine &machine, ScalarType type, bool isSigned,
                         int64_t size)
    : taints(size), type(type), isSigned(isSigned) {
  if (machine.options.shadowing && type.isFloat()) {
    floats.emplace(machine, type);
    estimates.reserve(size);
  } else {
    words.resize(size);
  }
}

static float asFloat(uint32_t word) { return std::bit_cast<float>(word); }
static uint32_t asWord(float value) { return std::bit_cast<uint32_t>(value); }

void PackedArray::append(ArrayRef<Slot> scalars) {
  for (const Slot &scalar : scalars) {
    isInDoubt |= scalar.tag == doubtfulTag;
    if (floats)
      estimates.push_back(floats->read(scalar));
    else if (type.isFloat())
      words[appended] = asWord(type.toDouble(scalar.bits));
    else
      words[appended] = isSigned ? type.toSigned(scalar.bits) : scalar.bits;
    taints[appended++] = scalar.taint;
    isTainted |= scalar.taint != 0;
  }
}

void PackedArray::extract(MutableArrayRef<Slot> scalars) {
  for (Slot &scalar : scalars) {
    if (floats) {
      scalar = floats->write(estimates[extracted], taints[extracted]);
      ++extracted;
      continue;
    }
    uint32_t word = words[extracted];
    scalar = {type.isFloat() ? type.fromDouble(asFloat(word)) : type.wrap(word),
              taints[extracted++]};
    if (isInDoubt)
      markDoubtful(scalar);
  }
}

/// Rounds to the nearest f16, without branches so that loops vectorize.
static float roundToF16(float value) {
  // Adding this pushes the bits that an f16 lacks out of the float.
  float scale = std::max(asFloat(asWord(value) & 0x7f800000), 0x1p-14F);
  float shift = std::min(scale, 0x1p16F) * 0x1p13F;
  float rounded = (std::abs(value) + shift) - shift;
  // Beyond the greatest f16, this overflows.
  return std::copysign(rounded * 0x1p112F * 0x1p-112F, value);
}

static float roundToBF16(float value) {
  uint32_t word = asWord(value);
  return asFloat((word + 0x7fff + (word >> 16 & 1)) & 0xffff0000);
}

/// Runs `c = step(c, a, b)` over `loops`, of which the last is the innermost.
template <typename T, typename Step>
static void runNest(ArrayRef<ContractionLoop> loops, const T *a, const T *b,
                    T *c, Step step) {
  const ContractionLoop inner = loops.consume_back();
  Indices index(loops.size());
  Indices extents;
  for (const ContractionLoop &loop : loops)
    extents.push_back(loop.extent);
  do {
    const T *__restrict x = a;
    const T *__restrict y = b;
    T *__restrict z = c;
    for (size_t i = 0; i < loops.size(); ++i) {
      x += index[i] * loops[i].strides[0];
      y += index[i] * loops[i].strides[1];
      z += index[i] * loops[i].strides[2];
    }
    auto [strideX, strideY, strideZ] = inner.strides;
    if (strideX == 0 && strideY == 1 && strideZ == 1) {
      T factor = *x;
      for (int64_t i = 0; i < inner.extent; ++i)
        z[i] = step(z[i], factor, y[i]);
    } else {
      for (int64_t i = 0; i < inner.extent; ++i)
        z[i * strideZ] = step(z[i * strideZ], x[i * strideX], y[i * strideY]);
    }
  } while (advance(index, extents));
}

template <float (*Round)(float)>
static uint32_t stepRounded(uint32_t c, uint32_t a, uint32_t b) {
  return asWord(Round(asFloat(c) + Round(asFloat(a) * asFloat(b))));
}

static float keepF32(float value) { return value; }

/// Moves the best parallel loop innermost. Reduction loops keep their order, so
/// each sum does.
static SmallVector<ContractionLoop>
orderLoops(ArrayRef<ContractionLoop> loops) {
  SmallVector<ContractionLoop> ordered(loops);
  auto rank = [](const ContractionLoop &loop) {
    auto [a, b, c] = loop.strides;
    return std::tuple(c != 0, loop.extent >= 4, a + b + c == 2, c == 1,
                      loop.extent);
  };
  auto *best = llvm::max_element(
      ordered, [&](auto &x, auto &y) { return rank(x) < rank(y); });
  if (best == ordered.end())
    ordered.push_back({1});
  else if (best->strides[2] != 0)
    std::rotate(best, best + 1, ordered.end());
  return ordered;
}

void multiplyAccumulate(Type accumulator, ArrayRef<ContractionLoop> loops,
                        const PackedArray &a, const PackedArray &b,
                        PackedArray &c) {
  SmallVector<ContractionLoop> ordered = orderLoops(loops);
  const PackedArray *x = &a;
  const PackedArray *y = &b;
  if (ordered.back().strides[1] == 0) {
    std::swap(x, y);
    for (ContractionLoop &loop : ordered)
      std::swap(loop.strides[0], loop.strides[1]);
  }

  auto run = [&](auto step) {
    runNest(ordered, x->words.data(), y->words.data(), c.words.data(), step);
  };
  c.isInDoubt |= a.isInDoubt || b.isInDoubt;
  if (c.floats)
    ShadowProduct(loops).run(*c.floats, a.estimates, b.estimates, c.estimates);
  else if (accumulator.isF32())
    run([](auto... words) { return stepRounded<keepF32>(words...); });
  else if (accumulator.isF16())
    run([](auto... words) { return stepRounded<roundToF16>(words...); });
  else if (accumulator.isBF16())
    run([](auto... words) { return stepRounded<roundToBF16>(words...); });
  else
    run([](uint32_t sum, uint32_t p, uint32_t q) { return sum + p * q; });

  if (a.isTainted || b.isTainted)
    runNest(ordered, x->taints.data(), y->taints.data(), c.taints.data(),
            [](StoredTaint sum, StoredTaint p, StoredTaint q) {
              return std::max(sum, std::max(p, q));
            });
}

} // namespace cg::interp
