// The limits on input that all tools share; docs/limits.md lists them.

#ifndef CG_SUPPORT_LIMITS_H
#define CG_SUPPORT_LIMITS_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cg {

/// Of a file of IR, a repro, a bundle, or the IR of one step of a log.
constexpr uint64_t maxInputBytes = uint64_t{2} << 30;
constexpr uint64_t maxPipelineBytes = uint64_t{1} << 20;
/// Of regions, attributes, types and locations together.
constexpr int64_t maxNestingDepth = 1000;

/// The memory that this process may use: the machine's, or less under a
/// `ulimit` or in a container.
uint64_t getMemoryLimit();

struct ExceededTextLimit {
  /// From 1.
  uint64_t line;
  std::string message;
};

/// Looks in the text of IR for what would exhaust the stack or the memory of
/// MLIR's parser or printer, which both recurse.
std::optional<ExceededTextLimit> checkTextLimits(std::string_view text);

} // namespace cg

#endif // CG_SUPPORT_LIMITS_H
