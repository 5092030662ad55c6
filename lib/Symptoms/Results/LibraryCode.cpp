// Programs that have the code of libdevice or OCML in place of calls to it.
// That code counts on how each op rounds, so it has no meaning without
// rounding, and a shadow run cannot judge it. Its real run is compared with
// that of the program that still had the calls, which sums in the same order.

#include "Reference.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

/// Whether two texts differ only in numbers, and in those by at most `bound`
/// and their last printed digit.
static bool printsAlike(StringRef text, StringRef wanted, bool isInAnyOrder,
                        double bound) {
  constexpr double lastDigit = 1e-5;
  SmallVector<StringRef> words[2];
  for (auto [whole, parts] : llvm::zip(std::array{text, wanted}, words)) {
    SmallVector<StringRef> lines(llvm::split(whole, '\n'));
    if (isInAnyOrder)
      llvm::sort(lines);
    for (StringRef line : lines)
      llvm::SplitString(line, parts, " \t,:=()[]");
  }
  return llvm::equal(words[0], words[1], [&](StringRef got, StringRef other) {
    double x = 0, y = 0;
    return got == other ||
           (llvm::to_float(got, x) && llvm::to_float(other, y) &&
            std::abs(x - y) <= bound + lastDigit * std::abs(y));
  });
}

Judgement Reference::judgeLibraryCode(const Program &source,
                                      const Program &linked, bool &isSampled) {
  // With the margin, about sixty units in the last place of an `f32`.
  constexpr double libraryApproximation = 0x1p-20;
  CallResult real = run(linked, nullptr);
  // libdevice counts on what a GPU gives for poison: its `pow` of `f64` shifts
  // by the exponent of any number. For unset values, see `examine`.
  if (real.faultKind == interp::getName(interp::FailureKind::Poison) ||
      real.faultKind == interp::getName(interp::FailureKind::Uninitialized)) {
    llvm::SaveAndRestore unchecked(entry->isChecked, false);
    real = run(linked, nullptr);
  }
  if (!real.hasOutputs())
    return Judgement::of(real);
  if (!withCalls || withCalls->id != source.id)
    withCalls = {source.id, run(source, nullptr), std::nullopt};
  const CallResult &wanted = withCalls->real;
  if (!wanted.hasOutputs())
    return Judgement::unknown(wanted.problem);
  if (real.kind > wanted.kind)
    return Judgement::of(real);
  isSampled |= real.isSampled || wanted.isSampled;
  if (std::optional<Judgement> judgement = compareForms(real))
    return *judgement;
  if (Judgement given = checkGivenBounds(linked);
      given.kind != Judgement::Kind::Right || entry->conditions.data.atol)
    return given;

  auto getLikelyErrors = [&](size_t output) -> ArrayRef<double> {
    if (!withCalls->likely)
      withCalls->likely =
          measure(source, {.measure = interp::Shadowing::Measure::Rounding,
                           .approximation = libraryApproximation});
    return (*withCalls->likely)[output];
  };
  if (real.printed && wanted.printed && real.printed != wanted.printed) {
    double error = 0;
    for (double each : getLikelyErrors(entry->countOutputs()))
      error = std::isfinite(each) ? std::max(error, each) : error;
    if (!printsAlike(*real.printed, *wanted.printed, entry->printsInAnyOrder,
                     errorMargin * error))
      return accuse({entry->countOutputs(), {}}, "differs",
                    "it is another text");
  }
  auto difference = findDifference(real, [&](size_t output, int64_t position) {
    double gap = getGap(real, wanted, output, position);
    return gap > 0 && wanted.outputs[output].isKnown(position) &&
           gap > getGivenBound(output, position) +
                     errorMargin * std::max(getLikelyErrors(output)[position],
                                            precision[output][position]);
  });
  if (!difference)
    return {};
  auto [output, mismatch] = *difference;
  Judgement judgement =
      accuse(*difference, "differs",
             mismatch.describe(formatElement(real, output, mismatch.first),
                               formatElement(wanted, output, mismatch.first)));
  judgement.isRounded = true;
  return judgement;
}
