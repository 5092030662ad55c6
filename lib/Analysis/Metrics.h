// The numbers by which a kernel is followed from step to step.

#ifndef CG_ANALYSIS_METRICS_H
#define CG_ANALYSIS_METRICS_H

#include "Profile.h"
#include "llvm/Support/Error.h"

namespace cg::analysis {

/// None where the kernel's form does not tell, as registers before assembly.
using MetricValue = std::optional<int64_t>;

struct Metric {
  llvm::StringLiteral name;
  llvm::StringLiteral description;
  MetricValue (*measure)(const Profile &);
};

llvm::ArrayRef<Metric> getMetrics();

/// The error for an unknown name lists the known ones.
llvm::Expected<const Metric &> findMetric(llvm::StringRef name);

/// A value for each of `getMetrics()`.
std::vector<MetricValue> measureAll(const Profile &profile);

} // namespace cg::analysis

#endif // CG_ANALYSIS_METRICS_H
