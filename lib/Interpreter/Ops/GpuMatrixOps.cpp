// Subgroup matrices. Which lane holds what is unspecified; here the elements
// are dealt out to the lanes in row-major order.

#include "Elementwise.h"
#include "MatrixUnit.h"
#include "Ops.h"
#include "Views.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace cg::interp {
namespace {

struct MatrixAccess {
  bool run(Lanes lanes) const;

  ViewReg base;
  Regs index;
  Reg fragment;
  int64_t rows, columns;
  /// In scalars of the matrix, which have this size.
  int64_t rowStride, columnStride;
  unsigned log2Bits;
  bool isStore;
};

} // namespace

bool MatrixAccess::run(Lanes lanes) const {
  int64_t firstStart = 0;
  for (auto [id, lane] : llvm::enumerate(lanes)) {
    int64_t start = 0;
    if (!locate(*lane, (*lane)[base], index, start))
      return false;
    if (id == 0)
      firstStart = start;
    if (start != firstStart)
      return lane->fail(FailureKind::InvalidOperation,
                        "the lanes disagree on the address of the matrix");
    // Narrower scalars share an element of the memref, and would seem to race.
    std::optional<View> recast;
    const View *view = &(*lane)[base];
    if (view->element.log2Bits != log2Bits) {
      start = start << view->element.log2Bits >> log2Bits;
      view = &recast.emplace(*view);
      recast->element = {log2Bits};
      recast->base = recast->offset = 0;
      recast->setDenseShape(recast->buffer->bits >> log2Bits);
    }
    Thread &t = recast ? *lanes.front() : *lane;
    llvm::SaveAndRestore together(t.accessor.actsForSubgroup, true);
    for (int64_t element = id; element < rows * columns;
         element += lanes.size()) {
      int64_t position = start + element / columns * rowStride +
                         element % columns * columnStride;
      Slot &scalar = (*lane)[fragment][element / lanes.size()];
      if (!(isStore ? store(t, *view, position, scalar)
                    : load(t, *view, position, scalar)))
        return false;
    }
  }
  return true;
}

template <typename Op>
static void emitMatrixAccess(Decoder &d, Op op, Value memref, Value matrix) {
  auto type = cast<gpu::MMAMatrixType>(matrix.getType());
  ElementLayout element = ElementLayout::of(memref.getType());
  unsigned log2Bits = ScalarType::of(type).getLog2StorageBits();
  if (element.log2Bits < log2Bits)
    return d.emitUnsupported("that widens the element type");
  MatrixAccess access{d.view(memref),
                      d.regs(op.getIndices()),
                      d.reg(matrix),
                      type.getShape()[0],
                      type.getShape()[1],
                      op.getLeadDimension().getSExtValue() * element.lanes
                          << (element.log2Bits - log2Bits),
                      1,
                      log2Bits,
                      std::is_same_v<Op, gpu::SubgroupMmaStoreMatrixOp>};
  if (op.getTranspose().value_or(false))
    std::swap(access.rowStride, access.columnStride);
  d.machine.hasSubgroupJoins = true;
  d.setCost(access.fragment.count * 4);
  d.emitCollective({Collective::Scope::FullSubgroup,
                    [=](Lanes lanes) { return access.run(lanes); }});
}

static void decodeLoadMatrix(Decoder &d, gpu::SubgroupMmaLoadMatrixOp op) {
  emitMatrixAccess(d, op, op.getSrcMemref(), op);
}

static void decodeStoreMatrix(Decoder &d, gpu::SubgroupMmaStoreMatrixOp op) {
  emitMatrixAccess(d, op, op.getDstMemref(), op.getSrc());
}

static void decodeMatrixCompute(Decoder &d, gpu::SubgroupMmaComputeOp op) {
  gpu::MMAMatrixType left = op.getOpA().getType();
  gpu::MMAMatrixType right = op.getOpB().getType();
  int64_t k = left.getShape()[1];
  int64_t n = right.getShape()[1];
  int64_t lanes = d.machine.subgroupSize;
  auto dealt = [=](int64_t columns) {
    return [=](int64_t, int64_t row, int64_t column) {
      int64_t element = row * columns + column;
      return Holder{element % lanes, element / lanes};
    };
  };
  emitMatrixProduct(
      d, {left.getShape()[0],
          n,
          k,
          /*blocks=*/1,
          lanes,
          {d.reg(op.getOpA()), ScalarType::of(left), dealt(k),
           !left.getElementType().isUnsignedInteger()},
          {d.reg(op.getOpB()), ScalarType::of(right), dealt(n),
           !right.getElementType().isUnsignedInteger()},
          {d.reg(op.getOpC()), ScalarType::of(op.getType()), dealt(n)},
          d.reg(op)});
}

static void decodeConstantMatrix(Decoder &d,
                                 gpu::SubgroupMmaConstantMatrixOp op) {
  d.emit([value = d.reg(op.getValue()), result = d.reg(op)](Thread &t) {
    llvm::fill(t[result], t.scalar(value));
  });
}

static MaybeBits applyToElement(gpu::MMAElementwiseOp operation,
                                ScalarType from, ScalarType to, uint64_t a,
                                uint64_t b) {
  using enum gpu::MMAElementwiseOp;
  switch (operation) {
  case ADDF:
  case ADDI:
    return combineBits(CombiningKind::ADD, to, a, b);
  case MULF:
  case MULI:
    return combineBits(CombiningKind::MUL, to, a, b);
  case MAXF:
    return combineBits(CombiningKind::MAXIMUMF, to, a, b);
  case MINF:
    return combineBits(CombiningKind::MINIMUMF, to, a, b);
  case SUBF:
    return to.fromDouble(from.toDouble(a) - from.toDouble(b));
  case DIVF:
    return to.fromDouble(from.toDouble(a) / from.toDouble(b));
  case NEGATEF:
    return to.fromDouble(-from.toDouble(a));
  case SUBI:
    return to.wrap(a - b);
  case NEGATES:
    return to.wrap(-a);
  case DIVS:
    return b ? MaybeBits(to.wrap(from.toSigned(a) / from.toSigned(b)))
             : std::nullopt;
  case DIVU:
    return b ? MaybeBits(a / b) : std::nullopt;
  default:
    return convertBits(from, to, /*isSigned=*/true, a);
  }
}

static Estimate applyToShadow(gpu::MMAElementwiseOp operation,
                              const ShadowArithmetic &floats, Estimate a,
                              Estimate b) {
  using enum gpu::MMAElementwiseOp;
  switch (operation) {
  case ADDF:
  case SUBF:
    return floats.add(a, operation == ADDF ? b : -b);
  case MULF:
    return floats.multiply(a, b);
  case DIVF:
    return floats.divide(a, b);
  case MAXF:
  case MINF:
    return floats.takeExtreme(a, b, operation == MAXF, /*keepsNan=*/true);
  case NEGATEF:
    return -a;
  default:
    return floats.convert(a);
  }
}

static void decodeMatrixElementwise(Decoder &d,
                                    gpu::SubgroupMmaElementwiseOp op) {
  auto from = ScalarType::of(op.getArgs().front().getType());
  auto to = ScalarType::of(op.getType());
  Reg first = d.reg(op.getArgs().front());
  Reg last = d.reg(op.getArgs().back());
  bool wantsFloats = stringifyEnum(op.getOpType()).ends_with("f");
  if (from.isFloat() != wantsFloats || to.isFloat() != wantsFloats ||
      first.count != d.reg(op).count || last.count != first.count)
    return d.emitUnsupported("on these types");
  if (wantsFloats && d.machine.options.shadowing)
    return emitShadowMap(
        d, d.reg(op),
        [operation = op.getOpType(), source = ShadowArithmetic(d.machine, from),
         floats = ShadowArithmetic(d.machine, to)](const Slot &a,
                                                   const Slot &b) {
          return floats.write(
              applyToShadow(operation, floats, source.read(a), source.read(b)));
        },
        first, last);
  emitMap(
      d, d.reg(op), "this op divides by zero",
      [=, operation = op.getOpType()](uint64_t a, uint64_t b) {
        return applyToElement(operation, from, to, a, b);
      },
      first, last);
}

/// Emits `access(thread, slot)` on the element of `fragment` at `indices`.
template <typename Access>
static void emitLocalAccess(Decoder &d, Reg fragment, ValueRange indices,
                            Access access) {
  if (indices.size() != 1)
    return d.emitUnsupported("with several indices");
  d.emit([=, reg = d.reg(indices.front())](Thread &t) {
    Slot index = t.scalar(reg);
    if (!t.requireDefined(index, "as an address"))
      return false;
    if (index.bits >= fragment.count)
      return t.fail(FailureKind::OutOfBounds,
                    "index " + Twine(index.bits) + " is outside a lane's " +
                        Twine(fragment.count) + " elements");
    access(t, t[fragment][index.bits]);
    return true;
  });
}

static void decodeExtractLocal(Decoder &d,
                               gpu::SubgroupMmaExtractThreadLocalOp op) {
  emitLocalAccess(
      d, d.reg(op.getMatrix()), op.getIndices(),
      [result = d.reg(op)](Thread &t, Slot &slot) { t.scalar(result) = slot; });
}

static void decodeInsertLocal(Decoder &d,
                              gpu::SubgroupMmaInsertThreadLocalOp op) {
  d.emitCopy(d.reg(op.getMatrix()), d.reg(op));
  emitLocalAccess(d, d.reg(op), op.getIndices(),
                  [value = d.reg(op.getValue())](Thread &t, Slot &slot) {
                    slot = t.scalar(value);
                  });
}

void addGpuMatrixOps(OpTable &table) {
  table.add(decodeConstantMatrix, decodeExtractLocal, decodeInsertLocal,
            decodeLoadMatrix, decodeMatrixCompute, decodeMatrixElementwise,
            decodeStoreMatrix);
}

} // namespace cg::interp
