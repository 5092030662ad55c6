// Myers's greedy algorithm, in rounds of a bounded number of edits.

#include "Diff.h"

#include "Assert.h"

#include <algorithm>

namespace {
using Sequence = std::span<const uint64_t>;
using Pairs = std::vector<std::pair<size_t, size_t>>;

/// Aligns the starts of two sequences, as far as a number of edits gets.
class Aligner {
public:
  Aligner(Sequence a, Sequence b) : a(a), b(b) {}

  /// Appends the pairs, last first. Returns how far into each sequence it got.
  std::pair<size_t, size_t> run(Pairs &pairs) {
    constexpr int maxEdits = 1024;
    int edits = 0, best = advance(0);
    while (edits < maxEdits &&
           getProgress(edits, best) < std::ssize(a) + std::ssize(b))
      best = advance(++edits);
    for (int d = edits, k = best; d >= 0; --d) {
      auto [start, from] = getStart(d, k);
      for (int64_t x = getReach(d, k); x-- > start;)
        pairs.emplace_back(x, x - k);
      k = from;
    }
    return {getReach(edits, best), getReach(edits, best) - best};
  }

private:
  static constexpr int64_t unreachable = INT32_MIN;

  /// The furthest position in `a` on diagonal `k` after `d` edits.
  int64_t getReach(int d, int k) const {
    return k < -d || k > d ? unreachable : reaches[d][(k + d) / 2];
  }
  int64_t getProgress(int d, int k) const { return 2 * getReach(d, k) - k; }

  /// Where edit `d` lands on diagonal `k`, and the diagonal that it comes from.
  std::pair<int64_t, int> getStart(int d, int k) const {
    if (d == 0)
      return {0, 0};
    auto check = [&](int64_t x) {
      return x < 0 || x > std::ssize(a) || x - k > std::ssize(b) ? unreachable
                                                                 : x;
    };
    return std::max(std::pair(check(getReach(d - 1, k - 1) + 1), k - 1),
                    std::pair(check(getReach(d - 1, k + 1)), k + 1));
  }

  /// Returns the diagonal that has got furthest.
  int advance(int d) {
    reaches.emplace_back();
    int best = -d;
    for (int k = -d; k <= d; k += 2) {
      int64_t x = getStart(d, k).first;
      while (x >= 0 && x < std::ssize(a) && x - k < std::ssize(b) &&
             a[x] == b[x - k])
        ++x;
      reaches.back().push_back(x);
      if (getProgress(d, k) > getProgress(d, best))
        best = k;
    }
    return best;
  }

  Sequence a, b;
  std::vector<std::vector<int64_t>> reaches;
};
} // namespace

Pairs cg::findCommonSubsequence(Sequence a, Sequence b) {
  Pairs pairs;
  for (size_t x = 0, y = 0; x < a.size() && y < b.size();) {
    Pairs round;
    auto [usedOfA, usedOfB] = Aligner(a.subspan(x), b.subspan(y)).run(round);
    CG_ASSERT(usedOfA + usedOfB > 0 && "each round gets further");
    for (auto pair = round.rbegin(); pair != round.rend(); ++pair)
      pairs.emplace_back(x + pair->first, y + pair->second);
    x += usedOfA;
    y += usedOfB;
  }
  return pairs;
}
