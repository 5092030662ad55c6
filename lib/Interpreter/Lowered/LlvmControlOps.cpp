// Branches and calls of the llvm dialect.

#include "Interpreter/Amd/Intrinsics.h"
#include "Interpreter/Ops/Control.h"
#include "Interpreter/Ops/Ops.h"
#include "LibraryCalls.h"
#include "LlvmOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;

namespace cg::interp {

/// The function of a nested module that `declared` stands for, or null.
static SymbolRefAttr findNestedDefinition(LLVM::LLVMFuncOp declared) {
  for (auto nested : declared->getBlock()->getOps<ModuleOp>()) {
    auto function =
        nested.lookupSymbol<FunctionOpInterface>(declared.getName());
    if (function && !function.isExternal() && nested.getSymName() &&
        function.getArgumentTypes() == declared.getArgumentTypes() &&
        function.getResultTypes() == declared.getResultTypes())
      return SymbolRefAttr::get(nested.getSymNameAttr(),
                                FlatSymbolRefAttr::get(declared));
  }
  return {};
}

static bool takesCopies(LLVM::LLVMFuncOp function) {
  return llvm::any_of(llvm::seq(function.getNumArguments()), [&](unsigned i) {
    return bool(function.getArgAttr(i, LLVM::LLVMDialect::getByValAttrName()));
  });
}

/// Tries each function of the right type that the module defines.
static void emitIndirectCall(Decoder &d, LLVM::CallOp op) {
  Label end = d.makeLabel();
  Region &module = SymbolTable::getNearestSymbolTable(op)->getRegion(0);
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (function.isExternal() || function.isVarArg() || takesCopies(function) ||
        function.getFunctionType() != op.getCalleeFunctionType())
      continue;
    Label next = d.makeLabel();
    emitJumpUnlessEqual(d, d.reg(op->getOperand(0)),
                        getFunctionAddress(function.getName()), next);
    emitCall(d, op, FlatSymbolRefAttr::get(function), op.getArgOperands());
    d.emitJump(end);
    d.bind(next);
  }
  d.emitUnsupported("through a pointer to no function of this type and module");
  d.bind(end);
}

static void decodeLlvmCall(Decoder &d, LLVM::CallOp op) {
  if (!op.getCallee())
    return emitIndirectCall(d, op);
  StringRef name = *op.getCallee();
  auto callee = SymbolTable::lookupNearestSymbolFrom<LLVM::LLVMFuncOp>(
      op, op.getCalleeAttr());
  if (!callee || op->getNumOperands() != op.getArgOperands().size() ||
      takesCopies(callee))
    return d.emitUnsupported("of an alias, with bundles, or with 'byval'");
  if (callee.isExternal() &&
      (emitRuntimeCall(d, op, name) || emitMathLibraryCall(d, op, name) ||
       emitOcklCall(d, op, name)))
    return;
  SymbolRefAttr linked =
      callee.isExternal() ? findNestedDefinition(callee) : nullptr;
  emitCall(d, op, linked ? linked : op.getCalleeAttr(), op.getArgOperands());
}

static void decodeCallIntrinsic(Decoder &d, LLVM::CallIntrinsicOp op) {
  // A suffix, as in `llvm.sqrt.f32`, only repeats the type.
  StringRef name = op.getIntrin();
  if (!emitNvvmIntrinsic(d, op, name) && !amd::emitIntrinsic(d, op, name) &&
      !emitMathFunction(d, op, name.split('.').second.split('.').first))
    d.emitUnsupported("of '" + name + "'");
}

static void decodeAssume(Decoder &d, LLVM::AssumeOp op) {
  d.emit([condition = d.reg(op.getCond())](Thread &t) {
    return t.requireDefined(t.scalar(condition), "as an assumption") &&
           (t.scalar(condition).bits ||
            t.fail(FailureKind::InvalidOperation, "the assumption is false"));
  });
}

static void decodeTrap(Decoder &d, Operation *) {
  d.emitFailure(FailureKind::Assertion, "the program traps");
}

void addLlvmControlOps(OpTable &table) {
  table.add(decodeAssume, decodeCallIntrinsic, decodeLlvmCall);
  table.addAll<LLVM::DebugTrap, LLVM::Trap, LLVM::UBSanTrap>(decodeTrap);
  table.addAll<LLVM::BrOp>(table.get<cf::BranchOp>());
  table.addAll<LLVM::CondBrOp>(table.get<cf::CondBranchOp>());
  table.addAll<LLVM::SwitchOp>(table.get<cf::SwitchOp>());
  table.addAll<LLVM::UnreachableOp>(table.get<ub::UnreachableOp>());
  table.addAll<LLVM::DbgDeclareOp, LLVM::DbgLabelOp, LLVM::DbgValueOp,
               LLVM::NoAliasScopeDeclOp>([](Decoder &, Operation *) {});
}

} // namespace cg::interp
