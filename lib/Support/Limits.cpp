#include "cg/Support/Limits.h"

#include <algorithm>
#include <fstream>
#include <sys/resource.h>
#include <unistd.h>

static uint64_t readMachineMemory() {
  uint64_t bytes = uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  for (const char *path : {"/sys/fs/cgroup/memory.max",
                           "/sys/fs/cgroup/memory/memory.limit_in_bytes"})
    if (uint64_t limit = 0; std::ifstream(path) >> limit)
      bytes = std::min(bytes, limit);
  return bytes;
}

uint64_t cg::getMemoryLimit() {
  static const uint64_t machine = readMachineMemory();
  uint64_t bytes = machine;
  for (auto resource : {RLIMIT_AS, RLIMIT_DATA, RLIMIT_RSS})
    if (rlimit limit; getrlimit(resource, &limit) == 0)
      bytes = std::min<uint64_t>(bytes, limit.rlim_cur);
  return bytes;
}
