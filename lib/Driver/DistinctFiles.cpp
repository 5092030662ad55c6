#include "DistinctFiles.h"

#include "CommandLines.h"
#include "cg/Support/Files.h"

using namespace cg;
using llvm::ArrayRef;
using llvm::StringRef;

namespace {
struct NamedFile {
  std::string flag, path;
};
} // namespace

/// A name that ends in `@` is that of a flag whose files start with one.
static std::vector<NamedFile> listFiles(ArrayRef<std::string> arguments,
                                        ArrayRef<StringRef> names) {
  std::vector<NamedFile> files;
  for (StringRef name : names) {
    bool needsMark = name.consume_back("@");
    for (const std::string &value : getFlagValues(arguments, name))
      if (StringRef path = value; !needsMark || path.consume_front("@"))
        files.push_back({"--" + name.str(), path.str()});
  }
  return files;
}

llvm::Error cg::checkDistinctFiles(ArrayRef<std::string> arguments,
                                   const std::string &inputName,
                                   const std::string &outputName) {
  std::vector<NamedFile> taken = listFiles(arguments,
                                           {"baseline-pipeline@", "from-log",
                                            "pipeline-file"}),
                         written = listFiles(arguments, {"json", "output@",
                                                         "report", "snapshot"});
  written.insert(written.begin(), {"-o", outputName});
  bool resumes = !keepArguments(arguments, {"run-reproducer"}).empty();
  for (const NamedFile &file : written) {
    auto refuse = [&](StringRef other) {
      return llvm::createStringError(file.flag + " and " + other +
                                     " are the same file, '" + file.path + "'");
    };
    if (file.flag != "-o" && !(resumes && file.flag == "--snapshot") &&
        isSameFile(file.path, inputName))
      return refuse("the input");
    for (const NamedFile &other : taken)
      if (isSameFile(file.path, other.path))
        return refuse(other.flag);
    taken.push_back(file);
  }
  return llvm::Error::success();
}
