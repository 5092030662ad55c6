// A run as one HTML page. Page/ holds what the browser runs.

#ifndef CG_LIB_REPORT_PAGE_H
#define CG_LIB_REPORT_PAGE_H

#include "MetricLog.h"
#include "Sections.h"
#include "TextArchive.h"
#include "cg/Report/ObservedRun.h"

#include <set>

namespace cg {

class Page {
public:
  /// States come in order; one that is left out equals the one before it. If
  /// `isWhole`, the sections that are not among these are gone.
  void addState(size_t state, const Sections &sections, bool isWhole);

  /// The IR of `state` is not known.
  void addGap(size_t state) { gaps.push_back(state); }

  /// `run.trace` is expanded.
  std::string render(const ObservedRun &run, const MetricLog &metrics) const;

private:
  struct Version {
    size_t state, lineCount;
    std::optional<size_t> assemblyLine;
  };
  struct Track {
    void add(size_t state, const Section &section);
    std::vector<Version> versions;
    std::set<std::string> paths;
    TextArchive archive;
    uint64_t lastHash = 0;
  };

  llvm::json::Array describeSections(const MetricLog &metrics) const;

  llvm::MapVector<std::string, Track, llvm::StringMap<unsigned>> tracks;
  std::vector<size_t> gaps;
};

} // namespace cg

#endif // CG_LIB_REPORT_PAGE_H
