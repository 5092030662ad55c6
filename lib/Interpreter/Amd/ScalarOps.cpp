// AMD's ids, barriers, hints and math.

#include "Interpreter/Lowered/Lanes.h"
#include "Interpreter/Lowered/LibraryCalls.h"
#include "Interpreter/Lowered/Pointers.h"
#include "Intrinsics.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

using namespace mlir;

namespace cg::interp {
using namespace amd;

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

static auto askingFor(IdQuery query, unsigned dim) {
  return [=](Decoder &d, const IntrinsicCall &call) {
    if (!call.getResult().getType().isInteger())
      return d.emitUnsupported("whose result is no integer");
    emitIdQuery(d, call.op, query, dim);
  };
}

namespace {
/// Three numbers, each `bytes` wide, in a record that the runtime fills in.
struct LaunchField {
  int64_t offset, bytes;
  IdQuery query;
};
} // namespace

static int64_t countGlobalThreads(const Thread &t, unsigned dim) {
  return ids::gridSize(t, dim) * ids::workgroupSize(t, dim);
}

/// Points at a record of which only `fields` are defined.
static auto pointingAtRecord(const std::vector<LaunchField> &fields) {
  constexpr int64_t recordBytes = 256;
  return [=](Decoder &d, const IntrinsicCall &call) {
    d.emit([=, result = d.reg(call.getResult())](Thread &t) {
      if (!t.workgroup)
        return t.fail(FailureKind::Unsupported,
                      "a launch's record on the host");
      View &record = t.worker.sharedBuffers[t.pc];
      if (!record.buffer.get()) {
        if (!allocate(t, record, ElementLayout(), recordBytes, Storage::Global))
          return false;
        for (auto [offset, bytes, query] : fields)
          for (int64_t i = 0; i < 3 * bytes; ++i)
            if (!store(t, record, offset + i,
                       Slot{uint8_t(query(t, i / bytes) >> i % bytes * 8)}))
              return false;
        record.buffer->readOnly = true;
      }
      t.scalar(result) = {};
      return takeAddress(t, record, t.scalar(result).bits);
    });
  };
}

/// The fences and counters around a barrier are not checked, and a split one
/// counts as a whole one at its wait.
static void decodeBarrier(Decoder &d, const IntrinsicCall &call) {
  constexpr uint16_t wholeWorkgroup = 0xffff;
  if (call.numbers.contains("id") &&
      static_cast<uint16_t>(call.getNumber("id")) != wholeWorkgroup)
    return d.emitUnsupported("of a named barrier");
  if (call.name != "s.barrier.signal")
    getOpTable().get<gpu::BarrierOp>()(d, call.op);
}

static auto computing(StringRef function) {
  return [=](Decoder &d, const IntrinsicCall &call) {
    if (!emitMathFunction(d, call.op, function))
      d.emitUnsupported("on these types");
  };
}

static void decodeReciprocal(Decoder &d, const IntrinsicCall &call) {
  Type type = call["x"].getType();
  if (!isa<FloatType>(type) || type != call.getResult().getType())
    return d.emitUnsupported("on these types");
  getOpTable().get<nvgpu::RcpOp>()(d, call.op);
}

void amd::addScalarIntrinsics(Intrinsics &intrinsics) {
  for (unsigned dim = 0; dim < 3; ++dim) {
    intrinsics.push_back({std::string("workitem.id.") + "xyz"[dim], "-> id",
                          askingFor(ids::thread, dim)});
    intrinsics.push_back({std::string("workgroup.id.") + "xyz"[dim], "-> id",
                          askingFor(ids::workgroup, dim)});
  }
  auto ignore = [](Decoder &, const IntrinsicCall &) {};
  auto none = [](const Thread &, unsigned) { return int64_t{0}; };
  llvm::append_range(
      intrinsics,
      Intrinsics{
          {"wavefrontsize", "-> size", askingFor(ids::subgroupSize, 0)},
          // HSA's dispatch packet, and the hidden arguments of code object 5.
          {"dispatch.ptr", "-> record",
           pointingAtRecord(
               {{4, 2, ids::workgroupSize}, {12, 4, countGlobalThreads}})},
          {"implicitarg.ptr", "-> record",
           pointingAtRecord({{0, 4, ids::gridSize},
                             {12, 2, ids::workgroupSize},
                             {18, 2, none},
                             {40, 8, none}})},
          {"s.barrier", "", decodeBarrier},
          {"s.barrier.signal", "#id", decodeBarrier},
          {"s.barrier.wait", "#id", decodeBarrier},
          {"iglp.opt", "#variant", ignore},
          {"s.nop", "#count", ignore},
          {"s.setprio", "#priority", ignore},
          {"s.sleep", "#count", ignore},
          {"s.wait", "#count", ignore},
          {"s.waitcnt", "#bitfield", ignore},
          {"sched.barrier", "#mask", ignore},
          {"sched.group.barrier", "#mask #size #groupId", ignore},
          {"wave.barrier", "", ignore},
          {"exp2", "x -> y", computing("exp2")},
          {"log", "x -> y", computing("log2")},
          {"rcp", "x -> y", decodeReciprocal},
          {"rsq", "x -> y", computing("rsqrt")},
          {"sqrt", "x -> y", computing("sqrt")},
          {"tanh", "x -> y", computing("tanh")}});
}

} // namespace cg::interp
