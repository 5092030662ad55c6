#include "cg/Interpreter/Interpreter.h"

#include "Core/Aggregates.h"
#include "Core/Decoder.h"
#include "Core/HostData.h"
#include "Core/Observer.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace cg::interp {

namespace {

/// Stands for the caller in what the thread does before and after the call.
struct CallerInstruction final : Instruction {
  const Instruction *run(Thread &) const override { return nullptr; }
};

/// One run of the function, under one plan.
class EntryRun {
public:
  EntryRun(FunctionOpInterface function, const Signature &signature,
           const Options &options, const RunPlan &plan,
           const Hardware &hardware)
      : function(function), signature(signature),
        machine(options, plan, hardware), worker(machine), thread(worker) {
    caller.op = function;
  }

  Result run(const Call &call);
  /// Changes `plan` if another run would tell more.
  bool revise(RunPlan &plan) const;
  bool reliesOnAtomics() const { return machine.graph && machine.hasAcquires; }
  bool reliesOnMbarriers() const {
    return machine.options.checks && machine.hasMbarriers;
  }

private:
  Places makePlaces(TypeRange types);
  bool execute(const Call &call, Result &result);
  bool readGlobals(const Place &scratch, Result &result);

  FunctionOpInterface function;
  const Signature &signature;
  Machine machine;
  Worker worker;
  Thread thread;
  CallerInstruction caller;
  Function callerCode;
};

} // namespace

Places EntryRun::makePlaces(TypeRange types) {
  Places places;
  for (Type type : types) {
    if (isView(type)) {
      places.push_back({{}, ViewReg{callerCode.viewCount++}});
      continue;
    }
    auto vector = dyn_cast<VectorType>(type);
    uint32_t count = vector ? vector.getNumElements() : 1;
    places.push_back({{callerCode.slotCount, count}, {}});
    callerCode.slotCount += count;
  }
  return places;
}

bool EntryRun::readGlobals(const Place &scratch, Result &result) {
  for (const auto &[op, view] : machine.globals) {
    auto lowered = dyn_cast<LLVM::GlobalOp>(op);
    MemRefType type = lowered ? getFlatMemRef(lowered.getType())
                              : cast<memref::GlobalOp>(op).getType();
    if (view.buffer->readOnly || !type)
      continue;
    thread[*scratch.view] = view;
    GlobalState &state = result.globals[SymbolTable::getSymbolName(op)];
    if (!peekHostTensor(thread, scratch, type, state.values,
                        machine.options.shadowing ? &state.shadows : nullptr))
      return false;
  }
  return true;
}

bool EntryRun::execute(const Call &call, Result &result) {
  thread.pc = &caller;
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes()))
    if (!isSupported(type))
      return thread.fail(FailureKind::Unsupported,
                         llvm::formatv("the type '{0}'", type));
  Places arguments = makePlaces(function.getArgumentTypes());
  Places results = makePlaces(function.getResultTypes());
  Place scratch{{}, ViewReg{callerCode.viewCount++}};
  const Function &code = decodeProgram(machine, getOpTable(), function);
  if (!thread.pushFrame(callerCode) ||
      !bindArguments(thread, function, signature, call, arguments) ||
      !thread.pushFrame(code))
    return false;
  copyValues(*thread.getCallerFrame(), arguments, thread.getFrame(),
             code.parameters);
  thread.getFrame().results = results;
  thread.pc = code.instructions.front().get();
  thread.resume();
  if (worker.outcome.failure)
    return false;

  auto read = [&](const Place &place, Type type) {
    std::string name = "output " + std::to_string(result.outputs.size());
    return readHostTensor(
        thread, place, type, name, result.outputs.emplace_back(),
        machine.options.shadowing ? &result.shadows.emplace_back() : nullptr);
  };
  for (auto [place, type] : llvm::zip(results, function.getResultTypes()))
    if (!read(place, type))
      return false;
  for (auto [argument, place, type] :
       llvm::zip(signature.arguments, arguments, function.getArgumentTypes()))
    if (argument.isOutput && !read(place, type))
      return false;
  return readGlobals(scratch, result);
}

Result EntryRun::run(const Call &call) {
  Result result;
  result.hasReturned = execute(call, result);
  result.failures = machine.failedChecks;
  result.warnings = machine.warnings;
  if (!result.hasReturned) {
    result.failures.push_back(*worker.outcome.failure);
    result.outputs.clear();
  }
  result.printed = std::move(worker.outcome.printed);
  for (Operation *op : worker.outcome.repeatedWrites)
    result.warnings.push_back(
        {op->getLoc(), "harmless data race: several threads write the same "
                       "value to an element"});
  if (machine.options.shadowing) {
    result.shadows.push_back(std::move(worker.outcome.printedFloats));
    result.shadows.push_back(std::move(machine.checked));
    result.computesOnBits = machine.computesOnBits;
  }
  result.steps = worker.steps;
  result.workgroups = machine.workgroups;
  result.workgroupsRun = machine.workgroupsRun;
  return result;
}

bool EntryRun::revise(RunPlan &plan) const {
  if (worker.outcome.needsSkipped) {
    // Sample only from the launch that needed more, or failing that not at all.
    plan.firstSampledLaunch = plan.firstSampledLaunch
                                  ? INT64_MAX
                                  : std::max<int64_t>(machine.launches - 1, 1);
    return true;
  }
  const std::optional<Watch> &suspect = worker.outcome.suspect;
  if (!suspect)
    return false;
  if (worker.outcome.failure->kind == FailureKind::DataRace &&
      (machine.hasAcquires || machine.hasMbarriers ||
       machine.hasSubgroupJoins) &&
      !llvm::is_contained(plan.ordered, suspect->origin))
    plan.ordered.push_back(suspect->origin);
  else if (suspect == plan.watch)
    return false;
  plan.watch = suspect;
  return true;
}

Result interpret(FunctionOpInterface function, const Signature &signature,
                 const Call &call, const Options &options) {
  Options effective = options;
  effective.checks |= options.sample != 0;
  Hardware hardware = Hardware::find(function);
  if (options.subgroupSize) {
    hardware.subgroupSize = options.subgroupSize;
  } else if (hardware.otherSubgroupSize) {
    Result refusal;
    refusal.failures.push_back(
        {FailureKind::Unsupported, function.getLoc(),
         llvm::formatv("kernels that state subgroups of {0} and of {1} lanes",
                       hardware.subgroupSize, *hardware.otherSubgroupSize)});
    return refusal;
  }
  RunPlan plan;
  bool reliesOnAtomics = false, reliesOnMbarriers = false;
  auto runUntilSettled = [&] {
    while (true) {
      if (options.observer)
        options.observer->start();
      EntryRun entry(function, signature, effective, plan, hardware);
      Result result = entry.run(call);
      reliesOnAtomics = entry.reliesOnAtomics();
      reliesOnMbarriers = entry.reliesOnMbarriers();
      if (!entry.revise(plan))
        return result;
    }
  };
  Result result = runUntilSettled();
  // Every other workgroup of a shadow run has had the opposite order.
  constexpr int64_t longRun = 20'000'000;
  if (options.shadowing && result.steps > longRun)
    reliesOnMbarriers = false;
  if (!(reliesOnAtomics || reliesOnMbarriers) ||
      result.getStatus() != Status::Success)
    return result;

  // The order in which the atomics came may have hidden a race. The opposite
  // order need not end, if threads wait for earlier workgroups.
  constexpr int64_t margin = 16;
  plan.isReversed = true;
  effective.maxSteps = std::min(
      options.maxSteps, getSaturatedProduct({result.steps + 65536, margin}));
  Result reversed = runUntilSettled();
  if (reversed.getStatus() == Status::UndefinedBehavior)
    return reversed;
  // Every kernel that uses the copy engine would draw this warning.
  if (!reliesOnAtomics)
    return result;
  for (Location origin : plan.ordered)
    result.warnings.push_back(
        {origin, "only atomics order the accesses to this buffer; no race "
                 "shows, but not every order of the atomics was tried"});
  return result;
}

std::optional<Failure> checkArgumentSizes(FunctionOpInterface function,
                                          const Signature &signature,
                                          const DataOptions &data,
                                          const Options &options) {
  ArrayRef<std::string> inputs = data.inputs;
  int64_t left = options.maxBytes;
  for (auto [number, argument] : llvm::enumerate(signature.arguments)) {
    Indices shape;
    for (const std::optional<Expr> &extent : argument.port.shape)
      shape.push_back(extent ? extent->getLiteral().value_or(0) : 0);
    if (argument.isInput && !inputs.empty()) {
      StringRef spec = inputs.consume_front();
      if (auto given = HostType::parse(spec.split('=').first);
          given && llvm::is_contained(shape, 0))
        shape = Indices(ArrayRef(given->shape));
    }
    int64_t bits = getSaturatedProduct(
        {getSaturatedProduct(shape), argument.port.element.getStorageBits()});
    left -= std::max<int64_t>(bits / 8, 0);
    if (left < 0)
      return Failure{
          FailureKind::MemoryBudget, function.getArgument(number).getLoc(),
          llvm::formatv("argument {0}, of {1} elements, does not fit in the "
                        "limit of {2} bytes",
                        number, formatShape(shape), options.maxBytes)};
  }
  return std::nullopt;
}

} // namespace cg::interp
