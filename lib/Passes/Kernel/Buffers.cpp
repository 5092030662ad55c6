#include "Buffers.h"

#include "Kernels.h"
#include "Overlaps.h"
#include "Support/Sources.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace cg;

BindingOp cg::findBinding(Value root) {
  if (!isa<BlockArgument>(root))
    return nullptr;
  for (Operation *user : root.getUsers())
    if (auto binding = dyn_cast<BindingOp>(user))
      return binding;
  return nullptr;
}

BindingOp Overlaps::findBinding(Value root) {
  if (!isa<BlockArgument>(root))
    return nullptr;
  auto [known, isNew] = bindings.try_emplace(root);
  if (isNew)
    known->second = cg::findBinding(root);
  return known->second;
}

Value cg::skipWholeViews(Value buffer) {
  while (isa_and_nonnull<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(buffer.getDefiningOp()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  return buffer;
}

static bool endsBefore(BindingOp first, BindingOp second) {
  std::optional<int64_t> start = getConstantIntValue(first.getOffset());
  std::optional<int64_t> bytes = getBufferBytes(first.getView().getType());
  std::optional<int64_t> next = getConstantIntValue(second.getOffset());
  return start && bytes && next && *start + *bytes <= *next;
}

/// Whether `root` is memory of its own, not one of several possible buffers.
static bool isKnownMemory(Value root) {
  if (auto argument = dyn_cast<BlockArgument>(root))
    return argument.getOwner()->isEntryBlock() &&
           isa<FunctionOpInterface, gpu::LaunchOp>(
               argument.getOwner()->getParentOp());
  return isa<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp>(
      root.getDefiningOp());
}

bool cg::mayOverlap(Value first, Value second) {
  return Overlaps().mayOverlap(first, second);
}

bool Overlaps::mayOverlap(Value first, Value second) {
  first = getRootBuffer(first);
  second = getRootBuffer(second);
  if (first == second || !isKnownMemory(first) || !isKnownMemory(second))
    return true;
  auto global = first.getDefiningOp<memref::GetGlobalOp>();
  auto otherGlobal = second.getDefiningOp<memref::GetGlobalOp>();
  if (global && otherGlobal)
    return global.getName() == otherGlobal.getName();
  BindingOp a = findBinding(first), b = findBinding(second);
  return a && b && a.getSet() == b.getSet() &&
         a.getBinding() == b.getBinding() && !endsBefore(a, b) &&
         !endsBefore(b, a);
}

/// How the owner of `use` accesses that buffer, as a mask of `Access` bits.
static unsigned getAccessBits(OpOperand &use) {
  Operation *op = use.getOwner();
  if (auto call = dyn_cast<func::CallOp>(op))
    if (auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
            op, call.getCalleeAttr()))
      return unsigned(getAccess(callee, use.getOperandNumber()));
  if (isa<BindingOp>(op) || isMemoryEffectFree(op))
    return 0;
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  if (!effects)
    return unsigned(Access::ReadWrite);
  unsigned bits = 0;
  if (effects.getEffectOnValue<MemoryEffects::Read>(use.get()))
    bits |= unsigned(Access::Read);
  if (effects.getEffectOnValue<MemoryEffects::Write>(use.get()))
    bits |= unsigned(Access::Write);
  return bits ? bits : unsigned(Access::ReadWrite);
}

bool cg::mayAccess(Operation *op, Value buffer, Access kind) {
  return Overlaps().mayAccess(op, buffer, kind);
}

bool Overlaps::mayAccess(Operation *op, Value buffer, Access kind) {
  auto accesses = [&](OpOperand &use) {
    if (!isa<BaseMemRefType>(use.get().getType()) ||
        !mayOverlap(use.get(), buffer))
      return false;
    // Every call makes some access, and finding its callee searches the module.
    return (kind == Access::ReadWrite && isa<func::CallOp>(use.getOwner())) ||
           (getAccessBits(use) & unsigned(kind));
  };
  return anyOp(op, [&](Operation *nested) {
    return llvm::any_of(nested->getOpOperands(), accesses);
  });
}

Access cg::getAccess(func::FuncOp function, unsigned index) {
  auto attr =
      function.getArgAttrOfType<AccessAttr>(index, CgDialect::accessAttrName);
  return attr ? attr.getValue() : Access::ReadWrite;
}

void cg::setAccess(func::FuncOp function, unsigned index, Access access) {
  function.setArgAttr(index, CgDialect::accessAttrName,
                      AccessAttr::get(function.getContext(), access));
}

CallSites::CallSites(ModuleOp module) : symbols(module) {
  for (auto caller : module.getOps<func::FuncOp>())
    caller.walk([&](func::CallOp call) {
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      if (callee && callee.isPrivate())
        calls[callee].push_back(call);
    });
}

ArrayRef<func::CallOp> CallSites::of(Operation *function) const {
  auto found = calls.find(function);
  return found == calls.end() ? ArrayRef<func::CallOp>() : found->second;
}

func::FuncOp CallSites::getExclusiveCallee(func::CallOp call) const {
  auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
  return callee && !callee.isExternal() && of(callee).size() == 1 ? callee
                                                                  : nullptr;
}

void cg::updateFunctionType(func::FuncOp function) {
  TypeRange results = function.getResultTypes();
  for (auto exit : function.getOps<func::ReturnOp>())
    results = exit->getOperandTypes();
  function.setType(FunctionType::get(
      function.getContext(), function.front().getArgumentTypes(), results));
}

void cg::eraseDeallocs(Value buffer) {
  for (Operation *user : llvm::make_early_inc_range(buffer.getUsers()))
    if (isa<memref::DeallocOp>(user))
      user->erase();
}

Value cg::createSharedBuffer(gpu::LaunchOp launch, Location loc,
                             ArrayRef<int64_t> shape, Type elementType) {
  Block &body = launch.getBody().front();
  OpBuilder builder(&body,
                    llvm::find_if_not(body, llvm::IsaPred<memref::AllocOp>));
  auto space =
      builder.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup);
  return memref::AllocOp::create(
      builder, loc, MemRefType::get(shape, elementType, AffineMap(), space));
}

SmallVector<memref::AllocOp> cg::collectSharedBuffers(gpu::LaunchOp launch) {
  return llvm::filter_to_vector(
      collectKernelOps<memref::AllocOp>(launch),
      [](memref::AllocOp alloc) { return isSharedMemory(alloc); });
}

std::optional<Address> cg::getAddress(OpOperand &use) {
  if (!isa<MemRefType>(use.get().getType()))
    return std::nullopt;
  return TypeSwitch<Operation *, std::optional<Address>>(use.getOwner())
      .Case<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp,
            vector::LoadOp, vector::StoreOp, vector::MaskedLoadOp,
            vector::MaskedStoreOp, nvgpu::LdMatrixOp,
            memref::GenericAtomicRMWOp, gpu::SubgroupMmaLoadMatrixOp,
            gpu::SubgroupMmaStoreMatrixOp>(
          [&](auto op) { return Address{&use, op.getIndicesMutable()}; })
      .Case([&](nvgpu::DeviceAsyncCopyOp op) {
        return Address{&use, &use == &op.getSrcMutable()
                                 ? op.getSrcIndicesMutable()
                                 : op.getDstIndicesMutable()};
      })
      .Default(std::nullopt);
}

int64_t cg::getAccessWidth(Operation *op) {
  return TypeSwitch<Operation *, int64_t>(op)
      .Case<vector::LoadOp, vector::StoreOp, vector::MaskedLoadOp,
            vector::MaskedStoreOp>(
          [](auto access) { return access.getVectorType().getNumElements(); })
      .Case([](nvgpu::LdMatrixOp load) {
        constexpr int64_t rowBytes = 16;
        return rowBytes / getByteSize(getElementTypeOrSelf(load.getType()));
      })
      .Case<gpu::SubgroupMmaLoadMatrixOp, gpu::SubgroupMmaStoreMatrixOp>(
          // From its first row to past its last.
          [](auto) { return INT32_MAX; })
      .Case([](nvgpu::DeviceAsyncCopyOp copy) {
        return copy.getDstElements().getSExtValue();
      })
      .Default([](Operation *) { return 1; });
}

SmallVector<Value>
cg::passThroughSharedMemory(OpBuilder &builder, gpu::LaunchOp launch,
                            ArrayRef<std::pair<Value, Location>> vectors) {
  Value zero = arith::ConstantIndexOp::create(builder, launch.getLoc(), 0);
  // The writes stay together, so that one pair of barriers serves them all.
  auto writes = llvm::map_to_vector(vectors, [&](auto located) {
    auto [vector, loc] = located;
    auto type = cast<VectorType>(vector.getType());
    Value buffer =
        createSharedBuffer(launch, loc, type.getShape(), type.getElementType());
    return vector::TransferWriteOp::create(
        builder, vector.getLoc(), vector, buffer,
        SmallVector<Value>(type.getRank(), zero),
        ArrayRef<bool>(SmallVector<bool>(type.getRank(), true)));
  });
  return llvm::map_to_vector(
      writes, [&](vector::TransferWriteOp write) -> Value {
        VectorType type = write.getVectorType();
        Value padding = arith::ConstantOp::create(
            builder, write.getLoc(),
            builder.getZeroAttr(type.getElementType()));
        return vector::TransferReadOp::create(
            builder, write.getLoc(), type, write.getBase(), write.getIndices(),
            padding, ArrayRef<bool>(write.getInBoundsValues()));
      });
}

bool cg::isSharedTile(memref::AllocOp alloc) {
  MemRefType type = alloc.getType();
  return isSharedMemory(alloc) && type.getRank() == 2 &&
         type.hasStaticShape() && type.getLayout().isIdentity() &&
         getStrategy(alloc->getParentOfType<gpu::LaunchOp>()) &&
         llvm::all_of(alloc->getUses(), [](OpOperand &use) {
           return getAddress(use).has_value();
         });
}

Value cg::fillLike(OpBuilder &builder, Value model, Value empty) {
  auto fill = model.getDefiningOp<linalg::FillOp>();
  if (!fill)
    return empty;
  return linalg::FillOp::create(builder, fill.getLoc(), fill.getInputs(), empty)
      .getResult(0);
}

Value cg::loadTensor(OpBuilder &builder, Location loc, Value buffer) {
  return bufferization::ToTensorOp::create(
      builder, loc, memref::getTensorTypeFromMemRefType(buffer.getType()),
      buffer, /*restrict=*/true, /*writable=*/false);
}

bufferization::MaterializeInDestinationOp
cg::storeTensor(OpBuilder &builder, Location loc, Value tensor, Value buffer) {
  return bufferization::MaterializeInDestinationOp::create(
      builder, loc, /*result=*/Type(), tensor, buffer, /*restrict=*/false,
      /*writable=*/true);
}

LogicalResult cg::hoistAbove(Value value, Operation *point) {
  SmallVector<Operation *> ops = collectSourceOps(value, [&](Value source) {
    Operation *op = source.getDefiningOp();
    return op->getBlock() != point->getBlock() || op->isBeforeInBlock(point);
  });
  for (Operation *op : ops)
    if (op == point || op->getNumRegions() != 0 ||
        (!isMemoryEffectFree(op) && !isa<memref::AllocOp>(op)))
      return failure();
  for (Operation *op : ops)
    op->moveBefore(point);
  return success();
}
