#include "Passes/Vulkan/Passes.h"

#include "Capabilities.h"
#include "Memory.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "Passes/Vulkan/Integers/Indices.h"
#include "Passes/Vulkan/Integers/Ranges.h"
#include "Passes/Vulkan/Integers/WideIntegers.h"
#include "Patterns.h"
#include "Runtime/Spirv.h"
#include "Threads.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"

namespace cg {
#define GEN_PASS_DEF_CONVERTTOSPIRVPASS
#include "Passes/Vulkan/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

static bool usesMatrices(gpu::GPUModuleOp module) {
  return containsOp<gpu::SubgroupMmaLoadMatrixOp,
                    gpu::SubgroupMmaStoreMatrixOp>(module);
}

static LogicalResult checkConvertible(gpu::GPUFuncOp kernel,
                                      const Target &target) {
  if (!kernel.getKnownBlockSize())
    return emitError(kernel.getLoc())
           << "kernel '" << kernel.getName()
           << "' needs a constant workgroup size for Vulkan";
  for (Value argument : kernel.getArguments())
    if (auto type = dyn_cast<MemRefType>(argument.getType());
        type && type.hasStaticShape() &&
        type.getNumElements() > maxSpirvBufferElements)
      return emitError(kernel.getLoc())
             << "kernel '" << kernel.getName() << "' takes a buffer of "
             << type.getNumElements() << " elements, and Vulkan addresses "
             << maxSpirvBufferElements;
  WalkResult result = kernel.walk([&](Operation *op) -> WalkResult {
    if (isa<gpu::SubgroupMmaLoadMatrixOp, gpu::SubgroupMmaStoreMatrixOp>(op) &&
        !target.matrixUnit)
      return emitError(op->getLoc())
             << target.arch << " has no cooperative matrices";
    if (isa<memref::GenericAtomicRMWOp>(op) && !target.hasWideTypes &&
        getByteSize(op->getResult(0).getType()) > 4)
      return emitError(op->getLoc())
             << target.arch << " has no atomics of 64 bits";
    // A constant may have lost its location, which its user still has.
    bool isConstant = op->hasTrait<OpTrait::ConstantLike>();
    for (Type type :
         llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
      if (type = getElementTypeOrSelf(type);
          !isConstant && type.isIntOrFloat() && !getRegisterType(type, target))
        return emitError(op->getLoc()) << target.arch << " has no " << type;
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

/// Whether `scalar` is an index that the launcher passes in 32 bits.
static bool isNarrowIndex(Value scalar) {
  return getDeclaredRange(scalar) && Ranges().fitsSigned(scalar);
}

static LogicalResult lowerPushConstants(EntryInterface &interface) {
  SmallVector<Value> scalars = llvm::filter_to_vector(
      ValueRange(interface.kernel.getArguments()),
      [](Value argument) { return !isa<BaseMemRefType>(argument.getType()); });
  if (scalars.empty())
    return success();
  RegisterWriter out = interface.atStart();
  SmallVector<Type> members;
  SmallVector<uint32_t> offsets;
  uint32_t end = 0;
  for (Value scalar : scalars) {
    Type held = getRegisterType(scalar.getType(), interface.target);
    if (!held)
      return emitError(scalar.getLoc())
             << "a " << scalar.getType() << " cannot be a push constant on "
             << interface.target.arch;
    uint32_t bytes =
        isNarrowIndex(scalar) ? 4 : std::max<int64_t>(getByteSize(held), 4);
    members.push_back(bytes == 8 ? held : out.getI32Type());
    end = offsets.emplace_back(llvm::alignTo(end, bytes)) + bytes;
  }
  Value block = out.make<spirv::AddressOfOp>(
      interface.declare("constants", getBlockType(members, offsets),
                        spirv::StorageClass::PushConstant));
  for (auto [index, scalar] : llvm::enumerate(scalars)) {
    Value value = out.make<spirv::LoadOp>(
        out.make<spirv::AccessChainOp>(block, out.word(index)));
    if (isNarrowIndex(scalar)) {
      scalar.replaceAllUsesWith(castInteger(out, value, scalar.getType()));
      continue;
    }
    if (value.getType().isInteger(32))
      value = out.unpack(value, scalar.getType(), 1).front();
    replaceByRegisters(out, scalar, value);
  }
  return success();
}

static void lowerVectorBitcast(vector::BitCastOp op, const Target &target) {
  Type source = op.getSourceVectorType().getElementType();
  VectorType type = op.getResultVectorType();
  if (source.isInteger(1) || type.getElementType().isInteger(1))
    return;
  RegisterWriter out({op.getLoc(), op}, target);
  RegisterWriter::Values words =
      out.pack(getRegisters(out, op.getSource()), source);
  replaceByRegisters(
      out, op, out.unpack(words, type.getElementType(), type.getNumElements()));
}

static void lowerBarriers(EntryInterface &interface, bool coversBuffers) {
  using enum spirv::MemorySemantics;
  spirv::MemorySemantics semantics = AcquireRelease | WorkgroupMemory;
  if (coversBuffers)
    semantics = semantics | UniformMemory;
  if (interface.hasVulkanMemoryModel())
    semantics = semantics | MakeAvailable | MakeVisible;
  interface.kernel.walk([&](gpu::BarrierOp op) {
    IRRewriter(op).replaceOpWithNewOp<spirv::ControlBarrierOp>(
        op, spirv::Scope::Workgroup, spirv::Scope::Workgroup, semantics);
  });
}

/// Spares an id or a size that is only used in 32 bits the way through 64.
static void skipWidening(arith::IndexCastOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  if (op.getType().isInteger(32))
    op.replaceAllUsesWith(castInteger(builder, op.getIn(), op.getType()));
}

/// Rewrites all that a kernel does with its arguments, its ids and memory.
static LogicalResult lowerInterface(EntryInterface &interface,
                                    std::optional<SubgroupNeed> subgroups) {
  gpu::GPUFuncOp kernel = interface.kernel;
  unsigned bindings = 0;
  bool passesMessages = false;
  for (KernelBuffer &buffer : findBuffers(kernel)) {
    auto argument = dyn_cast<BlockArgument>(buffer.root);
    bool isBound = argument && argument.getArgNumber() <
                                   kernel.getFunctionType().getNumInputs();
    passesMessages |= isBound && mayCarryMessages(buffer, kernel);
    lowerBuffer(interface, buffer,
                isBound ? std::optional(bindings++) : std::nullopt);
  }
  kernel.walk(
      [&](vector::BitCastOp op) { lowerVectorBitcast(op, interface.target); });
  lowerBarriers(interface, passesMessages);
  kernel.walk([](memref::DeallocOp op) {
    if (isSharedMemory(op.getMemref()))
      op.erase();
  });
  if (failed(lowerPushConstants(interface)))
    return failure();
  lowerThreadOps(interface, subgroups);
  kernel.walk(skipWidening);
  eraseDeadOps(kernel);
  for (Value argument : kernel.getArguments())
    for (Operation *user : argument.getUsers())
      return emitError(user->getLoc())
             << "failed to legalize operation '" << user->getName()
             << "': SPIR-V cannot use a buffer in this way";
  return success();
}

/// Moves the body of `kernel` to a function of no arguments.
static spirv::FuncOp moveToFunction(gpu::GPUFuncOp kernel) {
  OpBuilder builder(kernel);
  auto function =
      spirv::FuncOp::create(builder, kernel.getLoc(), kernel.getName(),
                            builder.getFunctionType({}, {}));
  function.getBody().takeBody(kernel.getBody());
  function.front().eraseArguments(0, function.front().getNumArguments());
  function->setAttr(spirv::getEntryPointABIAttrName(),
                    spirv::getEntryPointABIAttr(builder.getContext(),
                                                *kernel.getKnownBlockSize()));
  kernel.erase();
  return function;
}

/// A driver may otherwise fuse or reorder what the IR keeps apart, and drop a
/// conversion to a narrower type and back.
static void forbidContraction(Operation *op) {
  if (isa<spirv::FAddOp, spirv::FSubOp, spirv::FMulOp, spirv::FConvertOp>(op))
    op->setAttr("no_contraction", UnitAttr::get(op->getContext()));
}

/// Without these modes a driver may assume that there is no NaN, infinity or
/// negative zero, round either way, and flush subnormals.
static void declareFloatControls(OpBuilder &builder, spirv::FuncOp function,
                                 const Target &target) {
  using enum spirv::ExecutionMode;
  std::set<int32_t> widths;
  function.walk([&](Operation *op) {
    for (Type type : op->getResultTypes()) {
      auto composite = dyn_cast<spirv::CompositeType>(type);
      if (auto real = dyn_cast<FloatType>(
              composite ? composite.getElementType(0) : type))
        widths.insert(int32_t(real.getWidth()));
    }
  });
  for (int32_t width : widths)
    for (spirv::ExecutionMode mode :
         {SignedZeroInfNanPreserve, RoundingModeRTE, DenormPreserve})
      if (mode != DenormPreserve || target.denormPreserveWidths & width)
        spirv::ExecutionModeOp::create(builder, function.getLoc(), function,
                                       mode, ArrayRef(width));
}

static void declareEntryPoint(spirv::FuncOp function, const Target &target) {
  SetVector<Attribute> variables;
  function.walk(
      [&](spirv::AddressOfOp op) { variables.insert(op.getVariableAttr()); });
  OpBuilder builder = OpBuilder::atBlockEnd(function->getBlock());
  spirv::EntryPointOp::create(builder, function.getLoc(),
                              spirv::ExecutionModel::GLCompute, function,
                              variables.getArrayRef());
  spirv::ExecutionModeOp::create(
      builder, function.getLoc(), function, spirv::ExecutionMode::LocalSize,
      spirv::lookupLocalWorkGroupSize(function).asArrayRef());
  declareFloatControls(builder, function, target);
  function->removeAttr(spirv::getEntryPointABIAttrName());
}

static LogicalResult convertModule(gpu::GPUModuleOp module,
                                   const Target &target) {
  SmallVector<gpu::GPUFuncOp> kernels = llvm::filter_to_vector(
      module.getOps<gpu::GPUFuncOp>(),
      [](gpu::GPUFuncOp function) { return function.isKernel(); });
  if (kernels.empty())
    return success();
  if (failed(emulateWideIntegers(module, target)) ||
      !llvm::all_of(kernels, [&](gpu::GPUFuncOp kernel) {
        return succeeded(checkConvertible(kernel, target));
      }))
    return failure();
  std::optional<SubgroupNeed> subgroups = findSubgroupNeed(module, target);
  spirv::TargetEnvAttr environment =
      getEnvironment(module.getContext(), target, subgroups);
  OpBuilder builder = OpBuilder::atBlockEnd(module.getBody());
  auto converted = spirv::ModuleOp::create(
      builder, module.getLoc(), spirv::AddressingModel::Logical,
      usesMatrices(module) ? spirv::MemoryModel::Vulkan
                           : spirv::MemoryModel::GLSL450);
  for (gpu::GPUFuncOp kernel : kernels) {
    // A launch has to find its kernel's signature.
    auto declaration = func::FuncOp::create(
        builder, kernel.getLoc(), kernel.getName(), kernel.getFunctionType());
    declaration.setPrivate();
    declaration->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                         builder.getUnitAttr());
    kernel->moveBefore(converted.getBody(), converted.getBody()->end());
    EntryInterface interface(converted, kernel, target);
    if (failed(lowerInterface(interface, subgroups)))
      return failure();
    moveToFunction(kernel);
  }
  if (failed(convertScalarOps(converted, environment, target)))
    return failure();
  converted.walk(forbidContraction);
  for (spirv::FuncOp function :
       llvm::to_vector(converted.getOps<spirv::FuncOp>()))
    declareEntryPoint(function, target);
  spirv::TargetEnvAttr needs = getNeeds(converted, environment);
  converted.setVceTripleAttr(needs.getTripleAttr());
  module.setTargetsAttr(builder.getArrayAttr(needs));
  return success();
}

namespace {
struct ConvertToSpirv final : cg::impl::ConvertToSpirvPassBase<ConvertToSpirv> {
  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    if (!target || failed(convertModule(getOperation(), *target)))
      signalPassFailure();
  }
};
} // namespace
