#include "Memory.h"

#include "Interpreter/Numerics/ShadowArithmetic.h"
#include "RawAccess.h"

using namespace mlir;

namespace cg::interp {

constexpr int64_t stepsPerAllocation = 32;
constexpr int64_t allocatedScalarsPerStep = 128;

static StringRef describeStorage(Storage storage) {
  switch (storage) {
  case Storage::Workgroup:
    return "shared memory";
  case Storage::Stack:
    return "stack memory";
  case Storage::Tensor:
    return "a tensor";
  default:
    return "global memory";
  }
}

bool getSharedBuffer(Thread &thread, const void *key, View &view,
                     ElementLayout element, ArrayRef<int64_t> shape) {
  View &shared = thread.worker.sharedBuffers[key];
  if (shared.buffer.get() && ArrayRef(shared.sizes) != shape &&
      thread.canPause())
    return thread.fail(FailureKind::Unsupported,
                       "shared memory whose shape changes from " +
                           formatShape(shared.sizes) + " to " +
                           formatShape(shape));
  if (!shared.buffer.get() || ArrayRef(shared.sizes) != shape) {
    if (!allocate(thread, shared, element, shape, Storage::Workgroup))
      return false;
    if (thread.machine.options.checks &&
        !RaceShadow::attach(thread, *shared.buffer))
      return false;
  }
  view = shared;
  return true;
}

std::string describeElement(const View &view, int64_t position) {
  return "element " + formatIndex(view.getIndexAt(position)) + " of " +
         describeStorage(view.buffer->storage).str();
}

Note describeOrigin(const Buffer &buffer) {
  return {buffer.origin, buffer.storage == Storage::Argument
                             ? "the buffer is this argument"
                             : "the buffer is allocated here"};
}

bool allocate(Thread &thread, View &view, ElementLayout element,
              ArrayRef<int64_t> shape, Storage storage, Taint taint) {
  if (llvm::any_of(shape, [](int64_t size) { return size < 0; }))
    return thread.fail(FailureKind::InvalidOperation,
                       "the shape " + formatIndex(shape) +
                           " has a negative size");
  std::optional<View> created = View::create(
      thread.machine.memory, element, shape, storage, thread.pc->op->getLoc(),
      thread.machine.options.checks ? std::optional(taint) : std::nullopt);
  if (!created ||
      (thread.machine.options.shadowing && !created->buffer->addShadows()))
    return thread.failOutOfMemory("a buffer of " + formatShape(shape) +
                                  " elements");
  view = std::move(*created);
  view.buffer->isAllocatedByKernel = thread.workgroup;
  return thread.spend(stepsPerAllocation +
                      view.getScalarCount() / allocatedScalarsPerStep);
}

bool allocate(Thread &thread, View &view, ElementLayout element,
              ArrayRef<int64_t> shape, Storage storage) {
  return allocate(thread, view, element, shape, storage,
                  thread.getUninitializedTaint());
}

static bool failFreed(Thread &thread, const Buffer &buffer, const Twine &what) {
  return thread.fail(
      FailureKind::UseAfterFree, what,
      {{buffer.freedAt, "its life ended here"}, describeOrigin(buffer)});
}

bool deallocate(Thread &thread, const View &view) {
  Buffer &buffer = *view.buffer;
  // Shared memory lives as long as its workgroup.
  if (buffer.storage == Storage::Workgroup)
    return true;
  if (buffer.freedAt)
    return failFreed(thread, buffer, "the buffer is freed twice");
  if (buffer.storage != Storage::Heap && buffer.storage != Storage::Argument)
    return thread.fail(FailureKind::InvalidOperation,
                       "the freed buffer is not on the heap",
                       {describeOrigin(buffer)});
  if (thread.workgroup && !buffer.isAllocatedByKernel)
    return thread.fail(FailureKind::InvalidOperation,
                       "a kernel frees a buffer of the host",
                       {describeOrigin(buffer)});
  buffer.free(thread.pc->op->getLoc());
  return true;
}

static bool failIndex(Thread &thread, const View &view, ArrayRef<int64_t> index,
                      int64_t count) {
  std::string what = "index " + formatIndex(index) + " is";
  if (count > 1)
    what = std::to_string(count) + " elements from index " +
           formatIndex(index) + " reach";
  std::string where = "the shape " + formatShape(view.sizes);
  if (!view.limits.empty())
    where = "the " + formatShape(view.limits) + " elements of a " +
            formatShape(view.sizes) + " subview that lie within its source";
  return thread.fail(FailureKind::OutOfBounds, what + " outside " + where,
                     {describeOrigin(*view.buffer)});
}

bool locateRow(Thread &thread, const View &view, ArrayRef<int64_t> index,
               int64_t count, int64_t &position) {
  ArrayRef<int64_t> bounds = view.getBounds();
  int64_t offset = view.offset;
  for (size_t dim = 0; dim < index.size(); ++dim) {
    int64_t extent = dim + 1 == index.size() ? count : 1;
    if (index[dim] < 0 || index[dim] > bounds[dim] - extent)
      return failIndex(thread, view, index, count);
    offset += index[dim] * view.strides[dim];
  }
  position = view.base + offset * view.element.lanes;
  return true;
}

bool locate(Thread &thread, const View &view, ArrayRef<int64_t> index,
            int64_t &position) {
  return locateRow(thread, view, index, 1, position);
}

static LLVM_ATTRIBUTE_NOINLINE bool
failToLocate(Thread &thread, const View &view, ArrayRef<Reg> regs) {
  Indices index;
  return thread.readIndices(regs, index) && failIndex(thread, view, index, 1);
}

bool locate(Thread &thread, const View &view, ArrayRef<Reg> index,
            int64_t &position) {
  ArrayRef<int64_t> bounds = view.getBounds();
  int64_t offset = view.offset;
  for (size_t dim = 0; dim < index.size(); ++dim) {
    const Slot &slot = thread.scalar(index[dim]);
    if (slot.taint || slot.bits >= static_cast<uint64_t>(bounds[dim]))
      return failToLocate(thread, view, index);
    offset += slot.bits * view.strides[dim];
  }
  position = view.base + offset * view.element.lanes;
  return true;
}

bool checkAlignment(Thread &thread, const View &view, int64_t position,
                    int64_t bytes) {
  if (bytes <= 1 || !thread.machine.options.checks)
    return true;
  const Buffer &buffer = *view.buffer;
  int64_t bit = position << view.element.log2Bits;
  bool isOffsetAligned = bit % (bytes * 8) == 0;
  if (isOffsetAligned && buffer.alignment % bytes == 0)
    return true;
  std::string fact =
      isOffsetAligned
          ? "its buffer is only aligned to " + std::to_string(buffer.alignment)
          : "it is " + std::to_string(bit / 8) + " bytes into its buffer";
  return thread.fail(FailureKind::Misaligned,
                     describeElement(view, position) + " must be aligned to " +
                         Twine(bytes) + " bytes, but " + fact,
                     {describeOrigin(buffer)});
}

/// Says why `checkAccess` refused.
static LLVM_ATTRIBUTE_NOINLINE bool
failAccess(Thread &thread, const View &view, int64_t position, int64_t count) {
  const Buffer &buffer = *view.buffer;
  std::string element = describeElement(view, position);
  if (buffer.freedAt)
    return failFreed(thread, buffer, "access to " + element);
  unsigned log2Bits = view.element.log2Bits;
  if (position >= 0 && position <= (buffer.bits >> log2Bits) - count)
    return thread.fail(FailureKind::InvalidOperation,
                       "write to " + element + ", which is read-only",
                       {describeOrigin(buffer)});
  return thread.fail(FailureKind::OutOfBounds,
                     "the access at " + element + " covers bytes " +
                         Twine((position << log2Bits) / 8) + " to " +
                         Twine((((position + count) << log2Bits) - 1) / 8) +
                         " of a buffer of " + Twine((buffer.bits + 7) / 8),
                     {describeOrigin(buffer)});
}

/// The granules that `count` scalars at `position` touch, as [begin, end).
static std::pair<int64_t, int64_t>
getGranules(const View &view, int64_t position, int64_t count) {
  unsigned log2Bits = view.element.log2Bits;
  unsigned log2Granule = view.buffer->log2Granule;
  return {position << log2Bits >> log2Granule,
          ((((position + count) << log2Bits) - 1) >> log2Granule) + 1};
}

static bool checkTouch(Thread &thread, const Touch &touch, int64_t count) {
  const View &view = touch.view;
  const Buffer &buffer = *view.buffer;
  if (touch.position < 0 ||
      touch.position > (buffer.bits >> view.element.log2Bits) - count ||
      (buffer.readOnly && getMode(touch.kind) != Reading))
    return failAccess(thread, view, touch.position, count);
  if (!buffer.races)
    return true;
  auto [begin, end] = getGranules(view, touch.position, count);
  return buffer.races->record(thread, touch, begin, end);
}

bool checkAccess(Thread &thread, const View &view, int64_t position,
                 int64_t count, AccessKind kind) {
  return checkTouch(thread, {view, position, kind, {}}, count);
}

bool load(Thread &thread, const View &view, int64_t position,
          MutableArrayRef<Slot> scalars, AccessKind kind) {
  if (!checkAccess(thread, view, position, scalars.size(), kind))
    return false;
  readScalars(view, position, scalars);
  if (LLVM_UNLIKELY(view.buffer->shadows.get()))
    loadShadows(view, position, scalars);
  const StoredTaint *taints = view.buffer->taints.get();
  if (!taints || view.element.log2Bits == view.buffer->log2Granule) {
    for (Slot &scalar : scalars)
      scalar.taint = taints ? taints[position++] : 0;
    return true;
  }
  for (Slot &scalar : scalars) {
    auto [begin, end] = getGranules(view, position++, 1);
    scalar.taint = *std::max_element(taints + begin, taints + end);
  }
  return true;
}

/// Remembers the op that last put an undefined value in the watched granule.
static LLVM_ATTRIBUTE_NOINLINE void
watchStore(Thread &thread, const View &view, int64_t position, int64_t count) {
  const Watch &watch = *thread.machine.plan.watch;
  auto [begin, end] = getGranules(view, position, count);
  if (watch.origin == view.buffer->origin && watch.granule >= begin &&
      watch.granule < end && view.buffer->taints.get()[watch.granule])
    thread.machine.watchedStore = {thread.pc->op->getLoc(), thread.describe()};
}

bool store(Thread &thread, const View &view, int64_t position,
           ArrayRef<Slot> scalars, AccessKind kind) {
  ArrayRef<Slot> values =
      kind == AccessKind::Write ? scalars : ArrayRef<Slot>();
  if (!checkTouch(thread, {view, position, kind, values}, scalars.size()))
    return false;
  writeScalars(view, position, scalars);
  if (LLVM_UNLIKELY(view.buffer->shadows.get()))
    storeShadows(view, position, scalars);
  StoredTaint *taints = view.buffer->taints.get();
  if (!taints)
    return true;
  if (view.element.log2Bits == view.buffer->log2Granule) {
    for (size_t i = 0; i < scalars.size(); ++i)
      updateTaint(taints[position + i], scalars[i].taint);
  } else {
    for (size_t i = 0; i < scalars.size(); ++i) {
      auto [begin, end] = getGranules(view, position + i, 1);
      std::fill(taints + begin, taints + end, scalars[i].taint);
    }
  }
  if (thread.machine.plan.watch)
    watchStore(thread, view, position, scalars.size());
  return true;
}

// Most accesses are to one scalar. Inlined for that case, the loops fall away.

[[gnu::flatten]] bool loadAt(Thread &thread, const View &view,
                             ArrayRef<Reg> index, Slot &scalar) {
  int64_t position = 0;
  return locate(thread, view, index, position) &&
         load(thread, view, position, scalar);
}

[[gnu::flatten]] bool storeAt(Thread &thread, const View &view,
                              ArrayRef<Reg> index, const Slot &scalar) {
  int64_t position = 0;
  return locate(thread, view, index, position) &&
         store(thread, view, position, scalar);
}

} // namespace cg::interp
