#include "UsageStatus.h"

#include <unistd.h>

using namespace cg;
using llvm::ArrayRef;
using llvm::StringRef;

static int statusOnExit = 0;

UsageStatus::UsageStatus(ArrayRef<std::string> arguments, StringRef flag) {
  auto has = [&](StringRef name) {
    return llvm::any_of(arguments, [&](StringRef argument) {
      return argument.starts_with("-") && argument.ltrim('-').starts_with(name);
    });
  };
  if (!has(flag) || has("help") || has("version"))
    return;
  statusOnExit = troubleStatus;
  // LLVM's parser calls `exit(1)`.
  std::atexit([] {
    if (statusOnExit)
      _exit(statusOnExit);
  });
}

UsageStatus::~UsageStatus() { statusOnExit = 0; }
