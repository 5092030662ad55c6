// A dispatch in the llvm dialect takes a pointer for each binding, and then the
// push constants.

#include "Dialect/CgDialect.h"
#include "Iree.h"
#include "Support/Walk.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace cg;

static bool isPointer(Type type) {
  return isa<LLVM::LLVMPointerType>(getElementTypeOrSelf(type));
}

/// The narrowest scalar that is accessed through `pointer`, or else a byte.
static Type findElementType(Value pointer) {
  Type narrowest;
  auto consider = [&](Value value) {
    Type type = getElementTypeOrSelf(value);
    if (type.isIntOrFloat() && type.getIntOrFloatBitWidth() % 8 == 0 &&
        (!narrowest ||
         type.getIntOrFloatBitWidth() < narrowest.getIntOrFloatBitWidth()))
      narrowest = type;
  };
  SetVector<Value> derived;
  derived.insert(pointer);
  for (size_t next = 0; next < derived.size(); ++next) {
    for (Operation *user : derived[next].getUsers()) {
      if (isa<LLVM::StoreOp, LLVM::MaskedStoreOp, LLVM::masked_scatter>(user))
        consider(user->getOperand(0));
      for (Value result : user->getResults()) {
        if (isPointer(result.getType()) ||
            isa<LLVM::LLVMStructType>(result.getType()))
          derived.insert(result);
        else if (!isMemoryEffectFree(user) ||
                 isa<LLVM::MaskedLoadOp, LLVM::masked_gather>(user))
          consider(result);
      }
    }
  }
  return narrowest ? narrowest : IntegerType::get(pointer.getContext(), 8);
}

static Value addBinding(ImplicitLocOpBuilder &builder, func::FuncOp function,
                        BlockArgument pointer, bool isReadOnly) {
  unsigned position = function.getNumArguments();
  NamedAttribute mark(
      CgDialect::accessAttrName,
      AccessAttr::get(builder.getContext(),
                      isReadOnly ? Access::Read : Access::ReadWrite));
  (void)function.insertArgument(
      position, MemRefType::get(ShapedType::kDynamic, findElementType(pointer)),
      builder.getDictionaryAttr(mark), pointer.getLoc());
  Value view = function.getArgument(position);
  auto top =
      ImplicitLocOpBuilder::atBlockBegin(builder.getLoc(), &function.front());
  BindingOp::create(top, view, 0, pointer.getArgNumber(),
                    arith::ConstantIndexOp::create(top, 0),
                    loweredBindingAlignment, ValueRange());
  Type word = builder.getI64Type(), list = LLVM::LLVMArrayType::get(word, 1);
  Type descriptor = LLVM::LLVMStructType::getLiteral(
      builder.getContext(),
      {pointer.getType(), pointer.getType(), word, list, list});
  return LLVM::ExtractValueOp::create(
      builder,
      UnrealizedConversionCastOp::create(builder, descriptor, view)
          .getResult(0),
      ArrayRef<int64_t>{1});
}

static Value addConstant(func::FuncOp function, BlockArgument scalar,
                         int64_t slot) {
  Builder builder(function.getContext());
  NamedAttribute mark(CgDialect::constantAttrName,
                      builder.getI64IntegerAttr(slot));
  (void)function.insertArgument(function.getNumArguments(), scalar.getType(),
                                builder.getDictionaryAttr(mark),
                                scalar.getLoc());
  return function.getArguments().back();
}

static void raiseKernel(LLVM::LLVMFuncOp kernel) {
  ImplicitLocOpBuilder builder(kernel.getLoc(), kernel);
  auto function = func::FuncOp::create(builder, kernel.getName(),
                                       builder.getFunctionType({}, {}));
  for (NamedAttribute attr : kernel->getDiscardableAttrs())
    if (!llvm::is_contained({"llvm", "nvvm", "rocdl"},
                            attr.getName().getValue().split('.').first))
      function->setAttr(attr.getName(), attr.getValue());
  builder.setInsertionPointToStart(function.addEntryBlock());
  int64_t slots = 0;
  for (BlockArgument argument : kernel.getArguments()) {
    if (!isPointer(argument.getType()))
      argument.replaceAllUsesWith(addConstant(function, argument, slots++));
    else if (!argument.use_empty())
      argument.replaceAllUsesWith(
          addBinding(builder, function, argument,
                     kernel.getArgAttr(argument.getArgNumber(),
                                       "llvm.readonly") != nullptr));
  }
  Block &entry = kernel.front();
  function.front().getOperations().splice(function.front().end(),
                                          entry.getOperations());
  entry.erase();
  function.getBlocks().splice(function.end(), kernel.getBlocks());
  kernel.erase();
  IRRewriter rewriter(builder.getContext());
  function.walk([&](LLVM::ReturnOp exit) {
    rewriter.setInsertionPoint(exit);
    rewriter.replaceOpWithNewOp<func::ReturnOp>(exit);
  });
}

/// A dispatch for a CPU has other arguments.
static bool isDispatchKernel(LLVM::LLVMFuncOp function) {
  auto isGlobalPointer = [](Type type) {
    auto pointer = dyn_cast<LLVM::LLVMPointerType>(type);
    return pointer && pointer.getAddressSpace() == 1;
  };
  return !function.isExternal() && isa<ModuleOp>(function->getParentOp()) &&
         function.getResultTypes().empty() &&
         (!findExports(function).empty() ||
          function->hasAttr(workgroupCountAttrName)) &&
         (needsLaunch(function) ||
          llvm::any_of(function.getArgumentTypes(), isGlobalPointer));
}

void cg::raiseLoweredKernels(ModuleOp module) {
  for (auto kernel : listOps<LLVM::LLVMFuncOp>(module, isDispatchKernel))
    raiseKernel(kernel);
}
