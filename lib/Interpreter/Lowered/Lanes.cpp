#include "Lanes.h"

#include "Interpreter/Numerics/ShadowArithmetic.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"

using namespace mlir;

namespace cg::interp {

constexpr size_t maxLanes = 64;

int64_t ids::thread(const Thread &t, unsigned dim) {
  return getCoordinates(t.linearId, t.workgroup->launch.workgroupSize)[dim];
}

int64_t ids::workgroup(const Thread &t, unsigned dim) {
  return t.workgroup->id[dim];
}

int64_t ids::workgroupSize(const Thread &t, unsigned dim) {
  return t.workgroup->launch.workgroupSize[dim];
}

int64_t ids::gridSize(const Thread &t, unsigned dim) {
  return t.workgroup->launch.gridSize[dim];
}

int64_t ids::cluster(const Thread &t, unsigned dim) {
  return workgroup(t, dim) / clusterSize(t, dim);
}

int64_t ids::clusterCount(const Thread &t, unsigned dim) {
  return gridSize(t, dim) / clusterSize(t, dim);
}

int64_t ids::clusterSize(const Thread &t, unsigned dim) {
  return t.workgroup->launch.clusterSize[dim];
}

int64_t ids::workgroupInCluster(const Thread &t, unsigned dim) {
  return workgroup(t, dim) % clusterSize(t, dim);
}

int64_t ids::lane(const Thread &t, unsigned) {
  return t.linearId % t.machine.subgroupSize;
}

int64_t ids::subgroupSize(const Thread &t, unsigned) {
  return t.machine.subgroupSize;
}

void emitIdQuery(Decoder &d, Operation *op, IdQuery query, unsigned dim) {
  auto type = ScalarType::of(op->getResult(0).getType());
  // A range may wrap, and its end is not in it.
  uint64_t least = 0, span = UINT64_MAX;
  if (auto range = op->getAttrOfType<LLVM::ConstantRangeAttr>("range")) {
    least = range.getLower().getLimitedValue();
    span = type.wrap(range.getUpper().getLimitedValue() - least - 1);
  }
  d.emit([=, result = d.reg(op->getResult(0))](Thread &t) {
    if (!t.workgroup)
      return t.fail(FailureKind::Unsupported,
                    "'" + op->getName().getStringRef() + "' outside a kernel");
    Slot &id = t.scalar(result) = {type.wrap(query(t, dim))};
    if (type.wrap(id.bits - least) > span)
      id.taint = t.getPoisonTaint("this id lies outside its stated range");
    return true;
  });
}

void addIdOp(OpTable &table, StringRef name, IdQuery query) {
  table.add(name,
            [=](Decoder &d, Operation *op) { emitIdQuery(d, op, query, 0); });
}

void addIdOps(OpTable &table, StringRef name, IdQuery query) {
  for (unsigned dim = 0; dim < 3; ++dim)
    table.add(
        (name + "." + Twine("xyz"[dim])).str(),
        [=](Decoder &d, Operation *op) { emitIdQuery(d, op, query, dim); });
}

void emitForEachLane(Decoder &d, std::function<bool(Lanes, Thread &)> action) {
  if (std::cmp_greater(d.machine.subgroupSize, maxLanes))
    return d.emitUnsupported("in a subgroup of over 64 lanes");
  d.emitCollective({Collective::Scope::ActiveLanes,
                    [action = std::move(action)](Lanes present) {
                      std::array<Thread *, maxLanes> lanes = {};
                      llvm::copy(present, lanes.begin());
                      return llvm::all_of(present, [&](Thread *lane) {
                        return !lane || action(lanes, *lane);
                      });
                    }});
}

Slot collectBallot(Lanes lanes, Reg condition, uint64_t members) {
  Slot ballot;
  for (auto [id, lane] : llvm::enumerate(lanes)) {
    if (!lane || !(members >> id & 1))
      continue;
    const Slot &vote = lane->scalar(condition);
    ballot.bits |= vote.bits << id;
    ballot.taint = std::max(ballot.taint, vote.taint);
    inheritShadow(ballot, vote);
  }
  return ballot;
}

} // namespace cg::interp
