// The rocdl dialect, as AMD's ISA manuals define its instructions.

#include "Interpreter/Ops/Elementwise.h"
#include "Interpreter/Ops/Ops.h"
#include "Lanes.h"
#include "LibraryCalls.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

using namespace mlir;

namespace cg::interp {

/// Adds to its second operand the bits of its first that stand for lower lanes,
/// among the 32 from `firstLane`.
static OpTable::Handler countingLowerLanes(int64_t firstLane) {
  return [=](Decoder &d, Operation *op) {
    d.emit([=, mask = d.reg(op->getOperand(0)),
            start = d.reg(op->getOperand(1)),
            result = d.reg(op->getResult(0))](Thread &t) {
      int64_t lower = std::clamp<int64_t>(ids::lane(t) - firstLane, 0, 32);
      int count = std::popcount(t.scalar(mask).bits &
                                llvm::maskTrailingOnes<uint64_t>(lower));
      t.scalar(result) = {
          static_cast<uint32_t>(t.scalar(start).bits + count),
          std::max(t.scalar(mask).taint, t.scalar(start).taint)};
    });
  };
}

/// Each lane reads `value` of the one that `getSource` makes of its id and its
/// `selector`. A lane that is not active gives 0.
static void emitPermutation(Decoder &d, Operation *op, Value value,
                            Value selector,
                            uint64_t (*getSource)(uint64_t, uint64_t)) {
  emitForEachLane(
      d, [=, from = d.reg(value), choice = d.reg(selector),
          result = d.reg(op->getResult(0))](Lanes lanes, Thread &t) {
        Thread *source = lanes[getSource(ids::lane(t), t.scalar(choice).bits) %
                               t.machine.subgroupSize];
        t.scalar(result) = source ? source->scalar(from) : Slot();
        return t.requireDefined(t.scalar(choice), "to choose a lane");
      });
}

static void decodeBpermute(Decoder &d, ROCDL::DsBpermuteOp op) {
  emitPermutation(d, op, op.getSrc(), op.getIndex(),
                  [](uint64_t, uint64_t byte) { return byte / 4; });
}

static void decodeSwizzle(Decoder &d, ROCDL::DsSwizzleOp op) {
  constexpr uint64_t firstOfQuads = 0x8000, firstOfOthers = 0x8100;
  APInt pattern;
  if (!matchPattern(op.getOffset(), m_ConstantInt(&pattern)) ||
      pattern.uge(firstOfOthers))
    return d.emitUnsupported("in this mode");
  emitPermutation(
      d, op, op.getSrc(), op.getOffset(), [](uint64_t lane, uint64_t fields) {
        if (fields >= firstOfQuads)
          return lane / 4 * 4 + (fields >> (lane % 4 * 2)) % 4;
        // Masks to and, or and xor with, of five bits each.
        return lane / 32 * 32 +
               (((lane & fields) | fields >> 5) ^ fields >> 10) % 32;
      });
}

static void decodeReadFirstLane(Decoder &d, ROCDL::ReadfirstlaneOp op) {
  emitForEachLane(d, [value = d.reg(op.getSrc()),
                      result = d.reg(op)](Lanes lanes, Thread &t) {
    Thread &first = **llvm::find_if(lanes, std::identity());
    llvm::copy(first[value], t[result].begin());
    return true;
  });
}

static void decodeReadLane(Decoder &d, ROCDL::ReadlaneOp op) {
  emitForEachLane(d, [value = d.reg(op.getSrc0()), choice = d.reg(op.getSrc1()),
                      result = d.reg(op)](Lanes lanes, Thread &t) {
    if (Thread *source = lanes[t.scalar(choice).bits % t.machine.subgroupSize])
      llvm::copy((*source)[value], t[result].begin());
    else
      llvm::fill(t[result],
                 Slot{0, t.getPoisonTaint(
                             "this op reads a lane that takes no part in it")});
    return t.requireDefined(t.scalar(choice), "to choose a lane");
  });
}

static void decodeBallot(Decoder &d, ROCDL::BallotOp op) {
  if (!op.getType().isInteger())
    return d.emitUnsupported("whose result is no integer");
  emitForEachLane(d, [members = ScalarType::of(op.getType()).wrap(-1),
                      condition = d.reg(op.getPred()),
                      result = d.reg(op)](Lanes lanes, Thread &t) {
    t.scalar(result) = collectBallot(lanes, condition, members);
    return true;
  });
}

bool emitOcklCall(Decoder &d, Operation *op, StringRef name) {
  IdQuery query = name == "__ockl_get_local_size"   ? ids::workgroupSize
                  : name == "__ockl_get_num_groups" ? ids::gridSize
                                                    : nullptr;
  APInt dim;
  if (!query || op->getNumOperands() != 1 || op->getNumResults() != 1 ||
      !op->getResult(0).getType().isInteger() ||
      !matchPattern(op->getOperand(0), m_ConstantInt(&dim)) || dim.uge(3))
    return false;
  emitIdQuery(d, op, query, dim.getZExtValue());
  return true;
}

void addRocdlOps(OpTable &table) {
  addIdOps(table, "rocdl.workitem.id", ids::thread);
  addIdOps(table, "rocdl.workgroup.dim", ids::workgroupSize);
  addIdOps(table, "rocdl.workgroup.id", ids::workgroup);
  addIdOps(table, "rocdl.grid.dim", ids::gridSize);
  addIdOp(table, "rocdl.wavefrontsize", ids::subgroupSize);
  table.addAll<ROCDL::MbcntLoOp>(countingLowerLanes(0));
  table.addAll<ROCDL::MbcntHiOp>(countingLowerLanes(32));
  table.add(decodeBallot, decodeBpermute, decodeReadFirstLane, decodeReadLane,
            decodeSwizzle);
  // The fences and waits around an `s.barrier` are not checked.
  table.addAll<ROCDL::BarrierOp, ROCDL::SBarrierOp>(
      table.get<gpu::BarrierOp>());
}

} // namespace cg::interp
