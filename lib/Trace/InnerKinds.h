// The inner steps that are no passes of MLIR.

#ifndef CG_TRACE_INNERKINDS_H
#define CG_TRACE_INNERKINDS_H

#include "cg/Pipelines/Pipeline.h"

namespace cg {

/// A pass of LLVM's optimizer has this as its only anchor.
constexpr llvm::StringLiteral llvmAnchor = "llvm";
/// An op of a transform schedule has its location as the value of this option.
constexpr llvm::StringLiteral scheduleOpOption = "at=";

inline bool isLlvmPass(const Step &step) {
  return step.nesting.size() == 1 && step.nesting.front()->opName == llvmAnchor;
}

inline bool isScheduleOp(const Step &step) {
  return !step.inner.empty() &&
         llvm::StringRef(step.name).starts_with("transform.");
}

/// Where the schedule has that op; empty if that is not known.
inline llvm::StringRef locateScheduleOp(const Step &step) {
  return isScheduleOp(step) && !step.options.empty()
             ? llvm::StringRef(step.options.front()).split('=').second
             : "";
}

} // namespace cg

#endif // CG_TRACE_INNERKINDS_H
