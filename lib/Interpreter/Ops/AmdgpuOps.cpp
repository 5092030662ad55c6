// The MFMA and buffer instructions of AMD's CDNA architectures.

#include "Interpreter/Core/Memory.h"
#include "MatrixUnit.h"
#include "Ops.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"

using namespace mlir;

namespace cg::interp {

constexpr int64_t waveSize = 64;

namespace {
/// The layouts of an instruction with `blocks` products of `size` x `depth` by
/// `depth` x `size`.
struct MfmaLayout {
  /// Element `inner` of a row of A or a column of B. Lanes go through the
  /// lines, then the blocks, then runs of the inner dimension.
  Holder locateFactor(int64_t block, int64_t line, int64_t inner) const {
    int64_t run = std::max<int64_t>(size * blocks * depth / waveSize, 1);
    return {line + size * (block + blocks * (inner / run)), inner % run};
  }

  /// A lane holds strips of `height` rows of one column. Lanes go through the
  /// columns, then the blocks if one does not fill a wave, then the strips.
  Holder locateResult(int64_t block, int64_t row, int64_t column) const {
    int64_t strips = size / height;
    int64_t sideBySide = llvm::divideCeilSigned(waveSize, size * strips);
    int64_t place =
        column +
        size * (block % sideBySide +
                sideBySide * (row / height + strips * (block / sideBySide)));
    return {place % waveSize, place / waveSize * height + row % height};
  }

  int64_t size, depth, blocks, height;
};
} // namespace

/// The lane that the `blgp` modifier makes stand for `lane` in B.
static int64_t permuteLane(amdgpu::MFMAPermB pattern, int64_t lane) {
  using enum amdgpu::MFMAPermB;
  switch (pattern) {
  case none:
    return lane;
  case bcast_first_32:
    return lane % 32;
  case bcast_second_32:
    return 32 + lane % 32;
  case rotate_16_right:
    return (lane + 16) % waveSize;
  default:
    return 16 * (static_cast<int>(pattern) - static_cast<int>(bcast_first_16)) +
           lane % 16;
  }
}

/// A factor's elements. An integer scalar stands for its bytes.
static std::pair<Reg, ScalarType> emitFactor(Decoder &d, Value factor) {
  Reg reg = d.reg(factor);
  auto type = ScalarType::of(factor.getType());
  if (!factor.getType().isInteger())
    return {reg, type};
  Reg bytes = d.temporary(type.getWidth() / 8);
  d.emit([=](Thread &t) {
    for (auto [i, byte] : llvm::enumerate(t[bytes]))
      byte = {t.scalar(reg).bits >> 8 * i & 0xff, t.scalar(reg).taint};
  });
  return {bytes, ScalarType::of(IntegerType::get(factor.getContext(), 8))};
}

static double getLeastNormal(Value value) {
  auto type = cast<FloatType>(getElementTypeOrSelf(value));
  return APFloat::getSmallestNormalized(type.getFloatSemantics())
      .convertToDouble();
}

static void decodeMfma(Decoder &d, amdgpu::MFMAOp op) {
  auto [a, typeA] = emitFactor(d, op.getSourceA());
  auto [b, typeB] = emitFactor(d, op.getSourceB());
  auto typeC = ScalarType::of(op.getDestC().getType());
  if (op.getM() != op.getN() || typeA.getWidth() != typeB.getWidth())
    return d.emitUnsupported("with unlike factors");
  MfmaLayout layout{op.getM(), op.getK(), op.getBlocks(),
                    typeC.getWidth() == 64 ? 1 : 4};
  // Of each 2^cbsz blocks of A, block `abid` stands for all.
  auto layoutA = [&](int64_t block, int64_t row, int64_t column) {
    return layout.locateFactor(
        (block >> op.getCbsz() << op.getCbsz()) + op.getAbid(), row, column);
  };
  auto layoutB = [&](int64_t block, int64_t row, int64_t column) {
    Holder holder = layout.locateFactor(block, column, row);
    return Holder{permuteLane(op.getBlgp(), holder.lane), holder.element};
  };
  auto layoutC = [&](int64_t block, int64_t row, int64_t column) {
    return layout.locateResult(block, row, column);
  };
  bool isXf32 = op.getReducePrecision() && typeA.getWidth() == 32;
  MatrixProduct product{
      layout.size,
      layout.size,
      layout.depth,
      layout.blocks,
      waveSize,
      {a, typeA, layoutA, /*isSigned=*/true, op.getNegateA(), isXf32},
      {b, typeB, layoutB, /*isSigned=*/true, op.getNegateB(), isXf32},
      {d.reg(op.getDestC()), typeC, layoutC, /*isSigned=*/true,
       op.getNegateC()},
      d.reg(op)};
  if (d.machine.flushesMatrixSubnormals && typeA.isFloat() &&
      typeA.getWidth() == 16) {
    product.a.flushedBelow = product.b.flushedBelow =
        getLeastNormal(op.getSourceA());
    product.c.flushedBelow = getLeastNormal(op.getDestC());
  }
  emitMatrixProduct(d, product);
}

namespace {
/// An access through a buffer descriptor, which checks the linear offset: past
/// the end a load gives 0, and a store does nothing.
struct BufferAccess {
  bool run(Thread &t) const;

  ViewReg memref;
  Regs index;
  uint32_t indexOffset;
  /// Added after the check.
  Reg scalarOffset;
  Reg value;
  bool isChecked, isStore;
};
} // namespace

bool BufferAccess::run(Thread &t) const {
  const View &view = t[memref];
  Indices indices;
  if (!t.readIndices(index, indices) ||
      !t.requireDefined(t.scalar(scalarOffset), "as an address"))
    return false;
  uint32_t first = indexOffset;
  int64_t end = 1;
  for (auto [i, size, stride] : llvm::zip(indices, view.sizes, view.strides)) {
    first += i * stride;
    end = std::max(end, size * stride);
  }
  int64_t start = view.getStart() + first + t.scalar(scalarOffset).bits;
  for (auto [i, scalar] : llvm::enumerate(t[value])) {
    if (isChecked && static_cast<int64_t>(first + i) >= end) {
      if (!isStore)
        scalar = {};
    } else if (!(isStore ? store(t, view, start + i, scalar)
                         : load(t, view, start + i, scalar))) {
      return false;
    }
  }
  return true;
}

template <typename Op>
static void decodeBufferAccess(Decoder &d, Op op) {
  Value offset = op.getSgprOffset();
  BufferAccess access{d.view(op.getMemref()),
                      d.regs(op.getIndices()),
                      op.getIndexOffset().value_or(0),
                      offset ? d.reg(offset) : d.constant(0),
                      d.reg(op.getValue()),
                      op.getBoundsCheck(),
                      std::is_same_v<Op, amdgpu::RawBufferStoreOp>};
  d.emit([=](Thread &t) { return access.run(t); });
}

/// An access outside the result's shape is a fault, as for any memref, though
/// the descriptor might catch it.
static void decodeBufferCast(Decoder &d, amdgpu::FatRawBufferCastOp op) {
  if (op.getValidBytes())
    return d.emitUnsupported("with a size of its own");
  d.emit([source = d.view(op.getSource()), result = d.view(op),
          resetsOffset = op.getResetOffset()](Thread &t) {
    View &view = t[result] = t[source];
    if (resetsOffset) {
      view.base = view.getStart();
      view.offset = 0;
    }
  });
}

void addAmdgpuOps(OpTable &table) {
  table.add(decodeBufferCast, decodeBufferAccess<amdgpu::RawBufferLoadOp>,
            decodeBufferAccess<amdgpu::RawBufferStoreOp>, decodeMfma);
  table.addAll<amdgpu::SchedBarrierOp>([](Decoder &, Operation *) {});
}

} // namespace cg::interp
