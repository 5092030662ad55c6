// One object of a gpu.binary, as the metrics and --emit read it. The first
// byte says what it claims to be: `p` PTX, `a` AMD assembly, `h` a code object,
// and otherwise a cubin. SPIR-V is known by its magic number.

#include "Analysis/Limits.h"
#include "Analysis/Metrics.h"
#include "Emit/KernelBinaries.h"
#include "Target.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

using namespace cg;
using namespace cg::fuzz;
using namespace mlir;

/// A context keeps each object, and making one is slow: so it serves for a
/// while.
static MLIRContext &getContext() {
  constexpr unsigned usesOfOne = 1000;
  static std::optional<MLIRContext> context;
  static unsigned uses = 0;
  if (uses++ % usesOfOne == 0)
    context.emplace(MLIRContext::Threading::DISABLED)
        .loadDialect<gpu::GPUDialect, NVVM::NVVMDialect, ROCDL::ROCDLDialect>();
  return *context;
}

static OwningOpRef<gpu::BinaryOp> makeBinary(char kind, StringRef bytes) {
  MLIRContext &context = getContext();
  OpBuilder builder(&context);
  Attribute target = NVVM::NVVMTargetAttr::get(&context);
  if (kind == 'a' || kind == 'h')
    target = ROCDL::ROCDLTargetAttr::get(&context, /*optLevel=*/2,
                                         "amdgcn-amd-amdhsa", "gfx942");
  Attribute object = gpu::ObjectAttr::get(
      target,
      kind == 'p' || kind == 'a' ? gpu::CompilationTarget::Assembly
                                 : gpu::CompilationTarget::Binary,
      builder.getStringAttr(bytes), nullptr, nullptr);
  return gpu::BinaryOp::create(builder, builder.getUnknownLoc(), "b", nullptr,
                               builder.getArrayAttr(object));
}

static bool tryBinary(StringRef bytes) {
  // The reader of bitcode is LLVM's alone.
  if (bytes.empty() || bytes.drop_front().starts_with("BC"))
    return false;
  OwningOpRef<gpu::BinaryOp> binary = makeBinary(bytes[0], bytes.drop_front());
  std::vector<analysis::Profile> profiles = analysis::profileKernels(*binary);
  for (const analysis::Profile &profile : profiles) {
    analysis::findExceededLimits(profile);
    for (const analysis::Metric &metric : analysis::getMetrics())
      require(metric.measure(profile).value_or(0) >= 0,
              metric.name + " is not negative");
  }
  if (bytes[0] != 'a' && !profiles.empty())
    if (FailureOr<KernelModule> module = getKernelModule(*binary);
        succeeded(module))
      countParameters(*module, profiles.front().kernel.symbol);
  return !analysis::getAssembly(*binary).empty() && !profiles.empty();
}

static const fuzz::Target binaryTarget(tryBinary);
