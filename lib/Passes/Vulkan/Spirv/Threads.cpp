#include "Threads.h"

#include "Passes/Distribute/Subgroups.h"
#include "Passes/Vulkan/Term.h"
#include "mlir/Dialect/SPIRV/Transforms/SPIRVConversion.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace cg;
using spirv::BuiltIn;

namespace {
class ThreadLowering {
public:
  ThreadLowering(Operation *op, EntryInterface &interface,
                 std::optional<SubgroupNeed> need)
      : op(op), out({op->getLoc(), op}, interface.target), need(need),
        sizes(*interface.kernel.getKnownBlockSize()) {}

  void run() {
    if (Value id = getId())
      op->getResult(0).replaceAllUsesWith(
          out.make<arith::IndexCastUIOp>(out.getIndexType(), id));
    else if (!exchange())
      return;
    op->erase();
  }

private:
  Term read(BuiltIn builtin) {
    return {out,
            spirv::getBuiltinVariableValue(op, builtin, out.getI32Type(), out)};
  }

  Value read(BuiltIn builtin, gpu::Dimension dimension) {
    return out.make<spirv::CompositeExtractOp>(Value(read(builtin)),
                                               ArrayRef(int32_t(dimension)));
  }

  Term getLane() { return read(BuiltIn::SubgroupLocalInvocationId); }

  Value getSubgroupSize() {
    return need->isExact ? out.word(need->size)
                         : Value(read(BuiltIn::SubgroupSize));
  }

  /// Vulkan may put any threads together in a subgroup, so where that matters a
  /// thread takes its ids from its place in one.
  Value getThreadId(gpu::Dimension dimension) {
    if (!need)
      return read(BuiltIn::LocalInvocationId, dimension);
    Term first = read(BuiltIn::SubgroupId) * getSubgroupSize();
    return getThreadCoordinate(out, first + getLane(), sizes, dimension);
  }

  /// As an i32; null if `op` gives no id or size.
  Value getId() {
    return TypeSwitch<Operation *, Value>(op)
        .Case(
            [&](gpu::ThreadIdOp id) { return getThreadId(id.getDimension()); })
        .Case([&](gpu::BlockDimOp size) {
          return out.word(sizes[unsigned(size.getDimension())]);
        })
        .Case([&](gpu::BlockIdOp id) {
          return read(BuiltIn::WorkgroupId, id.getDimension());
        })
        .Case([&](gpu::GridDimOp size) {
          return read(BuiltIn::NumWorkgroups, size.getDimension());
        })
        .Case([&](gpu::LaneIdOp) { return getLane(); })
        .Case([&](gpu::SubgroupIdOp) { return read(BuiltIn::SubgroupId); })
        .Case([&](gpu::NumSubgroupsOp) { return read(BuiltIn::NumSubgroups); })
        .Case([&](gpu::SubgroupSizeOp) { return getSubgroupSize(); })
        .Default(Value());
  }

  /// Replaces the first result by the first operand, as `lane` has it.
  void readLane(Value lane) {
    Value value = op->getOperand(0);
    Type type = getElementTypeOrSelf(value);
    RegisterWriter::Values own = getRegisters(out, value);
    RegisterWriter::Values words = out.pack(own, type);
    for (Value &word : words)
      word = out.make<spirv::GroupNonUniformShuffleOp>(spirv::Scope::Subgroup,
                                                       word, lane);
    replaceByRegisters(out, op->getResult(0),
                       out.unpack(words, type, own.size()));
  }

  void readLaneWithin(Term source, Term::Operand width) {
    readLane(source);
    Term takesPart = getLane().isBelow(width);
    op->getResult(1).replaceAllUsesWith(takesPart & source.isBelow(width));
  }

  Term getSource(gpu::ShuffleOp shuffle) {
    if (shuffle.getMode() == gpu::ShuffleMode::IDX)
      return {out, shuffle.getOffset()};
    return {out, getSourceLane(out, shuffle, getLane())};
  }

  /// Combines the i32 `value` of the active lanes.
  Value reduce(gpu::AllReduceOperation kind, Value value,
               std::optional<uint32_t> clusterSize = std::nullopt) {
    using enum gpu::AllReduceOperation;
    Value size = clusterSize ? out.word(*clusterSize) : nullptr;
    auto make = [&]<typename OpT>(OpT) {
      return out.make<OpT>(value.getType(), spirv::Scope::Subgroup,
                           size ? spirv::GroupOperation::ClusteredReduce
                                : spirv::GroupOperation::Reduce,
                           value, size);
    };
    switch (kind) {
    case ADD:
      return make(spirv::GroupNonUniformIAddOp());
    case MUL:
      return make(spirv::GroupNonUniformIMulOp());
    case MINSI:
      return make(spirv::GroupNonUniformSMinOp());
    case MINUI:
      return make(spirv::GroupNonUniformUMinOp());
    case MAXSI:
      return make(spirv::GroupNonUniformSMaxOp());
    case MAXUI:
      return make(spirv::GroupNonUniformUMaxOp());
    case AND:
      return make(spirv::GroupNonUniformBitwiseAndOp());
    case OR:
      return make(spirv::GroupNonUniformBitwiseOrOp());
    case XOR:
      return make(spirv::GroupNonUniformBitwiseXorOp());
    default:
      llvm_unreachable("the verifier allows no other kind for integers");
    }
  }

  /// Whether `op` is an exchange between lanes, and has been replaced.
  bool exchange() {
    auto broadcast = dyn_cast<gpu::SubgroupBroadcastOp>(op);
    if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op))
      readLaneWithin(getSource(shuffle), shuffle.getWidth());
    else if (auto rotate = dyn_cast<gpu::RotateOp>(op))
      readLaneWithin((getLane() + rotate.getOffset())
                         .apply<arith::RemUIOp>(rotate.getWidth()),
                     rotate.getWidth());
    else if (broadcast && !isa<BaseMemRefType>(broadcast.getType()))
      readLane(broadcast.getLane()
                   ? broadcast.getLane()
                   : reduce(gpu::AllReduceOperation::MINUI, getLane()));
    else if (auto reduction = dyn_cast<gpu::SubgroupReduceOp>(op);
             reduction && reduction.getType().isInteger(32) &&
             reduction.getClusterStride() == 1)
      reduction.replaceAllUsesWith(reduce(
          reduction.getOp(), reduction.getValue(), reduction.getClusterSize()));
    else
      return false;
    return true;
  }

  Operation *op;
  RegisterWriter out;
  std::optional<SubgroupNeed> need;
  ArrayRef<int32_t> sizes;
};
} // namespace

void cg::lowerThreadOps(EntryInterface &interface,
                        std::optional<SubgroupNeed> need) {
  interface.kernel.getBody().walk([&](Operation *op) {
    if (isa_and_present<gpu::GPUDialect>(op->getDialect()))
      ThreadLowering(op, interface, need).run();
  });
}
