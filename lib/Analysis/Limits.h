// Whether a kernel fits its target.

#ifndef CG_ANALYSIS_LIMITS_H
#define CG_ANALYSIS_LIMITS_H

#include "Profile.h"

namespace cg::analysis {

/// A limit that is not known is none.
struct TargetLimits {
  /// For messages: `sm_80`, or `its spirv.target_env`.
  std::string name;
  std::optional<int64_t> sharedBytes, privateBytes, threads;
  /// Of the shared memory that a compiled kernel declares itself.
  std::optional<int64_t> staticSharedBytes;
  Extents workgroupSize, workgroupCount;
  /// Each shared buffer takes a multiple of this.
  int64_t sharedAlignment = 1;
};

/// The limits of the target that the IR names for `kernel`: in `cg.target`, a
/// `spirv.target_env`, an nvvm or rocdl target, or another compiler's own.
std::optional<TargetLimits> findTargetLimits(const Kernel &kernel);

struct ExceededLimit {
  /// `shared-bytes`, `private-bytes`, `threads` or `workgroups`.
  llvm::StringRef metric;
  int64_t amount, limit;
  /// `kernel 'f' needs 106496 bytes of shared memory, but sm_89 has 101376`
  std::string message;
  /// What makes up the amount, for a limit on memory.
  std::vector<Allocation> allocations;
};

/// Empty if the kernel fits, or if the IR names no target. An allocation of
/// dynamic size counts as nothing.
std::vector<ExceededLimit> findExceededLimits(const Profile &profile);

} // namespace cg::analysis

#endif // CG_ANALYSIS_LIMITS_H
