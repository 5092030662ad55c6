#include "Intrinsics.h"

#include "Interpreter/Lowered/Lanes.h"
#include "Interpreter/Ops/Ops.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

using namespace mlir;

namespace cg::interp {
using namespace amd;

static const Intrinsics &getIntrinsics() {
  static const Intrinsics intrinsics = [] {
    Intrinsics all;
    for (auto *add :
         {addBufferIntrinsics, addFloatPartIntrinsics, addLaneIntrinsics,
          addMatrixIntrinsics, addScalarIntrinsics})
      add(all);
    // So that `s.barrier.wait` is tried before `s.barrier`.
    llvm::sort(all, [](const Intrinsic &a, const Intrinsic &b) {
      return a.name.size() > b.name.size();
    });
    return all;
  }();
  return intrinsics;
}

/// Gives the operands and attributes of `call.op` the names in `parameters`.
static bool bindParameters(Decoder &d, StringRef parameters,
                           IntrinsicCall &call) {
  auto [inputs, result] = parameters.split("->");
  SmallVector<StringRef> names;
  inputs.split(names, ' ', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  ValueRange operands = call.op->getOperands();
  for (StringRef name : names) {
    bool isImmediate = name.consume_front("#");
    auto attribute = call.op->getAttrOfType<IntegerAttr>(name);
    if (isImmediate && attribute) {
      call.numbers[name] = attribute.getValue().getLimitedValue();
      continue;
    }
    APInt number;
    if (operands.empty() || !d.reg(operands.front()).count ||
        (isImmediate && !matchPattern(operands[0], m_ConstantInt(&number))))
      return false;
    call.values[name] = operands.front();
    call.numbers[name] = number.getLimitedValue();
    operands = operands.drop_front();
  }
  return operands.empty() && call.op->getNumResults() == !result.empty() &&
         (result.empty() || d.reg(call.getResult()).count);
}

bool amd::emitIntrinsic(Decoder &d, Operation *op, StringRef name) {
  if (!name.consume_front("llvm.amdgcn."))
    return false;
  for (const Intrinsic &intrinsic : getIntrinsics()) {
    StringRef rest = name;
    IntrinsicCall call{op, name};
    if (rest.consume_front(intrinsic.name) &&
        (rest.empty() || rest.starts_with(".")) &&
        bindParameters(d, intrinsic.parameters, call)) {
      intrinsic.decode(d, call);
      return true;
    }
  }
  return false;
}

static bool isRocdlOp(Operation *op) {
  return op->getName().getDialectNamespace() == "rocdl";
}

static void decodeRocdlOp(Decoder &d, Operation *op) {
  std::string name = "llvm.amdgcn." + op->getName().stripDialect().str();
  llvm::replace(name, '_', '.');
  if (!emitIntrinsic(d, op, name))
    d.emitUnsupported("");
}

void addAmdgpuOps(OpTable &table) {
  addBufferOps(table);
  addLaneOps(table);
  addMatrixOps(table);
  table.addAll<amdgpu::MemoryCounterWaitOp, amdgpu::SchedBarrierOp>(
      [](Decoder &, Operation *) {});
}

void addRocdlOps(OpTable &table) {
  table.addFallback(isRocdlOp, decodeRocdlOp);
  // These are no intrinsics.
  addIdOps(table, "rocdl.workgroup.dim", ids::workgroupSize);
  addIdOps(table, "rocdl.grid.dim", ids::gridSize);
  table.addAll<ROCDL::BarrierOp>(table.get<gpu::BarrierOp>());
}

} // namespace cg::interp
