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

bool takeAddress(Thread &thread, const View &view, uint64_t &address) {
  const Buffer *buffer = view.buffer.get();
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
  address = ((2 * window + 1) << (log2WindowBytes - 1)) +
            (view.base << view.element.log2Bits) / 8;
  return true;
}

const BufferRef *findBuffer(const Thread &thread, uint64_t address) {
  uint64_t window = getWindow(address);
  bool isLocal = window >= firstKernelWindow;
  const AddressTable &table =
      isLocal ? thread.worker.addresses : thread.machine.addresses;
  window -= isLocal ? firstKernelWindow : firstHostWindow;
  return window < table.buffers.size() ? &table.buffers[window] : nullptr;
}

} // namespace cg::interp
