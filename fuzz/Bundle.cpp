// A bundle, or a manifest alone, which is then given a valid header: a damaged
// file would never get past the checksum.

#include "Runtime/Bundle.h"
#include "Target.h"
#include "cg/Runtime/Call.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/EndianStream.h"

using namespace cg;
using namespace cg::fuzz;
using namespace llvm;

static std::string serialize(const Bundle &bundle) {
  std::string file;
  raw_string_ostream os(file);
  writeBundle(bundle, os);
  return file;
}

static std::string sealManifest(StringRef manifest) {
  constexpr size_t magicAndVersionBytes = 12, payloadBytes = 64;
  std::string body = manifest.str() + std::string(payloadBytes, 'p');
  std::string file = serialize({}).substr(0, magicAndVersionBytes);
  raw_string_ostream os(file);
  support::endian::Writer header(os, endianness::little);
  header.write<uint32_t>(crc32(arrayRefFromStringRef(body)));
  header.write<uint64_t>(manifest.size());
  header.write<uint64_t>(payloadBytes);
  return file + body;
}

/// Makes up the inputs of a program, as cg-run does before it needs a device.
static void prepareProgram(const HostProgram &program) {
  for (size_t constants : {0, 4}) {
    DataOptions options;
    options.constants.assign(constants, "8");
    Expected<Call> call = prepareCall(program.signature, options);
    if (!isAccepted(call))
      continue;
    for (auto [index, place] : enumerate(call->arguments))
      require(call->readArgument(index).type == place.type,
              "each argument lies in its storage");
  }
}

static bool tryBundle(StringRef bytes) {
  allowOnlySmallTensors();
  Expected<Bundle> bundle = readBundle(
      makeFile(bytes.starts_with("{") ? sealManifest(bytes) : bytes.str()));
  if (!isAccepted(bundle))
    return false;
  std::string written = serialize(*bundle);
  Expected<Bundle> again = readBundle(makeFile(written));
  require(isAccepted(again), "a written bundle reads");
  require(serialize(*again) == written, "it reads as what was written");
  for_each(bundle->programs, prepareProgram);
  return true;
}

static const fuzz::Target bundleTarget(tryBundle);
