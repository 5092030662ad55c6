#include "InterpreterFlags.h"

#include "cg/Driver/Tool.h"

using namespace cg;
namespace cl = llvm::cl;

namespace {
struct InterpreterFlagSet {
  cl::opt<uint64_t> maxSteps{
      claimFlag("max-steps"), cl::cat(getFlagCategory()),
      cl::init(interp::Options().maxSteps), cl::value_desc("N"),
      cl::desc("The interpreter's budget of steps, each about one scalar op")};
  cl::opt<uint64_t> maxMemory{
      claimFlag("max-memory"), cl::cat(getFlagCategory()),
      cl::init(interp::Options().maxBytes >> 20), cl::value_desc("MiB"),
      cl::desc("The interpreter's budget of memory")};
  cl::opt<unsigned> subgroupSize{
      claimFlag("subgroup-size"), cl::cat(getFlagCategory()),
      cl::value_desc("N"),
      cl::desc(
          "Lanes in an interpreted subgroup (default: the target's, or 32)")};
};
} // namespace

static InterpreterFlagSet &getInterpreterFlagSet() {
  static InterpreterFlagSet flags;
  return flags;
}

void cg::registerInterpreterFlags() { getInterpreterFlagSet(); }

llvm::Expected<interp::Options> cg::getInterpreterFlags() {
  constexpr uint64_t hugeBudget = uint64_t{1} << 60;
  const auto &[maxSteps, maxMemory, subgroupSize] = getInterpreterFlagSet();
  if (subgroupSize.getNumOccurrences() &&
      (!llvm::isPowerOf2_32(subgroupSize) || subgroupSize > 128))
    return llvm::createStringError(
        "--subgroup-size takes a power of two up to 128");
  interp::Options options;
  options.maxSteps = std::min<uint64_t>(maxSteps, hugeBudget);
  options.maxBytes = std::min<uint64_t>(maxMemory, hugeBudget >> 20) << 20;
  options.subgroupSize = subgroupSize;
  return options;
}
