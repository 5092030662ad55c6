#include "cg/Runtime/HostTensor.h"

#include "Errors.h"
#include "cg/Support/Limits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

#include <bit>

using namespace cg;
using namespace llvm;
namespace endian = llvm::support::endian;

static_assert(std::endian::native == std::endian::little,
              "tensor bytes go to devices and files as they are");

std::optional<HostType> HostType::parse(StringRef text) {
  Shape shape;
  while (!text.empty() && isDigit(text.front()))
    if (text.consumeInteger(10, shape.emplace_back()) ||
        !text.consume_front("x"))
      return std::nullopt;
  std::optional<ElementType> element = ElementType::parse(text);
  if (!element)
    return std::nullopt;
  return HostType{*element, std::move(shape)};
}

std::string HostType::str() const {
  std::string text;
  for (int64_t extent : shape)
    text += std::to_string(extent) + "x";
  return text + element.str();
}

Error HostType::verify() const {
  constexpr int64_t maxElements = int64_t(1) << 48;
  // As many as a .npy file can have.
  constexpr size_t maxRank = 64;
  if (shape.size() > maxRank)
    return failWith("a tensor has {0:N} dimensions, and the limit is {1}",
                    shape.size(), maxRank);
  int64_t count = 1;
  for (int64_t extent : shape) {
    if (extent < 0)
      return failWith("{0} has a negative extent", str());
    if (MulOverflow(count, std::max<int64_t>(extent, 1), count) ||
        count > maxElements)
      return failWith("{0} is too large for any memory", str());
  }
  return Error::success();
}

int64_t HostType::getNumElements() const { return product_of(shape); }

uint64_t HostType::getNumBytes() const {
  return element.getStorageBytes(getNumElements());
}

Error cg::checkHostMemory(uint64_t bytes) {
  uint64_t memory = getMemoryLimit();
  if (bytes > memory)
    return failWith("needs {0:N} bytes, and this machine has {1:N}", bytes,
                    memory);
  return Error::success();
}

Expected<HostTensor> HostTensor::create(HostType type) {
  CG_TRY(type.verify());
  if (Error error = checkHostMemory(type.getNumBytes()))
    return inContext(type.str(), std::move(error));
  std::vector<uint8_t> bytes(type.getNumBytes());
  return HostTensor{std::move(type), std::move(bytes)};
}

uint64_t HostTensor::getBits(int64_t position) const {
  unsigned storage = type.element.getStorageBits();
  const uint8_t *at = bytes.data() + position * storage / 8;
  uint64_t word = storage == 64   ? endian::read64le(at)
                  : storage == 32 ? endian::read32le(at)
                  : storage == 16 ? endian::read16le(at)
                                  : *at >> (position * storage % 8);
  return word & maxUIntN(type.element.getWidth());
}

void HostTensor::setBits(int64_t position, uint64_t bits) {
  unsigned storage = type.element.getStorageBits();
  bits &= maxUIntN(type.element.getWidth());
  uint8_t *at = bytes.data() + position * storage / 8;
  unsigned shift = position * storage % 8;
  if (storage == 64)
    endian::write64le(at, bits);
  else if (storage == 32)
    endian::write32le(at, bits);
  else if (storage == 16)
    endian::write16le(at, bits);
  else
    *at = (*at & ~(maxUIntN(storage) << shift)) | bits << shift;
}

Expected<int64_t> HostTensor::getScalarBits() const {
  if (!type.shape.empty())
    return failWith("{0} is used as a scalar", type.str());
  return SignExtend64(getBits(0), type.element.getWidth());
}

bool cg::isRowMajor(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides) {
  int64_t dense = 1;
  for (size_t axis = shape.size(); axis--; dense *= shape[axis])
    if (shape[axis] != 1 && strides[axis] != dense)
      return false;
  return true;
}

Expected<HostTensor> cg::gather(HostTensor source, int64_t offset,
                                const Shape &shape, const Shape &strides) {
  HostType type{source.type.element, shape};
  if (offset == 0 && isRowMajor(shape, strides)) {
    source.bytes.resize(type.getNumBytes());
    return HostTensor{type, std::move(source.bytes), std::move(source.unknown)};
  }
  Expected<HostTensor> result = HostTensor::create(type);
  if (!result)
    return result;
  Shape indices(shape.size());
  for (int64_t to = 0, count = type.getNumElements(); to < count; ++to) {
    result->setBits(to, source.getBits(offset));
    if (!source.unknown.empty())
      result->unknown.push_back(source.unknown[offset]);
    for (size_t axis = shape.size(); axis--;) {
      offset += strides[axis];
      if (++indices[axis] < shape[axis])
        break;
      offset -= strides[axis] * std::exchange(indices[axis], 0);
    }
  }
  return result;
}

/// The output function of the SplitMix64 generator.
static uint64_t mixBits(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// The values that random data of a narrow or integer type is drawn from. Their
/// count is a power of two.
static std::vector<uint64_t> getRandomChoices(ElementType type) {
  std::vector<uint64_t> choices;
  if (type.isFloat()) {
    for (int step = -1024; step < 1024; ++step)
      choices.push_back(type.fromDouble(step / 1024.0));
    return choices;
  }
  for (int value = type.isUnsigned() || type.isIndex() ? 0 : -8; value < 8;
       ++value)
    choices.push_back(value);
  return choices;
}

// Repros store only their seed, so this sequence must never change.
void HostTensor::fillRandom(uint64_t seed, uint64_t stream) {
  constexpr uint64_t increment = 0x9e3779b97f4a7c15;
  uint64_t state = mixBits(mixBits(seed + increment) + stream);
  auto draw = [&] { return mixBits(state += increment); };
  ElementType element = type.element;
  int64_t count = type.getNumElements();
  if (element.isFloat() && element.getWidth() >= 32) {
    for (int64_t i = 0; i < count; ++i)
      setBits(i, element.fromDouble(int64_t(draw() >> 40) * 0x1p-23 - 1));
    return;
  }
  std::vector<uint64_t> choices = getRandomChoices(element);
  for (int64_t i = 0; i < count; ++i)
    setBits(i, choices[draw() & (choices.size() - 1)]);
}

std::string HostTensor::str(int64_t maxElements) const {
  // One pair of brackets for each dimension but the outermost.
  auto countBoundaries = [&](int64_t position) {
    size_t count = 0;
    for (int64_t span = 1; count + 1 < type.shape.size(); ++count) {
      span *= type.shape.rbegin()[count];
      if (position % span)
        break;
    }
    return count;
  };
  std::string text = type.str() + "=";
  for (int64_t i = 0, count = type.getNumElements(); i < count; ++i) {
    if (i == maxElements)
      return text + " ...";
    size_t opened = countBoundaries(i);
    text += opened || i == 0 ? std::string(opened, '[') : " ";
    text += isKnown(i) ? type.element.formatValue(getBits(i)) : "?";
    text.append(countBoundaries(i + 1), ']');
  }
  return text;
}

std::string cg::formatIndices(ArrayRef<int64_t> shape, int64_t position) {
  std::vector<std::string> indices(shape.size());
  for (size_t axis = shape.size(); axis--; position /= shape[axis])
    indices[axis] = std::to_string(position % shape[axis]);
  return "[" + join(indices, ", ") + "]";
}
