// Where a reduction keeps its best case so far.

#ifndef CG_DRIVER_RESULTFILE_H
#define CG_DRIVER_RESULTFILE_H

#include "llvm/Support/Error.h"

namespace cg {

/// That case is always on disk, unless the output is a stream. An output that
/// already holds something is replaced only by the result of a run that
/// succeeds; until then the case is in a new file beside it.
class ResultFile {
public:
  /// Without an `outputName`, an unused one is made from that of the input.
  ResultFile(llvm::StringRef inputName, std::string outputName);

  llvm::Error save(llvm::StringRef contents);

  /// Returns the name of the file that has the last case saved.
  llvm::Expected<std::string> finish(bool isSuccess);

private:
  std::string outputName, latest;
  /// The file that `save` writes, or the stem of its name until it has one.
  std::string savedName, stem;
  bool isStream = false;
};

} // namespace cg

#endif // CG_DRIVER_RESULTFILE_H
