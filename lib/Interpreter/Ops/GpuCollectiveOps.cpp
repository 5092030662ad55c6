// Barriers, shuffles and reductions. Of these only a barrier orders memory.

#include "Control.h"
#include "Elementwise.h"
#include "Ops.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace cg::interp {

void emitBarrier(Decoder &d) {
  d.emitCollective({Collective::Scope::Workgroup, [](Lanes threads) {
                      for (Thread *thread : threads)
                        ++thread->accessor.epoch;
                      SyncGraph::joinThreads(threads);
                      return true;
                    }});
}

static void emitSharedMemoryBarrier(Decoder &d) {
  d.emitCollective({Collective::Scope::Workgroup, [](Lanes threads) {
                      for (Thread *thread : threads)
                        ++thread->accessor.sharedBarriers;
                      return true;
                    }});
}

static void decodeBarrier(Decoder &d, Operation *op) {
  // Outside a launch, it follows a parallel loop that has ended anyway.
  Label end = d.makeLabel();
  d.emit([=](Thread &t) { return t.workgroup ? t.pc->next : *end; });
  if (isa<amdgpu::LDSBarrierOp>(op))
    emitSharedMemoryBarrier(d);
  else
    emitBarrier(d);
  d.bind(end);
}

/// Gives `lane` the `value` of lane `source`, or poison if that is absent.
static void readLane(Lanes lanes, Thread &lane, uint64_t source, Reg value,
                     Reg result) {
  if (source < lanes.size() && lanes[source])
    llvm::copy((*lanes[source])[value], lane[result].begin());
  else
    llvm::fill(lane[result],
               Slot{0, lane.getPoisonTaint(
                           "this op reads a lane that takes no part in it")});
}

static Thread &getFirstActive(Lanes lanes) {
  return **llvm::find_if(lanes, [](Thread *lane) { return lane; });
}

namespace {
/// Each of the first `width` lanes reads the lane that `getSource` names.
struct LaneExchange {
  bool run(Lanes lanes) const;
  void leaveUpperHalfOpen(Lanes lanes, Thread &lane, uint64_t id) const;

  Reg value, offset, width, result, valid;
  uint64_t (*getSource)(uint64_t lane, uint64_t offset, uint64_t width);
};
} // namespace

/// On a wave of 64 lanes, an exchange of up to 32 may be repeated in the upper
/// half. So a shadow run leaves open what a lane there selects by `valid`.
void LaneExchange::leaveUpperHalfOpen(Lanes lanes, Thread &lane,
                                      uint64_t id) const {
  constexpr uint64_t half = 32;
  uint64_t count = lane.scalar(width).bits;
  if (lane.machine.subgroupSize != 2 * half || count > half || id < half ||
      id >= half + count)
    return;
  uint64_t source = getSource(id - half, lane.scalar(offset).bits, count);
  if (source >= count)
    return;
  Taint taint = lane.scalar(result).taint;
  readLane(lanes, lane, half + source, value, result);
  for (Slot &element : lane[result])
    element.taint = taint;
  markDoubtful(lane.scalar(valid));
}

bool LaneExchange::run(Lanes lanes) const {
  Thread &first = getFirstActive(lanes);
  uint64_t count = first.scalar(width).bits;
  for (auto [id, lane] : llvm::enumerate(lanes)) {
    if (!lane && id < count)
      return first.fail(FailureKind::DivergentBarrier,
                        "lane " + Twine(id) + " does not reach this '" +
                            first.pc->op->getName().getStringRef() +
                            "' of width " + Twine(count));
    if (!lane)
      continue;
    if (!lane->requireDefined(lane->scalar(width), "to choose a lane") ||
        !lane->requireDefined(lane->scalar(offset), "to choose a lane"))
      return false;
    if (lane->scalar(width).bits != count)
      return lane->fail(FailureKind::InvalidOperation,
                        "the lanes disagree on the width");
    uint64_t source = getSource(id, lane->scalar(offset).bits, count);
    bool isValid = id < count && source < count;
    readLane(lanes, *lane, isValid ? source : lanes.size(), value, result);
    lane->scalar(valid) = {isValid};
    if (lane->machine.options.shadowing)
      leaveUpperHalfOpen(lanes, *lane, id);
  }
  return true;
}

static void emitExchange(Decoder &d, const LaneExchange &exchange) {
  d.emitCollective({Collective::Scope::ActiveLanes,
                    [=](Lanes lanes) { return exchange.run(lanes); }});
}

static void decodeShuffle(Decoder &d, gpu::ShuffleOp op) {
  LaneExchange exchange{d.reg(op.getValue()), d.reg(op.getOffset()),
                        d.reg(op.getWidth()), d.reg(op.getShuffleResult()),
                        d.reg(op.getValid()), nullptr};
  switch (op.getMode()) {
  case gpu::ShuffleMode::XOR:
    exchange.getSource = [](auto lane, auto by, auto) { return lane ^ by; };
    break;
  case gpu::ShuffleMode::UP:
    exchange.getSource = [](auto lane, auto by, auto) { return lane - by; };
    break;
  case gpu::ShuffleMode::DOWN:
    exchange.getSource = [](auto lane, auto by, auto) { return lane + by; };
    break;
  case gpu::ShuffleMode::IDX:
    exchange.getSource = [](auto, auto index, auto) { return index; };
    break;
  }
  emitExchange(d, exchange);
}

static void decodeRotate(Decoder &d, gpu::RotateOp op) {
  emitExchange(d, {d.reg(op.getValue()), d.constant(op.getOffset()),
                   d.constant(op.getWidth()), d.reg(op.getRotateResult()),
                   d.reg(op.getValid()), [](auto lane, auto by, auto width) {
                     return (lane + by) % width;
                   }});
}

static void decodeSubgroupBroadcast(Decoder &d, gpu::SubgroupBroadcastOp op) {
  if (isView(op.getType()))
    return d.emitUnsupported("of a memref or a tensor");
  Reg chosen = op.getLane() ? d.reg(op.getLane()) : Reg();
  d.emitCollective(
      {Collective::Scope::ActiveLanes,
       [=, value = d.reg(op.getSrc()), result = d.reg(op)](Lanes lanes) {
         Thread &first = getFirstActive(lanes);
         uint64_t source = chosen.count
                               ? first.scalar(chosen).bits
                               : first.linearId % first.machine.subgroupSize;
         auto active = llvm::make_filter_range(lanes, std::identity());
         for (Thread *lane : active)
           if (chosen.count && (lane->scalar(chosen).taint ||
                                lane->scalar(chosen).bits != source))
             source = lanes.size();
         for (Thread *lane : active)
           readLane(lanes, *lane, source, value, result);
         return true;
       }});
}

/// Combines in a tree, as hardware does, and gives all of `lanes` the result.
/// `combinePair` folds the second lane's `result` into the first one's.
static bool reduceLanes(ArrayRef<Thread *> lanes, Reg value, Reg result,
                        function_ref<bool(Thread &, Thread &)> combinePair) {
  for (Thread *lane : lanes)
    llvm::copy((*lane)[value], (*lane)[result].begin());
  for (size_t distance = 1; distance < lanes.size(); distance *= 2)
    for (size_t i = 0; i + distance < lanes.size(); i += 2 * distance)
      if (!combinePair(*lanes[i], *lanes[i + distance]))
        return false;
  for (size_t i = 1; i < lanes.size(); ++i)
    llvm::copy((*lanes[0])[result], (*lanes[i])[result].begin());
  return true;
}

static auto combiningPairs(gpu::AllReduceOperation operation, Value total,
                           Reg result) {
  return [=, kind = *vector::symbolizeCombiningKind(stringifyEnum(operation)),
          type = ScalarType::of(total.getType())](Thread &a, Thread &b) {
    for (uint32_t i = 0; i < result.count; ++i)
      a[result][i] = combine(a.machine, kind, type, a[result][i], b[result][i]);
    return true;
  };
}

static void decodeSubgroupReduce(Decoder &d, gpu::SubgroupReduceOp op) {
  Reg result = d.reg(op);
  size_t size = op.getClusterSize().value_or(d.machine.subgroupSize);
  size_t stride = op.getClusterStride();
  if (std::cmp_greater(size * stride, d.machine.subgroupSize))
    return d.emitFailure(FailureKind::InvalidOperation,
                         "a cluster spans " + Twine(size * stride) +
                             " lanes, but a subgroup has " +
                             Twine(d.machine.subgroupSize));
  d.emitCollective(
      {op.getUniform() ? Collective::Scope::Subgroup
                       : Collective::Scope::ActiveLanes,
       [=, value = d.reg(op.getValue()),
        combinePair = combiningPairs(op.getOp(), op, result)](Lanes lanes) {
         for (size_t first = 0; first < lanes.size(); ++first) {
           if (first / stride % size)
             continue;
           SmallVector<Thread *, 64> cluster;
           for (size_t i = 0; i < size && first + i * stride < lanes.size();
                ++i)
             if (Thread *lane = lanes[first + i * stride])
               cluster.push_back(lane);
           reduceLanes(cluster, value, result, combinePair);
         }
         return true;
       }});
}

static void decodeAllReduce(Decoder &d, gpu::AllReduceOp op) {
  Reg result = d.reg(op);
  std::function<bool(Thread &, Thread &)> combinePair;
  if (op.getOp()) {
    combinePair = combiningPairs(*op.getOp(), op, result);
  } else {
    Region &region = op.getBody();
    combinePair = [=, arguments = d.regs(region.getArguments()),
                   body = d.decodeNested([&] {
                     d.decodeRegion(region, op.getResult());
                   })](Thread &a, Thread &b) {
      a.scalar(arguments[0]) = a.scalar(result);
      a.scalar(arguments[1]) = b.scalar(result);
      return a.runNested(body);
    };
  }
  d.emitCollective({Collective::Scope::Workgroup,
                    [=, value = d.reg(op.getValue())](Lanes threads) {
                      return reduceLanes(threads, value, result, combinePair);
                    }});
}

/// Emits the exchange of a value between lane 0, which has it `whole`, and all
/// lanes, which each have a `part`. Parts are blocks in row-major order.
static void emitDistribution(Decoder &d, Value whole, Value part,
                             bool toLanes) {
  // For each lane and each element of its part, the element of the whole.
  std::vector<uint32_t> elements;
  if (whole.getType() == part.getType()) {
    llvm::append_range(elements, llvm::seq(d.reg(part).count));
  } else {
    ArrayRef<int64_t> shape = cast<VectorType>(whole.getType()).getShape();
    ArrayRef<int64_t> partShape = cast<VectorType>(part.getType()).getShape();
    SmallVector<int64_t> strides = computeStrides(shape);
    SmallVector<int64_t> blockStrides =
        computeElementwiseMul(strides, partShape);
    forEachIndex(*computeShapeRatio(shape, partShape), [&](auto block) {
      return forEachIndex(partShape, [&](auto index) {
        elements.push_back(linearize(block, blockStrides) +
                           linearize(index, strides));
        return true;
      });
    });
  }
  d.emitCollective(
      {Collective::Scope::FullSubgroup,
       [=, all = d.reg(whole), own = d.reg(part)](Lanes lanes) {
         size_t count = toLanes ? lanes.size() * own.count : elements.size();
         for (size_t i = 0; i < count; ++i) {
           Slot &inWhole = (*lanes[0])[all][elements[i % elements.size()]];
           Slot &inPart = (*lanes[i / own.count])[own][i % own.count];
           (toLanes ? inPart : inWhole) = toLanes ? inWhole : inPart;
         }
         return true;
       }});
}

static void decodeExecuteOnLane0(Decoder &d, gpu::WarpExecuteOnLane0Op op) {
  if (static_cast<int64_t>(op.getWarpSize()) != d.machine.subgroupSize ||
      llvm::any_of(op.getOperandTypes(), isView) ||
      llvm::any_of(op.getResultTypes(), isView))
    return d.emitUnsupported(
        "with another subgroup size, or passing a memref or tensor");
  Block &body = *op.getBody();
  for (auto [whole, part] : llvm::zip(body.getArguments(), op.getArgs()))
    emitDistribution(d, whole, part, /*toLanes=*/false);
  Label end = d.makeLabel();
  emitJumpUnlessEqual(d, d.reg(op.getLaneid()), 0, end);
  d.decodeBody(body);
  d.bind(end);
  for (auto [whole, part] :
       llvm::zip(body.back().getOperands(), op.getResults()))
    emitDistribution(d, whole, part, /*toLanes=*/true);
}

void addGpuCollectiveOps(OpTable &table) {
  table.addAll<gpu::BarrierOp, amdgpu::LDSBarrierOp>(decodeBarrier);
  table.add(decodeAllReduce, decodeExecuteOnLane0, decodeRotate, decodeShuffle,
            decodeSubgroupBroadcast, decodeSubgroupReduce);
}

} // namespace cg::interp
