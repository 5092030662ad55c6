#include "Bundle.h"

#include "Errors.h"
#include "Manifest.h"
#include "Support/Lexer.h"
#include "cg/Support/Limits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/Endian.h"

using namespace cg;
using namespace llvm;

static constexpr StringLiteral bundleMagic = "CGBUNDLE";
static constexpr uint32_t bundleVersion = 1;

namespace {
/// Follows the magic; the manifest and the payload follow it.
struct BundleHeader {
  support::ulittle32_t version;
  /// CRC-32 of the manifest and the payload.
  support::ulittle32_t checksum;
  support::ulittle64_t manifestBytes;
  support::ulittle64_t payloadBytes;
};
} // namespace

BufferView BufferView::getDense(int64_t buffer, ElementType element,
                                std::vector<Expr> sizes) {
  std::vector<Expr> strides(sizes.size(), 1);
  for (size_t axis = sizes.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * sizes[axis - 1];
  return {buffer, element, 0, std::move(sizes), std::move(strides)};
}

Expr BufferView::getNumElements() const {
  Expr count = 1;
  for (const Expr &size : sizes)
    count = count * size;
  return count;
}

static uint32_t getChecksum(StringRef manifest, StringRef payload) {
  return crc32(crc32(arrayRefFromStringRef(manifest)),
               arrayRefFromStringRef(payload));
}

void cg::writeBundle(const Bundle &bundle, raw_ostream &os) {
  std::string payload, manifest;
  raw_string_ostream(manifest) << writeManifest(bundle, payload);
  BundleHeader header;
  header.version = bundleVersion;
  header.checksum = getChecksum(manifest, payload);
  header.manifestBytes = manifest.size();
  header.payloadBytes = payload.size();
  os << bundleMagic
     << StringRef(reinterpret_cast<const char *>(&header), sizeof(header))
     << manifest << payload;
}

/// The JSON parser recurses, and so does all that follows it.
static Error checkNesting(StringRef manifest) {
  constexpr size_t maxDepth = 5000;
  // Its strings and brackets are those of MLIR.
  for (Lexer lexer(manifest); !lexer.atEnd(); lexer.next())
    if (lexer.getDepth() > maxDepth)
      return failWith("its manifest nests over {0:N} levels deep", maxDepth);
  return Error::success();
}

static Expected<Bundle> parseBundle(StringRef file) {
  if (!file.consume_front(bundleMagic))
    return failWith("not a bundle; make one with cg-opt --emit=bundle");
  BundleHeader header;
  if (file.size() < sizeof(header))
    return failWith("the bundle is cut off inside its header");
  std::memcpy(&header, file.data(), sizeof(header));
  file = file.drop_front(sizeof(header));
  if (header.version != bundleVersion)
    return failWith(
        "the bundle has version {0}, and this tool reads version {1}",
        header.version.value(), bundleVersion);
  StringRef manifest = file.take_front(header.manifestBytes);
  StringRef payload = file.substr(manifest.size());
  if (manifest.size() < header.manifestBytes ||
      payload.size() < header.payloadBytes)
    return failWith(
        "the bundle is cut off: it holds {0:N} of {1:N} bytes", file.size(),
        SaturatingAdd<uint64_t>(header.manifestBytes, header.payloadBytes));
  if (payload.size() != header.payloadBytes ||
      getChecksum(manifest, payload) != header.checksum)
    return failWith("the bundle is damaged: its checksum does not match");
  CG_TRY(checkNesting(manifest));
  Expected<json::Value> parsed = json::parse(manifest);
  if (!parsed)
    return inContext("its manifest is not JSON", parsed.takeError());
  return readManifest(*parsed, payload);
}

Expected<Bundle> cg::readBundle(StringRef path) {
  auto file = readFile(path, maxInputBytes);
  if (!file)
    return file.takeError();
  return inContext(path, parseBundle((*file)->getBuffer()));
}
