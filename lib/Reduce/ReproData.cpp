#include "ReproData.h"

#include "Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/MemoryBuffer.h"

#include <sys/mman.h>

using namespace cg;
using llvm::createStringError;
using llvm::Expected;
using llvm::StringRef;

/// Stands between the `@` of an input and the file's bytes in base 64.
static constexpr llvm::StringLiteral inlineFileMark = "base64,";

static std::string inlineFile(StringRef input) {
  auto [type, path] = input.split('@');
  auto file = llvm::MemoryBuffer::getFile(path);
  if (path.empty() || !file)
    return input.str();
  return (type + "@" + inlineFileMark +
          llvm::encodeBase64((*file)->getBuffer()))
      .str();
}

/// The file is one in memory, which child processes inherit.
static Expected<std::string> unpackFile(StringRef input) {
  auto [type, contents] = input.split('@');
  if (!input.contains('@'))
    return input.str();
  std::vector<char> bytes;
  if (!contents.consume_front(inlineFileMark) ||
      llvm::errorToBool(llvm::decodeBase64(contents, bytes)))
    return createStringError("the repro has an input that it does not hold");
  int descriptor = memfd_create("input.npy", 0);
  if (descriptor < 0 || !writeAll(descriptor, {bytes.data(), bytes.size()}))
    return createStringError("cannot unpack the repro's input");
  return (type + "@/proc/self/fd/" + llvm::Twine(descriptor)).str();
}

void cg::writeDataNotes(const DataOptions &data, ReproNotes &notes) {
  size_t inputs = 0;
  for (StringRef argument : data.toArguments()) {
    auto [name, value] = argument.ltrim('-').split('=');
    if (name == "input")
      notes["input" + std::to_string(inputs++)] = inlineFile(value);
    else
      notes[name.str()] = value;
  }
}

Expected<DataOptions> cg::readDataNotes(ReproNotes &notes) {
  DataOptions data;
  data.function = notes["function"];
  for (std::string key;
       notes.contains(key = "input" + std::to_string(data.inputs.size()));)
    if (llvm::Error error =
            unpackFile(notes[key]).moveInto(data.inputs.emplace_back()))
      return error;
  if (notes.contains("constants"))
    for (StringRef constant : llvm::split(notes["constants"], ','))
      data.constants.push_back(constant.str());
  auto isBad = [&](const char *key, std::optional<double> &bound) {
    return notes.contains(key) &&
           StringRef(notes[key]).getAsDouble(bound.emplace());
  };
  if (isBad("rtol", data.rtol) || isBad("atol", data.atol) ||
      (notes.contains("seed") &&
       StringRef(notes["seed"]).getAsInteger(10, data.seed)))
    return createStringError("the repro's seed, rtol or atol is not a number");
  return data;
}
