#include "DriverLibrary.h"

#include "Device.h"
#include "Errors.h"
#include "llvm/ADT/StringExtras.h"

#include <dlfcn.h>

using namespace cg;
using namespace llvm;

Error cg::makeUnavailable(StringRef api, const Twine &reason) {
  return make_error<UnavailableError>(api + " is not available: " + reason);
}

Error cg::checkOrdinal(StringRef api, unsigned ordinal, size_t count) {
  if (ordinal < count)
    return Error::success();
  return make_error<UnavailableError>(
      formatv("there is no device {0}:{1}; the driver finds {2}", api, ordinal,
              countOf(count, "device")));
}

Error DriverLibrary::open(StringRef api, StringRef given,
                          ArrayRef<std::string> usualNames) {
  title = api;
  std::vector<std::string> names = usualNames.vec(), attempts;
  if (!given.empty())
    names = {given.str()};
  for (const std::string &name : names) {
    handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle)
      return Error::success();
    attempts.emplace_back(dlerror());
  }
  return makeUnavailable(api, "cannot load the driver (" +
                                  join(attempts, "; ") + ")");
}

void *DriverLibrary::find(ArrayRef<const char *> symbols) {
  for (const char *symbol : symbols)
    if (void *address = dlsym(handle, symbol))
      return address;
  if (missing.empty())
    missing = symbols.front();
  return nullptr;
}

Error DriverLibrary::checkResolved() const {
  return missing.empty()
             ? Error::success()
             : makeUnavailable(title, "the driver lacks " + missing);
}
