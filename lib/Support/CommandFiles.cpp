#include "CommandFiles.h"

#include "Files.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/Support/WithColor.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

namespace {
struct DeclaredFile {
  std::string role, path, mayReplace = {};
  /// Without links, and from the current folder.
  std::string plainPath = {};
};

/// Declares each file that is read through it.
class ResponseFileSystem final : public vfs::ProxyFileSystem {
public:
  ResponseFileSystem() : ProxyFileSystem(vfs::getRealFileSystem()) {}

  ErrorOr<std::unique_ptr<vfs::File>>
  openFileForRead(const Twine &path) override {
    cg::declareInput("a response file", path.str());
    return ProxyFileSystem::openFileForRead(path);
  }
};
} // namespace

static std::vector<DeclaredFile> declaredInputs, declaredOutputs;

bool cg::parseFlags(int argc, char **argv, StringRef toolName,
                    StringRef overview, std::vector<std::string> &arguments) {
  // A flag may keep a reference to its word.
  static BumpPtrAllocator allocator;
  ResponseFileSystem files;
  SmallVector<const char *> words(argv, argv + argc);
  Error error = cl::ExpansionContext(allocator, cl::TokenizeGNUCommandLine)
                    .setVFS(&files)
                    .expandResponseFiles(words);
  arguments.assign(words.begin(), words.end());
  if (!error)
    return cl::ParseCommandLineOptions(words.size(), words.data(), overview,
                                       &errs());
  WithColor::error(errs(), toolName) << toString(std::move(error)) << "\n";
  return false;
}

void cg::declareInput(const Twine &role, StringRef path) {
  declaredInputs.push_back(
      {role.str(), path == "-" ? "/dev/stdin" : path.str()});
}

void cg::declareOutput(const Twine &role, StringRef path,
                       StringRef mayReplace) {
  std::error_code ignored;
  if (!path.empty() && path != "-")
    declaredOutputs.push_back(
        {role.str(), path.str(), mayReplace.str(),
         std::filesystem::proximate(
             std::filesystem::absolute(path.str(), ignored), ignored)});
}

/// Whether `file` is one that --mlir-print-ir-tree-dir would put in `folder`.
static bool isDumpIn(const std::string &file, const std::string &folder) {
  static const Regex dumpName("^[0-9]+_.*\\.mlir$");
  std::error_code error;
  if (!std::filesystem::is_directory(folder, error) ||
      !std::filesystem::is_regular_file(file, error))
    return false;
  std::filesystem::path within = std::filesystem::relative(file, folder, error);
  return !error && *within.begin() != ".." &&
         dumpName.match(within.filename().string());
}

static Error checkDistinct(const DeclaredFile &output,
                           const DeclaredFile &other) {
  if (cg::isSameFile(output.path, other.path) ||
      cg::isSameFile(other.path, output.path))
    return createStringError(output.role + " and " + other.role +
                             " are the same file, '" + output.path + "'");
  for (auto [file, folder] : {std::pair(&output, &other), {&other, &output}})
    if (isDumpIn(file->path, folder->path))
      return createStringError(file->role + ", '" + file->path +
                               "', is one of the dumps of " + folder->role);
  return Error::success();
}

Error cg::checkDeclaredFiles() {
  std::vector<DeclaredFile> taken = declaredInputs;
  taken.insert(taken.end(), {{"standard output", "/dev/stdout"},
                             {"standard error", "/dev/stderr"}});
  for (const DeclaredFile &output : declaredOutputs) {
    for (const DeclaredFile &other : taken)
      if (other.role != output.mayReplace)
        if (Error error = checkDistinct(output, other))
          return error;
    taken.push_back(output);
  }
  return Error::success();
}

static SmallString<512> getNumberedName(const Twine &stem, unsigned number,
                                        StringRef extension) {
  SmallString<512> name;
  raw_svector_ostream os(name);
  os << stem;
  if (number > 1)
    os << ".v" << number;
  os << extension;
  return name;
}

SmallString<512> cg::chooseUnusedName(const Twine &stem, StringRef extension) {
  for (unsigned number = 1;; ++number) {
    SmallString<512> name = getNumberedName(stem, number, extension);
    if (struct stat status; lstat(name.c_str(), &status) != 0 &&
                            none_of(declaredOutputs, [&](const auto &output) {
                              return name == output.plainPath;
                            }))
      return name;
  }
}

std::optional<std::string> cg::findEqualFile(const Twine &stem,
                                             StringRef contents) {
  for (unsigned number = 1;; ++number) {
    std::string name(getNumberedName(stem, number, ".mlir"));
    struct stat status;
    if (lstat(name.c_str(), &status) != 0)
      return std::nullopt;
    if (S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
        size_t(status.st_size) == contents.size())
      if (auto file = MemoryBuffer::getFile(name);
          file && (*file)->getBuffer() == contents)
        return name;
  }
}

Expected<std::string> cg::writeNewFile(const Twine &stem, StringRef contents) {
  std::string name;
  int descriptor = -1;
  // Another process may take the name first.
  do {
    name = std::string(chooseUnusedName(stem));
    descriptor = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
  } while (descriptor < 0 && errno == EEXIST);
  std::error_code error = errnoAsErrorCode();
  if (descriptor >= 0) {
    close(descriptor);
    error = writeFileAtomically(name, contents);
    if (!error)
      return name;
    unlink(name.c_str());
  }
  return createStringError("cannot write '" + name + "': " + error.message());
}
