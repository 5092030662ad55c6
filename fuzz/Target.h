// What a fuzz target defines, and what the targets share.

#ifndef CG_FUZZ_TARGET_H
#define CG_FUZZ_TARGET_H

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

namespace cg::fuzz {

/// Gives `bytes` to the parser under test, and checks what must hold of the
/// result. Returns whether the parser accepted them.
using Reader = bool (*)(llvm::StringRef bytes);

/// Each program has one static object of this type.
struct Target {
  explicit Target(Reader reader) { read = reader; }
  static inline Reader read = nullptr;
};

/// Aborts, naming the property, unless it holds.
void require(bool holds, const llvm::Twine &property);

/// Whether `error` is a success. A refusal has to give a reason.
bool isAccepted(llvm::Error error);

template <typename T>
bool isAccepted(llvm::Expected<T> &value) {
  return isAccepted(value.takeError());
}

/// The path of a file that holds `contents` until the next call.
std::string makeFile(llvm::StringRef contents);

/// Has tensors of more than a few kilobytes refused, so that no input is slow.
void allowOnlySmallTensors();

} // namespace cg::fuzz

#endif // CG_FUZZ_TARGET_H
