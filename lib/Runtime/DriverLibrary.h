// A driver's shared library, opened at run time.

#ifndef CG_LIB_RUNTIME_DRIVERLIBRARY_H
#define CG_LIB_RUNTIME_DRIVERLIBRARY_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace cg {

/// It is never closed, as a driver may have threads of its own. Its failures
/// are `UnavailableError`s.
class DriverLibrary {
public:
  /// Opens `given`, or if that is empty, the first of `usualNames` that loads.
  /// `api` is for messages.
  llvm::Error open(llvm::StringRef api, llvm::StringRef given,
                   llvm::ArrayRef<std::string> usualNames);

  /// Sets `function` to the first of `symbols` that the library has.
  template <typename Function>
  void resolve(Function &function, llvm::ArrayRef<const char *> symbols) {
    function = reinterpret_cast<Function>(find(symbols));
  }

  /// Names the first function that `resolve` did not find.
  llvm::Error checkResolved() const;

private:
  void *find(llvm::ArrayRef<const char *> symbols);

  llvm::StringRef title;
  void *handle = nullptr;
  llvm::StringRef missing;
};

/// `API is not available: REASON`, as an `UnavailableError`.
llvm::Error makeUnavailable(llvm::StringRef api, const llvm::Twine &reason);

/// An `UnavailableError` unless device `ordinal` is one of `count`.
llvm::Error checkOrdinal(llvm::StringRef api, unsigned ordinal, size_t count);

} // namespace cg

#endif // CG_LIB_RUNTIME_DRIVERLIBRARY_H
