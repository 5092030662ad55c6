#include "Assert.h"

#include <cstdio>
#include <cstdlib>

void cg::failAssertion(const char *condition, const char *file, unsigned line,
                       const char *function) {
  std::fprintf(stderr, "%s:%u: %s: Assertion `%s' failed.\n", file, line,
               function, condition);
  std::abort();
}
