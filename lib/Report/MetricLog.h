// The metrics of each kernel along a run.

#ifndef CG_LIB_REPORT_METRICLOG_H
#define CG_LIB_REPORT_METRICLOG_H

#include "Analysis/Metrics.h"
#include "cg/Pipelines/Pipeline.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/JSON.h"

namespace cg {

class MetricLog {
public:
  struct Reading {
    analysis::MetricValue value;
    /// Set if it has no value because of an unknown op.
    std::string whyUnknown;
    bool operator==(const Reading &) const = default;
  };
  /// Holds from its state until the kernel's next sample.
  struct Sample {
    size_t state;
    /// One for each metric; empty once the kernel is gone.
    std::vector<Reading> values;
  };
  using Series = llvm::MapVector<std::string, std::vector<Sample>,
                                 llvm::StringMap<unsigned>>;

  /// States come in order. If `isWhole`, the kernels not among `profiles` are
  /// gone.
  void add(size_t state, llvm::ArrayRef<analysis::Profile> profiles,
           bool isWhole);

  /// The IR of `state` is not known, or does not parse.
  void addGap(size_t state) { gaps.push_back(state); }

  const Series &getSeries() const { return series; }
  llvm::ArrayRef<size_t> getGaps() const { return gaps; }

  /// What changed of the metrics with these indices, by step and kernel.
  void print(const Pipeline &pipeline, llvm::ArrayRef<size_t> metrics,
             llvm::raw_ostream &os) const;
  llvm::json::Value toJson(const Pipeline &pipeline,
                           llvm::ArrayRef<size_t> metrics) const;

private:
  Series series;
  std::vector<size_t> gaps;
};

} // namespace cg

#endif // CG_LIB_REPORT_METRICLOG_H
