#include "Passes.h"

#include "CarriedBuffers.h"
#include "CarriedTensors.h"
#include "HostTensors.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "Passes/Plan/Inits.h"
#include "Passes/Preprocess/Producers.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"

namespace cg {
#define GEN_PASS_DEF_BUFFERIZEHOSTPASS
#include "Passes/Dispatch/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

using bufferization::ToBufferOp;
using bufferization::ToTensorOp;

/// The type that a buffer of any layout for `tensor` can be cast to.
static Type getAnyLayoutType(Type tensor) {
  return bufferization::getMemRefTypeWithFullyDynamicLayout(
      cast<TensorType>(tensor));
}

/// Turns the tensor arguments of `function` into read-only buffers, which
/// `builder` loads.
static void bufferizeArguments(OpBuilder &builder, func::FuncOp function,
                               function_ref<Type(Type)> getBufferType) {
  for (BlockArgument argument : function.getArguments()) {
    if (!isa<RankedTensorType>(argument.getType()))
      continue;
    argument.setType(getBufferType(argument.getType()));
    Value tensor = loadTensor(builder, argument.getLoc(), argument);
    argument.replaceAllUsesExcept(tensor, tensor.getDefiningOp());
    setAccess(function, argument.getArgNumber(), Access::Read);
  }
}

/// Has `launch` load `pad` from a view, if that pads one of its arguments.
static void convertToView(tensor::PadOp pad, gpu::LaunchOp launch) {
  auto load = pad.getSource().getDefiningOp<ToTensorOp>();
  if (!load || !isa<BlockArgument>(load.getBuffer()) ||
      !pad->hasAttr(CgDialect::onLoadAttrName) || !hasZeroBorder(pad))
    return;
  Value(load.getBuffer()).setType(getDenseType(load.getType()));
  OpBuilder builder(launch);
  Value view =
      PaddedViewOp::create(builder, pad.getLoc(), getDenseType(pad.getType()),
                           load.getBuffer(), pad.getStaticLow());
  builder.setInsertionPoint(pad);
  pad.replaceAllUsesWith(loadTensor(builder, pad.getLoc(), view));
}

/// Makes a function on tensors one that launches its body on buffers, with an
/// argument appended for each result.
static void convertToKernel(func::FuncOp function) {
  Block &body = function.front();
  Operation *exit = body.getTerminator();
  SmallVector<Operation *> ops =
      llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
  OpBuilder builder(exit);
  gpu::LaunchOp launch = createSerialLaunch(builder, function.getLoc());
  bufferizeArguments(builder, function, getAnyLayoutType);
  for (Operation *op : ops)
    op->moveBefore(launch.getBody().front().getTerminator());
  for (Value result : exit->getOperands()) {
    unsigned index = function.getNumArguments();
    (void)function.insertArgument(index, getDenseType(result.getType()), {},
                                  result.getLoc());
    setAccess(function, index, Access::Write);
    storeTensor(builder, result.getLoc(), result, function.getArgument(index))
        .setRestrict(true);
  }
  exit->setOperands({});
  launch.walk([&](tensor::PadOp pad) { convertToView(pad, launch); });
  // The kernel then survives a second run of the pipeline, with its name.
  function.setNoInline(true);
  updateFunctionType(function);

  // A gather needs single elements of its source, not a tensor of all of it.
  launch.walk([&](tensor::ExtractOp extract) {
    auto source = extract.getTensor().getDefiningOp<ToTensorOp>();
    if (!source)
      return;
    IRRewriter(extract).replaceOpWithNewOp<memref::LoadOp>(
        extract, source.getBuffer(), extract.getIndices());
  });
  eraseDeadOps(launch);
}

static func::CallOp convertToCall(DispatchOp dispatch, func::FuncOp kernel) {
  OpBuilder builder(dispatch);
  Location loc = dispatch.getLoc();
  SmallVector<Value> buffers;
  for (Value output : dispatch.getOutputs()) {
    MemRefType type = getDenseType(output.getType());
    SmallVector<Value> sizes;
    for (int64_t dim = 0; dim < type.getRank(); ++dim)
      if (type.isDynamicDim(dim))
        sizes.push_back(builder.createOrFold<tensor::DimOp>(loc, output, dim));
    buffers.push_back(memref::AllocOp::create(builder, loc, type, sizes));
  }
  SmallVector<Value> operands = dispatch.getInputs();
  for (auto [operand, type] : llvm::zip(operands, kernel.getArgumentTypes()))
    if (isa<RankedTensorType>(operand.getType()))
      operand = ToBufferOp::create(builder, loc, type, operand,
                                   /*read_only=*/true);
  llvm::append_range(operands, buffers);
  auto call = func::CallOp::create(builder, loc, dispatch.getCallee(),
                                   TypeRange(), operands);
  for (auto [result, buffer] : llvm::zip(dispatch.getResults(), buffers)) {
    Value tensor = loadTensor(builder, loc, buffer);
    tensor.getDefiningOp<ToTensorOp>().setWritable(true);
    result.replaceAllUsesWith(tensor);
  }
  dispatch.erase();
  return call;
}

/// Makes `result` dense memory that the caller owns.
static void ownResult(OpOperand &result, MemRefType type) {
  Value buffer = result.get();
  while (auto cast = buffer.getDefiningOp<memref::CastOp>())
    buffer = cast.getSource();
  OpBuilder builder(result.getOwner());
  Location loc = buffer.getLoc();
  if (!skipWholeViews(buffer).getDefiningOp<memref::AllocOp>()) {
    Value copy = memref::AllocOp::create(
        builder, loc, memref::getMixedSizes(builder, loc, buffer),
        type.getElementType());
    memref::CopyOp::create(builder, loc, buffer, copy);
    buffer = copy;
  }
  if (buffer.getType() != type)
    buffer = memref::CastOp::create(builder, loc, type, buffer);
  result.set(buffer);
}

/// A kernel that used a tensor of the host now loads it itself.
static void sinkLoadsIntoKernels(func::FuncOp host) {
  for (auto load : llvm::to_vector(host.getOps<ToTensorOp>()))
    for (OpOperand &use : llvm::make_early_inc_range(load->getUses())) {
      OpBuilder builder(use.getOwner());
      use.set(loadTensor(builder, load.getLoc(), load.getBuffer()));
    }
}

static LogicalResult
bufferizeHostBody(func::FuncOp host, bufferization::BufferizationState &state) {
  OpBuilder builder = OpBuilder::atBlockBegin(&host.front());
  bufferizeArguments(builder, host, getDenseType);
  SmallVector<std::pair<OpOperand *, MemRefType>> results;
  for (auto exit : host.getOps<func::ReturnOp>())
    for (OpOperand &result : exit->getOpOperands()) {
      Type type = result.get().getType();
      if (!isa<RankedTensorType>(type))
        continue;
      builder.setInsertionPoint(exit);
      result.set(ToBufferOp::create(builder, exit.getLoc(),
                                    getAnyLayoutType(type), result.get(),
                                    /*read_only=*/true));
      results.emplace_back(&result, getDenseType(type));
    }
  updateFunctionType(host);

  prepareCarriedTensors(host);
  readKeptInits(host);
  CarriedBuffers carried(host);

  bufferization::OneShotBufferizationOptions options;
  options.allowReturnAllocsFromLoops = true;
  options.opFilter.denyOperation([](Operation *op) {
    return op->getParentOfType<gpu::LaunchOp>() != nullptr;
  });
  if (failed(bufferization::runOneShotBufferize(host, options, state)))
    return failure();
  carried.settle();
  for (auto [result, type] : results)
    ownResult(*result, type);
  updateFunctionType(host);
  sinkLoadsIntoKernels(host);
  eraseDeadOps(host);
  return success();
}

/// Gives the callee the layouts of the buffers that `call` really passes. An
/// argument that is dense already may have to stay so.
static void refineLayouts(func::CallOp call, func::FuncOp callee) {
  for (auto [operand, argument] :
       llvm::zip(call->getOpOperands(), callee.getArguments())) {
    auto cast = operand.get().getDefiningOp<memref::CastOp>();
    auto type =
        cast ? dyn_cast<MemRefType>(cast.getSource().getType()) : nullptr;
    if (!type || type.getShape() != cast.getType().getShape() ||
        isStaticAndDense(argument))
      continue;
    operand.set(cast.getSource());
    argument.setType(type);
    if (cast->use_empty())
      cast.erase();
  }
  updateFunctionType(callee);
}

static LogicalResult checkNoTensorCalls(ModuleOp module) {
  WalkResult result = module.walk([](func::CallOp call) -> WalkResult {
    if (llvm::none_of(call.getOperandTypes(), llvm::IsaPred<TensorType>) &&
        llvm::none_of(call.getResultTypes(), llvm::IsaPred<TensorType>))
      return WalkResult::advance();
    return emitError(call.getLoc())
           << "the call of '" << call.getCallee()
           << "' passes tensors, and has to be inlined before this pass";
  });
  return failure(result.wasInterrupted());
}

namespace {
struct BufferizeHost final : cg::impl::BufferizeHostPassBase<BufferizeHost> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(checkNoTensorCalls(module)))
      return signalPassFailure();
    SymbolTable symbols(module);
    SmallVector<DispatchOp> dispatches;
    SetVector<func::FuncOp> callees;
    module.walk([&](DispatchOp dispatch) {
      dispatches.push_back(dispatch);
      callees.insert(symbols.lookup<func::FuncOp>(dispatch.getCallee()));
    });
    SmallVector<func::FuncOp> hosts = llvm::filter_to_vector(
        module.getOps<func::FuncOp>(), [&](func::FuncOp function) {
          return !function.isExternal() && !callees.contains(function);
        });

    llvm::for_each(hosts, copyOverwrittenLoads);
    llvm::for_each(callees, convertToKernel);
    SmallVector<func::CallOp> calls =
        llvm::map_to_vector(dispatches, [&](DispatchOp dispatch) {
          return convertToCall(
              dispatch, symbols.lookup<func::FuncOp>(dispatch.getCallee()));
        });
    bufferization::BufferizationState state;
    for (func::FuncOp host : hosts)
      if (failed(bufferizeHostBody(host, state)))
        return signalPassFailure();

    CallSites callSites(module);
    for (func::CallOp call : calls)
      if (func::FuncOp callee = callSites.getExclusiveCallee(call))
        refineLayouts(call, callee);
  }
};
} // namespace
