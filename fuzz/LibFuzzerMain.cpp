// The entry point of a target under libFuzzer.

#include "Target.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  cg::fuzz::readInput({data, size});
  return 0;
}

// LLVM's headers poison the slabs of an allocator, and its packaged libraries,
// which are not instrumented, hand parts of them out without unpoisoning them.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0";
}

// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
