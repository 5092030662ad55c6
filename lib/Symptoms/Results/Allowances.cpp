// How far from a reference a result may be.

#include "Reference.h"
#include "cg/Runtime/Compare.h"

#include <random>

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

std::pair<Call, CallResult>
Reference::rerun(function_ref<uint64_t(ElementType, uint64_t)> change) {
  Call other = call;
  for (auto [index, argument] : llvm::enumerate(signature.arguments)) {
    if (!argument.isInput || !argument.port.element.isFloat())
      continue;
    HostTensor tensor = call.readArgument(index);
    for (int64_t i = 0, end = tensor.type.getNumElements(); i < end; ++i)
      tensor.setBits(i, change(tensor.type.element, tensor.getBits(i)));
    const Placement &place = other.arguments[index];
    llvm::copy(tensor.bytes,
               other.storages[place.storage].bytes.begin() + place.byteOffset);
  }
  Program program(root.get());
  CallResult result = interpret(program.findEntry(signature.name), signature,
                                other, /*runWhole=*/false);
  return {std::move(other), std::move(result)};
}

Allowance Reference::getAllowance(ElementType type) const {
  const DataOptions &data = conditions.data;
  if (data.rtol || data.atol) {
    Tolerance given = Tolerance::get(type, data.rtol, data.atol);
    return {given.rtol, given.atol, /*isPerElement=*/true};
  }
  if (!type.isFloat() || rounding.relative == 0)
    return {};
  // An expansion of `exp` or `tanh` is good to some units in the last place of
  // an f32.
  constexpr double approximation = 1e-5;
  return {roundingMargin * rounding.relative +
          (rounding.approximates ? approximation : 0)};
}

/// Cancellation, a steep function or a near tie makes much of a small rounding
/// error. How much shows when the inputs change in their last bit.
Allowance Reference::widen(size_t output, Allowance allowance) {
  constexpr unsigned runs = 3;
  constexpr double noiseMargin = 4, mostWidening = 64;
  if (allowance.isPerElement || rounding.relative == 0)
    return allowance;
  if (!perturbed) {
    std::mt19937 random(conditions.data.seed);
    perturbed.emplace();
    for (unsigned run = 0; run < runs; ++run)
      if (CallResult result = rerun([&](ElementType type, uint64_t bits) {
                                bool isPlain =
                                    std::isnormal(type.toDouble(bits));
                                return bits ^ (isPlain ? random() % 2 : 0);
                              }).second;
          result.kind == CallResult::Kind::Finished)
        perturbed->push_back(std::move(result.outputs));
  }
  const HostTensor &wanted = expected.outputs[output];
  double noise = 0;
  for (const std::vector<HostTensor> &outputs : *perturbed) {
    const HostTensor &other = outputs[output];
    for (int64_t i = 0, end = wanted.type.getNumElements();
         other.type == wanted.type && i < end; ++i) {
      double change = std::abs(other.getDouble(i) - wanted.getDouble(i));
      if (!other.isKnown(i) || !wanted.isKnown(i) || !std::isfinite(change))
        continue;
      noise = std::max(noise, change);
      allowance.flips += change != 0 && rounding.longestSum > 1;
    }
  }
  allowance.absolute +=
      std::min(noiseMargin * noise, mostWidening * allowance.relative *
                                        std::max(getTypicalSize(wanted), 1.0));
  return allowance;
}

/// A long sum in a narrow type rounds away more than one of its terms. On small
/// integers it rounds nothing, in any order.
const std::optional<Reference::ExactProbe> &Reference::getExactProbe() {
  if (exactProbe)
    return *exactProbe;
  exactProbe.emplace();
  const DataOptions &data = conditions.data;
  bool isRandom = llvm::none_of(data.inputs, [](StringRef input) {
    return input.contains('=') || input.contains('@');
  });
  if (!isRandom || data.rtol || data.atol || rounding.approximates ||
      rounding.longestSum == 1 || call.arguments.empty())
    return *exactProbe;
  double largest = std::ldexp(0.5, rounding.precision);
  auto isExact = [&](const HostTensor &output) {
    return !output.type.element.isFloat() ||
           llvm::all_of(llvm::seq(output.type.getNumElements()),
                        [&](int64_t i) {
                          double value = output.getDouble(i);
                          return value == std::round(value) &&
                                 std::abs(value) <= largest;
                        });
  };
  for (double threshold : {0.25, 0.875}) {
    auto [integers, result] = rerun([&](ElementType type, uint64_t bits) {
      double value = type.toDouble(bits);
      return type.fromDouble((value > threshold) - (value < -threshold));
    });
    if (result.kind == CallResult::Kind::Finished &&
        llvm::all_of(result.outputs, isExact))
      return *exactProbe = {std::move(integers), std::move(result.outputs)};
  }
  return *exactProbe;
}
