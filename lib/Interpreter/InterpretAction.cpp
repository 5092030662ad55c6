#include "cg/Interpreter/InterpretAction.h"

#include "cg/Emit/EntrySignature.h"
#include "cg/Interpreter/Interpreter.h"
#include "llvm/Support/CommandLine.h"

using namespace mlir;
namespace cl = llvm::cl;

namespace cg {
namespace {

using interp::Status;

enum ExitStatus { Passed = 0, Failed = 1, Unsupported = 3, OutOfBudget = 4 };

class InterpretAction final : public FinalAction {
public:
  InterpretAction() { registerDataFlags(); }

  StringRef getFlag() const override { return "--interpret"; }
  bool isRequested() const override { return requested; }
  int run(Operation *root, raw_ostream &os) override;

private:
  FailureOr<interp::Options> getOptions(const DataOptions &data, Location loc);
  int runFunction(func::FuncOp function, const DataOptions &data,
                  const interp::Options &options, raw_ostream &os);

  cl::opt<bool> requested{
      claimFlag("interpret"), cl::cat(getFlagCategory()),
      cl::desc("Execute the IR that the steps leave. Exits with 1 on undefined "
               "behaviour or a mismatch, 3 on an unsupported op, 4 when out of "
               "budget")};
  cl::opt<bool> unchecked{
      claimFlag("unchecked"), cl::cat(getFlagCategory()),
      cl::desc("Interpret without looking for races, undefined values and "
               "misaligned accesses")};
  cl::opt<std::string> sample{
      claimFlag("sample"), cl::cat(getFlagCategory()), cl::ValueOptional,
      cl::value_desc("N"),
      cl::desc("Interpret only N workgroups of each launch (default 8), and "
               "compare only what they write")};
  cl::opt<uint64_t> maxSteps{
      claimFlag("max-steps"), cl::cat(getFlagCategory()),
      cl::init(interp::Options().maxSteps), cl::value_desc("N"),
      cl::desc("The interpreter's budget of steps, each about one scalar op")};
  cl::opt<uint64_t> maxMemory{
      claimFlag("max-memory"), cl::cat(getFlagCategory()),
      cl::init(interp::Options().maxBytes >> 20), cl::value_desc("MiB"),
      cl::desc("The interpreter's budget of memory")};
  cl::opt<unsigned> subgroupSize{
      claimFlag("subgroup-size"), cl::cat(getFlagCategory()),
      cl::value_desc("N"),
      cl::desc(
          "Lanes in an interpreted subgroup (default: the target's, or 32)")};
  cl::opt<unsigned> jobs{
      claimFlag("interpret-jobs"), cl::cat(getFlagCategory()),
      cl::value_desc("N"),
      cl::desc("Host threads that interpret workgroups (default: all cores)")};
};

} // namespace

FailureOr<interp::Options> InterpretAction::getOptions(const DataOptions &data,
                                                       Location loc) {
  constexpr int64_t defaultSample = 8;
  constexpr uint64_t hugeBudget = uint64_t{1} << 60;
  interp::Options options;
  options.checks = !unchecked;
  options.maxSteps = std::min<uint64_t>(maxSteps, hugeBudget);
  options.maxBytes = std::min<uint64_t>(maxMemory, hugeBudget >> 20) << 20;
  options.seed = data.seed;
  options.subgroupSize = subgroupSize;
  options.jobs = jobs;
  if (sample.getNumOccurrences())
    options.sample = defaultSample;
  if (!sample.empty() && (StringRef(sample).getAsInteger(10, options.sample) ||
                          options.sample < 1))
    return emitError(loc, "--sample takes a positive number of workgroups");
  if (options.sample && unchecked)
    return emitError(loc,
                     "--sample needs the checks that --unchecked turns off");
  if (subgroupSize.getNumOccurrences() &&
      (!llvm::isPowerOf2_32(subgroupSize) || subgroupSize > 128))
    return emitError(loc, "--subgroup-size takes a power of two up to 128");
  return options;
}

static int reportFailure(interp::Failure failure) {
  auto advise = [&](const char *advice) { failure.detail += advice; };
  if (failure.kind == interp::FailureKind::StepBudget)
    advise("; see --max-steps and --sample");
  if (failure.kind == interp::FailureKind::MemoryBudget)
    advise("; see --max-memory");
  failure.emit();
  switch (interp::getStatus(failure.kind)) {
  case Status::Unsupported:
    return Unsupported;
  case Status::BudgetExhausted:
    return OutOfBudget;
  default:
    return Failed;
  }
}

static void describeSample(const interp::Result &result, raw_ostream &os) {
  int64_t known = 0;
  int64_t all = 0;
  for (const HostTensor &output : result.outputs) {
    all += output.type.getNumElements();
    known += output.type.getNumElements() - llvm::count(output.unknown, true);
  }
  os << "sampled: " << result.workgroupsRun << " of " << result.workgroups
     << " workgroups ran, and decide " << known << " of " << all
     << " output elements\n";
}

static int reportError(Operation *op, llvm::Error error) {
  emitError(op->getLoc(), toString(std::move(error)));
  return Failed;
}

int InterpretAction::runFunction(func::FuncOp function, const DataOptions &data,
                                 const interp::Options &options,
                                 raw_ostream &os) {
  FailureOr<Signature> signature = getSignature(function);
  if (failed(signature))
    return Failed;
  if (auto refusal = checkArgumentSizes(function, *signature, data, options))
    return reportFailure(*refusal);
  llvm::Expected<Call> call = prepareCall(*signature, data);
  if (!call)
    return reportError(function, call.takeError());

  interp::Result result = interpret(function, *signature, *call, options);
  os << result.printed;
  int status = Passed;
  for (const interp::Failure &failure : result.failures)
    if (int reported = reportFailure(failure); status == Passed)
      status = reported;
  if (status != Passed)
    return status;

  if (result.isSampled())
    describeSample(result, os);
  std::string report;
  llvm::raw_string_ostream reportStream(report);
  llvm::Expected<bool> matched =
      reportOutputs(*signature, result.outputs, data, reportStream);
  if (!matched)
    return reportError(function, matched.takeError());
  (*matched ? os : llvm::errs()) << report;
  return *matched ? Passed : Failed;
}

int InterpretAction::run(Operation *root, raw_ostream &os) {
  auto module = dyn_cast<ModuleOp>(root);
  if (!module) {
    emitError(root->getLoc(), "--interpret needs a module");
    return Failed;
  }
  DataOptions data = getDataFlags();
  FailureOr<interp::Options> options =
      getOptions(data, UnknownLoc::get(root->getContext()));
  if (failed(options))
    return Failed;
  auto functions = selectEntryFunctions(module, data);
  if (failed(functions))
    return Failed;

  // A fault outweighs a function that could not be judged.
  int status = Passed;
  for (func::FuncOp function : *functions) {
    int own = runFunction(function, data, *options, os);
    if (functions->size() > 1)
      os << function.getName()
         << (own == Passed ? ": passed\n" : ": did not pass\n");
    if (own == Failed || status == Passed)
      status = own;
  }
  return status;
}

std::unique_ptr<FinalAction> createInterpretAction() {
  return std::make_unique<InterpretAction>();
}

} // namespace cg
