#include "InputFile.h"

#include "cg/Support/Limits.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

#include <sys/mman.h>

using namespace llvm;

static Error refuseSize(uint64_t limit) {
  return createStringError("it is larger than the limit of " +
                           Twine(limit >> 20) + " MiB");
}

static Expected<std::unique_ptr<MemoryBuffer>>
readStream(sys::fs::file_t file, StringRef name, uint64_t limit) {
  std::vector<char> piece(size_t{1} << 16);
  std::string contents;
  while (true) {
    Expected<size_t> count = sys::fs::readNativeFile(file, piece);
    if (!count)
      return count.takeError();
    if (*count == 0)
      return MemoryBuffer::getMemBufferCopy(contents, name);
    // No format starts so, and a device that gives zeros never ends.
    if (contents.empty() && piece.front() == 0)
      return createStringError("it starts with a null byte");
    if (contents.size() + *count > limit)
      return refuseSize(limit);
    contents.append(piece.data(), *count);
  }
}

Expected<std::unique_ptr<MemoryBuffer>> cg::readFileWithin(StringRef path,
                                                           uint64_t maxBytes) {
  constexpr uint64_t leastLimit = uint64_t{1} << 20;
  uint64_t half = std::max(getMemoryLimit() / 2, leastLimit);
  // A string that grows takes up to three times what it holds.
  uint64_t streamLimit = std::min(maxBytes, std::max(half / 4, leastLimit));
  if (path == "-")
    return readStream(sys::fs::getStdinHandle(), "<stdin>", streamLimit);

  Expected<sys::fs::file_t> file = sys::fs::openNativeFileForRead(path);
  if (!file)
    return file.takeError();
  scope_exit close([&] { std::ignore = sys::fs::closeFile(*file); });
  sys::fs::file_status status;
  if (std::error_code error = sys::fs::status(*file, status))
    return errorCodeToError(error);
  if (!sys::fs::is_regular_file(status))
    return readStream(*file, path, streamLimit);
  if (uint64_t limit = std::min(maxBytes, half); status.getSize() > limit)
    return refuseSize(limit);
  return errorOrToExpected(
      MemoryBuffer::getOpenFile(*file, path, status.getSize()));
}

// LLVM's `dontNeedIfMmap` gives an advice that glibc ignores.
void cg::releasePages(const MemoryBuffer &buffer) {
  if (buffer.getBufferKind() == MemoryBuffer::MemoryBuffer_MMap)
    madvise(const_cast<char *>(buffer.getBufferStart()), buffer.getBufferSize(),
            MADV_DONTNEED);
}
