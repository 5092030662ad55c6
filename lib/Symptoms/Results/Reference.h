// What a function is supposed to give on one call, and whether a later version
// of it does. Each element is judged by itself, on two questions:
//
// 1. Is it the same function? Shadow runs leave rounding out, so they agree
//    whatever the order or the type of a sum.
// 2. Has it lost precision? Shadow runs also say how coarsely each element is
//    rounded. If that has grown, a real run has to show the loss.

#ifndef CG_SYMPTOMS_RESULTS_REFERENCE_H
#define CG_SYMPTOMS_RESULTS_REFERENCE_H

#include "Entry.h"
#include "Mismatch.h"

namespace cg::symptoms {

struct Judgement {
  enum class Kind { Right, Unknown, Wrong };
  Kind kind = Kind::Right;
  /// If wrong, how; if unknown, `detail` says why.
  Finding finding = {};
  /// Set if it is the real run that shows it, and not the shadow run.
  bool isRounded = false;
  /// The output and the position of the first wrong element, if there is one.
  std::optional<std::pair<size_t, int64_t>> element = {};

  static Judgement unknown(std::string reason) {
    return {Kind::Unknown, {.detail = std::move(reason)}};
  }
  static Judgement of(const CallResult &unfinished);
};

class Reference {
public:
  /// How the input program is run for `truth`.
  static const interp::Shadowing inputRules;

  Reference(std::shared_ptr<Entry> entry, SharedProgram input, Call call,
            CallResult truth);

  /// The shadow run of a later version.
  CallResult run(const Program &program);
  /// Whether that gives all that the input does. If not, a step may yet have
  /// had the right to change it, which `examine` decides.
  bool agrees(const Program &program, const CallResult &result);
  /// Judges the step from `before`, which agrees, to `after`, whose `result`
  /// does not. If it is right, `after` is what later versions have to agree
  /// with.
  Judgement examine(const Program &before, const SharedProgram &after,
                    CallResult result);

  /// `last` is the latest version that agrees, and has the compiled program's
  /// order of sums, or the nearest to it.
  llvm::Expected<Judgement> judge(const Program &last, const Program &compiled,
                                  const DeviceProgram &device);

  /// `linked` has the code of the library functions that `source` calls, and
  /// `source` agrees. Sets `isSampled` if only a sample could be run.
  Judgement judgeLibraryCode(const Program &source, const Program &linked,
                             bool &isSampled);

  /// Runs a version on the same data.
  CallResult observe(const Program &program, bool isRounded,
                     interp::Observer &observer);

  const Call call;
  /// The shadow run of the input program.
  const CallResult truth;
  /// Cleared where an innocent step could make this data overflow.
  bool judgesPrecision = true;

private:
  /// For each output and element.
  using Errors = std::vector<std::vector<double>>;
  using IsWrong = llvm::function_ref<bool(size_t output, int64_t position)>;
  struct Difference {
    size_t output;
    Mismatch mismatch;
  };

  /// What is known of the version with this `id`, for `judgeLibraryCode`.
  struct Source {
    size_t id;
    CallResult real;
    std::optional<Errors> likely;
  };

  /// A value may be off by this many times its estimated error.
  static constexpr double errorMargin = 8;
  /// The distance of an element in two runs, each of which may be a shadow run.
  static double getGap(const CallResult &a, const CallResult &b, size_t output,
                       int64_t position);
  /// The value in the output's type, or with all digits if `isUnrounded`.
  static std::string formatElement(const CallResult &result, size_t output,
                                   int64_t position, bool isUnrounded = false);

  CallResult run(const Program &program, const interp::Shadowing *rules);
  Errors measure(const Program &program, const interp::Shadowing &rules);
  std::optional<Difference> findDifference(const CallResult &result,
                                           IsWrong isWrong) const;
  Judgement accuse(const Difference &difference, llvm::StringRef verb,
                   const std::string &values) const;

  std::optional<Judgement> compareForms(const CallResult &result) const;
  bool isBeyondNoise(const CallResult &result, size_t output, int64_t position);
  bool isCoarser(const CallResult &result, size_t output,
                 int64_t position) const;
  bool isFiner(const CallResult &result, size_t output, int64_t position) const;
  bool hasDrifted(const CallResult &result, size_t output,
                  int64_t position) const;
  double getGivenBound(size_t output, int64_t position) const;
  Judgement checkGivenBounds(const Program &program);
  bool runsAlike(const Program &before, const Program &after);
  Judgement examineFault(const Program &after, const CallResult &result);
  Judgement examineFunction(const Program &before, const Program &after,
                            const CallResult &result);
  Judgement examinePrecision(const Program &before, const Program &after,
                             const CallResult &result);
  Judgement examineRealRuns(const Program &before, const Program &after,
                            const CallResult &result, IsWrong isSuspect,
                            const Errors &allowed, const Program &measured,
                            llvm::StringRef verb);
  Judgement examineQuantization(const Program &before, const Program &after,
                                const CallResult &result);

  std::shared_ptr<Entry> entry;
  SharedProgram input;
  bool isQuantized;
  /// The input program, or the last version that a step rightly approximated.
  SharedProgram base;
  CallResult expected;
  /// How coarsely each element may be rounded now, and was in the input.
  Errors precision, inputPrecision;
  /// These are run when they are first needed: the uncertainty of `expected`,
  /// and the real run of the input.
  std::optional<Errors> noise;
  std::optional<CallResult> realInput;
  std::optional<Source> withCalls;
};

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_REFERENCE_H
