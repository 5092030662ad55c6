#include "ScratchFolder.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

#include <csignal>
#include <unistd.h>

using namespace cg;

llvm::Expected<std::shared_ptr<ScratchFolder>> ScratchFolder::create() {
  llvm::SmallString<128> path;
  if (std::error_code error = llvm::sys::fs::createUniqueDirectory("cg", path))
    return llvm::createFileError(path, error);
  return std::make_shared<ScratchFolder>(path.str().str());
}

ScratchFolder::ScratchFolder(std::string folder)
    : path(std::move(folder)), cleaner([this] {
        sigset_t farewell;
        sigemptyset(&farewell);
        sigaddset(&farewell, SIGTERM);
        sigprocmask(SIG_BLOCK, &farewell, nullptr);
        int signal = 0;
        sigwait(&farewell, &signal);
        return llvm::sys::fs::remove_directories(path).value();
      }) {}

ScratchFolder::~ScratchFolder() {
  std::ignore = llvm::sys::fs::remove_directories(path);
}

std::string ScratchFolder::makePath(llvm::StringRef extension) {
  // Children of this process ask too.
  return path + "/" + std::to_string(getpid()) + "-" + std::to_string(names++) +
         extension.str();
}

std::vector<std::string> cg::listFiles(const std::string &folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (llvm::sys::fs::directory_iterator file(folder, error), end;
       !error && file != end; file.increment(error))
    files.push_back(file->path());
  llvm::sort(files);
  return files;
}
