// Launches, ids and host-side memory. Asynchronous ops run at once.

#include "Interpreter/Core/Aggregates.h"
#include "Interpreter/Lowered/Descriptors.h"
#include "Interpreter/Lowered/Lanes.h"
#include "Interpreter/Nvidia/FrontEnds.h"
#include "Interpreter/Spirv/SpirvOps.h"
#include "Ops.h"
#include "ParallelLoop.h"
#include "Views.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace cg::interp {

/// Fails if the launch contradicts a size that the kernel was compiled for.
static bool checkKnownSize(Thread &t, ArrayRef<int32_t> known,
                           const Dim3 &actual, StringRef what) {
  if (known.empty() || llvm::equal(known, actual))
    return true;
  return t.fail(FailureKind::InvalidOperation,
                "the kernel is compiled for a " + what + " of " +
                    formatShape(Indices(known.begin(), known.end())) +
                    ", not " + formatShape(actual));
}

/// Whether `op` gives a pointer that `mayWrite` cannot follow to its buffer.
static bool findsPointer(Operation *op) {
  if (startsBulkStore(op))
    return true;
  if (auto cast = dyn_cast<LLVM::IntToPtrOp>(op))
    return !matchPattern(cast.getArg(), m_Constant());
  return llvm::any_of(op->getResultTypes(), holdsPointers) &&
         !isa<LLVM::AllocaOp>(op) && !isMemoryEffectFree(op);
}

/// `inner` are the values by which `kernel` knows what is in `places`.
template <typename Op>
static void emitLaunch(Decoder &d, Op op, Operation *kernel,
                       const Places &places, ValueRange inner) {
  SmallVector<bool> written;
  for (Value value : inner)
    written.push_back((isa<BaseMemRefType>(value.getType()) ||
                       holdsPointers(value.getType())) &&
                      mayWrite(value, kernel));
  gpu::KernelDim3 grid = op.getGridSizeOperandValues();
  gpu::KernelDim3 block = op.getBlockSizeOperandValues();
  Regs sizes = d.regs({grid.x, grid.y, grid.z, block.x, block.y, block.z});
  Value sharedBytes = op.getDynamicSharedMemorySize();
  sizes.push_back(sharedBytes ? d.reg(sharedBytes) : d.constant(0));
  for (Value size :
       {op.getClusterSizeX(), op.getClusterSizeY(), op.getClusterSizeZ()})
    sizes.push_back(size ? d.reg(size) : d.constant(1));
  bool hasMbarriers = mayReach(kernel, usesMbarrier);
  bool findsPointers = mayReach(kernel, findsPointer);
  ArrayRef<int32_t> knownGrid, knownBlock;
  if (auto function = dyn_cast<gpu::GPUFuncOp>(kernel)) {
    knownGrid = function.getKnownGridSize().value_or(knownGrid);
    knownBlock = function.getKnownBlockSize().value_or(knownBlock);
  }
  if (auto size =
          kernel->getAttrOfType<DenseI32ArrayAttr>("gpu.known_grid_size"))
    knownGrid = size;
  if (auto size =
          kernel->getAttrOfType<DenseI32ArrayAttr>("gpu.known_block_size"))
    knownBlock = size;

  d.emit([=, code = d.getFunction(kernel)](Thread &t) {
    Indices n;
    if (!t.readIndices(sizes, n))
      return false;
    Launch launch{code,
                  places,
                  written,
                  {n[0], n[1], n[2]},
                  {n[3], n[4], n[5]},
                  n[6],
                  {n[7], n[8], n[9]},
                  hasMbarriers,
                  findsPointers};
    return checkKnownSize(t, knownGrid, launch.gridSize, "grid") &&
           checkKnownSize(t, knownBlock, launch.workgroupSize, "workgroup") &&
           runLaunch(t, launch);
  });
}

static void decodeLaunch(Decoder &d, gpu::LaunchOp op) {
  SmallVector<Value> captures = getCaptures(op);
  emitLaunch(d, op, op, d.places(captures), captures);
}

static void emitLoweredLaunch(Decoder &d, gpu::LaunchFuncOp op,
                              LLVM::LLVMFuncOp kernel) {
  std::optional<Places> places =
      emitLowering(d, op.getKernelOperands(), kernel.getArgumentTypes());
  if (!places)
    return d.emitUnsupported("with these arguments for an 'llvm.func'");
  emitLaunch(d, op, kernel, *places, kernel.getArguments());
}

static void decodeLaunchFunc(Decoder &d, gpu::LaunchFuncOp op) {
  if (emitSpirvLaunch(d, op))
    return;
  Operation *symbol = SymbolTable::lookupNearestSymbolFrom(op, op.getKernel());
  if (auto lowered = dyn_cast_if_present<LLVM::LLVMFuncOp>(symbol);
      lowered && !lowered.isExternal())
    return emitLoweredLaunch(d, op, lowered);
  auto kernel = dyn_cast_if_present<gpu::GPUFuncOp>(symbol);
  if (!kernel)
    return d.emitUnsupported(
        "of a kernel that is no 'gpu.func' or 'llvm.func'");
  emitLaunch(d, op, kernel, d.places(op.getKernelOperands()),
             kernel.getArguments().take_front(op.getNumKernelOperands()));
}

static bool requireKernel(Thread &t) {
  return t.workgroup || t.fail(FailureKind::Unsupported,
                               "'" + t.pc->op->getName().getStringRef() +
                                   "' outside a kernel");
}

static OpTable::Handler querying(IdQuery query) {
  return [=](Decoder &d, Operation *op) {
    auto attr = op->getAttrOfType<gpu::DimensionAttr>("dimension");
    emitIdQuery(d, op, query,
                attr ? static_cast<unsigned>(attr.getValue()) : 0);
  };
}

static void addGpuIdOps(OpTable &table) {
  table.addAll<gpu::ThreadIdOp>(querying(ids::thread));
  table.addAll<gpu::BlockDimOp>(querying(ids::workgroupSize));
  table.addAll<gpu::BlockIdOp>(querying(ids::workgroup));
  table.addAll<gpu::GridDimOp>(querying(ids::gridSize));
  table.addAll<gpu::GlobalIdOp>(querying([](const Thread &t, unsigned dim) {
    return ids::workgroup(t, dim) * ids::workgroupSize(t, dim) +
           ids::thread(t, dim);
  }));
  table.addAll<gpu::LaneIdOp>(querying(ids::lane));
  table.addAll<gpu::SubgroupIdOp>(querying([](const Thread &t, unsigned) {
    return t.linearId / t.machine.subgroupSize;
  }));
  table.addAll<gpu::SubgroupSizeOp>(querying(ids::subgroupSize));
  table.addAll<gpu::NumSubgroupsOp>(querying([](const Thread &t, unsigned) {
    return llvm::divideCeilSigned(t.workgroup->getThreadCount(),
                                  t.machine.subgroupSize);
  }));
}

static void addClusterIdOps(OpTable &table) {
  table.addAll<gpu::ClusterDimBlocksOp>(querying(ids::clusterSize));
  table.addAll<gpu::ClusterIdOp>(querying(ids::cluster));
  table.addAll<gpu::ClusterBlockIdOp>(querying(ids::workgroupInCluster));
  table.addAll<gpu::ClusterDimOp>(querying(ids::clusterCount));
}

static void decodeDynamicSharedMemory(Decoder &d,
                                      gpu::DynamicSharedMemoryOp op) {
  d.emit([result = d.view(op)](Thread &t) {
    return requireKernel(t) &&
           getSharedBuffer(t, &t.worker, t[result], ElementLayout(),
                           t.workgroup->launch.dynamicSharedBytes);
  });
}

static void decodeGpuAlloc(Decoder &d, gpu::AllocOp op) {
  if (!op.getType().getLayout().isIdentity())
    return d.emitUnsupported("with a layout");
  emitAllocation(d, op.getMemref(),
                 d.sizes(op.getType().getShape(), op.getDynamicSizes()),
                 Storage::Heap);
}

static void decodeGpuDealloc(Decoder &d, gpu::DeallocOp op) {
  emitDeallocation(d, op.getMemref());
}

static void decodeMemcpy(Decoder &d, gpu::MemcpyOp op) {
  emitViewCopy(d, d.view(op.getSrc()), d.view(op.getDst()));
}

static void decodeMemset(Decoder &d, gpu::MemsetOp op) {
  emitFill(d, d.view(op.getDst()), d.reg(op.getValue()));
}

void addGpuOps(OpTable &table) {
  table.addExit(gpu::ReturnOp::getOperationName());
  table.addExit(gpu::TerminatorOp::getOperationName());
  table.add(decodeDynamicSharedMemory, decodeGpuAlloc, decodeGpuDealloc,
            decodeLaunch, decodeLaunchFunc, decodeMemcpy, decodeMemset);
  table.addAll<gpu::HostRegisterOp, gpu::HostUnregisterOp,
               gpu::SetDefaultDeviceOp, gpu::WaitOp>(
      [](Decoder &, Operation *) {});
  addGpuIdOps(table);
  addClusterIdOps(table);
}

} // namespace cg::interp
