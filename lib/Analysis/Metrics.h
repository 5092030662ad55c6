// The numbers by which a kernel is followed from step to step.

#ifndef CG_ANALYSIS_METRICS_H
#define CG_ANALYSIS_METRICS_H

#include "Profile.h"
#include "llvm/Support/Error.h"

namespace cg::analysis {

/// None where the kernel's form does not tell, as registers before assembly.
using MetricValue = std::optional<int64_t>;

struct Metric {
  /// None as well if it rests on an unknown op.
  MetricValue measure(const Profile &profile) const {
    return explainUnknown(profile).empty() ? count(profile) : std::nullopt;
  }
  /// `nothing is known of 'a.b'`, if that op might change it; else empty.
  std::string explainUnknown(const Profile &profile) const;

  llvm::StringLiteral name;
  llvm::StringLiteral description;
  MetricValue (*count)(const Profile &);
  /// Which unknown ops might: those with effects, any, those that may make a
  /// buffer, or none.
  enum Basis : uint8_t { Effects, Operations, Buffers, Form } basis = Effects;
};

llvm::ArrayRef<Metric> getMetrics();

/// The error for an unknown name lists the known ones.
llvm::Expected<const Metric &> findMetric(llvm::StringRef name);

} // namespace cg::analysis

#endif // CG_ANALYSIS_METRICS_H
