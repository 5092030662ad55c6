// What a caller of the interpreter may choose.

#ifndef CG_INTERPRETER_OPTIONS_H
#define CG_INTERPRETER_OPTIONS_H

#include "cg/Support/Limits.h"

#include <algorithm>

namespace cg::interp {
class Observer;
struct Shadowing;

struct Options {
  /// Whether to look for races, undefined values and misaligned accesses.
  /// Bounds, lifetimes and barriers are checked in any case.
  bool checks = true;
  /// A step is about one scalar op. One run of a loop that has no trip count
  /// may take an eighth of them.
  int64_t maxSteps = 2'000'000'000;
  /// For buffers, their shadows and the threads' registers together. The
  /// inputs and the outputs take as much again.
  int64_t maxBytes = std::min(uint64_t{4} << 30, getMemoryLimit() / 3);
  /// How many workgroups of a launch to run; 0 runs all. Implies `checks`.
  int64_t sample = 0;
  /// Chooses the sampled workgroups that lie on no edge of the grid.
  uint64_t seed = 0;
  /// 0 takes it from the IR.
  int64_t subgroupSize = 0;
  /// Host threads that run workgroups; 0 is one for each core.
  unsigned jobs = 0;
  Observer *observer = nullptr;
  /// Makes it a shadow run.
  const Shadowing *shadowing = nullptr;
};

} // namespace cg::interp

#endif // CG_INTERPRETER_OPTIONS_H
