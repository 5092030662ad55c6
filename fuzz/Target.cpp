#include "Target.h"

#include "Support/Files.h"
#include "llvm/Support/raw_ostream.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

using namespace llvm;

void cg::fuzz::require(bool holds, const Twine &property) {
  if (holds)
    return;
  errs() << "property violated: " << property << "\n";
  std::abort();
}

bool cg::fuzz::isAccepted(Error error) {
  if (!error)
    return true;
  require(!toString(std::move(error)).empty(), "a refusal gives a reason");
  return false;
}

std::string cg::fuzz::makeFile(StringRef contents) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && lseek(file, 0, SEEK_SET) == 0 &&
              writeAll(file, contents),
          "the input can be written to a file");
  return "/proc/self/fd/" + std::to_string(file);
}

// The kernel ignores this limit, and `getMemoryLimit` does not.
void cg::fuzz::allowOnlySmallTensors() {
  rlimit limit{1 << 16, 1 << 16};
  setrlimit(RLIMIT_RSS, &limit);
}

// What libFuzzer and ASan call.
// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  cg::fuzz::Target::read({data, size});
  return 0;
}

// LLVM's headers poison the slabs of an allocator, and its packaged libraries,
// which are not instrumented, hand parts of them out without unpoisoning them.
// Loading dialects allocates much, and long stacks make that slow.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0:malloc_context_size=4";
}

// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
