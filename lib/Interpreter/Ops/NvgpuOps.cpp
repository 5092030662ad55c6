// mma.sync, ldmatrix and cp.async, as NVIDIA's PTX ISA defines them.
//
// Its layouts divide a warp into 8 groups of 4 lanes. A group holds a row of A,
// C or D, or a column of B, and each of its lanes one register's worth of it.

#include "MatrixUnit.h"
#include "Ops.h"
#include "Views.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace cg::interp {

constexpr int64_t laneGroups = 8;
constexpr int64_t lanesPerGroup = 4;
constexpr int64_t warpSize = laneGroups * lanesPerGroup;

/// The holder of element `along` of line `line`, in a matrix of `lines` lines.
/// It is cut into tiles of 8 lines of 4 registers, numbered across lines first.
static Holder locateInWarp(int64_t line, int64_t along, int64_t lines,
                           int64_t perRegister) {
  int64_t registerInLine = along / perRegister;
  int64_t tile =
      registerInLine / lanesPerGroup * (lines / laneGroups) + line / laneGroups;
  return {line % laneGroups * lanesPerGroup + registerInLine % lanesPerGroup,
          tile * perRegister + along % perRegister};
}

static void decodeMmaSync(Decoder &d, nvgpu::MmaSyncOp op) {
  auto [m, n, k] = op.getMmaShapeAsArray();
  auto factorType = ScalarType::of(op.getMatrixA().getType());
  int64_t perRegister = std::max(32U / factorType.getWidth(), 1U);
  auto layoutA = [&](int64_t, int64_t row, int64_t column) {
    return locateInWarp(row, column, m, perRegister);
  };
  auto layoutB = [&](int64_t, int64_t row, int64_t column) {
    return locateInWarp(column, row, n, perRegister);
  };
  auto layoutC = [&](int64_t, int64_t row, int64_t column) {
    return locateInWarp(row, column, m, /*perRegister=*/2);
  };
  MatrixProduct product{
      m,
      n,
      k,
      /*blocks=*/1,
      warpSize,
      {d.reg(op.getMatrixA()), factorType, layoutA},
      {d.reg(op.getMatrixB()), factorType, layoutB},
      {d.reg(op.getMatrixC()), ScalarType::of(op.getType()), layoutC},
      d.reg(op)};
  product.a.isTf32 = product.b.isTf32 =
      op.getMatrixA().getType().getElementType().isF32();
  if (op.getType() != op.getMatrixC().getType())
    return d.emitUnsupported(
        "whose result differs in type from its accumulator");
  emitMatrixProduct(d, product);
}

/// Locates `count` elements that an instruction takes by the address of the
/// first. A view of one element is only that address.
static bool locateRun(Thread &t, const View &view, ArrayRef<Reg> regs,
                      int64_t count, int64_t bytes, int64_t &position) {
  Indices index;
  bool isAddress = view.sizes.empty() || view.sizes.back() == 1;
  return t.readIndices(regs, index) &&
         locateRow(t, view, index, isAddress ? 1 : count, position) &&
         checkAlignment(t, view, position, bytes);
}

namespace {
/// Loads tiles of 8 rows of 16 bytes. Lane `8 * i + j` gives the address of row
/// `j` of tile `i`, and each lane receives one register of each tile.
struct LoadTiles {
  bool run(Lanes lanes) const;

  ViewReg base;
  Regs index;
  Reg result;
  int64_t tiles, perRegister;
  /// Of the elements of a tile, in the order of memory.
  std::vector<Holder> holders;
};
} // namespace

bool LoadTiles::run(Lanes lanes) const {
  constexpr int64_t rowBytes = 16;
  if (std::ssize(lanes) != warpSize)
    return lanes[0]->fail(FailureKind::Unsupported,
                          "'nvgpu.ldmatrix' with subgroups of " +
                              Twine(lanes.size()) + " lanes");
  SmallVector<Slot, 16> row(lanesPerGroup * perRegister);
  for (int64_t source = 0; source < tiles * laneGroups; ++source) {
    Thread &t = *lanes[source];
    llvm::SaveAndRestore together(t.accessor.actsForSubgroup, true);
    int64_t position = 0;
    if (!locateRun(t, t[base], index, row.size(), rowBytes, position) ||
        !load(t, t[base], position, row))
      return false;
    uint32_t tile = source / laneGroups * perRegister;
    for (auto [column, scalar] : llvm::enumerate(row)) {
      Holder holder = holders[source % laneGroups * row.size() + column];
      (*lanes[holder.lane])[result][tile + holder.element] = scalar;
    }
  }
  return true;
}

static void decodeLdMatrix(Decoder &d, nvgpu::LdMatrixOp op) {
  if (ElementLayout::of(op.getSrcMemref().getType()).log2Bits !=
          ScalarType::of(op.getType()).getLog2StorageBits() ||
      op.getNumTiles() > warpSize / laneGroups)
    return d.emitUnsupported("of these types");
  int64_t perRegister = op.getRes().getType().getDimSize(1);
  LoadTiles tiles{d.view(op.getSrcMemref()),
                  d.regs(op.getIndices()),
                  d.reg(op),
                  op.getNumTiles(),
                  perRegister,
                  {}};
  for (int64_t row = 0; row < laneGroups; ++row)
    for (int64_t column = 0; column < lanesPerGroup * perRegister; ++column)
      tiles.holders.push_back(
          op.getTranspose()
              ? locateInWarp(column, row, laneGroups, perRegister)
              : locateInWarp(row, column, laneGroups, perRegister));
  d.machine.hasSubgroupJoins = true;
  d.emitCollective({Collective::Scope::FullSubgroup,
                    [=](Lanes lanes) { return tiles.run(lanes); }});
}

namespace {
/// Reads its source at once, and writes when the thread waits for it. To the
/// race detector, both accesses last from the start to the wait.
struct AsyncCopy {
  bool start(Thread &t) const;

  ViewReg source, destination;
  Regs sourceIndex, destinationIndex;
  int64_t elements;
  /// How many to read; the rest are zero.
  Reg sourceElements;
};
} // namespace

bool AsyncCopy::start(Thread &t) const {
  const View &from = t[source];
  const View &to = t[destination];
  Slot read = t.scalar(sourceElements);
  if (!t.requireDefined(read, "as a size"))
    return false;
  if (read.bits > static_cast<uint64_t>(elements))
    return t.fail(FailureKind::InvalidOperation,
                  "a copy of " + Twine(elements) + " elements is to read " +
                      Twine(static_cast<int64_t>(read.bits)));
  int64_t bytes = (elements << to.element.log2Bits) / 8;
  auto count = static_cast<int64_t>(read.bits);
  PendingCopy pending{t.pc,
                      from,
                      to,
                      0,
                      0,
                      count,
                      SmallVector<Slot, 8>(elements),
                      t.committedGroups};
  if (count &&
      !(locateRun(t, from, sourceIndex, count, bytes, pending.sourcePosition) &&
        load(t, from, pending.sourcePosition,
             MutableArrayRef(pending.scalars).take_front(count),
             AccessKind::SourceStart)))
    return false;
  if (!locateRun(t, to, destinationIndex, elements, bytes, pending.position) ||
      !checkAccess(t, to, pending.position, elements, AccessKind::CopyStart))
    return false;
  t.pendingCopies.push_back(std::move(pending));
  return true;
}

static void decodeAsyncCopy(Decoder &d, nvgpu::DeviceAsyncCopyOp op) {
  int64_t elements = op.getDstElements().getSExtValue();
  AsyncCopy copy{d.view(op.getSrc()),
                 d.view(op.getDst()),
                 d.regs(op.getSrcIndices()),
                 d.regs(op.getDstIndices()),
                 elements,
                 op.getSrcElements() ? d.reg(op.getSrcElements())
                                     : d.constant(elements)};
  d.setCost(elements * 2);
  d.emit([=](Thread &t) { return copy.start(t); });
}

// As in hardware, a group is the thread's copies since the last, whatever the
// tokens say, and a wait counts groups.

static void decodeAsyncGroup(Decoder &d, Operation *) {
  d.emit([](Thread &t) { ++t.committedGroups; });
}

static void decodeAsyncWait(Decoder &d, Operation *op) {
  auto lowered = dyn_cast<NVVM::CpAsyncWaitGroupOp>(op);
  int64_t unfinished =
      lowered ? lowered.getN()
              : cast<nvgpu::DeviceAsyncWaitOp>(op).getNumGroups().value_or(0);
  d.emit([=](Thread &t) {
    auto copy = t.pendingCopies.begin();
    for (; copy != t.pendingCopies.end() &&
           copy->group < t.committedGroups - unfinished;
         ++copy) {
      llvm::SaveAndRestore blameCopy(t.pc, copy->start);
      if (copy->sourceCount &&
          !checkAccess(t, copy->source, copy->sourcePosition, copy->sourceCount,
                       AccessKind::SourceEnd))
        return false;
      if (!store(t, copy->destination, copy->position, copy->scalars,
                 AccessKind::CopyEnd))
        return false;
    }
    t.pendingCopies.erase(t.pendingCopies.begin(), copy);
    return true;
  });
}

void addNvgpuOps(OpTable &table) {
  table.addAll<nvgpu::DeviceAsyncCreateGroupOp>(decodeAsyncGroup);
  table.addAll<nvgpu::DeviceAsyncWaitOp>(decodeAsyncWait);
  table.add(decodeAsyncCopy, decodeLdMatrix, decodeMmaSync);
}

} // namespace cg::interp
