#include "FrontEnds.h"

#include "Dialect/Hopper.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace cg::interp {

void emitPtxOn(Decoder &d, const Twine &opcode, StringRef order,
               ValueRange arguments) {
  SmallVector<PtxOperand> operands;
  for (char letter : order)
    if (letter == 'r')
      operands.push_back(getPtxOperand(d, d.getCurrentOp()->getResults()));
    else if (size_t number = letter - '0'; number < arguments.size())
      operands.push_back(getPtxOperand(d, arguments[number]));
  emitPtx(d, opcode, operands);
}

StringRef getPtxTypeName(Type type, bool isFactor) {
  if (auto record = dyn_cast<LLVM::LLVMStructType>(type);
      record && !record.getBody().empty())
    type = record.getBody().front();
  type = getElementTypeOrSelf(type);
  if (type.isInteger(8))
    return type.isUnsignedInteger() ? "u8" : "s8";
  return type.isF16()                  ? "f16"
         : type.isBF16()               ? "bf16"
         : type.isF32()                ? isFactor ? "tf32" : "f32"
         : type.isF64()                ? "f64"
         : isa<Float8E4M3FNType>(type) ? "e4m3"
         : isa<Float8E5M2Type>(type)   ? "e5m2"
         : type.isInteger(4)           ? "s4"
         : type.isInteger(32)          ? "s32"
                                       : "?";
}

void emitProductOn(Decoder &d, StringRef opcode, MatrixShape shape, StringRef a,
                   StringRef b, ValueRange arguments) {
  Operation *op = d.getCurrentOp();
  PtxOperand results = getPtxOperand(d, op->getResults());
  if (results.empty() || arguments.size() <= results.size())
    return d.emitUnsupported("with these operands");
  ValueRange factors = arguments.drop_back(results.size());
  ValueRange sums = arguments.take_back(results.size());
  // The fragments of `f16` for `wmma` have one size, whatever the shape.
  size_t ofA = opcode.starts_with("wmma") && a == "f16"
                   ? factors.size() / 2
                   : factors.size() * shape.m / (shape.m + shape.n);
  emitPtx(d,
          llvm::formatv("{0}.{1}.{2}.{3}.{4}.{5}", opcode, shape.str(),
                        getPtxTypeName(op->getResult(0).getType()), a, b,
                        getPtxTypeName(sums.front().getType())),
          {results, getPtxOperand(d, factors.take_front(ofA)),
           getPtxOperand(d, factors.drop_front(ofA)), getPtxOperand(d, sums)});
}

void TensorCopy::emit(Decoder &d) const {
  std::string opcode =
      llvm::formatv("cp.async.bulk.tensor.{0}d.", coordinates.size());
  if (barrier.empty())
    return emitPtx(d, opcode + "global.shared::cta.bulk_group",
                   {map, coordinates, shared});
  opcode += "shared::cluster.global.mbarrier::complete_tx::bytes";
  if (multicastMask.empty())
    return emitPtx(d, opcode, {shared, map, coordinates, barrier});
  emitPtx(d, opcode + ".multicast::cluster",
          {shared, map, coordinates, barrier, multicastMask});
}

/// The assembly or the intrinsic that `op` stands for, or else its name.
static StringRef getInstructionText(Operation *op) {
  for (StringRef name : {"asm_string", "ptxCode", "intrin"})
    if (auto text = op->getAttrOfType<StringAttr>(name))
      return text;
  return op->getName().getStringRef();
}

// A wrong yes costs only time.

bool usesMbarrier(Operation *op) {
  return isa<hopper::WaitOp>(op) || getInstructionText(op).contains("mbarrier");
}

bool startsBulkStore(Operation *op) {
  constexpr StringRef marks[] = {"bulk_group",           "bulk.global.shared",
                                 "tensor.global.shared", "tensor.s2g",
                                 "cta.to.global",        "tma.async.store"};
  StringRef text = getInstructionText(op);
  return llvm::any_of(marks,
                      [&](StringRef mark) { return text.contains(mark); });
}

} // namespace cg::interp
