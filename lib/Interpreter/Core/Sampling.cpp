#include "Workgroup.h"

#include <random>
#include <set>

namespace cg::interp {

std::vector<int64_t> sampleWorkgroups(const Dim3 &gridSize, int64_t count,
                                      uint64_t seed) {
  std::set<int64_t> chosen;
  auto choose = [&](const Dim3 &id) {
    if (std::ssize(chosen) < count)
      chosen.insert((id[2] * gridSize[1] + id[1]) * gridSize[0] + id[0]);
  };
  std::mt19937_64 random(seed);
  auto pickAny = [&] {
    Dim3 id;
    for (auto [coordinate, size] : llvm::zip(id, gridSize))
      coordinate = random() % size;
    return id;
  };

  // Bit `dim` of a corner says whether it is at the far end of `dim`.
  for (unsigned corner : {0, 7, 1, 2, 4, 3, 5, 6}) {
    Dim3 id;
    for (unsigned dim = 0; dim < id.size(); ++dim)
      id[dim] = (corner >> dim & 1) ? gridSize[dim] - 1 : 0;
    choose(id);
  }
  // Partial tiles lie along the far edges.
  for (unsigned dim = 0; dim < gridSize.size(); ++dim) {
    Dim3 id = pickAny();
    id[dim] = gridSize[dim] - 1;
    choose(id);
  }
  while (std::ssize(chosen) < count)
    choose(pickAny());
  return {chosen.begin(), chosen.end()};
}

} // namespace cg::interp
