// Branches and calls of the llvm dialect.

#include "Interpreter/Amd/Intrinsics.h"
#include "Interpreter/Ops/Control.h"
#include "Interpreter/Ops/Ops.h"
#include "LibraryCalls.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;

namespace cg::interp {

static void decodeLlvmCall(Decoder &d, LLVM::CallOp op) {
  if (!op.getCallee())
    return d.emitUnsupported("through a pointer");
  StringRef name = *op.getCallee();
  auto callee = SymbolTable::lookupNearestSymbolFrom<LLVM::LLVMFuncOp>(
      op, op.getCalleeAttr());
  if (!callee || op->getNumOperands() != op.getArgOperands().size() ||
      llvm::any_of(llvm::seq(callee.getNumArguments()), [&](unsigned index) {
        return callee.getArgAttr(
                   index, LLVM::LLVMDialect::getByValAttrName()) != nullptr;
      }))
    return d.emitUnsupported("of an alias, with bundles, or with 'byval'");
  if (callee.isExternal() &&
      (emitRuntimeCall(d, op, name) || emitMathLibraryCall(d, op, name) ||
       emitOcklCall(d, op, name)))
    return;
  emitCall(d, op, op.getCalleeAttr(), op.getArgOperands());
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

static void decodeTrap(Decoder &d, LLVM::Trap op) {
  d.emitFailure(FailureKind::Assertion, "the program traps");
}

void addLlvmControlOps(OpTable &table) {
  table.add(decodeAssume, decodeCallIntrinsic, decodeLlvmCall, decodeTrap);
  table.addAll<LLVM::BrOp>(table.get<cf::BranchOp>());
  table.addAll<LLVM::CondBrOp>(table.get<cf::CondBranchOp>());
  table.addAll<LLVM::SwitchOp>(table.get<cf::SwitchOp>());
  table.addAll<LLVM::UnreachableOp>(table.get<ub::UnreachableOp>());
  table.addAll<LLVM::DbgDeclareOp, LLVM::DbgLabelOp, LLVM::DbgValueOp,
               LLVM::NoAliasScopeDeclOp>([](Decoder &, Operation *) {});
}

} // namespace cg::interp
