// Goes through a log once, a piece at a time.

#ifndef CG_FOREIGN_LOG_LOGSCANNER_H
#define CG_FOREIGN_LOG_LOGSCANNER_H

#include "Trace/Banner.h"
#include "llvm/Support/Error.h"

namespace cg {

class LogListener {
public:
  virtual ~LogListener() = default;
  virtual void onBanner(const Banner &banner) = 0;
  /// A line without its end or any decoration.
  virtual void onLine(llvm::StringRef line) = 0;
  /// Otherwise a very long line is cut short.
  virtual bool needsWholeLines() const { return false; }
  virtual bool isDone() const { return false; }

  /// Where in the file the line at hand starts.
  uint64_t offset = 0;
};

/// `path`, or for a pipe or `-` the path of a copy, which has no name in any
/// folder and lasts as long as this process.
llvm::Expected<std::string> makeRereadable(llvm::StringRef path);

/// `start` is the offset of a line.
llvm::Error scanLog(llvm::StringRef path, LogListener &listener,
                    uint64_t start = 0);

/// The name of the op that `line` starts at the top level of a dump; empty for
/// an alias, a diagnostic or prose.
llvm::StringRef getTopLevelOp(llvm::StringRef line);

} // namespace cg

#endif // CG_FOREIGN_LOG_LOGSCANNER_H
