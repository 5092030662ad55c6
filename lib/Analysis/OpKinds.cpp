// Ops are told apart by name, so that dialects need not be registered.

#include "Dialect/Unread.h"
#include "Readers.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace cg;
using namespace cg::analysis;

bool cg::analysis::startsWithAny(StringRef text,
                                 std::initializer_list<StringRef> prefixes) {
  return llvm::any_of(
      prefixes, [&](StringRef prefix) { return text.starts_with(prefix); });
}

Instruction::Kind cg::analysis::classifyIntrinsic(StringRef name) {
  if (startsWithAny(name, {"mma.", "mfma", "smfmac", "scaled_mfma", "swmmac",
                           "scaled_wmma", "wgmma.mma_async", "tcgen05.mma",
                           "subgroup_mma_compute", "multi_mma", "inner_tiled",
                           "KHR.CooperativeMatrixMulAdd"}) ||
      name == "warpgroup.mma" || name == "multiply")
    return Instruction::Matrix;
  if (name.starts_with("wmma") && !name.contains("load") &&
      !name.contains("store"))
    return Instruction::Matrix;
  if (startsWithAny(name, {"barrier0", "barrier.cta.sync", "s.barrier.wait"}) ||
      llvm::is_contained(
          {"barrier", "lds_barrier", "s.barrier", "ControlBarrier"}, name))
    return Instruction::Barrier;
  if (name.contains("load") || name.ends_with("Load") ||
      startsWithAny(name, {"transfer_read", "gather", "ldmatrix", "ldg.",
                           "masked.gather", "cp.async.shared.global",
                           "cp.async.ca", "cp.async.cg", "device_async_copy"}))
    return Instruction::Load;
  if (name.contains("store") || name.ends_with("Store") ||
      startsWithAny(
          name, {"transfer_write", "scatter", "masked.scatter", "stmatrix"}))
    return Instruction::Store;
  return Instruction::Other;
}

Instruction cg::analysis::classifyInlineAssembly(StringRef text) {
  // Upstream lowers amdgpu.lds_barrier to assembly on some chips.
  if (text.contains("s_barrier"))
    return {.kind = Instruction::Barrier};
  SmallVector<StringRef> statements;
  llvm::SplitString(text, statements, ";\n");
  for (StringRef statement : statements)
    if (Instruction found = classifyPtx(statement.ltrim("{ \t"));
        found.kind != Instruction::Other)
      return found;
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

static Instruction classifyAccess(Operation *op, Instruction::Kind kind,
                                  StringRef name) {
  if (auto copy = dyn_cast<nvgpu::DeviceAsyncCopyOp>(op))
    return {.kind = kind,
            .bytes = copy.getDstElements().getSExtValue() *
                     getByteSize(copy.getDst().getType().getElementType())};
  if (name.starts_with("cp.async")) {
    auto size = op->getAttrOfType<IntegerAttr>("size");
    return {.kind = kind, .bytes = size ? size.getInt() : 0};
  }
  auto address = llvm::find_if(op->getOperands(), [](Value operand) {
    return getMemorySpace(operand.getType()).has_value();
  });
  if (address == op->operand_end())
    return {};
  Type moved;
  if (kind == Instruction::Load && op->getNumResults() == 1)
    moved = op->getResult(0).getType();
  else if (kind == Instruction::Store)
    moved = op->getOperandTypes()[address == op->operand_begin()
                                      ? op->getNumOperands() - 1
                                      : 0];
  bool isScattered = name.contains("gather") || name.contains("scatter");
  return {.kind = kind,
          .space = findAccessedSpace(*address),
          .bytes = moved ? getAdjacentBytes(moved, isScattered) : 0};
}

static int64_t countOperations(AffineMap map) {
  int64_t count = std::max<int64_t>(map.getNumResults(), 1) - 1;
  for (AffineExpr result : map.getResults())
    result.walk(
        [&](AffineExpr part) { count += isa<AffineBinaryOpExpr>(part); });
  return count;
}

/// Ops that only name, move or regroup values.
static bool isBookkeeping(StringRef name) {
  return startsWithAny(name, {"constant", "Constant", "mlir.", "extract",
                              "insert", "shufflevector", "Composite", "bitcast",
                              "Bitcast", "VectorShuffle", "Undef", "index_cast",
                              "alloca", "Variable", "addrspacecast"});
}

static Instruction classifyArithmetic(Operation *op, StringRef dialect,
                                      StringRef name) {
  bool computes =
      llvm::is_contained({"arith", "math", "index", "affine", "llvm", "spirv"},
                         dialect) ||
      (dialect == "vector" &&
       llvm::is_contained(
           {"fma", "contract", "outerproduct", "reduction", "multi_reduction"},
           name));
  if (!computes || op->getNumResults() == 0 || op->getNumRegions() != 0 ||
      isBookkeeping(name))
    return {};
  auto isFloat = [](Type type) {
    return isa<FloatType>(getElementTypeOrSelf(type));
  };
  Type result = op->getResult(0).getType();
  if (isFloat(result) || llvm::any_of(op->getOperandTypes(), isFloat))
    return {.kind = Instruction::Float};
  if (dialect == "affine")
    if (auto map = op->getAttrOfType<AffineMapAttr>("map"))
      return {.kind = Instruction::Index,
              .operations = countOperations(map.getValue())};
  if (result.isIntOrIndex() || name == "getelementptr" ||
      name.ends_with("AccessChain"))
    return {.kind = Instruction::Index};
  return {};
}

Instruction cg::analysis::classifyOp(Operation *op) {
  auto [dialect, name] =
      getWrittenName(op->getName().getStringRef()).split('.');
  name.consume_front("intr.");
  if (op->getNumSuccessors() > 1 ||
      (llvm::is_contained({"scf", "affine"}, dialect) &&
       llvm::is_contained({"if", "for", "while", "index_switch"}, name)))
    return {.kind = Instruction::Branch};
  if (auto assembly = dyn_cast<LLVM::InlineAsmOp>(op))
    return classifyInlineAssembly(assembly.getAsmString());
  Instruction::Kind kind = classifyIntrinsic(name);
  if (kind == Instruction::Load || kind == Instruction::Store)
    return classifyAccess(op, kind, name);
  if (kind != Instruction::Other)
    return {.kind = kind};
  return classifyArithmetic(op, dialect, name);
}
