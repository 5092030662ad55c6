// A temporary folder for files that several runs of a command share.

#ifndef CG_SUPPORT_SCRATCHFOLDER_H
#define CG_SUPPORT_SCRATCHFOLDER_H

#include "Child.h"
#include "llvm/Support/Error.h"

namespace cg {

/// It goes with this object, or with this process however that ends.
class ScratchFolder {
public:
  static llvm::Expected<std::shared_ptr<ScratchFolder>> create();
  explicit ScratchFolder(std::string folder);
  ScratchFolder(const ScratchFolder &) = delete;
  ~ScratchFolder();

  /// A path in the folder that has not been given out before.
  std::string makePath(llvm::StringRef extension = "");

  const std::string path;

private:
  Child cleaner;
  unsigned names = 0;
};

/// The files in `folder`, by name.
std::vector<std::string> listFiles(const std::string &folder);

} // namespace cg

#endif // CG_SUPPORT_SCRATCHFOLDER_H
