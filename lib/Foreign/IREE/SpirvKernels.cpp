// A dispatch in the spirv dialect has a variable for each binding, and one for
// the push constants. Nothing launches it.

#include "Dialect/CgDialect.h"
#include "Iree.h"
#include "Support/Walk.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"

using namespace mlir;
using namespace cg;

bool cg::isSpirvDispatch(Operation *op) {
  auto kernel = dyn_cast<spirv::FuncOp>(op);
  if (!kernel || kernel.isExternal() || kernel.getNumArguments() ||
      !isa<spirv::ModuleOp>(op->getParentOp()))
    return false;
  auto around = dyn_cast_if_present<ModuleOp>(op->getParentOp()->getParentOp());
  return around && around.getOps<gpu::GPUModuleOp>().empty() &&
         (op->hasAttr(spirv::getEntryPointABIAttrName()) ||
          llvm::any_of(op->getBlock()->getOps<spirv::EntryPointOp>(),
                       [&](spirv::EntryPointOp entry) {
                         return entry.getFn() == kernel.getName();
                       }));
}

/// The variables that `kernel` and its callees name.
static SetVector<spirv::GlobalVariableOp> findVariables(spirv::FuncOp kernel) {
  SymbolTable symbols(kernel->getParentOp());
  SetVector<spirv::GlobalVariableOp> variables;
  SetVector<Operation *> reached;
  reached.insert(kernel);
  for (size_t next = 0; next < reached.size(); ++next)
    reached[next]->walk([&](Operation *op) {
      if (auto call = dyn_cast<spirv::FunctionCallOp>(op))
        reached.insert(symbols.lookup(call.getCallee()));
      if (auto address = dyn_cast<spirv::AddressOfOp>(op))
        variables.insert(
            symbols.lookup<spirv::GlobalVariableOp>(address.getVariable()));
    });
  return variables;
}

/// Calls `visit` for each scalar or vector in `type`, and once for all those of
/// a runtime array.
static void forEachLeaf(Type type, function_ref<void(Type)> visit) {
  auto composite = dyn_cast<spirv::CompositeType>(type);
  if (!composite || isa<VectorType>(type))
    return visit(type);
  bool isSized = composite.hasCompileTimeKnownNumElements();
  for (unsigned i = 0; i < (isSized ? composite.getNumElements() : 1); ++i)
    forEachLeaf(composite.getElementType(i), visit);
}

namespace {
/// The arguments that a kernel's variables ask for.
struct SpirvInterface {
  explicit SpirvInterface(spirv::FuncOp kernel);

  struct Binding {
    /// The narrowest scalar in its variables.
    Type element;
    bool isReadOnly = true;
  };

  std::map<unsigned, Binding> bindings;
  SmallVector<Type> constants;
  bool dependsOnGrid = false;
};
} // namespace

SpirvInterface::SpirvInterface(spirv::FuncOp kernel) {
  for (spirv::GlobalVariableOp variable : findVariables(kernel)) {
    Type type = cast<spirv::PointerType>(variable.getType()).getPointeeType();
    dependsOnGrid |= llvm::is_contained(
        {"GlobalInvocationId", "GlobalSize", "NumWorkgroups", "WorkgroupId"},
        variable.getBuiltIn().value_or(""));
    if (variable.storageClass() == spirv::StorageClass::PushConstant)
      forEachLeaf(type, [&](Type leaf) { constants.push_back(leaf); });
    if (!variable.getBinding() || variable.getDescriptorSet().value_or(0))
      continue;
    Binding &binding = bindings[*variable.getBinding()];
    binding.isReadOnly &= variable->hasAttr("non_writable");
    forEachLeaf(type, [&](Type leaf) {
      Type scalar = getElementTypeOrSelf(leaf);
      if (scalar.isIntOrFloat() &&
          (!binding.element || scalar.getIntOrFloatBitWidth() <
                                   binding.element.getIntOrFloatBitWidth()))
        binding.element = scalar;
    });
  }
}

/// Gives `host` an argument for each binding and push constant. Returns the
/// operands of the launch, which has one for each number up to the last.
static SmallVector<Value> addArguments(ImplicitLocOpBuilder &builder,
                                       func::FuncOp host,
                                       const SpirvInterface &interface) {
  auto add = [&](Type type, StringRef name, Attribute mark) {
    (void)host.insertArgument(
        host.getNumArguments(), type,
        builder.getDictionaryAttr(NamedAttribute(name, mark)), host.getLoc());
    return host.getArguments().back();
  };
  SmallVector<Value> operands;
  for (auto [number, binding] : interface.bindings) {
    Value view = add(
        MemRefType::get(ShapedType::kDynamic, binding.element
                                                  ? binding.element
                                                  : builder.getI8Type()),
        CgDialect::accessAttrName,
        AccessAttr::get(builder.getContext(),
                        binding.isReadOnly ? Access::Read : Access::ReadWrite));
    BindingOp::create(builder, view, 0, number,
                      arith::ConstantIndexOp::create(builder, 0),
                      loweredBindingAlignment, ValueRange());
    operands.resize(number + 1, view);
  }
  for (auto [slot, type] : llvm::enumerate(interface.constants))
    operands.push_back(add(type, CgDialect::constantAttrName,
                           builder.getI64IntegerAttr(slot)));
  return operands;
}

static LogicalResult
addSpirvHost(spirv::FuncOp kernel, gpu::GPUModuleOp kernels,
             function_ref<LaunchFacts(func::FuncOp)> getFacts) {
  constexpr unsigned maxBindings = 1 << 12;
  SpirvInterface interface(kernel);
  if (!interface.bindings.empty() &&
      interface.bindings.rbegin()->first >= maxBindings)
    return emitError(kernel.getLoc())
           << "@" << kernel.getName() << " has a binding past " << maxBindings;
  ImplicitLocOpBuilder builder(kernel.getLoc(), kernels);
  auto host = func::FuncOp::create(builder, kernel.getName(),
                                   builder.getFunctionType({}, {}));
  host->setDiscardableAttrs(kernel->getDiscardableAttrDictionary());
  builder.setInsertionPointToStart(host.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder));
  SmallVector<Value> operands = addArguments(builder, host, interface);

  std::optional<std::array<Value, 3>> stated;
  {
    Prologue prologue(host);
    stated = findStatedGrid(host, prologue, getFacts(host));
  }
  if (!stated && interface.dependsOnGrid)
    return emitError(kernel.getLoc())
           << "@" << kernel.getName()
           << " depends on the size of its launch, which the IR does not "
           << "state; give --workgroup-count=X,Y,Z";
  // A kernel that states the size of its workgroups has that one.
  SmallVector<int64_t> size =
      getIntegerList(host->removeAttr(workgroupSizeAttrName))
          .value_or(SmallVector<int64_t>(3, 1));
  auto number = [&](int64_t value) {
    return arith::ConstantIndexOp::create(builder, value).getResult();
  };
  auto [x, y, z] =
      stated ? *stated : std::array{number(1), number(1), number(1)};
  auto launch = gpu::LaunchFuncOp::create(
      builder,
      SymbolRefAttr::get(kernels.getSymNameAttr(),
                         FlatSymbolRefAttr::get(kernel.getSymNameAttr())),
      gpu::KernelDim3{x, y, z},
      gpu::KernelDim3{number(size[0]), number(size[1]), number(size[2])},
      /*dynamicSharedMemorySize=*/Value(), operands);

  builder.setInsertionPointToEnd(kernels.getBody());
  auto declaration = func::FuncOp::create(
      builder, kernel.getName(),
      builder.getFunctionType(launch.getKernelOperands().getTypes(), {}));
  declaration.setPrivate();
  declaration->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                       builder.getUnitAttr());
  return success();
}

LogicalResult
cg::launchSpirvKernels(ModuleOp module,
                       function_ref<LaunchFacts(func::FuncOp)> getFacts) {
  OpBuilder builder(module.getContext());
  for (auto kernel : listOps<spirv::FuncOp>(module, isSpirvDispatch)) {
    Operation *code = kernel->getParentOp();
    auto kernels = dyn_cast<gpu::GPUModuleOp>(code->getParentOp());
    if (!kernels) {
      builder.setInsertionPoint(code);
      kernels = gpu::GPUModuleOp::create(builder, code->getLoc(),
                                         (kernel.getName() + ".spirv").str());
      if (auto target = spirv::lookupTargetEnv(code))
        kernels->setAttr(spirv::getTargetEnvAttrName(), target);
      code->moveBefore(kernels.getBody(), kernels.getBody()->end());
    }
    // The contents of an executable move outward.
    for (Operation *op = kernels; op; op = op->getParentOp())
      if (isa<ModuleOp>(op))
        op->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    builder.getUnitAttr());
    if (failed(addSpirvHost(kernel, kernels, getFacts)))
      return failure();
  }
  return success();
}
