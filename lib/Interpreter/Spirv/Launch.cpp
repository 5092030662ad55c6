// The launch of a kernel that has become a `spirv.func`: which function that
// is, and how the operands reach its parameters, buffers and push constants.

#include "Access.h"
#include "Interpreter/Core/Aggregates.h"
#include "Interpreter/Core/Memory.h"
#include "Interpreter/Ops/ParallelLoop.h"
#include "Layout.h"
#include "SpirvOps.h"
#include "Variables.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"

using namespace mlir;

namespace cg::interp {

/// What a conversion has made of `module`, inside it or beside it. Upstream's
/// leaves the `gpu.module` in place, and that must not run instead.
static Operation *findConverted(gpu::GPUModuleOp module, StringRef kernel) {
  for (Operation &op : *module.getBody())
    if (isa<spirv::ModuleOp, ModuleOp>(op) &&
        SymbolTable::lookupSymbolIn(&op, kernel))
      return &op;
  if (Operation *named = SymbolTable::lookupSymbolIn(
          module->getParentOp(), ("__spv__" + module.getName()).str()))
    return named;
  for (Block *block : {module.getBody(), module->getBlock()})
    for (spirv::ModuleOp other : block->getOps<spirv::ModuleOp>())
      if (block == module.getBody() ||
          (!other.getName().value_or("").starts_with("__spv__") &&
           other.lookupSymbol(kernel)))
        return other;
  return nullptr;
}

static bool mayWriteThrough(Value pointer) {
  using namespace spirv;
  SmallVector<Value> worklist = {pointer};
  while (!worklist.empty())
    for (Operation *user : worklist.pop_back_val().getUsers())
      if (isa<AccessChainOp, BitcastOp, InBoundsPtrAccessChainOp,
              PtrAccessChainOp>(user))
        worklist.push_back(user->getResult(0));
      else if (!isa<LoadOp, KHRCooperativeMatrixLoadOp>(user))
        return true;
  return false;
}

/// The size of a workgroup, which a launch cannot change. Empty if it is open.
static SmallVector<int64_t> findLocalSize(spirv::FuncOp kernel) {
  for (auto mode : kernel->getBlock()->getOps<spirv::ExecutionModeOp>())
    if (mode.getFn() == kernel.getName() &&
        mode.getExecutionMode() == spirv::ExecutionMode::LocalSize)
      return extractFromIntegerArrayAttr<int64_t>(mode.getValues());
  auto abi = spirv::lookupEntryPointABI(kernel);
  return abi && abi.getWorkgroupSize()
             ? llvm::to_vector_of<int64_t>(abi.getWorkgroupSize().asArrayRef())
             : SmallVector<int64_t>();
}

namespace {
class SpirvLaunch {
public:
  SpirvLaunch(Decoder &d, gpu::LaunchFuncOp op, spirv::FuncOp kernel)
      : d(d), op(op), kernel(kernel), operands(op.getKernelOperands()),
        resources(listResources(kernel->getParentOp())) {}

  /// Each returns false after it has emitted a failure.
  bool passParameters();
  bool passResources();
  void emitRun();

private:
  Value findBound(spirv::GlobalVariableOp variable) const;
  std::optional<Reg> emitBlock(Type type, ValueRange scalars, bool keepsBits);

  Decoder &d;
  gpu::LaunchFuncOp op;
  spirv::FuncOp kernel;
  ValueRange operands;
  SmallVector<spirv::GlobalVariableOp> resources;
  Places arguments;
  SmallVector<bool> written;
};
} // namespace

bool SpirvLaunch::passParameters() {
  for (BlockArgument parameter : kernel.getArguments()) {
    std::optional<Reg> reg =
        kernel.getNumArguments() == operands.size()
            ? emitAsSpirv(d, operands[parameter.getArgNumber()],
                          parameter.getType())
            : std::nullopt;
    if (!reg) {
      d.emitUnsupported("with these arguments for a 'spirv.func'");
      return false;
    }
    arguments.push_back({*reg, {}});
    written.push_back(holdsPointers(parameter.getType()) &&
                      mayWriteThrough(parameter));
  }
  return true;
}

/// A lowered host passes bare pointers.
static bool isMemRef(Value value) {
  return isa<MemRefType, LLVM::LLVMPointerType>(value.getType());
}

/// Whether each operand that `resources` can bind is a pointer that is followed
/// by its size, as upstream's runtime for Vulkan takes them.
static bool hasSizesBetween(ValueRange operands,
                            ArrayRef<spirv::GlobalVariableOp> resources) {
  for (auto [index, type] : llvm::enumerate(operands.getTypes()))
    if (index % 2 ? !type.isInteger() : !isa<LLVM::LLVMPointerType>(type))
      return false;
  return llvm::all_of(resources, [&](spirv::GlobalVariableOp variable) {
    return variable.getBinding().value_or(UINT32_MAX) < operands.size() / 2;
  });
}

/// A module that has push constants binds the memrefs, in order. In any other,
/// each operand has a binding: its number, or what the `gpu.func` says.
Value SpirvLaunch::findBound(spirv::GlobalVariableOp variable) const {
  unsigned set = variable.getDescriptorSet().value_or(0);
  unsigned binding = *variable.getBinding();
  if (set == 0 && hasSizesBetween(operands, resources))
    return operands[2 * size_t{binding}];
  if (auto original = SymbolTable::lookupNearestSymbolFrom<gpu::GPUFuncOp>(
          op, gpu::LaunchFuncOp(op).getKernel()))
    for (auto [index, operand] : llvm::enumerate(operands))
      if (auto abi = original.getArgAttrOfType<spirv::InterfaceVarABIAttr>(
              index, spirv::getInterfaceVarABIAttrName());
          abi && abi.getDescriptorSet() == set && abi.getBinding() == binding)
        return operand;
  bool hasPushConstants =
      llvm::any_of(resources, [](spirv::GlobalVariableOp each) {
        return !each.getBinding();
      });
  SmallVector<Value> bound = llvm::filter_to_vector(operands, [&](Value each) {
    return !hasPushConstants || isMemRef(each);
  });
  return set == 0 && binding < bound.size() ? bound[binding] : nullptr;
}

/// Emits a buffer of `type` that has one of `scalars` in each of its leaves. If
/// `keepsBits`, a leaf has the low bits of its scalar, and otherwise its value.
std::optional<Reg> SpirvLaunch::emitBlock(Type type, ValueRange scalars,
                                          bool keepsBits) {
  std::optional<SpirvLayout> layout = SpirvLayout::require(d, type);
  if (!layout)
    return std::nullopt;
  SmallVector<SpirvLeaf> leaves = listLeaves(type, d.machine.subgroupSize);
  if (leaves.size() > scalars.size()) {
    d.emitFailure(FailureKind::InvalidOperation,
                  "the kernel takes " + Twine(leaves.size()) +
                      " constants, and this launch gives " +
                      Twine(scalars.size()));
    return std::nullopt;
  }
  Reg pointer = d.temporary();
  d.emit([=, bytes = layout->bytes](Thread &t) {
    View block;
    t.scalar(pointer) = {};
    return allocate(t, block, ElementLayout(), bytes, Storage::Heap) &&
           takeAddress(t, block, t.scalar(pointer).bits);
  });
  for (auto [leaf, scalar] : llvm::zip(leaves, scalars)) {
    Type held = scalar.getType();
    auto record = dyn_cast<spirv::StructType>(type);
    if (!keepsBits && record)
      held = record.getElementType(0);
    std::optional<Reg> reg = emitAsSpirv(d, scalar, held);
    if (!reg || !ScalarType::find(held)) {
      d.emitUnsupported("with these arguments for a 'spirv.func'");
      return std::nullopt;
    }
    d.emit([=, width = ScalarType::of(held).getWidth()](Thread &t) {
      SmallVector<Slot, 4> slots(leaf.count);
      regroupWords(width, t[*reg], leaf.type.getWidth(), slots);
      return storeScalars(t, advancePointer(t.scalar(pointer), leaf.offset),
                          leaf.type, slots);
    });
  }
  return pointer;
}

bool SpirvLaunch::passResources() {
  // For each variable that the kernel names, whether it may write it.
  llvm::StringMap<bool> named;
  mayReach(kernel, [&](Operation *inner) {
    if (auto address = dyn_cast<spirv::AddressOfOp>(inner))
      named[address.getVariable()] |= mayWriteThrough(address);
    return false;
  });
  for (spirv::GlobalVariableOp variable : resources) {
    Type type = getPointee(variable.getType());
    std::optional<Reg> pointer;
    if (!named.contains(variable.getName())) {
      pointer = d.constant(0);
    } else if (!variable.getBinding()) {
      pointer = emitBlock(
          type, llvm::filter_to_vector(operands, std::not_fn(isMemRef)),
          /*keepsBits=*/true);
    } else if (Value bound = findBound(variable)) {
      pointer = isMemRef(bound) ? emitAsSpirv(d, bound, variable.getType())
                                : emitBlock(type, bound, /*keepsBits=*/false);
    } else {
      d.emitUnsupported("that has no operand for @" + variable.getName());
    }
    if (!pointer)
      return false;
    arguments.push_back({*pointer, {}});
    written.push_back(named.lookup(variable.getName()));
  }
  return true;
}

void SpirvLaunch::emitRun() {
  gpu::KernelDim3 grid = op.getGridSizeOperandValues();
  gpu::KernelDim3 block = op.getBlockSizeOperandValues();
  Regs sizes = d.regs({grid.x, grid.y, grid.z, block.x, block.y, block.z});
  if (SmallVector<int64_t> stated = findLocalSize(kernel); stated.size() == 3)
    for (auto [dim, extent] : llvm::enumerate(stated))
      sizes[3 + dim] = d.constant(extent);
  bool findsPointers = mayReach(kernel, [](Operation *inner) {
    return isa<spirv::ConvertUToPtrOp, spirv::LoadOp>(inner) &&
           holdsPointers(inner->getResult(0).getType());
  });
  d.emit([=, code = d.getFunction(kernel), places = arguments,
          writes = written](Thread &t) {
    Indices n;
    if (!t.readIndices(sizes, n))
      return false;
    Launch launch{code, places, writes, {n[0], n[1], n[2]}, {n[3], n[4], n[5]},
                  0};
    launch.findsPointers = findsPointers;
    return runLaunch(t, launch);
  });
}

/// The size of a subgroup that `module` was compiled for, if only one will do.
static std::optional<int64_t> findRequiredLanes(gpu::GPUModuleOp module) {
  ArrayAttr targets = module.getTargetsAttr();
  auto target = targets && !targets.empty()
                    ? dyn_cast<spirv::TargetEnvAttr>(targets[0])
                    : nullptr;
  if (!target)
    return std::nullopt;
  std::optional<int> least = target.getResourceLimits().getMinSubgroupSize();
  if (least != target.getResourceLimits().getMaxSubgroupSize())
    return std::nullopt;
  return least;
}

bool emitSpirvLaunch(Decoder &d, Operation *op) {
  auto launch = cast<gpu::LaunchFuncOp>(op);
  auto module = SymbolTable::lookupNearestSymbolFrom<gpu::GPUModuleOp>(
      op, launch.getKernelModuleName());
  Operation *converted =
      module ? findConverted(module, launch.getKernelName()) : nullptr;
  if (!converted)
    return false;
  auto kernel = dyn_cast_if_present<spirv::FuncOp>(
      isa<spirv::ModuleOp>(converted)
          ? SymbolTable::lookupSymbolIn(converted, launch.getKernelName())
          : nullptr);
  int64_t lanes = findRequiredLanes(module).value_or(d.machine.subgroupSize);
  if (!kernel || kernel.isExternal()) {
    d.emitUnsupported("of a converted kernel that is no 'spirv.func'");
  } else if (lanes != d.machine.subgroupSize) {
    d.emitUnsupported("of a kernel that needs --subgroup-size=" + Twine(lanes));
  } else if (SpirvLaunch emitter(d, launch, kernel);
             emitter.passParameters() && emitter.passResources()) {
    emitter.emitRun();
  }
  return true;
}

} // namespace cg::interp
