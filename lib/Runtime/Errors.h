// Shorthands for the errors of the runtime.

#ifndef CG_LIB_RUNTIME_ERRORS_H
#define CG_LIB_RUNTIME_ERRORS_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace cg {

/// An error with a message in the syntax of `llvm::formatv`.
template <typename... Args>
llvm::Error failWith(const char *format, Args &&...args) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Args>(args)...).str());
}

/// Puts `context: ` before the message of a failure.
inline llvm::Error inContext(const llvm::Twine &context, llvm::Error error) {
  if (!error)
    return error;
  return llvm::createStringError(context + ": " + toString(std::move(error)));
}

/// `1 input`, `2 inputs`.
inline std::string countOf(uint64_t count, llvm::StringRef noun) {
  return (llvm::Twine(count) + " " + noun + (count == 1 ? "" : "s")).str();
}

} // namespace cg

#endif // CG_LIB_RUNTIME_ERRORS_H
