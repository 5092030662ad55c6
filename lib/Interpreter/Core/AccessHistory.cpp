#include "AccessHistory.h"

namespace cg::interp {

GroupHistory::GroupHistory(MemoryBudget &budget, int64_t granules)
    : places(llvm::divideCeil(granules, pageGranules)), reservation(budget, 0) {
}

void GroupHistory::restart(int64_t group) {
  currentGroup = group;
  copySources.clear();
  while (pagesUsed)
    directory.get()[pages[--pagesUsed]->place] = 0;
}

GroupHistory::Page *GroupHistory::addPage(int64_t granule, uint64_t epoch) {
  if (!directory.get() && reservation.grow(places * sizeof(uint32_t)))
    directory = ZeroedArray<uint32_t>(places);
  if (!directory.get())
    return nullptr;
  if (pagesUsed == pages.size()) {
    if (!reservation.grow(sizeof(Page)))
      return nullptr;
    pages.push_back(std::make_unique_for_overwrite<Page>());
  }
  Page &page = *pages[pagesUsed];
  page = {epoch, granule / pageGranules, {}};
  directory.get()[page.place] = ++pagesUsed;
  return &page;
}

void GroupHistory::startEpoch(Page &page, uint64_t epoch) {
  const auto lasting = std::bit_cast<uint16_t>(Cell{0, 0, 0, true, true});
  page.epoch = epoch;
  for (Cell &cell : page.cells)
    cell =
        std::bit_cast<Cell, uint16_t>(std::bit_cast<uint16_t>(cell) & lasting);
}

LaunchHistory::LaunchHistory(MemoryBudget &budget, int64_t granules,
                             bool isShared)
    : isShared(isShared), reservation(budget, granules / 2) {
  if (reservation)
    cells = ZeroedArray<uint8_t>(llvm::divideCeil(granules, 2));
}

} // namespace cg::interp
