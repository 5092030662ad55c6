// The exit status of a command that answers a question.

#ifndef CG_DRIVER_USAGESTATUS_H
#define CG_DRIVER_USAGESTATUS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace cg {

/// The exit status of --blame and --check where they can say neither yes nor
/// no.
constexpr int troubleStatus = 2;

/// While it lives, and if the command line has that flag, a flag that is
/// refused ends the process with `troubleStatus`.
class UsageStatus {
public:
  UsageStatus(llvm::ArrayRef<std::string> arguments, llvm::StringRef flag);
  UsageStatus(const UsageStatus &) = delete;
  ~UsageStatus();
};

} // namespace cg

#endif // CG_DRIVER_USAGESTATUS_H
