// How a run of steps ended, and whether two runs ended alike.

#ifndef CG_TRACE_OUTCOME_H
#define CG_TRACE_OUTCOME_H

#include "cg/Trace/OpSite.h"

#include <optional>
#include <string>
#include <vector>

namespace cg {
struct ContainedResult;

struct Outcome {
  enum class Kind {
    Passed,
    /// The IR or the pipeline was refused, or we were interrupted.
    NotRun,
    Error,
    InvalidIR,
    /// The process died, or a step made it exit.
    Crash,
    Hang
  };
  Kind kind = Kind::NotRun;
  /// The index of the failing step in the pipeline, if known.
  std::optional<size_t> step = {};
  /// Where it failed, as in `@main`, if known.
  std::string function = {};
  /// The errors, without locations. For a crash, what the process said last.
  std::vector<std::string> messages = {};
  /// For a crash: the signal or exit status, and the top of the stack.
  std::string cause = {};
  std::vector<std::string> frames = {};
  /// These are known only of a traced run of our own. The last pattern that
  /// the failing step tried, and whether that is where it failed.
  std::optional<Rewrite> lastRewrite = {};
  bool isWithinRewrite = false;
  /// For a crash or a hang, the op that is nearest to the top of the stack, by
  /// its number in a pre-order walk of the IR before the step.
  std::optional<size_t> opOnStack = {};
  /// Under `RunOptions::listRewrites`: the patterns that were tried, in order,
  /// whether or not they matched.
  std::vector<Rewrite> rewrites = {};

  /// Set if steps that are not known would have followed the last one.
  enum class Break { CutOff, Crash };
  std::optional<Break> breaksOff = {};

  /// What the steps left, if that was asked for.
  std::string ir = {};
  /// All that went to standard error.
  std::string log = {};
  double seconds = 0;
  /// For a hang, the limit that it passed.
  double limitSeconds = 0;
  size_t peakBytes = 0;
};

/// What a step did that ended a run so, as in `left invalid IR`.
llvm::StringRef describeEnding(Outcome::Kind kind);

/// An outcome that has the log and the measurements of `result`.
Outcome startOutcome(const ContainedResult &result);

/// Makes `outcome` a crash, from this signal or with this exit status.
void recordCrash(Outcome &outcome, bool isSignal, int code);

/// The first line of a message, without what may change while the fault stays
/// the same: locations, numbers, shapes, and the names of values and
/// symbols. `ir` helps to tell a symbol from an op.
std::string normalizeMessage(llvm::StringRef message, llvm::StringRef ir);

/// The name of the op that an error in the log is about, or empty.
llvm::StringRef findSubject(llvm::StringRef log, llvm::StringRef message);

/// The first name of an op that `message` quotes, or empty.
llvm::StringRef findQuotedOp(llvm::StringRef message);

/// Finds an assertion or a fatal error in the log of a crash.
std::vector<std::string> findLastWords(llvm::StringRef log);

} // namespace cg

#endif // CG_TRACE_OUTCOME_H
