// The entry point of a target in an ordinary build: a property test, which
// damages the seeds at random and needs neither libFuzzer nor a sanitizer.

#include "Target.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <random>

using namespace llvm;

namespace {
class Mutator {
public:
  Mutator(ArrayRef<std::string> seeds, uint64_t seed)
      : seeds(seeds), random(seed) {}

  /// One of the seeds, with one to three edits.
  std::string next() {
    std::string text = seeds[below(seeds.size())];
    for (size_t edits = 1 + below(3); edits--;)
      edit(text);
    return text;
  }

private:
  size_t below(size_t bound) { return random() % bound; }

  StringRef pieceOf(StringRef text) {
    return text.substr(below(text.size() + 1), size_t(1) << below(8));
  }

  void edit(std::string &text);
  void replaceNumber(std::string &text, size_t from);

  ArrayRef<std::string> seeds;
  std::mt19937_64 random;
};
} // namespace

void Mutator::replaceNumber(std::string &text, size_t from) {
  static constexpr const char *extremes[] = {"0",
                                             "1",
                                             "-1",
                                             "7",
                                             "2147483648",
                                             "9223372036854775807",
                                             "-9223372036854775808",
                                             "99999999999999999999"};
  constexpr const char *digits = "0123456789";
  size_t begin = text.find_first_of(digits, from);
  if (begin != std::string::npos)
    text.replace(begin, text.find_first_not_of(digits, begin) - begin,
                 extremes[below(std::size(extremes))]);
}

void Mutator::edit(std::string &text) {
  size_t at = below(text.size() + 1);
  switch (below(6)) {
  case 0:
    return text.resize(at);
  case 1:
    text.erase(at, size_t(1) << below(6));
    return;
  case 2:
    text.replace(at, 1, 1, char(random()));
    return;
  case 3:
    text.insert(at, pieceOf(seeds[below(seeds.size())]));
    return;
  default:
    return replaceNumber(text, at);
  }
}

/// The files of a folder, in the order of their names.
static std::vector<std::string> readSeeds(StringRef folder) {
  std::vector<std::string> paths, seeds;
  std::error_code error;
  for (sys::fs::directory_iterator file(folder, error), end;
       !error && file != end; file.increment(error))
    paths.push_back(file->path());
  sort(paths);
  for (const std::string &path : paths)
    if (auto file = MemoryBuffer::getFile(path))
      seeds.push_back((*file)->getBuffer().str());
  return seeds;
}

int main(int argc, char **argv) {
  uint64_t runs = 0, seed = 0;
  std::vector<std::string> seeds;
  if (argc == 5 && !StringRef(argv[2]).getAsInteger(10, runs) &&
      !StringRef(argv[3]).getAsInteger(10, seed))
    seeds = readSeeds(argv[1]);
  if (seeds.empty()) {
    errs() << "usage: " << argv[0] << " SEED-FOLDER RUNS SEED LAST-INPUT\n";
    return 2;
  }
  Mutator mutator(seeds, seed);
  uint64_t accepted = 0;
  for (uint64_t run = 0; run < runs; ++run) {
    std::string input = mutator.next();
    // If the parser dies, this file shows of what.
    std::error_code error;
    raw_fd_ostream(argv[4], error) << input;
    accepted += cg::fuzz::Target::read(input);
  }
  outs() << accepted << " accepted, " << runs - accepted << " refused\n";
  return 0;
}
