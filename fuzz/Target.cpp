#include "Target.h"

#include "cg/Support/Files.h"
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
