// `scf.forall` with a mapping. One body serves three ways of running it:
//
// - Where threads or workgroups exist already, they deal the iterations out
//   among themselves, as the lowered code would.
// - Otherwise, if the iterations meet at a barrier or the like, threads are
//   forked for the loop, and deal them out.
// - Otherwise the iterations run in order, which is the fastest.

#include "Control.h"
#include "ParallelLoop.h"
#include "Views.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

using namespace mlir;

namespace cg::interp {
namespace {

enum class Level { Workgroup, Warpgroup, Warp, Thread, Lane };

enum LoopExecution : uint64_t { InOrder, Dealt, Forked };

/// Those that deal out a loop, and which of them a thread belongs to.
struct Dealers {
  Dim3 id, size;
};

class MappedLoop {
public:
  MappedLoop(Decoder &d, scf::ForallOp op, Level level,
             const ParallelLoop &loop, Label body);

  /// Runs the loop and gives `end`, or has the thread deal it out from `deal`.
  const Instruction *start(Thread &t, Label deal, Label end) const;
  void beginDealing(Thread &t) const;
  /// Enters the thread's next iteration and gives `body`, or else gives `done`.
  const Instruction *deal(Thread &t, Label body, Label done) const;

  LoopExecution getExecution(const Thread &t) const {
    return static_cast<LoopExecution>(t.scalar(execution).bits);
  }
  int64_t getOuterTeam(const Thread &t) const {
    return t.scalar(outerTeam).bits;
  }

private:
  bool fork(Thread &t, Label deal) const;
  int64_t getWidth(const Thread &t, bool isForked) const;
  Dealers getDealers(const Thread &t) const;

  ParallelLoopCode code;
  Level level;
  /// The dimensions of the loop, the one mapped to x or fastest first.
  SmallVector<unsigned, 3> order;
  /// For each of those, which of x, y and z; empty for a linear mapping.
  SmallVector<unsigned, 3> axes;
  bool hasResults, hasBarrier;
  /// Whether an iteration needs other threads, and whether its own lanes.
  bool needsThreads, needsLanes;
  Reg execution, outerTeam, iterationsDone;
};

} // namespace

static std::optional<Level> getLevel(scf::ForallOp op) {
  SmallVector<DeviceMappingAttrInterface> mapping = op.getDeviceMappingAttrs();
  if (mapping.empty() || mapping.size() != op.getInductionVars().size())
    return std::nullopt;
  return llvm::TypeSwitch<Attribute, std::optional<Level>>(mapping.front())
      .Case([](gpu::GPUBlockMappingAttr) { return Level::Workgroup; })
      .Case([](gpu::GPUWarpgroupMappingAttr) { return Level::Warpgroup; })
      .Case([](gpu::GPUWarpMappingAttr) { return Level::Warp; })
      .Case([](gpu::GPUThreadMappingAttr) { return Level::Thread; })
      .Case([](gpu::GPULaneMappingAttr) { return Level::Lane; })
      .Default(std::nullopt);
}

static bool meetsWorkgroup(Operation *op) {
  return isa<gpu::BarrierOp, gpu::AllReduceOp, amdgpu::LDSBarrierOp>(op);
}

static bool dependsOnLane(Operation *op) {
  return isa<gpu::LaneIdOp, gpu::ThreadIdOp, gpu::GlobalIdOp, gpu::ShuffleOp,
             gpu::RotateOp, gpu::WarpExecuteOnLane0Op, nvgpu::LdMatrixOp,
             nvgpu::MmaSyncOp, amdgpu::MFMAOp, amdgpu::SparseMFMAOp,
             amdgpu::TransposeLoadOp, amdgpu::GatherToLDSOp, amdgpu::WMMAOp,
             amdgpu::DPPOp, gpu::SubgroupIdOp, gpu::SubgroupSizeOp,
             gpu::SubgroupReduceOp, gpu::SubgroupBroadcastOp>(op) ||
         llvm::any_of(llvm::concat<Value>(op->getOperands(), op->getResults()),
                      [](Value value) {
                        return isa<gpu::MMAMatrixType>(value.getType());
                      });
}

static bool allocatesSharedMemory(Operation *op) {
  return isa<memref::AllocOp, memref::AllocaOp>(op) &&
         isWorkgroupMemory(op->getResultTypes().front());
}

/// Whether the lanes of an iteration of `loop` have work of their own. An inner
/// loop that makes tensors does not count: lanes cannot share those, so it
/// forks its own.
static bool hasWorkForLanes(scf::ForallOp loop) {
  return mayReach(loop, [&](Operation *op) {
    auto inner = op->getParentOfType<scf::ForallOp>();
    bool isInInner = inner && loop->isProperAncestor(inner) && getLevel(inner);
    if (isInInner && inner.getNumResults())
      return false;
    return dependsOnLane(op) || (isInInner && meetsWorkgroup(op));
  });
}

MappedLoop::MappedLoop(Decoder &d, scf::ForallOp op, Level level,
                       const ParallelLoop &loop, Label body)
    : code(d, op, loop, body), level(level),
      order(llvm::to_vector(llvm::seq<unsigned>(op.getRank()))),
      hasResults(op.getNumResults()), hasBarrier(mayReach(op, meetsWorkgroup)),
      needsLanes(hasWorkForLanes(op)), execution(d.temporary()),
      outerTeam(d.temporary()), iterationsDone(d.temporary()) {
  needsThreads =
      level != Level::Workgroup &&
      (hasBarrier || needsLanes || mayReach(op, allocatesSharedMemory));
  SmallVector<DeviceMappingAttrInterface> mapping = op.getDeviceMappingAttrs();
  llvm::sort(order, [&](unsigned a, unsigned b) {
    return mapping[a].getMappingId() < mapping[b].getMappingId();
  });
  if (level != Level::Lane &&
      llvm::none_of(mapping, [](auto attr) { return attr.isLinearMapping(); }))
    for (unsigned dim : order)
      axes.push_back(mapping[dim].getRelativeIndex());
}

/// How many threads run one iteration. One does for a warp whose lanes would
/// all do the same, unless the others are there and have to reach a barrier.
int64_t MappedLoop::getWidth(const Thread &t, bool isForked) const {
  constexpr int64_t warpsPerGroup = 4;
  if ((level != Level::Warp && level != Level::Warpgroup) ||
      !(needsLanes || (hasBarrier && !isForked)))
    return 1;
  return t.machine.subgroupSize * (level == Level::Warp ? 1 : warpsPerGroup);
}

bool MappedLoop::fork(Thread &t, Label deal) const {
  Indices trips;
  if (!code.getTrips(t, trips))
    return false;
  Dim3 size = {getWidth(t, /*isForked=*/true), 1, 1};
  for (auto [i, dim] : llvm::enumerate(order)) {
    int64_t &extent = size[axes.empty() ? 0 : axes[i]];
    extent = getSaturatedProduct({extent, trips[dim]});
  }
  int64_t threads = getSaturatedProduct(size);
  if (threads > Accessor::maxThreads)
    return t.fail(FailureKind::Unsupported,
                  "a loop over " + formatShape(size) +
                      " threads that work together; a workgroup has at most " +
                      Twine(Accessor::maxThreads));
  RaceScope scope;
  return !threads || (code.track(t, scope) && Workgroup::fork(t, size, *deal));
}

const Instruction *MappedLoop::start(Thread &t, Label deal, Label end) const {
  bool hasDealers =
      t.workgroup && (t.workgroup->getThreadCount() > 1 ||
                      (level == Level::Workgroup &&
                       getSaturatedProduct(t.workgroup->launch.gridSize) > 1));
  if (hasDealers && !hasResults && (t.team != 1 || needsThreads)) {
    t.scalar(execution).bits = Dealt;
    return *deal;
  }
  t.scalar(execution).bits = needsThreads ? Forked : InOrder;
  return (needsThreads ? fork(t, deal) : code.run(t)) ? *end : nullptr;
}

void MappedLoop::beginDealing(Thread &t) const {
  t.scalar(iterationsDone).bits = 0;
  t.scalar(outerTeam).bits = t.team;
  if (level != Level::Workgroup)
    t.team = getWidth(t, getExecution(t) == Forked);
}

Dealers MappedLoop::getDealers(const Thread &t) const {
  const Workgroup &workgroup = *t.workgroup;
  if (level == Level::Workgroup)
    return {workgroup.id, workgroup.launch.gridSize};
  int64_t span = getOuterTeam(t);
  if (!span && level == Level::Lane && getExecution(t) == Dealt)
    span = std::min(t.machine.subgroupSize, workgroup.getThreadCount());
  Dim3 size = workgroup.launch.workgroupSize;
  if (span || axes.empty() || size[0] % t.team)
    size = {span ? span : workgroup.getThreadCount(), 1, 1};
  Dim3 id = getCoordinates(t.linearId % getSaturatedProduct(size), size);
  id[0] /= t.team;
  size[0] = llvm::divideCeilSigned(size[0], t.team);
  return {id, size};
}

const Instruction *MappedLoop::deal(Thread &t, Label body, Label done) const {
  Indices trips;
  if (!code.getTrips(t, trips))
    return nullptr;
  auto [id, size] = getDealers(t);
  Indices index(trips.size());
  int64_t turn = t.scalar(iterationsDone).bits++;
  if (axes.empty() || (size[1] == 1 && size[2] == 1)) {
    int64_t number = (id[2] * size[1] + id[1]) * size[0] + id[0] +
                     turn * getSaturatedProduct(size);
    if (number >= getSaturatedProduct(trips))
      return *done;
    for (unsigned dim : order)
      index[dim] = std::exchange(number, number / trips[dim]) % trips[dim];
  } else {
    for (auto [dim, axis] : llvm::zip(order, axes)) {
      if (id[axis] >= trips[dim])
        return *done;
      int64_t turns = llvm::divideCeilSigned(trips[dim] - id[axis], size[axis]);
      index[dim] = std::exchange(id[axis], 0) + turn % turns * size[axis];
      turn /= turns;
    }
    // Along an axis that the loop lacks, only the first takes part.
    if (turn || id != Dim3{})
      return *done;
  }
  code.enterIteration(t, index);
  return *body;
}

/// Emits the meeting of the threads that have dealt out a loop.
static void emitJoin(Decoder &d, const MappedLoop &mapped, Label end) {
  Label amongLanes = d.makeLabel();
  d.emit([=](Thread &t) -> const Instruction * {
    t.team = mapped.getOuterTeam(t);
    if (mapped.getExecution(t) == Forked) {
      t.state = Thread::State::Finished;
      return nullptr;
    }
    return t.team == 0 ? t.pc->next : t.team == 1 ? *end : *amongLanes;
  });
  emitBarrier(d);
  d.emitJump(end);
  d.bind(amongLanes);
  d.emitCollective({Collective::Scope::Subgroup, [](Lanes lanes) {
                      SyncGraph::joinThreads(lanes);
                      return true;
                    }});
}

void emitForall(Decoder &d, scf::ForallOp op, ParallelLoop loop,
                function_ref<void()> decodeBody,
                function_ref<void()> decodeInsertions) {
  std::optional<Level> level = getLevel(op);
  if (!level)
    return emitParallelLoop(d, op, loop, [&] {
      decodeBody();
      decodeInsertions();
    });
  loop.isGrid = level == Level::Workgroup;
  if (auto outer = op->getParentOfType<scf::ForallOp>())
    d.machine.hasSubgroupJoins |=
        getLevel(outer) == Level::Warp || getLevel(outer) == Level::Warpgroup;

  Label begin = d.makeLabel(), next = d.makeLabel(), body = d.makeLabel();
  Label inserted = d.makeLabel(), done = d.makeLabel(), end = d.makeLabel();
  MappedLoop mapped(d, op, *level, loop, body);
  d.emit([=](Thread &t) { return mapped.start(t, begin, end); });
  d.bind(begin);
  d.emit([=](Thread &t) { mapped.beginDealing(t); });
  d.bind(next);
  d.emit([=](Thread &t) { return mapped.deal(t, body, done); });

  d.bind(body);
  decodeBody();
  // The lanes of an iteration all have its results.
  if (op.getNumResults())
    d.emit([=](Thread &t) {
      bool isForked = mapped.getExecution(t) == Forked;
      return isForked && t.linearId % t.team ? *inserted : t.pc->next;
    });
  decodeInsertions();
  d.bind(inserted);
  d.emit([=](Thread &t) {
    return mapped.getExecution(t) == InOrder ? nullptr : t.pc->next;
  });
  // The next iteration of a workgroup reuses its shared memory.
  if (loop.isGrid)
    emitBarrier(d);
  d.emitJump(next);

  d.bind(done);
  if (!loop.isGrid)
    emitJoin(d, mapped, end);
  d.bind(end);
}

} // namespace cg::interp
