#include "AsyncUnits.h"

#include "Interpreter/Lowered/Pointers.h"

using namespace mlir;

namespace cg::interp {

AsyncUnits &AsyncUnits::of(Thread &t) {
  if (!t.worker.asyncUnits)
    t.worker.asyncUnits = std::make_shared<AsyncUnits>();
  return *t.worker.asyncUnits;
}

bool runDetached(Thread &t, function_ref<bool()> work) {
  t.point.isOwn = false;
  SyncPoint before = t.point;
  bool done = work();
  t.point = before;
  return done;
}

bool checkRange(Thread &t, ByteRange range, AccessKind kind) {
  View view;
  int64_t position = 0;
  return resolveGranules(t, {range.address}, view, position) &&
         checkAccess(
             t, view, position,
             llvm::divideCeil(range.bytes * 8, 1U << view.element.log2Bits),
             kind);
}

ArrayRef<uint8_t> getBytes(Thread &t, ByteRange range) {
  const uint8_t *data = (*findBuffer(t, range.address))->data.get();
  return {data + getByteOffset(range.address), size_t(range.bytes)};
}

bool requireShared(Thread &t, const Slot &pointer, StringRef what) {
  const BufferRef *buffer = findBuffer(t, pointer.bits);
  return t.requireDefined(pointer, "as an address") &&
         ((buffer && (*buffer)->storage == Storage::Workgroup) ||
          t.fail(FailureKind::InvalidOperation,
                 what + " is not in shared memory"));
}

/// A new buffer is all zeros.
static MutableArrayRef<uint8_t> getProxyView(Thread &t, const Buffer &buffer) {
  std::vector<uint8_t> &view = AsyncUnits::of(t).proxyViews[&buffer];
  view.resize(buffer.bits / 8);
  return view;
}

static uint8_t *findInProxyView(Thread &t, uint64_t address) {
  return getProxyView(t, **findBuffer(t, address)).data() +
         getByteOffset(address);
}

bool fenceAsyncProxy(Thread &t) {
  constexpr size_t bytesPerStep = 512;
  if (!t.machine.options.checks)
    return true;
  for (const View &shared : llvm::make_second_range(t.worker.sharedBuffers)) {
    MutableArrayRef<uint8_t> view = getProxyView(t, *shared.buffer);
    std::copy_n(shared.buffer->data.get(), view.size(), view.begin());
    if (!t.spend(view.size() / bytesPerStep))
      return false;
  }
  return true;
}

void noteAsyncWrite(Thread &t, ByteRange range) {
  if (t.machine.options.checks)
    llvm::copy(getBytes(t, range), findInProxyView(t, range.address));
}

bool checkAsyncRead(Thread &t, ByteRange range) {
  if (!t.machine.options.checks)
    return true;
  ArrayRef<uint8_t> bytes = getBytes(t, range);
  const uint8_t *changed = std::mismatch(bytes.begin(), bytes.end(),
                                         findInProxyView(t, range.address))
                               .first;
  if (changed == bytes.end())
    return true;
  const Buffer &buffer = **findBuffer(t, range.address);
  return t.fail(FailureKind::DataRace,
                "asynchronous read of byte " +
                    Twine(changed - buffer.data.get()) +
                    " of shared memory, whose write no 'fence.proxy.async' "
                    "follows",
                {describeOrigin(buffer)});
}

} // namespace cg::interp
