// One line on a terminal that says what a long run is doing.

#ifndef CG_DRIVER_STATUSLINE_H
#define CG_DRIVER_STATUSLINE_H

#include "Support/Text.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

#include <chrono>

namespace cg {

class StatusLine {
public:
  /// Since it was made.
  double getSeconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() -
                                         start)
        .count();
  }

  /// Does nothing unless standard error is a terminal.
  void show(llvm::StringRef text) {
    if (!llvm::errs().is_displayed())
      return;
    isShown = true;
    llvm::errs() << llvm::formatv("\r{0:f0} s: {1}\033[K", getSeconds(),
                                  flattenToLine(text))
                        .str();
  }

  void clear() {
    if (std::exchange(isShown, false))
      llvm::errs() << "\r\033[K";
  }

private:
  std::chrono::steady_clock::time_point start =
      std::chrono::steady_clock::now();
  bool isShown = false;
};

} // namespace cg

#endif // CG_DRIVER_STATUSLINE_H
