// Access to all of a view at once.

#include "Memory.h"

#include <array>

using namespace mlir;

namespace cg::interp {

/// Scalars that a bulk access moves at a time, and for one step.
constexpr int64_t chunkScalars = 128;
constexpr int64_t scalarsPerStep = 2;

/// Visits views of one shape in step, in pieces that are contiguous in all of
/// them. `visit` gets each view's position, and room for the piece.
static bool forEachChunk(
    Thread &thread, ArrayRef<const View *> views,
    function_ref<bool(ArrayRef<int64_t>, MutableArrayRef<Slot>)> visit) {
  const View &first = *views.front();
  int64_t scalarCount = first.getScalarCount();
  if (scalarCount <= 0)
    return true;
  if (!thread.expectSteps(scalarCount / scalarsPerStep) ||
      !thread.spend(scalarCount / scalarsPerStep))
    return false;

  ArrayRef<int64_t> outer = first.sizes;
  int64_t run = 1;
  auto continuesRun = [&](const View *view) {
    size_t dim = outer.size() - 1;
    return view->limits.empty() &&
           (outer[dim] == 1 || view->strides[dim] == run);
  };
  while (!outer.empty() && llvm::all_of(views, continuesRun))
    run *= outer.consume_back();
  run *= first.element.lanes;

  std::array<Slot, chunkScalars> room;
  Indices positions(views.size());
  return forEachIndex(outer, [&](ArrayRef<int64_t> index) {
    for (auto [view, position] : llvm::zip(views, positions))
      if (!locate(thread, *view, index, position))
        return false;
    for (int64_t left = run; left > 0; left -= chunkScalars) {
      if (!visit(positions, MutableArrayRef<Slot>(room).take_front(left)))
        return false;
      for (int64_t &position : positions)
        position += chunkScalars;
    }
    return true;
  });
}

bool loadAll(Thread &thread, const View &view, ChunkVisitor consume) {
  return forEachChunk(thread, &view, [&](auto positions, auto chunk) {
    if (!load(thread, view, positions[0], chunk))
      return false;
    consume(chunk);
    return true;
  });
}

bool storeAll(Thread &thread, const View &view, ChunkVisitor produce) {
  return forEachChunk(thread, &view, [&](auto positions, auto chunk) {
    produce(chunk);
    return store(thread, view, positions[0], chunk);
  });
}

bool fill(Thread &thread, const View &view, ArrayRef<Slot> element) {
  size_t lane = 0;
  return storeAll(thread, view, [&](MutableArrayRef<Slot> chunk) {
    for (Slot &scalar : chunk) {
      scalar = element[lane];
      lane = lane + 1 == element.size() ? 0 : lane + 1;
    }
  });
}

bool copy(Thread &thread, const View &from, const View &to) {
  if (from.sizes != to.sizes)
    return thread.fail(FailureKind::OutOfBounds,
                       "copy from the shape " + formatShape(from.sizes) +
                           " to the shape " + formatShape(to.sizes));
  // A copy onto itself accesses nothing, and upstream folds it away.
  auto isSameStep = [&](size_t dim) {
    return from.sizes[dim] == 1 || from.strides[dim] == to.strides[dim];
  };
  if (from.buffer.get() == to.buffer.get() && !from.buffer->freedAt &&
      from.getStart() == to.getStart() &&
      llvm::all_of(llvm::seq(from.getRank()), isSameStep))
    return true;
  return forEachChunk(thread, {&from, &to}, [&](auto positions, auto chunk) {
    return load(thread, from, positions[0], chunk) &&
           store(thread, to, positions[1], chunk);
  });
}

bool clone(Thread &thread, const View &from, View &to, Storage storage) {
  View result;
  if (!allocate(thread, result, from.element, from.sizes, storage,
                /*taint=*/0) ||
      !copy(thread, from, result))
    return false;
  to = std::move(result);
  return true;
}

bool prepareUpdate(Thread &thread, ViewReg source, View &result) {
  thread.pass(source, result);
  const Buffer &buffer = *result.buffer;
  if (buffer.references == 1 && buffer.storage == Storage::Tensor &&
      !buffer.readOnly && result.isDense())
    return true;
  return clone(thread, result, result, Storage::Tensor);
}

} // namespace cg::interp
