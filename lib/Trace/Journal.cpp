// An entry is its tag and the number of its fields, then the size and the bytes
// of each field.

#include "Journal.h"

#include "Support/Files.h"
#include "Support/InputFile.h"
#include "Support/WriteFailure.h"
#include "llvm/Support/FileSystem.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace cg;
using llvm::StringRef;

Journal::Journal() {
  llvm::SmallString<128> path;
  if (llvm::sys::fs::createTemporaryFile("cg-journal", "", descriptor, path))
    descriptor = memfd_create("cg-journal", MFD_CLOEXEC);
  else
    unlink(path.c_str());
}

Journal::~Journal() { close(descriptor); }

void Journal::append(Tag tag, llvm::ArrayRef<StringRef> fields) {
  constexpr size_t maxCopiedBytes = 1 << 16;
  std::string entry;
  auto addNumber = [&](uint64_t number) {
    entry.append(reinterpret_cast<const char *>(&number), sizeof(number));
  };
  auto write = [&](StringRef bytes) {
    if (std::error_code error = writeToFile(descriptor, bytes)) {
      noteWriteFailure(error);
      exitOnWriteFailure();
      llvm::reportFatalUsageError(llvm::errorCodeToError(error));
    }
  };
  addNumber(static_cast<uint64_t>(tag));
  addNumber(fields.size());
  for (StringRef field : fields) {
    addNumber(field.size());
    if (field.size() <= maxCopiedBytes) {
      entry += field;
      continue;
    }
    write(std::exchange(entry, ""));
    write(field);
  }
  write(entry);
}

void Journal::releaseMemory() {
  if (contents)
    releasePages(*contents);
}

std::vector<Journal::Entry> Journal::read() {
  std::vector<Entry> entries;
  uint64_t size = lseek(descriptor, 0, SEEK_END);
  auto mapped = llvm::MemoryBuffer::getOpenFileSlice(descriptor, "", size, 0);
  if (!mapped)
    llvm::report_bad_alloc_error("cannot map the journal");
  contents = std::move(*mapped);
  StringRef rest = contents->getBuffer();
  bool isCut = false;
  auto take = [&](uint64_t count) {
    isCut |= count > rest.size();
    return std::exchange(rest, rest.substr(count)).take_front(count);
  };
  auto takeNumber = [&] {
    uint64_t number = 0;
    llvm::copy(take(sizeof(number)), reinterpret_cast<char *>(&number));
    return number;
  };
  while (!rest.empty()) {
    Entry entry{static_cast<Tag>(takeNumber()), {}};
    for (uint64_t count = takeNumber(); count > 0 && !isCut; --count)
      entry.fields.push_back(take(takeNumber()));
    if (!isCut)
      entries.push_back(std::move(entry));
  }
  return entries;
}
