#include "Addresses.h"

#include "Thread.h"

namespace cg::interp {

// Window 0 holds the null pointer. The host's windows follow, and then those of
// the running workgroup.
constexpr uint64_t windowsPerTable = 1 << 20;
constexpr uint64_t firstHostWindow = 1;
constexpr uint64_t firstKernelWindow = firstHostWindow + windowsPerTable;

/// A window is used again only when all are taken, so a dangling pointer long
/// keeps telling of its freed buffer.
static std::optional<uint32_t> findFreeWindow(AddressTable &table) {
  if (table.buffers.size() < windowsPerTable) {
    table.buffers.emplace_back();
    return table.buffers.size() - 1;
  }
  for (uint64_t tries = 0; tries < windowsPerTable; ++tries) {
    uint32_t window = table.nextToReuse++ % windowsPerTable;
    if (table.buffers[window]->freedAt) {
      table.windows.erase(table.buffers[window].get());
      return window;
    }
  }
  return std::nullopt;
}

static uint64_t getMiddle(uint64_t window) {
  return (2 * window + 1) << (log2WindowBytes - 1);
}

/// The table has an entry for each page, which is null unless a buffer starts
/// there. Nothing if the buffer would end beyond what any GPU has.
static std::optional<uint32_t> findSharedPage(AddressTable &table,
                                              const BufferRef &buffer) {
  constexpr size_t maxPages = 1 << 12;
  if (auto known = table.windows.find(buffer.get());
      known != table.windows.end())
    return known->second;
  // No buffer has the address 0, and a gap follows each.
  size_t page = std::max<size_t>(table.buffers.size(), 1);
  size_t end = page + buffer->bits / 8 / sharedPageBytes + 1;
  if (end > maxPages)
    return std::nullopt;
  table.buffers.resize(end);
  table.buffers[page] = buffer;
  return table.windows[buffer.get()] = page;
}

uint64_t widenSharedAddress(const Thread &thread, uint64_t address) {
  const std::vector<BufferRef> &pages = thread.worker.sharedAddresses.buffers;
  if (getWindow(address) || !address || pages.empty())
    return address;
  size_t page =
      std::clamp<size_t>(address / sharedPageBytes, 1, pages.size() - 1);
  while (!pages[page].get())
    --page;
  return getMiddle(firstSharedWindow + page) + address;
}

bool takeAddress(Thread &thread, const View &view, uint64_t &address) {
  const Buffer *buffer = view.buffer.get();
  int64_t offset = (view.base << view.element.log2Bits) / 8;
  if (thread.workgroup && buffer->storage == Storage::Workgroup &&
      !thread.machine.addresses.windows.contains(buffer)) {
    if (auto page =
            findSharedPage(thread.worker.sharedAddresses, view.buffer)) {
      address = getMiddle(firstSharedWindow + *page) + *page * sharedPageBytes +
                offset;
      return true;
    }
  }
  bool isLocal =
      thread.workgroup && !thread.machine.addresses.windows.contains(buffer);
  AddressTable &table =
      isLocal ? thread.worker.addresses : thread.machine.addresses;
  auto known = table.windows.find(buffer);
  if (known == table.windows.end()) {
    std::optional<uint32_t> window = findFreeWindow(table);
    if (!window)
      return thread.fail(FailureKind::MemoryBudget,
                         "more than " + llvm::Twine(windowsPerTable) +
                             " buffers have an address");
    table.buffers[*window] = view.buffer;
    known = table.windows.try_emplace(buffer, *window).first;
  }
  uint64_t window =
      known->second + (isLocal ? firstKernelWindow : firstHostWindow);
  address = getMiddle(window) + offset;
  return true;
}

const BufferRef *findBuffer(const Thread &thread, uint64_t address) {
  uint64_t window = getWindow(address);
  if (window >= firstSharedWindow) {
    const std::vector<BufferRef> &pages = thread.worker.sharedAddresses.buffers;
    size_t page = window - firstSharedWindow;
    return page < pages.size() && pages[page].get() ? &pages[page] : nullptr;
  }
  bool isLocal = window >= firstKernelWindow;
  const AddressTable &table =
      isLocal ? thread.worker.addresses : thread.machine.addresses;
  window -= isLocal ? firstKernelWindow : firstHostWindow;
  return window < table.buffers.size() ? &table.buffers[window] : nullptr;
}

} // namespace cg::interp
