#include "Constants.h"

#include "Support/Assert.h"
#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace cg;

static constexpr size_t leastStoredBytes = 1024, keyLength = 32;
/// In text, these come before the data of a resource.
static constexpr size_t alignmentBytes = 4;
/// In bytecode, in place of the code of a builtin attribute.
static constexpr uint64_t storedAttributeCode = 1 << 20;
/// In text, before a key. Printed IR has no such byte.
static constexpr StringLiteral keyMark = "\"0x\x01";

static std::string getElidedName(StringRef key) {
  return "elided_" + key.take_front(8).str();
}

void ConstantPool::add(StringRef key, StringRef data,
                       std::shared_ptr<Journal> journal) {
  stored.try_emplace(key, data, std::move(journal));
}

Attribute ConstantPool::getAttribute(ShapedType type, StringRef key,
                                     StringRef resource, size_t alignment,
                                     bool elides) {
  CG_ASSERT(key.empty() || contains(key));
  auto [data, journal] = stored.lookup(key);
  ArrayRef<char> bytes(data.data(), data.size());
  elides &= data.size() >= leastStoredBytes;
  if (resource.empty() && !elides) {
    Attribute &attribute = dense[{data.data(), type}];
    if (!attribute) {
      attribute = DenseElementsAttr::getFromRawBuffer(type, bytes);
      journal->releaseMemory();
    }
    return attribute;
  }
  std::string name = elides ? (resource.empty() ? "" : resource.str() + "_") +
                                  getElidedName(key)
                            : resource.str();
  auto [entry, isNew] = resources.try_emplace(name + key.str());
  if (isNew) {
    std::optional<AsmResourceBlob> blob;
    if (journal && !elides) {
      blob = HeapAsmResourceBlob::allocateAndCopyWithAlign(bytes, alignment);
      journal->releaseMemory();
    }
    entry->second =
        DenseResourceElementsHandle::getManagerInterface(type.getContext())
            .insert(name, std::move(blob));
  }
  return DenseResourceElementsAttr::get(type, *entry->second);
}

void ConstantPool::attachTo(const ParserConfig &config, bool elides) {
  config.getBytecodeReaderConfig().attachAttributeCallback(
      [this, elides](DialectBytecodeReader &reader, StringRef dialect,
                     Attribute &attribute) -> LogicalResult {
        uint64_t code = 0, alignment = 0;
        if (dialect != "builtin" || failed(reader.readVarInt(code)) ||
            code != storedAttributeCode)
          return success();
        ShapedType type;
        StringRef key, resource;
        if (failed(reader.readType(type)) || failed(reader.readString(key)) ||
            failed(reader.readString(resource)) ||
            failed(reader.readVarInt(alignment)))
          return failure();
        attribute = getAttribute(type, key, resource, alignment, elides);
        return success();
      });
}

std::string ConstantPool::putBack(StringRef text, Elision elision) const {
  std::string whole;
  for (size_t at = 0; (at = text.find(keyMark)) != StringRef::npos;) {
    StringRef before = text.take_front(at),
              key = text.substr(at + keyMark.size(), keyLength);
    text = text.drop_front(at + keyMark.size() + keyLength + 1);
    if (elision == Elision::All && before.consume_back("dense<")) {
      whole += (before + "dense_resource<" + getElidedName(key)).str();
      continue;
    }
    CG_ASSERT(contains(key));
    auto [data, journal] = stored.lookup(key);
    if (elision != Elision::None && before.ends_with(": ")) {
      whole += (before + "\"0x" + llvm::toHex(data.take_front(alignmentBytes)) +
                llvm::toHex(key) + "\"")
                   .str();
      continue;
    }
    whole.reserve(whole.size() + 2 * (data.size() + text.size()) + at);
    (whole += before) += "\"0x";
    for (unsigned char byte : data)
      (whole += llvm::hexdigit(byte >> 4)) += llvm::hexdigit(byte & 15);
    whole += '"';
    journal->releaseMemory();
  }
  whole += text;
  return whole;
}

void ConstantPool::fillResources(Operation *root) {
  auto fill = [&](DenseResourceElementsAttr attribute) {
    const AsmResourceBlob *standIn = attribute.getRawHandle().getBlob();
    StringRef key = standIn ? llvm::toStringRef(standIn->getData()) : "";
    if (key.size() != keyLength || !contains(key))
      return;
    size_t alignment = standIn->getDataAlignment();
    std::shared_ptr<AsmResourceBlob> &blob = blobs[key];
    if (auto [data, journal] = stored.lookup(key); !blob) {
      blob = std::make_shared<AsmResourceBlob>(
          HeapAsmResourceBlob::allocateAndCopyWithAlign(
              ArrayRef(data.data(), data.size()).drop_front(alignmentBytes),
              alignment));
      journal->releaseMemory();
    }
    attribute.getRawHandle().getResource()->setBlob(
        UnmanagedAsmResourceBlob::allocateWithAlign(
            blob->getData(), alignment, [blob](void *, size_t, size_t) {}));
  };
  root->walk([&](Operation *op) { op->getAttrDictionary().walk(fill); });
}

std::string ConstantWriter::store(StringRef data) {
  llvm::XXH128_hash_t hash =
      llvm::xxh3_128bits(llvm::arrayRefFromStringRef(data));
  std::string key = llvm::utohexstr(hash.high64, true, keyLength / 2) +
                    llvm::utohexstr(hash.low64, true, keyLength / 2);
  if (!pool.contains(key) && written.insert(key).second)
    journal.append(Journal::Tag::Constant, {key, data});
  return key;
}

std::string ConstantWriter::writeBytecode(Operation *op) {
  auto storeBytes = [&](ArrayRef<char> data) {
    return store({data.data(), data.size()});
  };
  // The writer visits each attribute twice, and keeps the strings by reference.
  std::map<const void *, std::string> keys;
  BytecodeWriterConfig config;
  config.attachAttributeCallback([&](Attribute attribute,
                                     std::optional<StringRef> &,
                                     DialectBytecodeWriter &writer) {
    auto dense = dyn_cast<DenseIntOrFPElementsAttr>(attribute);
    auto resource = dyn_cast<DenseResourceElementsAttr>(attribute);
    if (!resource && (!dense || dense.getRawData().size() < leastStoredBytes))
      return failure();
    const AsmResourceBlob *blob =
        resource ? resource.getRawHandle().getBlob() : nullptr;
    auto [key, isNew] = keys.try_emplace(attribute.getAsOpaquePointer());
    if (dense && !denseKeys.contains(dense))
      denseKeys[dense] = storeBytes(dense.getRawData());
    if (isNew && (dense || blob))
      key->second = dense ? denseKeys[dense] : storeBytes(blob->getData());
    writer.writeVarInt(storedAttributeCode);
    writer.writeType(cast<TypedAttr>(attribute).getType());
    writer.writeOwnedString(key->second);
    writer.writeOwnedString(resource ? resource.getRawHandle().getKey() : "");
    writer.writeVarInt(blob ? blob->getDataAlignment() : 0);
    return success();
  });
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  return succeeded(writeBytecodeToFile(op, os, config)) ? bytes : "";
}

std::string ConstantWriter::takeOut(StringRef line) {
  std::string shortened, data;
  while (line.size() > 2 * leastStoredBytes) {
    auto [before, rest] = line.split("\"0x");
    StringRef digits = rest.take_front(rest.find('"'));
    if (digits.size() == rest.size())
      break;
    shortened += before;
    if (digits.size() >= 2 * leastStoredBytes && digits.size() % 2 == 0 &&
        digits.find_first_not_of("0123456789ABCDEF") == StringRef::npos &&
        llvm::tryGetFromHex(digits, data))
      (shortened += keyMark) += store(data);
    else
      (shortened += "\"0x") += digits;
    line = rest.drop_front(digits.size());
  }
  shortened += line;
  return shortened;
}
