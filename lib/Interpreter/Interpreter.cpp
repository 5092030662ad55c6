#include "cg/Interpreter/Interpreter.h"

#include "cg/Dialect/CgDialect.h"
#include "cg/Dialect/Targets.h"
#include "cg/Interpreter/Decoder.h"
#include "cg/Interpreter/HostData.h"
#include "cg/Interpreter/Ops/Ops.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace cg::interp {

/// The subgroup size that the target in `attr` has, if it is one.
static std::optional<int64_t> getSubgroupSizeOf(Attribute attr) {
  if (auto list = dyn_cast<ArrayAttr>(attr); list && !list.empty())
    return getSubgroupSizeOf(list[0]);
  if (auto own = dyn_cast<TargetAttr>(attr))
    if (const Target *target = findTarget(own.getArch()))
      return target->getThreadGranule();
  if (auto rocdl = dyn_cast<ROCDL::ROCDLTargetAttr>(attr))
    return rocdl.getChip().starts_with("gfx9") ? 64 : 32;
  if (auto spirv = dyn_cast<spirv::TargetEnvAttr>(attr))
    return spirv.getResourceLimits().getSubgroupSize();
  return std::nullopt;
}

static int64_t findSubgroupSize(Operation *root) {
  while (root->getParentOp())
    root = root->getParentOp();
  std::optional<int64_t> size;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<amdgpu::MFMAOp>(op))
      size = 64;
    if (op->hasTrait<OpTrait::SymbolTable>())
      for (NamedAttribute attr : op->getAttrDictionary())
        size = size ? size : getSubgroupSizeOf(attr.getValue());
    return size ? WalkResult::interrupt() : WalkResult::advance();
  });
  return size.value_or(0) > 0 ? *size : 32;
}

namespace {

/// Stands for the caller in what the thread does before and after the call.
struct CallerInstruction final : Instruction {
  const Instruction *run(Thread &) const override { return nullptr; }
};

/// One run of the function, under one plan.
class EntryRun {
public:
  EntryRun(FunctionOpInterface function, const Signature &signature,
           const Options &options, const RunPlan &plan)
      : function(function), signature(signature),
        machine(options, plan,
                options.subgroupSize ? options.subgroupSize
                                     : findSubgroupSize(function)),
        worker(machine), thread(worker) {
    caller.op = function;
  }

  Result run(const Call &call);
  /// Changes `plan` if another run would tell more.
  bool revise(RunPlan &plan) const;

private:
  Places makePlaces(TypeRange types);
  bool execute(const Call &call, std::vector<HostTensor> &outputs);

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

bool EntryRun::execute(const Call &call, std::vector<HostTensor> &outputs) {
  thread.pc = &caller;
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes()))
    if (!isSupported(type))
      return thread.fail(FailureKind::Unsupported,
                         llvm::formatv("the type '{0}'", type));
  Places arguments = makePlaces(function.getArgumentTypes());
  Places results = makePlaces(function.getResultTypes());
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
  if (worker.failure)
    return false;

  auto read = [&](const Place &place, Type type) {
    std::string name = "output " + std::to_string(outputs.size());
    return readHostTensor(thread, place, type, name, outputs.emplace_back());
  };
  for (auto [place, type] : llvm::zip(results, function.getResultTypes()))
    if (!read(place, type))
      return false;
  for (auto [argument, place, type] :
       llvm::zip(signature.arguments, arguments, function.getArgumentTypes()))
    if (argument.isOutput && !read(place, type))
      return false;
  return true;
}

Result EntryRun::run(const Call &call) {
  Result result;
  bool finished = execute(call, result.outputs);
  result.failures = machine.failedChecks;
  result.warnings = machine.warnings;
  if (!finished) {
    result.failures.push_back(*worker.failure);
    result.outputs.clear();
  }
  result.printed = std::move(worker.printed);
  result.steps = worker.reportSteps();
  result.workgroups = machine.workgroups;
  result.workgroupsRun = machine.workgroupsRun;
  return result;
}

bool EntryRun::revise(RunPlan &plan) const {
  if (machine.needsSkipped) {
    // Sample only from the launch that needed more, or failing that not at all.
    plan.firstSampledLaunch = plan.firstSampledLaunch
                                  ? INT64_MAX
                                  : std::max<int64_t>(machine.launches - 1, 1);
    return true;
  }
  if (!worker.suspect || worker.suspect == plan.watch)
    return false;
  plan.watch = worker.suspect;
  return true;
}

Result interpret(FunctionOpInterface function, const Signature &signature,
                 const Call &call, const Options &options) {
  Options effective = options;
  effective.checks |= options.sample != 0;
  for (RunPlan plan;;) {
    EntryRun entry(function, signature, effective, plan);
    Result result = entry.run(call);
    if (!entry.revise(plan))
      return result;
  }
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
