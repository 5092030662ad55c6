// The limit on the memory that a run holds.

#ifndef CG_INTERPRETER_CORE_BUDGET_H
#define CG_INTERPRETER_CORE_BUDGET_H

#include <atomic>
#include <cstdint>
#include <utility>

namespace cg::interp {

struct MemoryBudget {
  const int64_t limit;
  std::atomic<int64_t> used = 0;
};

/// Bytes taken from a budget, and given back on destruction.
class Reservation {
public:
  Reservation() = default;
  /// Converts to false if the budget lacks the bytes.
  Reservation(MemoryBudget &from, int64_t bytes) : bytes(bytes) {
    if (bytes < 0 || bytes > from.limit)
      return;
    if (from.used.fetch_add(bytes) + bytes <= from.limit)
      budget = &from;
    else
      from.used -= bytes;
  }
  Reservation(Reservation &&other) noexcept { *this = std::move(other); }
  Reservation &operator=(Reservation &&other) noexcept {
    std::swap(budget, other.budget);
    std::swap(bytes, other.bytes);
    return *this;
  }
  ~Reservation() {
    if (budget)
      budget->used -= bytes;
  }
  explicit operator bool() const { return budget; }

  /// Takes `more` bytes too, if the budget has them.
  bool grow(int64_t more) {
    Reservation extra(*budget, more);
    if (extra)
      bytes += std::exchange(extra.bytes, 0);
    return static_cast<bool>(extra);
  }

private:
  MemoryBudget *budget = nullptr;
  int64_t bytes = 0;
};

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_BUDGET_H
