// Shorthands for the errors of the runtime.

#ifndef CG_LIB_RUNTIME_ERRORS_H
#define CG_LIB_RUNTIME_ERRORS_H

#include "Support/Files.h"
#include "Support/InputFile.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

/// Returns from the enclosing function if `expression` is a failed `Error`.
#define CG_TRY(expression)                                                     \
  do {                                                                         \
    if (llvm::Error tryError = (expression))                                   \
      return tryError;                                                         \
  } while (false)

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

template <typename T>
llvm::Expected<T> inContext(const llvm::Twine &context,
                            llvm::Expected<T> value) {
  if (!value)
    return inContext(context, value.takeError());
  return value;
}

/// `writeFileAtomically`, with a message for its failure.
inline llvm::Error writeFile(llvm::StringRef path, llvm::StringRef contents) {
  if (std::error_code code = writeFileAtomically(path.str(), contents))
    return failWith("cannot write '{0}': {1}", path, code.message());
  return llvm::Error::success();
}

/// `readFileWithin`, with the file's name in its failure.
inline llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readFile(llvm::StringRef path, uint64_t maxBytes) {
  return inContext("cannot read '" + path + "'",
                   readFileWithin(path, maxBytes));
}

/// `1 input`, `2 inputs`.
inline std::string countOf(uint64_t count, llvm::StringRef noun) {
  return (llvm::Twine(count) + " " + noun + (count == 1 ? "" : "s")).str();
}

} // namespace cg

#endif // CG_LIB_RUNTIME_ERRORS_H
