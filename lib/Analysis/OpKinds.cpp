// What an op counts as in a profile, from its role and its types.

#include "Readers.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/IR/Intrinsics.h"

using namespace mlir;
using namespace cg;
using namespace cg::analysis;

OpRole cg::analysis::getIntrinsicRole(StringRef name) {
  bool exists = llvm::Intrinsic::lookupIntrinsicID(name);
  StringRef dialect = name.consume_front("llvm.nvvm.")     ? "nvvm."
                      : name.consume_front("llvm.amdgcn.") ? "rocdl."
                      : name.consume_front("llvm.")        ? "llvm.intr."
                                                           : "";
  return getRole((dialect + name).str(), exists);
}

Instruction cg::analysis::classifyRole(OpRole role) {
  auto isAny = [&](auto... roles) { return ((role == roles) || ...); };
  using enum OpRole;
  return {.kind = isAny(Load, Gather, GlobalLoad, SharedLoad)
                      ? Instruction::Load
                  : isAny(Store, Scatter, GlobalStore, SharedStore)
                      ? Instruction::Store
                  : isAny(Branch, Loop) ? Instruction::Branch
                  : role == Matrix      ? Instruction::Matrix
                  : role == Barrier     ? Instruction::Barrier
                  : role == Unknown     ? Instruction::Unknown
                                        : Instruction::Other,
          .space = isAny(SharedLoad, SharedStore) ? MemorySpace::Shared
                                                  : MemorySpace::Global};
}

Instruction cg::analysis::classifyInlineAssembly(StringRef text) {
  // Upstream lowers amdgpu.lds_barrier to assembly on some chips.
  if (text.contains("s_barrier"))
    return {.kind = Instruction::Barrier};
  SmallVector<StringRef> statements;
  llvm::SplitString(text, statements, ";\n");
  for (StringRef statement : statements) {
    statement = statement.ltrim("{ \t");
    if (statement.starts_with("@")) // A predicate.
      statement = statement.drop_until(llvm::isSpace).ltrim();
    if (Instruction found = classifyPtx(statement);
        found.kind != Instruction::Other)
      return found;
  }
  return {};
}

/// The value that an `llvm.extractvalue` reads back; null if that is not known.
static Value findInsertedValue(LLVM::ExtractValueOp extract) {
  auto insert = extract.getContainer().getDefiningOp<LLVM::InsertValueOp>();
  while (insert && insert.getPosition() != extract.getPosition())
    insert = insert.getContainer().getDefiningOp<LLVM::InsertValueOp>();
  return insert ? insert.getValue() : Value();
}

/// The default address space can also hold the stack, and casts from others.
static MemorySpace findAccessedSpace(Value address) {
  while (address) {
    address = getRootBuffer(address);
    MemorySpace space =
        getMemorySpace(address.getType()).value_or(MemorySpace::Global);
    Operation *source = address.getDefiningOp();
    if (space != MemorySpace::Global || !source)
      return space;
    if (isa<memref::AllocaOp, LLVM::AllocaOp>(source))
      return MemorySpace::Private;
    if (auto extract = dyn_cast<LLVM::ExtractValueOp>(source))
      address = findInsertedValue(extract);
    else if (isa<LLVM::GEPOp, LLVM::AddrSpaceCastOp>(source))
      address = source->getOperand(0);
    else
      break;
  }
  return MemorySpace::Global;
}

static int64_t getAdjacentBytes(Type type, bool isScattered) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return type.isIntOrIndexOrFloat() || isa<ComplexType>(type)
               ? getByteSize(type)
               : 0;
  int64_t count =
      isScattered || vector.getRank() == 0 ? 1 : vector.getShape().back();
  Type element = vector.getElementType();
  return element.isIntOrFloat()
             ? llvm::divideCeil(count * element.getIntOrFloatBitWidth(), 8)
             : count * getByteSize(element);
}

static Instruction classifyAccess(Operation *op, OpRole role) {
  // An op with two addresses names its source first.
  Value address;
  Instruction access = classifyRole(role);
  for (Value operand : op->getOperands())
    if (getMemorySpace(operand.getType()) &&
        (!address || access.kind == Instruction::Store))
      address = operand;
  if (!address)
    return {.kind =
                llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>)
                    ? Instruction::Other
                    : Instruction::Unknown};
  access.space = findAccessedSpace(address);
  ValueRange moved = op->getResults(), operands = op->getOperands();
  if (access.kind == Instruction::Store)
    moved =
        address == operands[0] ? operands.take_back() : operands.take_front();
  if (moved.size() == 1)
    access.bytes = getAdjacentBytes(
        moved[0].getType(), role == OpRole::Gather || role == OpRole::Scatter);
  return access;
}

static int64_t countOperations(AffineMap map) {
  int64_t count = std::max<int64_t>(map.getNumResults(), 1) - 1;
  for (AffineExpr result : map.getResults())
    result.walk(
        [&](AffineExpr part) { count += isa<AffineBinaryOpExpr>(part); });
  return count;
}

static Instruction classifyArithmetic(Operation *op, bool isAddress) {
  if (op->getNumResults() == 0 || op->getNumRegions() != 0)
    return {};
  auto isFloat = [](Type type) {
    return isa<FloatType>(getElementTypeOrSelf(type));
  };
  Type result = op->getResult(0).getType();
  if (isFloat(result) || llvm::any_of(op->getOperandTypes(), isFloat))
    return {.kind = Instruction::Float};
  if (auto map = op->getAttrOfType<AffineMapAttr>("map"))
    return {.kind = Instruction::Index,
            .operations = countOperations(map.getValue())};
  if (result.isIntOrIndex() || (isAddress && !isa<TensorType>(result)))
    return {.kind = Instruction::Index};
  return {};
}

Instruction cg::analysis::classifyOp(Operation *op, OpRole role) {
  using enum OpRole;
  if (op->getNumSuccessors() > 1)
    return {.kind = Instruction::Branch};
  for (StringRef name : {"asm_string", "ptxCode"})
    if (auto assembly = op->getAttrOfType<StringAttr>(name))
      return classifyInlineAssembly(assembly);
  if (auto call = dyn_cast<LLVM::CallIntrinsicOp>(op)) {
    role = getIntrinsicRole(call.getIntrin());
    role = role == Plain ? Arithmetic : role;
  }
  // The math of a device library is called.
  if (role == Arithmetic || role == Address || isa<LLVM::CallOp>(op))
    return classifyArithmetic(op, role == Address);
  if (llvm::is_contained({Load, Store, Gather, Scatter}, role))
    return classifyAccess(op, role);
  Instruction found = classifyRole(role);
  if (auto copy = dyn_cast<nvgpu::DeviceAsyncCopyOp>(op))
    found.bytes = copy.getDstElements().getSExtValue() *
                  getByteSize(copy.getDst().getType().getElementType());
  else if (auto size = op->getAttrOfType<IntegerAttr>("size"))
    found.bytes = size.getValue().getLimitedValue(INT32_MAX);
  return found;
}
