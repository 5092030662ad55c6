#include "Passes.h"

#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Transforms/RegionUtils.h"

namespace cg {
#define GEN_PASS_DEF_PREPAREKERNELARGUMENTSPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Rebuilds `buffer` inside `launch` from its base and the numbers of its
/// shape.
static void passAsBaseAndSizes(Value buffer, gpu::LaunchOp launch) {
  Location loc = buffer.getLoc();
  auto type = cast<MemRefType>(buffer.getType());
  OpBuilder builder(launch);
  auto metadata =
      memref::ExtractStridedMetadataOp::create(builder, loc, buffer);
  builder.setInsertionPointToStart(&launch.getBody().front());
  SmallVector<OpFoldResult> sizes = metadata.getConstifiedMixedSizes();
  SmallVector<OpFoldResult> steps = metadata.getConstifiedMixedStrides();
  // Vulkan has room for few scalars, and these follow from the sizes.
  if (type.getLayout().isIdentity())
    steps = memref::computeStridesIRBlock(loc, builder, sizes);
  Value rebuilt = memref::ReinterpretCastOp::create(
      builder, loc, type, metadata.getBaseBuffer(),
      metadata.getConstifiedMixedOffset(), sizes, steps);
  replaceAllUsesInRegionWith(buffer, rebuilt, launch.getBody());
}

/// PTX has no parameters of an odd width.
static void passWidened(Value scalar, gpu::LaunchOp launch) {
  unsigned width = scalar.getType().getIntOrFloatBitWidth();
  if (width == 1 || width > 64 || (width >= 8 && llvm::isPowerOf2_32(width)))
    return;
  ImplicitLocOpBuilder builder(scalar.getLoc(), launch);
  Value wide = arith::ExtSIOp::create(
      builder, builder.getIntegerType(width < 32 ? 32 : 64), scalar);
  builder.setInsertionPointToStart(&launch.getBody().front());
  replaceAllUsesInRegionWith(
      scalar, arith::TruncIOp::create(builder, scalar.getType(), wide),
      launch.getBody());
}

/// The conversion of a kernel's signature does not know tensor maps.
static void passAsPointer(Value map, gpu::LaunchOp launch) {
  ImplicitLocOpBuilder builder(map.getLoc(), launch);
  auto cast = [&](Value value, Type type) {
    return UnrealizedConversionCastOp::create(builder, type, value)
        .getResult(0);
  };
  Value pointer = cast(map, LLVM::LLVMPointerType::get(map.getContext()));
  builder.setInsertionPointToStart(&launch.getBody().front());
  replaceAllUsesInRegionWith(map, cast(pointer, map.getType()),
                             launch.getBody());
}

static std::string getKernelName(func::FuncOp function) {
  std::string name = function.getName().str();
  std::replace_if(
      name.begin(), name.end(), [](char c) { return !llvm::isAlnum(c); }, '_');
  return (name.empty() || llvm::isDigit(name.front()) ? "_" : "") + name;
}

static void prepareKernel(gpu::LaunchOp launch) {
  (void)sinkOperationsIntoLaunchOp(launch, [](Operation *op) {
    return op->hasTrait<OpTrait::ConstantLike>();
  });
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(launch.getBody(), captured);
  for (Value value : captured) {
    if (value.getType().isSignlessInteger())
      passWidened(value, launch);
    if (isa<nvgpu::TensorMapDescriptorType>(value.getType()))
      passAsPointer(value, launch);
    auto type = dyn_cast<MemRefType>(value.getType());
    // Upstream takes the strides of an empty buffer to be dynamic.
    if (type && type.isStrided() &&
        (!isStaticAndDense(value) || type.getNumElements() == 0))
      passAsBaseAndSizes(value, launch);
  }
  if (!launch.getFunction())
    launch.setFunction(getKernelName(launch->getParentOfType<func::FuncOp>()));
  if (!launch.getModule())
    launch.setModule((*launch.getFunction() + "_module").str());
}

namespace {
struct PrepareKernelArguments final
    : cg::impl::PrepareKernelArgumentsPassBase<PrepareKernelArguments> {
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registry.insert<LLVM::LLVMDialect>();
  }

  void runOnOperation() override {
    getOperation().walk(prepareKernel);
    eraseDeadOps(getOperation());
  }
};
} // namespace
