// Invariants of our own. `assert` cannot state them: NDEBUG changes the layout
// of some MLIR classes, so it is set as the packaged libraries have it.

#ifndef CG_SUPPORT_ASSERT_H
#define CG_SUPPORT_ASSERT_H

namespace cg {
/// Prints what `assert` would, and aborts.
[[noreturn]] void failAssertion(const char *condition, const char *file,
                                unsigned line, const char *function);
} // namespace cg

/// Write `CG_ASSERT(condition && "what it means")`. Checked in every build.
#define CG_ASSERT(condition)                                                   \
  ((condition)                                                                 \
       ? void()                                                                \
       : ::cg::failAssertion(#condition, __FILE_NAME__, __LINE__, __func__))

#endif // CG_SUPPORT_ASSERT_H
