// Tensor copies, mbarriers and wgmma, as NVIDIA's PTX ISA defines them.
//
// To the race detector a barrier is an atomic: arrivals release and waits
// acquire. A copy writes at once and then releases, so whoever reads its block
// without having waited is in a race with it.

#include "cg/Dialect/Hopper.h"
#include "cg/Interpreter/Decoder.h"
#include "cg/Interpreter/Memory.h"
#include "cg/Interpreter/Ops/Ops.h"
#include "cg/Interpreter/Ops/Views.h"

using namespace mlir;

namespace cg::interp {

namespace {
/// What the 64 bits of a barrier hold here.
struct BarrierState {
  int64_t count : 15, missing : 15, bytes : 32;
  uint64_t phase : 2;
};

struct BarrierRef {
  template <typename OpT>
  BarrierRef(Decoder &d, OpT op)
      : view(d.view(op.getBarriers())), index(d.reg(op.getBarrier())) {
    d.machine.hasMbarriers = true;
    d.machine.hasAtomics |= !isWorkgroupMemory(op.getBarriers().getType());
  }

  bool read(Thread &t, BarrierState &state, AccessKind kind) const {
    int64_t position = 0;
    Slot bits;
    if (!locate(t, t[view], index, position) ||
        !load(t, t[view], position, bits, kind) ||
        !t.requireDefined(bits, "as a barrier"))
      return false;
    state = std::bit_cast<BarrierState>(bits.bits);
    return true;
  }

  bool write(Thread &t, BarrierState state, AccessKind kind) const {
    int64_t position = 0;
    return locate(t, t[view], index, position) &&
           store(t, t[view], position, Slot{std::bit_cast<uint64_t>(state)},
                 kind);
  }

  bool advance(Thread &t, int64_t arrivals, int64_t bytes) const {
    BarrierState state{};
    if (!read(t, state, AccessKind::Atomic))
      return false;
    if (state.missing < arrivals)
      return t.fail(FailureKind::InvalidOperation,
                    "a phase of a barrier gets more than its " +
                        Twine(int64_t(state.count)) + " arrivals");
    state.missing -= arrivals;
    state.bytes += bytes;
    if (state.missing == 0 && state.bytes == 0)
      state = {state.count, state.count, 0, state.phase ^ 1U};
    return write(t, state, AccessKind::Atomic);
  }

  ViewReg view;
  Reg index;
};

constexpr int64_t tileSide = 64, chunkSize = 8;
} // namespace

/// Calls `visit` with each chunk of row `row` of the swizzled rows at `start`,
/// and its position.
static bool forEachChunk(Thread &t, const View &view, Reg start, int64_t row,
                         function_ref<bool(int64_t, int64_t)> visit) {
  Indices first;
  int64_t position = 0;
  if (!t.readIndices(start, first) ||
      !locateRow(t, view, first[0] + row * tileSide, tileSide, position))
    return false;
  if ((position - row * tileSide) % (8 * tileSide) != 0)
    return t.fail(FailureKind::Misaligned,
                  "a block must start at a multiple of 1024 bytes");
  return llvm::all_of(llvm::seq(tileSide / chunkSize), [&](int64_t chunk) {
    return visit(chunk * chunkSize, position + (chunk ^ row % 8) * chunkSize);
  });
}

static void decodeTensorMap(Decoder &d, hopper::TensorMapOp op) {
  d.emit([view = d.view(op.getSource())](Thread &t) {
    return checkAlignment(t, t[view], t[view].getStart(), 16);
  });
  d.emitMoves(op.getSource(), op.getResult());
}

static void decodeInitBarrier(Decoder &d, hopper::InitBarrierOp op) {
  d.emit(
      [barrier = BarrierRef(d, op), count = int64_t(op.getCount())](Thread &t) {
        return barrier.write(t, {count, count, 0, 0}, AccessKind::Write);
      });
}

static void decodeArrive(Decoder &d, hopper::ArriveOp op) {
  d.emit([barrier = BarrierRef(d, op), bytes = int64_t(op.getBytes())](
             Thread &t) { return barrier.advance(t, 1, bytes); });
}

static void decodeBarrierWait(Decoder &d, hopper::WaitOp op) {
  // In each turn every other thread runs until it has to wait too.
  constexpr uint64_t maxTurns = 1 << 14;
  Reg turns = d.temporary();
  Label again = d.makeLabel(), done = d.makeLabel();
  d.emitCopy(d.constant(0), turns);
  d.bind(again);
  d.emit([=, barrier = BarrierRef(d, op),
          phase = d.reg(op.getPhase())](Thread &t) -> const Instruction * {
    BarrierState state{};
    if (!t.requireDefined(t.scalar(phase), "as a phase") ||
        !barrier.read(t, state, AccessKind::Acquire))
      return nullptr;
    if (state.phase != t.scalar(phase).bits % 2)
      return *done;
    if (++t.scalar(turns).bits > maxTurns || !t.canPause())
      t.fail(FailureKind::DivergentBarrier,
             "this phase of the barrier never ends: it lacks " +
                 Twine(int64_t(state.missing)) + " arrivals and " +
                 Twine(int64_t(state.bytes)) + " bytes");
    else
      t.pc = *again;
    return nullptr;
  });
  d.bind(done);
}

static void decodeLoadBlock(Decoder &d, hopper::LoadBlockOp op) {
  d.setCost(tileSide * tileSide);
  d.emit([source = d.view(op.getMap()), origin = d.regs(op.getIndices()),
          box = op.getBox(), steps = op.getSteps(),
          blocks = d.view(op.getBlocks()), start = d.reg(op.getStart()),
          barrier = BarrierRef(d, op)](Thread &t) {
    const View &from = t[source];
    Indices first;
    if (!t.readIndices(origin, first))
      return false;
    if (first.back() % chunkSize != 0)
      return t.fail(FailureKind::Misaligned,
                    "a block must be copied from a multiple of 16 bytes");
    for (int64_t row = 0; row < tileSide; ++row) {
      std::array<Slot, tileSide> line;
      Indices index = first;
      for (int64_t dim = std::ssize(box) - 2, rest = row; dim >= 0;
           rest /= box[dim--])
        index[dim] += rest % box[dim] * steps[dim];
      int64_t skipped = std::clamp<int64_t>(-index.back(), 0, tileSide),
              position = 0;
      index.back() += skipped;
      int64_t count =
          std::min(tileSide - skipped, from.sizes.back() - index.back());
      if (llvm::all_of_zip(index, from.sizes, std::less<uint64_t>()) &&
          !(locateRow(t, from, index, count, position) &&
            load(t, from, position,
                 MutableArrayRef(line).slice(skipped, count))))
        return false;
      if (!forEachChunk(t, t[blocks], start, row,
                        [&](int64_t column, int64_t at) {
                          return store(t, t[blocks], at,
                                       ArrayRef(line).slice(column, chunkSize));
                        }))
        return false;
    }
    return barrier.advance(t, 0, -2 * tileSide * tileSide);
  });
}

namespace {
/// The share of one warp in a warpgroup's product: 16 rows.
struct WarpProduct {
  struct Operand {
    ViewReg blocks;
    Reg start;
    bool isTransposed;
  };
  using Line = std::array<Slot, tileSide>;

  /// The elements along k for each of the operand's first `count` rows or
  /// columns.
  static bool readLines(Thread &t, const Operand &operand, int64_t count,
                        std::vector<Line> &lines) {
    lines.resize(count);
    const View &view = t[operand.blocks];
    for (int64_t row = 0; row < count; ++row)
      if (!forEachChunk(
              t, view, operand.start, row, [&](int64_t column, int64_t at) {
                return load(
                    t, view, at,
                    MutableArrayRef(lines[row]).slice(column, chunkSize));
              }))
        return false;
    for (int64_t row = 0; operand.isTransposed && row < count; ++row)
      for (int64_t k = 0; k < row % tileSide; ++k)
        std::swap(lines[row][k],
                  lines[row - row % tileSide + k][row % tileSide]);
    return true;
  }

  bool run(Lanes lanes) const {
    // The first and the last lane stand for the warp in the checks of races.
    std::vector<Line> left, right;
    for (Thread *reader : {lanes.front(), lanes.back()})
      if (!readLines(*reader, lhs, tileSide, left) ||
          !readLines(*reader, rhs, 2 * sums.count, right))
        return false;
    for (Thread *t : lanes) {
      int64_t lane = t->linearId % 32, warp = t->linearId / 32 % 4;
      for (int64_t i = 0; i < sums.count; ++i) {
        const Line &a = left[16 * warp + 8 * (i / 2 % 2) + lane / 4];
        const Line &b = right[8 * (i / 4) + 2 * (lane % 4) + i % 2];
        Slot sum = (*t)[sums][i];
        double total = std::bit_cast<float>(uint32_t(sum.bits));
        for (int64_t k = 0; k < tileSide; ++k) {
          total += factor.toDouble(a[k].bits) * factor.toDouble(b[k].bits);
          sum.taint = std::max({sum.taint, a[k].taint, b[k].taint});
        }
        (*t)[result][i] = {std::bit_cast<uint32_t>(float(total)), sum.taint};
      }
    }
    return true;
  }

  Operand lhs, rhs;
  ScalarType factor;
  Reg sums, result;
};
} // namespace

static void decodeMultiply(Decoder &d, hopper::MultiplyOp op) {
  WarpProduct product{
      {d.view(op.getLhs()), d.reg(op.getLhsStart()), op.getTransposeLhs()},
      {d.view(op.getRhs()), d.reg(op.getRhsStart()), op.getTransposeRhs()},
      ScalarType::of(op.getLhs().getType().getElementType()),
      d.reg(op.getSums()),
      d.reg(op)};
  d.setCost(op.getType().getNumElements() * tileSide);
  d.emitCollective({Collective::Scope::FullSubgroup,
                    [=](Lanes lanes) { return product.run(lanes); }});
}

void addHopperOps(OpTable &table) {
  table.add(decodeArrive);
  table.add(decodeBarrierWait);
  table.add(decodeInitBarrier);
  table.add(decodeLoadBlock);
  table.add(decodeMultiply);
  table.add(decodeTensorMap);
}

} // namespace cg::interp
