// Cooperative matrices. Their elements are dealt out to the lanes in row-major
// order, as those of the gpu dialect's are.

#include "Access.h"
#include "Interpreter/Ops/MatrixUnit.h"
#include "Layout.h"
#include "SpirvOps.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace cg::interp {

/// Emits a failure and gives null, unless a subgroup holds the matrix.
static spirv::CooperativeMatrixType requireSubgroupMatrix(Decoder &d,
                                                          Type type) {
  auto matrix = cast<spirv::CooperativeMatrixType>(type);
  if (matrix.getScope() == spirv::Scope::Subgroup)
    return matrix;
  d.emitUnsupported("on a matrix of this scope");
  return nullptr;
}

namespace {
struct CooperativeAccess {
  bool run(Lanes lanes) const;

  Reg pointer, stride, fragment;
  ScalarType type;
  int64_t rows, columns;
  /// The stride counts what the pointer points at.
  int64_t pointeeBytes;
  bool isRowMajor, isStore;
};
} // namespace

bool CooperativeAccess::run(Lanes lanes) const {
  int64_t elementBytes = type.getWidth() / 8;
  for (auto [id, lane] : llvm::enumerate(lanes)) {
    if (!lane->requireDefined(lane->scalar(stride), "as an address"))
      return false;
    for (Reg operand : {pointer, stride})
      if (lane->scalar(operand).bits != lanes[0]->scalar(operand).bits)
        return lane->fail(FailureKind::InvalidOperation,
                          "the lanes disagree on the address of the matrix");
    int64_t rowBytes = lane->scalar(stride).bits * pointeeBytes;
    int64_t columnBytes = elementBytes;
    if (!isRowMajor)
      std::swap(rowBytes, columnBytes);
    llvm::SaveAndRestore together(lane->accessor.actsForSubgroup, true);
    for (int64_t element = id; element < rows * columns;
         element += lanes.size()) {
      Slot address = advancePointer(lane->scalar(pointer),
                                    element / columns * rowBytes +
                                        element % columns * columnBytes);
      Slot &scalar = (*lane)[fragment][element / lanes.size()];
      if (!(isStore ? storeScalars(*lane, address, type, scalar)
                    : loadScalars(*lane, address, type, scalar)))
        return false;
    }
  }
  return true;
}

template <typename Op>
static void emitCooperativeAccess(Decoder &d, Op op, Value matrix) {
  auto type = requireSubgroupMatrix(d, matrix.getType());
  std::optional<SpirvLayout> pointee =
      SpirvLayout::require(d, getPointee(op.getPointer().getType()));
  if (!type || !pointee)
    return;
  CooperativeAccess access{
      d.reg(op.getPointer()),
      d.reg(op.getStride()),
      d.reg(matrix),
      ScalarType::of(type),
      type.getRows(),
      type.getColumns(),
      pointee->bytes,
      op.getMatrixLayout() == spirv::CooperativeMatrixLayoutKHR::RowMajor,
      std::is_same_v<Op, spirv::KHRCooperativeMatrixStoreOp>};
  d.machine.hasSubgroupJoins = true;
  d.setCost(access.fragment.count * 4);
  d.emitCollective({Collective::Scope::FullSubgroup,
                    [=](Lanes lanes) { return access.run(lanes); }});
}

static void decodeCooperativeLoad(Decoder &d,
                                  spirv::KHRCooperativeMatrixLoadOp op) {
  emitCooperativeAccess(d, op, op);
}

static void decodeCooperativeStore(Decoder &d,
                                   spirv::KHRCooperativeMatrixStoreOp op) {
  emitCooperativeAccess(d, op, op.getObject());
}

/// Only the op's flags make integers signed, and not their types.
static void decodeCooperativeProduct(Decoder &d,
                                     spirv::KHRCooperativeMatrixMulAddOp op) {
  using enum spirv::CooperativeMatrixOperandsKHR;
  auto has = [&](spirv::CooperativeMatrixOperandsKHR flag) {
    return bitEnumContainsAll(op.getMatrixOperands().value_or(None), flag);
  };
  auto left = requireSubgroupMatrix(d, op.getA().getType());
  if (!left)
    return;
  if (has(AccSat) || op.getType() != op.getC().getType())
    return d.emitUnsupported("that saturates, or changes the type of its sum");
  int64_t k = left.getColumns(), lanes = d.machine.subgroupSize;
  int64_t n = cast<spirv::CooperativeMatrixType>(op.getType()).getColumns();
  auto dealt = [=](int64_t columns) {
    return [=](int64_t, int64_t row, int64_t column) {
      int64_t element = row * columns + column;
      return Holder{element % lanes, element / lanes};
    };
  };
  auto getType = [](Value matrix) { return ScalarType::of(matrix.getType()); };
  emitMatrixProduct(
      d, {left.getRows(),
          n,
          k,
          /*blocks=*/1,
          lanes,
          {d.reg(op.getA()), getType(op.getA()), dealt(k), has(ASigned)},
          {d.reg(op.getB()), getType(op.getB()), dealt(n), has(BSigned)},
          {d.reg(op.getC()), getType(op.getC()), dealt(n)},
          d.reg(op)});
}

static void decodeCooperativeLength(Decoder &d,
                                    spirv::KHRCooperativeMatrixLengthOp op) {
  if (auto type = requireSubgroupMatrix(d, op.getCooperativeMatrixType()))
    d.alias(op,
            d.constant(llvm::divideCeil(getSaturatedProduct(type.getShape()),
                                        d.machine.subgroupSize)));
}

void addSpirvMatrixOps(OpTable &table) {
  table.add(decodeCooperativeLength, decodeCooperativeLoad,
            decodeCooperativeProduct, decodeCooperativeStore);
}

} // namespace cg::interp
