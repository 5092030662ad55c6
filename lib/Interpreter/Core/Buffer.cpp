#include "Buffer.h"

#include "Races.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

#include <cstring>

using namespace mlir;

namespace cg::interp {

Buffer::Buffer(Storage storage, Location origin)
    : storage(storage), origin(origin) {}
Buffer::~Buffer() = default;

void Buffer::free(Location where) {
  data = {};
  taints = {};
  shadows = {};
  bits = 0;
  freedAt = where;
  reservation = {};
}

bool Buffer::addShadows() {
  if (reservation.grow(getGranuleCount() * sizeof(StoredShadow)))
    shadows = ZeroedArray<StoredShadow>(getGranuleCount());
  return shadows.get();
}

void BufferRef::reset(Buffer *other) {
  if (other)
    other->references.fetch_add(1, std::memory_order_relaxed);
  if (buffer && --buffer->references == 0)
    delete buffer;
  buffer = other;
}

ElementLayout ElementLayout::of(Type shaped) {
  auto vector = dyn_cast<VectorType>(getElementTypeOrSelf(shaped));
  return {ScalarType::of(shaped).getLog2StorageBits(),
          vector ? static_cast<unsigned>(vector.getNumElements()) : 1};
}

View::View() = default;
View::View(const View &) = default;
View::View(View &&) noexcept = default;
View &View::operator=(const View &) = default;
View &View::operator=(View &&) noexcept = default;
View::~View() = default;

std::optional<View> View::create(MemoryBudget &budget, ElementLayout element,
                                 ArrayRef<int64_t> shape, Storage storage,
                                 Location origin, std::optional<Taint> taint) {
  constexpr int64_t maxScalars = int64_t{1} << 48;
  int64_t scalars =
      getSaturatedProduct({getSaturatedProduct(shape), element.lanes});
  if (scalars > maxScalars)
    return std::nullopt;

  View view;
  view.element = element;
  view.setDenseShape(shape);
  view.buffer.reset(new Buffer(storage, origin));
  Buffer &buffer = *view.buffer;
  buffer.log2Granule = element.log2Bits;
  buffer.bits = scalars << element.log2Bits;
  int64_t bytes = llvm::divideCeil(buffer.bits, 8);
  buffer.reservation = Reservation(budget, bytes + (taint ? scalars : 0));
  if (!buffer.reservation)
    return std::nullopt;
  buffer.data = ZeroedArray<uint8_t>(bytes);
  if (taint)
    buffer.taints = ZeroedArray<StoredTaint>(scalars);
  if (!buffer.data.get() || (taint && !buffer.taints.get()))
    return std::nullopt;
  if (taint && *taint)
    std::memset(buffer.taints.get(), *taint, scalars);
  return view;
}

int64_t View::getScalarCount() const {
  return getSaturatedProduct({getSaturatedProduct(sizes), element.lanes});
}

bool View::isDense() const {
  int64_t expected = 1;
  for (size_t dim = getRank(); dim-- > 0; expected *= sizes[dim])
    if (sizes[dim] != 1 && strides[dim] != expected)
      return false;
  return true;
}

void View::setDenseShape(ArrayRef<int64_t> shape) {
  sizes = Indices(shape);
  strides.resize(getRank());
  limits.clear();
  uint64_t stride = 1;
  for (size_t dim = getRank(); dim-- > 0; stride *= sizes[dim])
    strides[dim] = stride;
}

Indices View::getIndexAt(int64_t position) const {
  auto dims = llvm::to_vector(llvm::seq(getRank()));
  llvm::sort(dims, [&](size_t a, size_t b) {
    return std::pair(-std::abs(strides[a]), a) <
           std::pair(-std::abs(strides[b]), b);
  });
  Indices index(getRank());
  int64_t rest = (position - getStart()) / element.lanes;
  for (size_t dim : dims) {
    if (strides[dim] == 0 || (sizes[dim] == 1 && dim != dims.back()))
      continue;
    index[dim] = rest / strides[dim];
    rest %= strides[dim];
  }
  return index;
}

int64_t getSaturatedProduct(ArrayRef<int64_t> factors) {
  int64_t product = 1;
  for (int64_t factor : factors)
    if (llvm::MulOverflow(product, factor, product))
      product = std::numeric_limits<int64_t>::max();
  return product;
}

bool forEachIndex(ArrayRef<int64_t> shape,
                  function_ref<bool(ArrayRef<int64_t>)> visit) {
  if (llvm::any_of(shape, [](int64_t size) { return size <= 0; }))
    return true;
  Indices index(shape.size());
  do {
    if (!visit(index))
      return false;
  } while (advance(index, shape));
  return true;
}

std::string formatIndex(ArrayRef<int64_t> index) {
  return "[" + llvm::join(llvm::map_range(index, llvm::itostr), ", ") + "]";
}

std::string formatShape(ArrayRef<int64_t> shape) {
  return shape.empty() ? "()"
                       : llvm::join(llvm::map_range(shape, llvm::itostr), "x");
}

} // namespace cg::interp
