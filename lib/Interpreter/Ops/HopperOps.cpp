// Tensor copies, mbarriers and wgmma, as NVIDIA's PTX ISA defines them.
//
// To the race detector a barrier is an atomic: arrivals release and waits
// acquire. A copy writes at once and then releases, so whoever reads its block
// without having waited is in a race with it.

#include "Contraction.h"
#include "Dialect/Hopper.h"
#include "Interpreter/Core/Decoder.h"
#include "Interpreter/Core/Memory.h"
#include "Interpreter/Core/RawAccess.h"
#include "Ops.h"
#include "Views.h"

#include <numeric>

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

  /// Orders nothing, unless the barrier is not fit to be waited for.
  bool peek(Thread &t, BarrierState &state) const {
    int64_t position = 0;
    if (!locate(t, t[view], index, position))
      return false;
    Slot bits;
    if (position >= 0 && position < t[view].buffer->bits / 64)
      readScalars(t[view], position, bits);
    state = std::bit_cast<BarrierState>(bits.bits);
    return state.count > 0 || read(t, state, AccessKind::Acquire);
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
using Line = std::array<Slot, tileSide>;
} // namespace

/// Finds row `row` of the swizzled rows at `start`.
static bool locateBlockRow(Thread &t, const View &view, Reg start, int64_t row,
                           int64_t &position) {
  Indices first;
  if (!t.readIndices(start, first) ||
      !locateRow(t, view, first[0] + row * tileSide, tileSide, position))
    return false;
  return (position - row * tileSide) % (8 * tileSide) == 0 ||
         t.fail(FailureKind::Misaligned,
                "a block must start at a multiple of 1024 bytes");
}

/// Moves the chunks of row `row` to their places in shared memory, or back.
static void swizzle(Line &line, int64_t row) {
  for (int64_t chunk = 0; chunk < tileSide / chunkSize; ++chunk)
    if (int64_t other = chunk ^ row % 8; other > chunk)
      std::swap_ranges(line.begin() + chunk * chunkSize,
                       line.begin() + (chunk + 1) * chunkSize,
                       line.begin() + other * chunkSize);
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
        !barrier.peek(t, state))
      return nullptr;
    // Only the look that ends the wait acquires, which keeps the graph small.
    if (state.phase != t.scalar(phase).bits % 2)
      return barrier.read(t, state, AccessKind::Acquire) ? *done : nullptr;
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
      Line line;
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
      swizzle(line, row);
      if (!locateBlockRow(t, t[blocks], start, row, position) ||
          !store(t, t[blocks], position, ArrayRef(line)))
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

  /// The elements along k for `count` of the operand's rows or columns.
  static bool readLines(Thread &t, const Operand &operand, int64_t first,
                        int64_t count, std::vector<Line> &lines) {
    lines.resize(count);
    const View &view = t[operand.blocks];
    // A line of a transposed operand is a column of a block.
    int64_t begin = operand.isTransposed ? 0 : first;
    int64_t end = operand.isTransposed ? llvm::alignTo(first + count, tileSide)
                                       : first + count;
    Line stored;
    for (int64_t row = begin; row < end; ++row) {
      int64_t position = 0;
      if (!locateBlockRow(t, view, operand.start, row, position) ||
          !load(t, view, position, MutableArrayRef(stored)))
        return false;
      for (int64_t i = 0; i < tileSide; ++i) {
        int64_t line =
            (operand.isTransposed ? row - row % tileSide + i : row) - first;
        if (line >= 0 && line < count)
          lines[line][operand.isTransposed ? row % tileSide : i] =
              stored[i ^ row % 8 * chunkSize];
      }
    }
    return true;
  }

  static bool checkLines(Thread &t, const Operand &operand, int64_t count) {
    const View &view = t[operand.blocks];
    int64_t position = 0;
    return locateBlockRow(t, view, operand.start, 0, position) &&
           checkAccess(t, view, position, count * tileSide, AccessKind::Read);
  }

  struct Factors {
    std::array<double, tileSide> values;
    Taint taint = 0;
  };

  std::vector<Factors> widen(ArrayRef<Line> lines) const {
    std::vector<Factors> wide(lines.size());
    for (auto [line, factors] : llvm::zip(lines, wide))
      for (auto [slot, value] : llvm::zip(line, factors.values)) {
        value = factor.toDouble(slot.bits);
        factors.taint = std::max(factors.taint, slot.taint);
      }
    return wide;
  }

  /// Where element `i` of a lane's sums lies in the warp's rows and columns.
  static std::pair<int64_t, int64_t> locateSum(const Thread &t, int64_t i) {
    int64_t lane = t.linearId % 32;
    return {8 * (i / 2 % 2) + lane / 4, 8 * (i / 4) + 2 * (lane % 4) + i % 2};
  }

  void runShadowed(Lanes lanes, ArrayRef<Line> rows,
                   ArrayRef<Line> columns) const {
    Machine &machine = lanes.front()->machine;
    ShadowArithmetic factors(machine, factor), floats(machine, sumType);
    auto gather = [&](ArrayRef<Line> lines, std::vector<Taint> &taints) {
      std::vector<Estimate> estimates;
      estimates.reserve(lines.size() * tileSide);
      for (const Line &line : lines) {
        Taint &taint = taints.emplace_back();
        for (const Slot &slot : line) {
          estimates.push_back(factors.read(slot));
          taint = std::max(taint, slot.taint);
        }
      }
      return estimates;
    };
    int64_t width = columns.size();
    std::vector<Estimate> totals(rows.size() * width);
    for (Thread *t : lanes)
      for (int64_t i = 0; i < sums.count; ++i) {
        auto [row, column] = locateSum(*t, i);
        totals[row * width + column] = floats.read((*t)[sums][i]);
      }
    std::vector<Taint> rowTaints, columnTaints;
    ShadowProduct({{std::ssize(rows), {tileSide, 0, width}},
                   {width, {0, tileSide, 1}},
                   {tileSide, {1, 1, 0}}})
        .run(floats, gather(rows, rowTaints), gather(columns, columnTaints),
             totals);
    for (Thread *t : lanes)
      for (int64_t i = 0; i < sums.count; ++i) {
        auto [row, column] = locateSum(*t, i);
        (*t)[result][i] =
            floats.write(totals[row * width + column],
                         std::max({(*t)[sums][i].taint, rowTaints[row],
                                   columnTaints[column]}));
      }
  }

  bool run(Lanes lanes) const {
    // The first and the last lane stand for the warp in the checks of races.
    static thread_local std::vector<Line> left, right;
    int64_t warp = lanes.front()->linearId / 32 % 4;
    if (!readLines(*lanes.front(), lhs, 16 * warp, 16, left) ||
        !readLines(*lanes.front(), rhs, 0, 2 * sums.count, right) ||
        !checkLines(*lanes.back(), lhs, tileSide) ||
        !checkLines(*lanes.back(), rhs, 2 * sums.count))
      return false;
    if (lanes.front()->machine.options.shadowing) {
      runShadowed(lanes, left, right);
      return true;
    }
    std::vector<Factors> rows = widen(left), columns = widen(right);
    for (Thread *t : lanes) {
      for (int64_t i = 0; i < sums.count; ++i) {
        auto [row, column] = locateSum(*t, i);
        const Factors &a = rows[row], &b = columns[column];
        Slot sum = (*t)[sums][i];
        double total = std::inner_product(
            a.values.begin(), a.values.end(), b.values.begin(),
            double(std::bit_cast<float>(uint32_t(sum.bits))));
        (*t)[result][i] = {std::bit_cast<uint32_t>(float(total)),
                           std::max({sum.taint, a.taint, b.taint})};
      }
    }
    return true;
  }

  Operand lhs, rhs;
  ScalarType factor, sumType;
  Reg sums, result;
};
} // namespace

static void decodeMultiply(Decoder &d, hopper::MultiplyOp op) {
  WarpProduct product{
      {d.view(op.getLhs()), d.reg(op.getLhsStart()), op.getTransposeLhs()},
      {d.view(op.getRhs()), d.reg(op.getRhsStart()), op.getTransposeRhs()},
      ScalarType::of(op.getLhs().getType().getElementType()),
      ScalarType::of(op.getType()),
      d.reg(op.getSums()),
      d.reg(op)};
  d.setCost(4 * getContractionSteps(op.getType().getNumElements() * tileSide));
  d.emitCollective({Collective::Scope::FullSubgroup,
                    [=](Lanes lanes) { return product.run(lanes); }});
}

void addHopperOps(OpTable &table) {
  table.add(decodeArrive, decodeBarrierWait, decodeInitBarrier, decodeLoadBlock,
            decodeMultiply, decodeTensorMap);
}

} // namespace cg::interp
