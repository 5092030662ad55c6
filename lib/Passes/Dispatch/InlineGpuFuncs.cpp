#include "Passes.h"

#include "Passes/Kernel/Buffers.h"

namespace cg {
#define GEN_PASS_DEF_INLINEGPUFUNCSPASS
#include "Passes/Dispatch/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

/// Whether `module` has kernels, and nothing that a backend has lowered.
static bool isBeforeLowering(gpu::GPUModuleOp module) {
  return llvm::any_of(
             module.getOps<gpu::GPUFuncOp>(),
             [](gpu::GPUFuncOp function) { return function.isKernel(); }) &&
         llvm::all_of(module.getOps(), [](Operation &op) {
           auto function = dyn_cast<gpu::GPUFuncOp>(op);
           return function ? function.isKernel()
                           : isa<func::FuncOp, memref::GlobalOp>(op);
         });
}

/// Moves the functions and globals that the kernels use to the top, from where
/// outlining copies them back.
static void liftHelpers(gpu::GPUModuleOp module, SymbolTable &top) {
  SymbolTable own(module);
  auto helpers = llvm::to_vector(llvm::make_pointer_range(module.getOps()));
  llvm::erase_if(helpers, llvm::IsaPred<gpu::GPUFuncOp>);
  for (Operation *helper : helpers)
    if (top.lookup(SymbolTable::getSymbolName(helper)))
      (void)own.renameToUnique(helper, {&top});
  for (Operation *helper : helpers) {
    SymbolTable::setSymbolVisibility(helper, SymbolTable::Visibility::Private);
    helper->moveBefore(module);
    top.insert(helper);
  }
}

/// Makes `launch`, whose body is still empty, do what `kernel` does.
static void copyKernel(gpu::GPUFuncOp kernel, ValueRange operands,
                       gpu::LaunchOp launch) {
  Region &body = launch.getBody();
  IRMapping mapping;
  mapping.map(kernel.getArguments().take_front(operands.size()), operands);
  for (BlockArgument buffer : kernel.getWorkgroupAttributions())
    mapping.map(buffer, launch.addWorkgroupAttribution(buffer.getType(),
                                                       buffer.getLoc()));
  for (BlockArgument buffer : kernel.getPrivateAttributions())
    mapping.map(buffer, launch.addPrivateAttribution(buffer.getType(),
                                                     buffer.getLoc()));
  kernel.getBody().cloneInto(&body, mapping);
  Block *entry = mapping.lookup(&kernel.front());
  body.front().getOperations().splice(body.front().end(),
                                      entry->getOperations());
  entry->erase();
  for (auto exit : llvm::to_vector(body.getOps<gpu::ReturnOp>()))
    IRRewriter(exit).replaceOpWithNewOp<gpu::TerminatorOp>(exit);
  launch.setFunction(kernel.getName());
}

static void inlineKernel(gpu::LaunchFuncOp call, gpu::GPUFuncOp kernel) {
  OpBuilder builder(call);
  gpu::KernelDim3 grid = call.getGridSizeOperandValues();
  gpu::KernelDim3 block = call.getBlockSizeOperandValues();
  auto toIndex = [&](Value size) {
    return getValueOrCreateCastToIndexLike(builder, call.getLoc(),
                                           builder.getIndexType(), size);
  };
  auto launch = gpu::LaunchOp::create(
      builder, kernel.getLoc(), toIndex(grid.x), toIndex(grid.y),
      toIndex(grid.z), toIndex(block.x), toIndex(block.y), toIndex(block.z),
      call.getDynamicSharedMemorySize(),
      call.getAsyncToken() ? call.getAsyncToken().getType() : nullptr,
      call.getAsyncDependencies());
  copyKernel(kernel, call.getKernelOperands(), launch);
  call->replaceAllUsesWith(launch);
  call.erase();
}

/// Whether `kernel` holds one of `Ops` that asks about `axis`.
template <typename... Ops>
static bool asksAbout(gpu::GPUFuncOp kernel, gpu::Dimension axis) {
  return anyOp(kernel, [&](Operation *op) {
    return isa<Ops...>(op) &&
           op->getAttrOfType<gpu::DimensionAttr>("dimension").getValue() ==
               axis;
  });
}

/// An entry function for a kernel that nothing launches. A size that the kernel
/// depends on and does not state is a further argument.
static func::FuncOp createEntry(gpu::GPUFuncOp kernel) {
  Location loc = kernel.getLoc();
  auto entry =
      func::FuncOp::create(loc, kernel.getName(), kernel.getFunctionType());
  OpBuilder builder = OpBuilder::atBlockBegin(entry.addEntryBlock());
  SmallVector<Value> operands(entry.getArguments()), sizes;
  auto addSizes = [&](DenseI32ArrayAttr known, auto isNeeded) {
    for (unsigned axis = 0; axis < 3; ++axis) {
      if (!known && isNeeded(kernel, gpu::Dimension(axis)))
        sizes.push_back(entry.front().addArgument(builder.getIndexType(), loc));
      else
        sizes.push_back(arith::ConstantIndexOp::create(
            builder, loc, known ? known[axis] : 1));
    }
  };
  addSizes(kernel.getKnownGridSizeAttr(),
           asksAbout<gpu::BlockIdOp, gpu::GridDimOp, gpu::GlobalIdOp>);
  addSizes(kernel.getKnownBlockSizeAttr(),
           asksAbout<gpu::ThreadIdOp, gpu::BlockDimOp, gpu::GlobalIdOp>);
  copyKernel(kernel, operands,
             gpu::LaunchOp::create(builder, loc, sizes[0], sizes[1], sizes[2],
                                   sizes[3], sizes[4], sizes[5]));
  func::ReturnOp::create(builder, loc);
  updateFunctionType(entry);
  return entry;
}

namespace {
struct InlineGpuFuncs final : cg::impl::InlineGpuFuncsPassBase<InlineGpuFuncs> {
  void runOnOperation() override {
    SymbolTable top(getOperation());
    DenseMap<Attribute, SmallVector<gpu::LaunchFuncOp>> calls;
    DenseSet<Attribute> onClusters;
    getOperation().walk([&](gpu::LaunchFuncOp call) {
      calls[call.getKernel()].push_back(call);
      if (call.hasClusterSize())
        onClusters.insert(call.getKernelModuleName());
    });
    SmallVector<func::FuncOp> entries;
    for (auto module :
         llvm::to_vector(getOperation().getOps<gpu::GPUModuleOp>())) {
      if (!isBeforeLowering(module) ||
          onClusters.contains(module.getNameAttr()))
        continue;
      liftHelpers(module, top);
      for (auto kernel : module.getOps<gpu::GPUFuncOp>()) {
        auto found = calls.find(
            SymbolRefAttr::get(module.getNameAttr(),
                               FlatSymbolRefAttr::get(kernel.getNameAttr())));
        if (found == calls.end()) {
          // Beside a program, a kernel that is not launched is dead.
          if (calls.empty())
            entries.push_back(createEntry(kernel));
          continue;
        }
        for (gpu::LaunchFuncOp call : found->second)
          inlineKernel(call, kernel);
      }
      top.erase(module);
    }
    for (func::FuncOp entry : entries)
      top.insert(entry);
  }
};
} // namespace
