// An opt tool that uses the open tables as a compiler's folder does. The ops of
// `toy` are not registered, and those of `probe` have interfaces and no table.

#include "Analysis/OpFacts.h"
#include "Interpreter/Ops/Control.h"
#include "cg/Workbench/Workbench.h"
#include "mlir/InitAllDialects.h"

using namespace mlir;
using namespace cg;

namespace {
/// Has these effects on its first operand, or else on its result.
template <typename Derived, typename... Effects>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility)
struct ProbeOp : Op<Derived, MemoryEffectOpInterface::Trait> {
  using Op<Derived, MemoryEffectOpInterface::Trait>::Op;
  static ArrayRef<StringRef> getAttributeNames() { return {}; }

  void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
    [[maybe_unused]] Operation *op = this->getOperation();
    ((op->getNumOperands()
          ? effects.emplace_back(Effects::get(), &op->getOpOperand(0))
          : effects.emplace_back(Effects::get(), op->getResult(0))),
     ...);
  }
};

#define PROBE_OP(Name, text, ...)                                              \
  struct Name : ProbeOp<Name __VA_OPT__(, ) __VA_ARGS__> {                     \
    MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Name)                         \
    using ProbeOp::ProbeOp;                                                    \
    static StringRef getOperationName() { return text; }                       \
  }
PROBE_OP(FetchOp, "probe.fetch", MemoryEffects::Read);
PROBE_OP(PutOp, "probe.put", MemoryEffects::Write);
PROBE_OP(ReserveOp, "probe.reserve", MemoryEffects::Allocate);
PROBE_OP(PayloadOp, "probe.payload");

struct ProbeDialect final : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ProbeDialect)
  static StringRef getDialectNamespace() { return "probe"; }
  explicit ProbeDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<ProbeDialect>()) {
    addOperations<FetchOp, PutOp, ReserveOp, PayloadOp>();
  }
};
} // namespace

static constexpr analysis::OpFacts toyOps[] = {
    {"toy", analysis::OpRole::Matrix, "product*"},
    {"toy", analysis::OpRole::Plain, "download"}};

static void decodeTwice(interp::Decoder &d, Operation *op) {
  d.emit([from = d.reg(op->getOperand(0)),
          to = d.reg(op->getResult(0))](interp::Thread &t) {
    t.scalar(to) = {2 * t.scalar(from).bits, t.scalar(from).taint};
  });
}

static void decodeChoice(interp::Decoder &d, Operation *op) {
  emitIfElse(d, op, d.reg(op->getOperand(0)));
}

int main(int argc, char **argv) {
  analysis::addCompilerFacts({toyOps});
  interp::OpTable &table = interp::getOpTable();
  table.add("toy.twice", decodeTwice);
  table.add("probe.payload", decodeTwice);
  table.add("toy.choose", decodeChoice);
  table.addExit("toy.give");

  DialectRegistry registry;
  registerAllDialects(registry);
  registry.insert<ProbeDialect>();
  return workbenchMain(argc, argv, {"cg-test-opt", "1", "", registry});
}
