#include "HostTranslator.h"

#include "HostViews.h"
#include "Runtime/Device.h"
#include "ScalarExprs.h"
#include "cg/Emit/EntrySignature.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace cg;

InFlightDiagnostic HostTranslator::refuseOnHost(Operation *op) {
  return emitError(op->getLoc())
         << "'" << op->getName() << "' cannot run on the host of a bundle";
}

static Expr selectExpr(const Expr &test, const Expr &ifTrue,
                       const Expr &ifFalse) {
  return Expr::get(Expr::Kind::Select, {test, ifTrue, ifFalse});
}

LogicalResult HostTranslator::visit(func::CallOp call) {
  auto callee =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
  if (callee.isExternal())
    return translateLibraryCall(call);
  if (!activeCallees.insert(callee).second)
    return refuseOnHost(call)
           << ", as " << call.getCalleeAttr() << " is recursive";
  FailureOr<Values> results =
      translateRegion(callee.getBody(), getAll(call.getOperands()));
  activeCallees.erase(callee);
  return failed(results) ? failure() : define(call.getResults(), *results);
}

LogicalResult HostTranslator::visit(scf::ForOp loop) {
  constexpr uint64_t maxCommands = 1 << 16;
  std::optional<int64_t> low = getScalar(loop.getLowerBound()).getLiteral();
  std::optional<int64_t> high = getScalar(loop.getUpperBound()).getLiteral();
  std::optional<int64_t> step = getScalar(loop.getStep()).getLiteral();
  if (!low || !high || !step || *step < 1)
    return refuseOnHost(loop) << ", as its bounds are not constant";
  // Sign extension keeps the unsigned order.
  bool runs =
      loop.getUnsignedCmp() ? uint64_t(*low) < uint64_t(*high) : *low < *high;
  unsigned width = getScalarWidth(loop.getInductionVar());
  uint64_t distance = (uint64_t(*high) - *low) & llvm::maxUIntN(width);
  uint64_t trips = runs ? llvm::divideCeil(distance, *step) : 0;
  FailureOr<Values> carried = getAll(loop.getInitArgs());
  for (uint64_t trip = 0; trip < trips && succeeded(carried); ++trip) {
    if (trips > maxCommands || program.commands.size() > maxCommands)
      return refuseOnHost(loop)
             << ", as it unrolls to over " << maxCommands << " commands";
    carried->insert(carried->begin(),
                    Expr(llvm::SignExtend64(*low + trip * *step, width)));
    carried = translateRegion(loop.getRegion(), *carried);
  }
  return failed(carried) ? failure() : define(loop.getResults(), *carried);
}

LogicalResult HostTranslator::visit(scf::IfOp branch) {
  Expr test = getScalar(branch.getCondition());
  std::array<Values, 2> results;
  for (auto [side, region] : llvm::enumerate(branch->getRegions())) {
    Expr taken = selectExpr(test, side == 0, side == 1);
    if (region.empty() || taken.getLiteral() == 0)
      continue;
    llvm::SaveAndRestore nested(condition, selectExpr(condition, taken, 0));
    FailureOr<Values> yielded = translateRegion(region, {});
    if (failed(yielded))
      return failure();
    results[side] = std::move(*yielded);
  }
  if (test.getLiteral())
    return define(branch.getResults(), results[test.getLiteral() == 0]);
  for (auto [result, a, b] :
       llvm::zip(branch.getResults(), results[0], results[1])) {
    if (!std::holds_alternative<Expr>(a))
      return refuseOnHost(branch) << ", as it chooses between buffers";
    values[result] = selectExpr(test, std::get<Expr>(a), std::get<Expr>(b));
  }
  return success();
}

int64_t HostTranslator::allocateTensorMap(Value map) {
  BufferView bytes = BufferView::getDense(
      nextNumber++, *ElementType::parse("i8"), {tensorMapBytes});
  (void)append(
      command::Allocate{bytes.buffer, bytes.element, tensorMapBytes, {}});
  (void)define(map, bytes);
  return bytes.buffer;
}

/// The kernel gets a pointer to the map in place of one to the buffer.
LogicalResult HostTranslator::visit(hopper::TensorMapOp map) {
  int64_t target = allocateTensorMap(map);
  return append(command::MapTensor{getView(map.getSource()), map.getBox().vec(),
                                   map.getSteps().vec(), target});
}

LogicalResult HostTranslator::visit(nvgpu::TmaCreateDescriptorOp create) {
  nvgpu::TensorMapDescriptorType type = create.getType();
  command::MapTiles map;
  for (Value size : create.getBoxDimensions())
    map.box.push_back(getScalar(size).getLiteral().value_or(0));
  if (llvm::any_of(map.box,
                   [](int64_t size) { return size < 1 || size > 256; }))
    return refuseOnHost(create)
           << ", as its box is not of constants from 1 to 256";
  if (type.getInterleave() != nvgpu::TensorMapInterleaveKind::INTERLEAVE_NONE)
    return refuseOnHost(create) << " for an interleaved tensor";
  map.source = getView(create.getTensor());
  map.steps.assign(map.box.size(), 1);
  map.target = allocateTensorMap(create);
  if (auto swizzle = static_cast<unsigned>(type.getSwizzle()))
    map.swizzleBytes = 16 << swizzle;
  map.fillsNan = type.getOob() == nvgpu::TensorMapOOBKind::OOB_NAN;
  return append(std::move(map));
}

LogicalResult HostTranslator::visit(cf::AssertOp assertion) {
  Expr fails = selectExpr(getScalar(assertion.getArg()), 0, 1);
  program.commands.push_back({command::Fail{assertion.getMsg().str()},
                              selectExpr(condition, fails, 0)});
  return success();
}

LogicalResult HostTranslator::visit(gpu::LaunchFuncOp launch) {
  auto command = translateLaunch(launch, kernels, symbols, values);
  if (failed(command) || !launch.hasClusterSize())
    return failed(command) ? failure() : append(std::move(*command));
  if (kernels.modules[command->module].api != "cuda")
    return emitError(launch.getLoc(), "only CUDA can launch clusters");
  gpu::KernelDim3 size = launch.getClusterSizeOperandValues();
  return append(command::LaunchClusters{
      std::move(*command),
      {getScalar(size.x), getScalar(size.y), getScalar(size.z)}});
}

LogicalResult HostTranslator::visit(CheckOp check) {
  SmallVector<BufferView> views;
  for (Value operand : check->getOperands()) {
    auto view = toView(values.at(operand), operand.getType(), check.getLoc());
    if (failed(view))
      return failure();
    views.push_back(*view);
  }
  std::string location = program.signature.name;
  if (auto file = check.getLoc()->findInstanceOf<FileLineColLoc>())
    location = llvm::formatv("{0}:{1}:{2}", file.getFilename().getValue(),
                             file.getLine(), file.getColumn());
  return append(
      command::Check{views[0], views[1], getTolerance(check), location});
}

LogicalResult HostTranslator::translatePure(Operation *op) {
  // A kernel takes a tensor map as a pointer.
  if (isa<UnrealizedConversionCastOp>(op) && op->getNumOperands() == 1 &&
      op->getOperand(0).getDefiningOp<nvgpu::TmaCreateDescriptorOp>() &&
      llvm::equal(op->getResultTypes(),
                  std::array{LLVM::LLVMPointerType::get(op->getContext())}))
    return define(op->getResult(0), getView(op->getOperand(0)));
  if (op->getNumOperands() &&
      isa<BaseMemRefType>(op->getOperand(0).getType())) {
    if (auto view = translateViewOp(op, getView(op->getOperand(0)),
                                    [&](Value v) { return getScalar(v); }))
      return define(op->getResult(0), *view);
    return refuseOnHost(op);
  }
  SmallVector<Expr> operands;
  for (const HostValue &operand : getAll(op->getOperands()))
    if (const auto *scalar = std::get_if<Expr>(&operand))
      operands.push_back(*scalar);
  if (std::optional<Expr> result = translateScalarOp(op, operands)) {
    if (!fitsInBundle(*result))
      return refuseOnHost(op) << ", as its value takes too long an expression";
    return define(op->getResult(0), *result);
  }
  return refuseOnHost(op) << "; only kernels compute on data, so it needs the "
                             "steps of a GPU pipeline";
}

LogicalResult HostTranslator::translate(Operation *op) {
  // Commands run in order, so a token says nothing.
  for (Value result : op->getResults())
    values[result] = std::monostate();
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<func::CallOp, scf::ForOp, scf::IfOp, cf::AssertOp,
            memref::GetGlobalOp, memref::DimOp,
            memref::ExtractStridedMetadataOp, memref::LoadOp, memref::StoreOp,
            gpu::LaunchFuncOp, CheckOp, hopper::TensorMapOp,
            nvgpu::TmaCreateDescriptorOp>(
          [&](auto typed) { return visit(typed); })
      .Case<memref::AllocOp, memref::AllocaOp, gpu::AllocOp>([&](auto alloc) {
        return translateAlloc(op, alloc.getDynamicSizes());
      })
      .Case<memref::DeallocOp, gpu::DeallocOp>([&](auto dealloc) {
        return append(command::Free{getView(dealloc.getMemref()).buffer});
      })
      .Case([&](memref::CopyOp copy) {
        return translateCopy(op, copy.getSource(), copy.getTarget());
      })
      .Case([&](gpu::MemcpyOp copy) {
        return translateCopy(op, copy.getSrc(), copy.getDst());
      })
      .Case<BindingOp, gpu::WaitOp, gpu::HostRegisterOp, gpu::HostUnregisterOp>(
          [](auto) { return success(); })
      .Default([&](Operation *) { return translatePure(op); });
}

FailureOr<HostTranslator::Values>
HostTranslator::translateRegion(Region &region, ArrayRef<HostValue> arguments) {
  Block &block = region.front();
  (void)define(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator())
    if (failed(translate(&op)))
      return failure();
  if (!isa<func::ReturnOp, scf::YieldOp>(block.getTerminator()))
    return refuseOnHost(block.getTerminator());
  return getAll(block.getTerminator()->getOperands());
}

FailureOr<HostValue> HostTranslator::getArgument(BlockArgument argument) const {
  int64_t number = argument.getArgNumber();
  if (argument.getType().isIntOrIndexOrFloat())
    return HostValue(Expr::get(Expr::Kind::Scalar, Expr(number)));
  auto type = dyn_cast<MemRefType>(argument.getType());
  if (!type)
    return emitError(argument.getLoc())
           << "a bundle cannot pass " << argument.getType()
           << "; it needs the IR after a pipeline's last step";

  const Port &port = program.signature.arguments[number].port;
  std::vector<Expr> sizes;
  for (auto [axis, extent] : llvm::enumerate(port.shape))
    sizes.push_back(extent && extent->getLiteral()
                        ? *extent
                        : Expr::get(Expr::Kind::Dim, {number, axis}));
  auto dense = MemRefType::get(type.getShape(), type.getElementType(),
                               AffineMap(), type.getMemorySpace());
  if (!memref::CastOp::areCastCompatible(dense, type))
    return emitError(argument.getLoc())
           << "a bundle passes dense buffers, and " << type << " is not one";
  return HostValue(
      BufferView::getDense(number, port.element, std::move(sizes)));
}

FailureOr<HostProgram> HostTranslator::translateEntry(func::FuncOp function) {
  FailureOr<Signature> signature = getSignature(function);
  if (failed(signature))
    return failure();
  program.signature = std::move(*signature);
  nextNumber = function.getNumArguments();
  Values arguments;
  for (BlockArgument argument : function.getArguments()) {
    FailureOr<HostValue> value = getArgument(argument);
    if (failed(value))
      return failure();
    arguments.push_back(*value);
  }
  activeCallees.insert(function);
  FailureOr<Values> results = translateRegion(function.getBody(), arguments);
  if (failed(results))
    return failure();
  for (auto [result, type] : llvm::zip(*results, function.getResultTypes())) {
    FailureOr<BufferView> view = toView(result, type, function.getLoc());
    if (failed(view))
      return failure();
    program.results.push_back(*view);
  }
  return std::move(program);
}
