#include "Launches.h"

#include "KernelBinaries.h"
#include "Runtime/Spirv.h"
#include "cg/Emit/EntrySignature.h"

using namespace mlir;
using namespace cg;

/// The fields of upstream's memref descriptor after its first pointer.
static void appendDescriptor(const BufferView &view, int64_t rank,
                             std::vector<command::Parameter> &parameters) {
  // A memref of vectors has further dimensions in the view.
  Expr lanes = rank && rank < int64_t(view.sizes.size())
                   ? view.strides[rank - 1]
                   : Expr(1);
  auto append = [&](const Expr &value, const Expr &unit) {
    parameters.emplace_back(
        command::ScalarParameter{Expr::get(Expr::Kind::DivS, {value, unit})});
  };
  parameters.emplace_back(command::PointerParameter{view.buffer});
  append(view.offset, lanes);
  for (const Expr &size : ArrayRef(view.sizes).take_front(rank))
    append(size, 1);
  for (const Expr &stride : ArrayRef(view.strides).take_front(rank))
    append(stride, lanes);
}

static FailureOr<std::vector<command::Parameter>>
getParameters(gpu::LaunchFuncOp launch, bool barePointers,
              const DenseMap<Value, HostValue> &values) {
  std::vector<command::Parameter> parameters;
  for (Value operand : launch.getKernelOperands()) {
    const HostValue &value = values.at(operand);
    if (const auto *view = std::get_if<BufferView>(&value);
        view && !isa<UnrankedMemRefType>(operand.getType())) {
      auto type = dyn_cast<MemRefType>(operand.getType());
      parameters.emplace_back(command::PointerParameter{view->buffer});
      if (type && !barePointers)
        appendDescriptor(*view, type.getRank(), parameters);
      continue;
    }
    FailureOr<ElementType> type =
        getHostElementType(operand.getType(), launch.getLoc());
    if (failed(type))
      return failure();
    Expr bits = std::get<Expr>(value);
    if (type->getWidth() % 8)
      bits =
          Expr::get(Expr::Kind::And, {bits, llvm::maxUIntN(type->getWidth())});
    parameters.emplace_back(
        command::ScalarParameter{bits, int64_t(type->getStorageBytes(1))});
  }
  return parameters;
}

/// A SPIR-V kernel takes a buffer for each memref, and the other operands as
/// push constants.
static FailureOr<std::vector<command::Parameter>>
matchSpirvParameters(gpu::LaunchFuncOp launch, const KernelModule &module,
                     const DenseMap<Value, HostValue> &values) {
  llvm::Expected<SpirvKernel> kernel =
      reflectSpirv(module.images.front().data, launch.getKernelName());
  if (!kernel)
    return emitError(launch.getLoc(), toString(kernel.takeError()));
  size_t buffers = llvm::count_if(launch.getKernelOperands().getTypes(),
                                  llvm::IsaPred<MemRefType>);
  size_t scalars = launch.getNumKernelOperands() - buffers;
  if (buffers < kernel->isWritable.size() ||
      scalars < kernel->pushConstants.size())
    return emitError(launch.getLoc())
           << launch.getKernel() << " takes " << kernel->isWritable.size()
           << " buffers and " << kernel->pushConstants.size()
           << " push constants, and this launch gives " << buffers << " and "
           << scalars;
  auto parameters = getParameters(launch, /*barePointers=*/true, values);
  if (failed(parameters))
    return failure();
  // A device's own limit is under 4 GiB, which leaves only bytes and less.
  for (auto [operand, parameter] :
       llvm::zip_equal(launch.getKernelOperands(), *parameters))
    if (const auto *view = std::get_if<BufferView>(&values.at(operand));
        view && view->element.getStorageBits() <= 8)
      std::get<command::PointerParameter>(parameter).maxBytes =
          view->element.getStorageBytes(maxSpirvBufferElements);
  return parameters;
}

/// A kernel from LLVM takes memrefs as bare pointers or as descriptors.
static FailureOr<std::vector<command::Parameter>>
matchLlvmParameters(gpu::LaunchFuncOp launch, const KernelModule &module,
                    const DenseMap<Value, HostValue> &values) {
  std::optional<size_t> declared =
      countParameters(module, launch.getKernelName());
  if (!declared)
    return emitError(launch.getLoc())
           << "the serialized module has no kernel " << launch.getKernel();
  FailureOr<std::vector<command::Parameter>> parameters;
  for (bool barePointers : {true, false}) {
    parameters = getParameters(launch, barePointers, values);
    if (failed(parameters) || parameters->size() == *declared)
      return parameters;
  }
  return emitError(launch.getLoc())
         << launch.getKernel() << " takes " << *declared
         << " parameters, and this launch gives "
         << launch.getNumKernelOperands() << " with bare pointers or "
         << parameters->size() << " with memref descriptors";
}

FailureOr<command::Launch>
cg::translateLaunch(gpu::LaunchFuncOp launch, const KernelTable &kernels,
                    SymbolTableCollection &symbols,
                    const DenseMap<Value, HostValue> &values) {
  Location loc = launch.getLoc();
  auto position = kernels.positions.find(
      symbols.lookupNearestSymbolFrom(launch, launch.getKernelModuleName()));
  if (position == kernels.positions.end())
    return emitError(loc) << launch.getKernel() << " is not serialized yet; a "
                          << "bundle needs the IR after a pipeline's last step";

  auto get = [&](Value value) { return std::get<Expr>(values.at(value)); };
  auto getAll = [&](gpu::KernelDim3 dims) {
    return std::array{get(dims.x), get(dims.y), get(dims.z)};
  };
  Value shared = launch.getDynamicSharedMemorySize();
  const KernelModule &module = kernels.modules[position->second];
  auto parameters = module.api == "vulkan"
                        ? matchSpirvParameters(launch, module, values)
                        : matchLlvmParameters(launch, module, values);
  if (failed(parameters))
    return failure();
  return command::Launch{position->second,
                         launch.getKernelName().str(),
                         getAll(launch.getGridSizeOperandValues()),
                         getAll(launch.getBlockSizeOperandValues()),
                         shared ? get(shared) : 0,
                         std::move(*parameters)};
}
