#include "Npy.h"

#include "Errors.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

using namespace cg;
using namespace llvm;

static constexpr StringLiteral npyMagic = "\x93NUMPY";

namespace {
struct NpyHeader {
  /// As in `<f4`.
  StringRef descr;
  /// NumPy's letter for the kind of element: `b`, `i`, `u`, `f` or `V`.
  char kind = 0;
  unsigned itemBytes = 0;
  bool bigEndian = false;
  bool fortranOrder = false;
  Shape shape;
  StringRef data;
};
} // namespace

/// The text after `'key':` in a Python dictionary.
static StringRef findEntry(StringRef dictionary, StringRef key) {
  return dictionary.split(key).second.split(':').second.ltrim();
}

static Error parseDescr(StringRef entry, NpyHeader &header) {
  if (entry.starts_with("["))
    return failWith("structured arrays are not supported");
  StringRef descr =
      entry.substr(1).take_until([](char c) { return c == '\'' || c == '"'; });
  StringRef rest = descr.ltrim("<>|=");
  header.descr = descr;
  header.bigEndian = descr.starts_with(">");
  header.kind = rest.empty() ? '?' : rest.front();
  if (!StringRef("biufV").contains(header.kind) ||
      rest.substr(1).getAsInteger(10, header.itemBytes) ||
      !is_contained({1u, 2u, 4u, 8u}, header.itemBytes) ||
      (header.kind == 'b' && header.itemBytes != 1))
    return failWith("the NumPy type '{0}' is not supported", descr);
  return Error::success();
}

static Expected<NpyHeader> parseNpyHeader(StringRef file) {
  if (!file.consume_front(npyMagic))
    return failWith(file.starts_with("PK")
                        ? "this is an .npz archive; save one array with np.save"
                        : "not a .npy file");
  if (file.size() < 6)
    return failWith("the header is cut off");
  int version = uint8_t(file[0]);
  if (version < 1 || version > 3)
    return failWith("version {0} of the .npy format is not supported", version);
  size_t length = version == 1 ? support::endian::read16le(file.data() + 2)
                               : support::endian::read32le(file.data() + 2);
  file = file.drop_front(version == 1 ? 4 : 6);
  if (file.size() < length)
    return failWith("the header is cut off");

  NpyHeader header;
  header.data = file.drop_front(length);
  StringRef dictionary = file.take_front(length);
  CG_TRY(parseDescr(findEntry(dictionary, "descr"), header));
  StringRef order = findEntry(dictionary, "fortran_order");
  header.fortranOrder = order.starts_with("True");
  StringRef shape = findEntry(dictionary, "shape");
  if (!shape.consume_front("(") || !shape.contains(')') ||
      (!header.fortranOrder && !order.starts_with("False")))
    return failWith("the header is damaged");
  for (StringRef extent : split(shape.split(')').first, ','))
    if (!extent.trim().empty() &&
        extent.trim(" L").getAsInteger(10, header.shape.emplace_back()))
      return failWith("the header is damaged");
  return header;
}

static bool isFloatUnknownToNumpy(ElementType type) {
  return type.isFloat() &&
         (type.getWidth() < 16 || type.getSemantics() == &APFloat::BFloat());
}

/// The type in which to take the file's bytes. ml_dtypes saves float8_e5m2 as
/// `<f1`, and its other types as `<V1` or `<V2`, which name none of them.
static Expected<ElementType> getFileElement(const NpyHeader &header,
                                            ElementType wanted) {
  unsigned bits = header.itemBytes * 8;
  ElementType e5m2 = *ElementType::parse("f8E5M2");
  if (header.kind == 'f' && bits == 8)
    return e5m2;
  if (header.descr == "<V1" && wanted == e5m2)
    return failWith("the file holds a type of ml_dtypes other than f8E5M2");
  if ((header.kind == 'V' || header.kind == 'u') &&
      isFloatUnknownToNumpy(wanted) && wanted.getWidth() == bits)
    return wanted;
  if (header.kind == 'V' && (bits != 8 || wanted.getWidth() >= 8))
    return failWith(
        "the file holds {0}-bit elements of a type that NumPy lacks "
        "('{1}'), which cannot be {2}",
        bits, header.descr, wanted.str());
  StringRef prefix = header.kind == 'i' ? "i" : header.kind == 'f' ? "f" : "ui";
  return *ElementType::parse(header.kind == 'b' ? "i1"
                                                : (prefix + Twine(bits)).str());
}

static Shape getColumnMajorStrides(const Shape &shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = 1; axis < shape.size(); ++axis)
    strides[axis] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

/// Converts each element to `type`, which has the same kind. An integer must
/// fit it as a signed or as an unsigned number.
static Expected<HostTensor> convertElements(const HostTensor &source,
                                            ElementType type) {
  Expected<HostTensor> result = HostTensor::create({type, source.type.shape});
  if (!result)
    return result;
  for (int64_t i = 0, count = source.type.getNumElements(); i < count; ++i) {
    if (type.isFloat()) {
      result->setBits(i, type.fromDouble(source.getDouble(i)));
      continue;
    }
    int64_t value = source.type.element.toInteger(source.getBits(i));
    if (!isIntN(type.getWidth(), value) && !isUIntN(type.getWidth(), value))
      return failWith("the value {0} at {1} does not fit {2}", value,
                      formatIndices(source.type.shape, i), type.str());
    result->setBits(i, value);
  }
  return result;
}

/// The NumPy type that stands for `type` in a file.
static ElementType getStandIn(ElementType type) {
  if (type.isFloat())
    return isFloatUnknownToNumpy(type) ? *ElementType::parse("f32") : type;
  if (type.getWidth() == 1)
    return type;
  return *ElementType::parse((type.isUnsigned() ? "ui" : "i") +
                             utostr(std::max(8u, type.getStorageBits())));
}

static bool standsFor(ElementType held, ElementType wanted) {
  if (held.isFloat() || wanted.isFloat())
    return held == getStandIn(wanted);
  return held.getWidth() > 1 &&
         held.getStorageBits() == getStandIn(wanted).getStorageBits();
}

static Expected<HostTensor> parseNpy(StringRef file, ElementType wanted) {
  Expected<NpyHeader> header = parseNpyHeader(file);
  if (!header)
    return header.takeError();
  HostType type{{}, header->shape};
  CG_TRY(getFileElement(*header, wanted).moveInto(type.element));
  CG_TRY(type.verify());
  if (header->data.size() != type.getNumBytes())
    return failWith("{0} takes {1:N} bytes, and the file holds {2:N}",
                    type.str(), type.getNumBytes(), header->data.size());
  CG_TRY(inContext(type.str(), checkHostMemory(type.getNumBytes())));

  HostTensor tensor{type,
                    {header->data.bytes_begin(), header->data.bytes_end()}};
  if (header->bigEndian)
    for (auto at = tensor.bytes.begin(); at != tensor.bytes.end();
         at += header->itemBytes)
      std::reverse(at, at + header->itemBytes);
  if (header->fortranOrder)
    CG_TRY(gather(tensor, 0, type.shape, getColumnMajorStrides(type.shape))
               .moveInto(tensor));
  if (type.element != wanted && standsFor(type.element, wanted))
    return convertElements(tensor, wanted);
  return tensor;
}

Expected<HostTensor> cg::readNpy(StringRef path, ElementType wanted) {
  auto file = readFile(path, /*maxBytes=*/UINT64_MAX);
  if (!file)
    return file.takeError();
  return inContext(path, parseNpy((*file)->getBuffer(), wanted));
}

void cg::writeNpy(const HostTensor &tensor, raw_ostream &os) {
  ElementType type = getStandIn(tensor.type.element);
  if (type != tensor.type.element)
    return writeNpy(cantFail(convertElements(tensor, type)), os);

  unsigned itemBytes = type.getStorageBits() / 8;
  char kind = type.isFloat()         ? 'f'
              : type.getWidth() == 1 ? 'b'
              : type.isUnsigned()    ? 'u'
                                     : 'i';
  std::string header = std::string("{'descr': '") +
                       (itemBytes == 1 ? '|' : '<') + kind + utostr(itemBytes) +
                       "', 'fortran_order': False, 'shape': (";
  for (int64_t extent : tensor.type.shape)
    header += itostr(extent) + ",";
  header += "), }";
  // The data starts at a multiple of 64 bytes.
  size_t prefixBytes = npyMagic.size() + 4;
  header.resize(alignTo(prefixBytes + header.size() + 1, 64) - prefixBytes,
                ' ');
  header.back() = '\n';
  os << npyMagic << char(1) << char(0) << char(header.size() & 255)
     << char(header.size() >> 8) << header << toStringRef(tensor.bytes);
}
