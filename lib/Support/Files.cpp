#include "Files.h"

#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = std::filesystem;

static std::error_code getLastError() {
  return {errno, std::generic_category()};
}

bool cg::writeAll(int descriptor, std::string_view contents) {
  while (!contents.empty()) {
    ssize_t count = write(descriptor, contents.data(), contents.size());
    if (count < 0 && errno != EINTR)
      return false;
    contents.remove_prefix(count < 0 ? 0 : count);
  }
  return true;
}

std::error_code cg::writeToFile(int descriptor, std::string_view contents) {
  struct sigaction ignore = {}, before = {};
  ignore.sa_handler = SIG_IGN;
  sigaction(SIGXFSZ, &ignore, &before);
  std::error_code error;
  if (!writeAll(descriptor, contents))
    error = getLastError();
  sigaction(SIGXFSZ, &before, nullptr);
  return error;
}

static std::error_code writeAndClose(int descriptor,
                                     std::string_view contents) {
  if (descriptor < 0)
    return getLastError();
  std::error_code error = cg::writeToFile(descriptor, contents);
  if (close(descriptor) != 0 && !error)
    error = getLastError();
  return error;
}

/// Follows links, also to a file that does not exist yet. Stops in /proc, where
/// /dev/stdout and its kin lead: those links stand for open files.
static fs::path followLinks(fs::path path) {
  constexpr int maxLinks = 40;
  std::error_code error;
  for (int i = 0; i < maxLinks && fs::is_symlink(path, error); ++i) {
    fs::path folder =
        fs::canonical(fs::absolute(path, error).parent_path(), error);
    if (folder.string().starts_with("/proc/"))
      break;
    path = folder / fs::read_symlink(path, error);
  }
  return path;
}

bool cg::isSameFile(const std::string &first, const std::string &second) {
  if (first.empty() || first == "-" || second.empty() || second == "-")
    return false;
  std::error_code error;
  fs::path one = followLinks(first), other = followLinks(second);
  if (fs::exists(one, error))
    return fs::is_regular_file(fs::symlink_status(one, error)) &&
           fs::equivalent(one, other, error);
  return fs::weakly_canonical(fs::absolute(one, error), error) ==
         fs::weakly_canonical(fs::absolute(other, error), error);
}

std::error_code cg::writeFileAtomically(const std::string &path,
                                        std::string_view contents) {
  if (path == "-")
    return writeToFile(STDOUT_FILENO, contents);
  fs::path target = followLinks(path);
  struct stat status;
  bool exists = lstat(target.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode))
    return writeAndClose(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC),
                         contents);
  if (exists && access(target.c_str(), W_OK) != 0)
    return getLastError();

  // LLVM's `writeToOutput` and `TempFile` will not do: they replace each `%` in
  // the folder's name, take over the signals, and copy if renaming fails.
  fs::path draft;
  int descriptor = -1;
  for (int number = gettid(); descriptor < 0; ++number) {
    draft = target.parent_path() / (".cg-draft-" + std::to_string(number));
    descriptor =
        open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno != EEXIST)
      return getLastError();
  }
  if (exists)
    fchmod(descriptor, status.st_mode & 07777);
  std::error_code error = writeAndClose(descriptor, contents);
  if (!error && rename(draft.c_str(), target.c_str()) != 0)
    error = getLastError();
  if (error)
    unlink(draft.c_str());
  return error;
}

cg::MutedStandardError::MutedStandardError()
    : saved(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) {
  int sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(sink, STDERR_FILENO);
  close(sink);
}

cg::MutedStandardError::~MutedStandardError() {
  dup2(saved, STDERR_FILENO);
  close(saved);
}
