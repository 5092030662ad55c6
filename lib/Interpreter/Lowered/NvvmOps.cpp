// The nvvm dialect, as NVIDIA's PTX ISA defines its instructions.

#include "Interpreter/Ops/Ops.h"
#include "Lanes.h"
#include "LibraryCalls.h"
#include "Pointers.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

using namespace mlir;

namespace cg::interp {

constexpr int64_t warpLanes = 32;

/// As `emitForEachLane`, for an op whose `members` name the lanes that take
/// part. Those of them that are absent are taken to have exited.
static void emitWarpSync(Decoder &d, Value members,
                         std::function<bool(Lanes, Thread &)> action) {
  if (d.machine.subgroupSize != warpLanes)
    return d.emitUnsupported("in a subgroup that has not 32 lanes");
  emitForEachLane(d, [mask = d.reg(members),
                      action = std::move(action)](Lanes lanes, Thread &t) {
    if (!t.requireDefined(t.scalar(mask), "to choose a lane"))
      return false;
    if (!(t.scalar(mask).bits >> ids::lane(t) & 1))
      return t.fail(FailureKind::InvalidOperation,
                    "the lane is not in the mask of the members");
    return action(lanes, t);
  });
}

/// The lane that `lane` reads, if that is in range. `control` has the clamp in
/// its low bits, and from bit 8 those that tell the segment.
static std::optional<int64_t> findShuffleSource(NVVM::ShflKind kind,
                                                int64_t lane, uint64_t operand,
                                                uint64_t control) {
  int64_t offset = operand % warpLanes;
  int64_t clamp = control % warpLanes, segment = (control >> 8) % warpLanes;
  int64_t first = lane & segment, bound = first | (clamp & ~segment);
  if (kind == NVVM::ShflKind::up)
    return lane - offset >= bound ? std::optional(lane - offset) : std::nullopt;
  int64_t source = kind == NVVM::ShflKind::down   ? lane + offset
                   : kind == NVVM::ShflKind::bfly ? lane ^ offset
                                                  : first | (offset & ~segment);
  return source <= bound ? std::optional(source) : std::nullopt;
}

static void decodeShfl(Decoder &d, NVVM::ShflOp op) {
  emitWarpSync(
      d, op.getThreadMask(),
      [kind = op.getKind(), members = d.reg(op.getThreadMask()),
       value = d.reg(op.getVal()), offset = d.reg(op.getOffset()),
       control = d.reg(op.getMaskAndClamp()),
       result = d.reg(op)](Lanes lanes, Thread &t) {
        if (!t.requireDefined(t.scalar(offset), "to choose a lane") ||
            !t.requireDefined(t.scalar(control), "to choose a lane"))
          return false;
        std::optional<int64_t> inRange = findShuffleSource(
            kind, ids::lane(t), t.scalar(offset).bits, t.scalar(control).bits);
        int64_t source = inRange.value_or(ids::lane(t));
        t.scalar(result) =
            lanes[source] && t.scalar(members).bits >> source & 1
                ? lanes[source]->scalar(value)
                : Slot{0, t.getPoisonTaint(
                              "this op reads a lane that takes no part in it")};
        if (result.count > 1)
          t[result][1] = {inRange.has_value()};
        return true;
      });
}

static uint64_t getActiveMask(Lanes lanes) {
  uint64_t mask = 0;
  for (auto [id, lane] : llvm::enumerate(lanes))
    mask |= uint64_t{lane != nullptr} << id;
  return mask;
}

static void decodeVote(Decoder &d, NVVM::VoteSyncOp op) {
  emitWarpSync(d, op.getMask(),
               [kind = op.getKind(), members = d.reg(op.getMask()),
                condition = d.reg(op.getPred()),
                result = d.reg(op)](Lanes lanes, Thread &t) {
                 using enum NVVM::VoteSyncKind;
                 uint64_t voters =
                     t.scalar(members).bits & getActiveMask(lanes);
                 Slot votes = collectBallot(lanes, condition, voters);
                 bool isAll = votes.bits == voters, isAny = votes.bits != 0;
                 if (kind != ballot)
                   votes.bits = kind == all   ? isAll
                                : kind == any ? isAny
                                              : isAll || !isAny;
                 t.scalar(result) = votes;
                 return true;
               });
}

bool emitNvvmIntrinsic(Decoder &d, Operation *op, StringRef name) {
  if (name != "llvm.nvvm.activemask" || op->getNumResults() != 1 ||
      !op->getResult(0).getType().isInteger(d.machine.subgroupSize))
    return false;
  emitForEachLane(d,
                  [result = d.reg(op->getResult(0))](Lanes lanes, Thread &t) {
                    t.scalar(result) = {getActiveMask(lanes)};
                    return true;
                  });
  return true;
}

static void decodeNvvmBarrier(Decoder &d, Operation *op) {
  if (op->getNumOperands() || op->getNumResults())
    return d.emitUnsupported("with an id, a count or a reduction");
  getOpTable().get<gpu::BarrierOp>()(d, op);
}

/// Copies `bytes`, of which the first `read` come from `source`, and the rest
/// are zero.
static bool startCpAsync(Thread &t, const Slot &destination, const Slot &source,
                         int64_t bytes, const Slot &read) {
  if (!t.requireDefined(read, "as a size"))
    return false;
  if (std::cmp_greater(read.bits, bytes))
    return t.fail(FailureKind::InvalidOperation, "a copy of " + Twine(bytes) +
                                                     " bytes is to read " +
                                                     Twine(read.bits));
  PendingCopy copy{t.pc, {}, {}, 0, 0, 0, {}, t.committedGroups};
  if (!checkPointerAlignment(t, destination, bytes, 1) ||
      !resolveGranules(t, destination, copy.destination, copy.position) ||
      (read.bits &&
       !(checkPointerAlignment(t, source, bytes, 1) &&
         resolveGranules(t, source, copy.source, copy.sourcePosition))))
    return false;
  unsigned log2Bits =
      std::max(copy.destination.element.log2Bits, copy.source.element.log2Bits);
  int64_t scalarBytes = (1 << log2Bits) / 8;
  if (bytes % scalarBytes || read.bits % scalarBytes)
    return t.fail(FailureKind::Unsupported, "a copy of a part of an element");
  copy.scalars.resize(bytes / scalarBytes);
  copy.sourceCount = read.bits / scalarBytes;
  if (copy.sourceCount &&
      !(resolve(t, source, log2Bits, copy.source, copy.sourcePosition) &&
        load(t, copy.source, copy.sourcePosition,
             MutableArrayRef(copy.scalars).take_front(copy.sourceCount),
             AccessKind::SourceStart)))
    return false;
  if (!resolve(t, destination, log2Bits, copy.destination, copy.position) ||
      !checkAccess(t, copy.destination, copy.position, copy.scalars.size(),
                   AccessKind::CopyStart))
    return false;
  t.pendingCopies.push_back(std::move(copy));
  return true;
}

static void decodeCpAsync(Decoder &d, NVVM::CpAsyncOp op) {
  int64_t bytes = op.getSize();
  d.setCost(bytes);
  d.emit([=, to = d.reg(op.getDst()), from = d.reg(op.getSrc()),
          read = op.getCpSize() ? d.reg(op.getCpSize())
                                : d.constant(bytes)](Thread &t) {
    return startCpAsync(t, t.scalar(to), t.scalar(from), bytes, t.scalar(read));
  });
}

void addNvvmOps(OpTable &table) {
  addIdOps(table, "nvvm.read.ptx.sreg.tid", ids::thread);
  addIdOps(table, "nvvm.read.ptx.sreg.ntid", ids::workgroupSize);
  addIdOps(table, "nvvm.read.ptx.sreg.ctaid", ids::workgroup);
  addIdOps(table, "nvvm.read.ptx.sreg.nctaid", ids::gridSize);
  addIdOp(table, "nvvm.read.ptx.sreg.laneid", ids::lane);
  addIdOp(table, "nvvm.read.ptx.sreg.warpsize", ids::subgroupSize);
  table.add(decodeCpAsync, decodeShfl, decodeVote);
  table.addAll<NVVM::Barrier0Op, NVVM::BarrierOp>(decodeNvvmBarrier);
  table.addAll<NVVM::CpAsyncCommitGroupOp>(
      table.get<nvgpu::DeviceAsyncCreateGroupOp>());
  table.addAll<NVVM::CpAsyncWaitGroupOp>(table.get<nvgpu::DeviceAsyncWaitOp>());
}

} // namespace cg::interp
