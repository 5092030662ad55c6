// What cg-reduce tells of its work, to people and to scripts.

#ifndef CG_DRIVER_REDUCEPROGRESS_H
#define CG_DRIVER_REDUCEPROGRESS_H

#include "Reduce/Reduction.h"
#include "StatusLine.h"
#include "llvm/Support/JSON.h"

namespace cg {

class ReduceProgress {
public:
  /// On a terminal, keeps one line up to date.
  void update(const ReductionState &state, llvm::StringRef strategy);

  /// Makes room for other output.
  void clearLine() { line.clear(); }

  std::string summarize(const ReductionState &state) const;
  llvm::json::Object toJson(const ReductionState &state) const;

private:
  StatusLine line;
  double lastShown = -1;
  /// When each number of ops was reached.
  std::vector<std::pair<double, size_t>> timeline;
};

} // namespace cg

#endif // CG_DRIVER_REDUCEPROGRESS_H
