#include "Metrics.h"

#include "Dialect/Unread.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace cg;
using namespace cg::analysis;

/// The sum over the instructions of what `weigh` gives for each.
static MetricValue sumOver(const Profile &profile,
                           function_ref<int64_t(const Instruction &)> weigh) {
  if (!profile.instructions)
    return std::nullopt;
  int64_t sum = 0;
  for (const Instruction &instruction : *profile.instructions)
    sum += weigh(instruction);
  return sum;
}

static MetricValue countOps(const Profile &profile) {
  return sumOver(profile, [](const Instruction &) { return 1; });
}

template <Instruction::Kind kind>
static MetricValue countKind(const Profile &profile) {
  return sumOver(profile, [](const Instruction &i) { return i.kind == kind; });
}

template <Instruction::Kind kind, MemorySpace space>
static MetricValue countAccesses(const Profile &profile) {
  return sumOver(profile, [](const Instruction &i) {
    return i.kind == kind && i.space == space;
  });
}

template <bool onlyInLoops>
static MetricValue countIndexOps(const Profile &profile) {
  return sumOver(profile, [](const Instruction &i) {
    bool counts = i.kind == Instruction::Index && (i.isInLoop || !onlyInLoops);
    return counts ? i.operations : 0;
  });
}

/// The first, by `Order`, of the known widths of the global accesses.
template <Instruction::Kind kind, typename Order>
static MetricValue findWidth(const Profile &profile) {
  MetricValue width;
  if (profile.instructions)
    for (const Instruction &i : *profile.instructions)
      if (i.kind == kind && i.space == MemorySpace::Global && i.bytes != 0 &&
          (!width || Order()(i.bytes, *width)))
        width = i.bytes;
  return width;
}

template <MemorySpace space>
static MetricValue sumBytes(const Profile &profile) {
  int64_t bytes = 0;
  for (const Allocation &allocation : profile.allocations) {
    if (allocation.space != space)
      continue;
    if (allocation.isOfLaunch && !allocation.bytes)
      return std::nullopt;
    bytes += allocation.bytes.value_or(0);
  }
  return bytes;
}

static MetricValue countDynamicShapes(const Profile &profile) {
  return profile.dynamicValues ? MetricValue(profile.dynamicValues->size())
                               : std::nullopt;
}

template <Extents Profile::*extents>
static MetricValue multiplyExtents(const Profile &profile) {
  MetricValue product = 1;
  for (MetricValue extent : profile.*extents)
    product =
        product && extent ? llvm::checkedMul(*product, *extent) : std::nullopt;
  return product;
}

template <MetricValue Profile::*field>
static MetricValue readField(const Profile &profile) {
  return profile.*field;
}

using enum Metric::Basis;
static constexpr Metric metricTable[] = {
    {"ops", "Ops, or instructions once serialized", countOps, Form},
    {"dynamic-shapes", "Values with a dynamic shape", countDynamicShapes, Form},
    {"workgroups", "Workgroups in the launch",
     multiplyExtents<&Profile::workgroupCount>, Form},
    {"threads", "Threads in a workgroup",
     multiplyExtents<&Profile::workgroupSize>, Form},
    {"shared-bytes", "Shared memory of a workgroup",
     sumBytes<MemorySpace::Shared>, Buffers},
    {"private-bytes", "Arrays on a thread's stack",
     sumBytes<MemorySpace::Private>, Buffers},
    {"heap-bytes", "Buffers from memref.alloc in global memory",
     sumBytes<MemorySpace::Global>, Buffers},
    {"matrix-ops", "Matrix instructions: mma, MFMA, WMMA, cooperative matrix",
     countKind<Instruction::Matrix>, Operations},
    {"float-ops", "Other floating-point arithmetic",
     countKind<Instruction::Float>, Operations},
    {"index-ops", "Scalar integer and address arithmetic", countIndexOps<false>,
     Operations},
    {"loop-index-ops", "Scalar integer and address arithmetic inside loops",
     countIndexOps<true>, Operations},
    {"branches", "Conditional branches and loops",
     countKind<Instruction::Branch>},
    {"barriers", "Workgroup barriers", countKind<Instruction::Barrier>},
    {"global-loads", "Loads from global memory",
     countAccesses<Instruction::Load, MemorySpace::Global>},
    {"global-stores", "Stores to global memory",
     countAccesses<Instruction::Store, MemorySpace::Global>},
    {"shared-loads", "Loads from shared memory",
     countAccesses<Instruction::Load, MemorySpace::Shared>},
    {"shared-stores", "Stores to shared memory",
     countAccesses<Instruction::Store, MemorySpace::Shared>},
    {"min-load-bytes", "The narrowest load from global memory",
     findWidth<Instruction::Load, std::less<>>},
    {"max-load-bytes", "The widest load from global memory",
     findWidth<Instruction::Load, std::greater<>>},
    {"min-store-bytes", "The narrowest store to global memory",
     findWidth<Instruction::Store, std::less<>>},
    {"max-store-bytes", "The widest store to global memory",
     findWidth<Instruction::Store, std::greater<>>},
    {"registers", "32-bit registers of a thread; on AMD, VGPRs and AGPRs",
     readField<&Profile::registers>, Form},
    {"scalar-registers", "SGPRs, on AMD", readField<&Profile::scalarRegisters>,
     Form},
    {"spill-bytes", "Stack of a thread that holds spilled registers",
     readField<&Profile::spillBytes>, Form},
    {"code-bytes", "Size of the machine code", readField<&Profile::codeBytes>,
     Form},
};

ArrayRef<Metric> cg::analysis::getMetrics() { return metricTable; }

llvm::Expected<const Metric &> cg::analysis::findMetric(StringRef name) {
  SmallVector<StringRef> names;
  for (const Metric &metric : metricTable) {
    if (metric.name == name)
      return metric;
    names.push_back(metric.name);
  }
  return llvm::createStringError("unknown metric '" + name +
                                 "'; expected one of " +
                                 llvm::join(names, ", "));
}

std::string Metric::explainUnknown(const Profile &profile) const {
  auto isValue = llvm::IsaPred<IntegerType, IndexType, FloatType, VectorType>;
  if (basis != Form && profile.instructions)
    for (const Instruction &i : *profile.instructions)
      if (i.kind == Instruction::Unknown &&
          (basis == Operations || !isMemoryEffectFree(i.op)) &&
          (basis != Buffers || !llvm::all_of(i.op->getResultTypes(), isValue)))
        return "nothing is known of '" +
               getWrittenName(i.op->getName().getStringRef()).str() + "'";
  return "";
}
