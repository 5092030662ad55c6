#include "InterpretAction.h"

#include "Analysis/RunnerPrograms.h"
#include "Interpreter/LoweredEntries.h"
#include "InterpreterFlags.h"
#include "Support/Walk.h"
#include "cg/Emit/EntrySignature.h"
#include "cg/Interpreter/Interpreter.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
namespace cl = llvm::cl;

namespace cg {
namespace {

using interp::Status;

enum ExitStatus { Passed = 0, Failed = 1, Unsupported = 3, OutOfBudget = 4 };

struct FunctionRun {
  StringRef function;
  interp::Result result = {};
  /// False if an output differs from the expected one.
  bool matched = true;
};

class InterpretAction final : public FinalAction {
public:
  StringRef getFlag() const override { return "--interpret"; }
  bool isRequested() const override { return requested; }
  bool takesData() const override { return true; }
  int run(Operation *root, raw_ostream &os, llvm::json::Object &json) override;

private:
  FailureOr<interp::Options> getOptions(const DataOptions &data, Location loc);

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
  cl::opt<unsigned> jobs{
      claimFlag("interpret-jobs"), cl::cat(getFlagCategory()),
      cl::value_desc("N"),
      cl::desc("Host threads that interpret workgroups (default: all cores)")};
};

} // namespace

FailureOr<interp::Options> InterpretAction::getOptions(const DataOptions &data,
                                                       Location loc) {
  constexpr int64_t defaultSample = 8;
  interp::Options options;
  if (llvm::Error error = getInterpreterFlags().moveInto(options))
    return emitError(loc, toString(std::move(error)));
  options.checks = !unchecked;
  options.seed = data.seed;
  options.jobs = jobs;
  if (sample.getNumOccurrences())
    options.sample = defaultSample;
  if (!sample.empty() && (StringRef(sample).getAsInteger(10, options.sample) ||
                          options.sample < 1))
    return emitError(loc, "--sample takes a positive number of workgroups");
  if (options.sample && unchecked)
    return emitError(loc,
                     "--sample needs the checks that --unchecked turns off");
  return options;
}

static void reportFailure(interp::Failure failure) {
  if (failure.kind == interp::FailureKind::StepBudget)
    failure.detail += "; see --max-steps and --sample";
  if (failure.kind == interp::FailureKind::MemoryBudget)
    failure.detail += "; see --max-memory";
  failure.emit();
}

static ExitStatus getExitStatus(const FunctionRun &outcome) {
  switch (outcome.result.getStatus()) {
  case Status::Success:
    return outcome.matched ? Passed : Failed;
  case Status::Unsupported:
    return Unsupported;
  case Status::BudgetExhausted:
    return OutOfBudget;
  default:
    return Failed;
  }
}

static llvm::json::Object toJson(Location location, StringRef message) {
  llvm::json::Object object{{"message", llvm::json::fixUTF8(message)}};
  if (auto place = location->findInstanceOf<FileLineColLoc>()) {
    object["file"] = llvm::json::fixUTF8(place.getFilename());
    object["line"] = place.getLine();
    object["column"] = place.getColumn();
  }
  return object;
}

static llvm::json::Object toJson(const FunctionRun &outcome) {
  const interp::Result &result = outcome.result;
  llvm::json::Array failures;
  for (const interp::Failure &failure : result.failures) {
    llvm::json::Array notes;
    for (const interp::Note &note : failure.notes)
      notes.push_back(toJson(note.location, note.message));
    llvm::json::Object object = toJson(failure.location, failure.getMessage());
    object["kind"] = getName(failure.kind);
    object["notes"] = std::move(notes);
    failures.push_back(std::move(object));
  }
  return llvm::json::Object{
      {"function", llvm::json::fixUTF8(outcome.function)},
      {"status", outcome.matched ? getName(result.getStatus()) : "mismatch"},
      {"failures", std::move(failures)},
      {"steps", result.steps},
      {"workgroups", result.workgroups},
      {"workgroups_run", result.workgroupsRun}};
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

/// A GPU passes over most faults, and what a program goes on to print helps to
/// understand them. Gives `result` that text, if it has more to say.
static void printPastFault(func::FuncOp function, const Signature &signature,
                           const Call &call, interp::Options options,
                           interp::Result &result) {
  if (!options.checks || options.sample ||
      result.getStatus() != Status::UndefinedBehavior ||
      !anyOp(function->getParentOp(), isPrint))
    return;
  options.checks = false;
  interp::Result lenient = interpret(function, signature, call, options);
  if (!lenient.hasReturned || lenient.printed == result.printed)
    return;
  result.printed = std::move(lenient.printed);
  result.warnings.push_back({function.getLoc(),
                             "the printed text is that of a second run, which "
                             "goes on after the fault, as with --unchecked"});
}

/// Fails, with an error, if the flags do not suit the function.
static FailureOr<FunctionRun> runFunction(func::FuncOp function,
                                          const DataOptions &data,
                                          const interp::Options &options,
                                          raw_ostream &os) {
  FailureOr<Signature> signature = getSignature(function);
  if (failed(signature))
    return failure();
  FunctionRun outcome{function.getName()};
  interp::Result &result = outcome.result;
  if (auto refusal = checkArgumentSizes(function, *signature, data, options)) {
    result.failures.push_back(*refusal);
  } else {
    llvm::Expected<Call> call = prepareCall(*signature, data);
    if (!call)
      return emitError(function.getLoc(), toString(call.takeError()));
    result = interpret(function, *signature, *call, options);
    printPastFault(function, *signature, *call, options, result);
    if (options.checks && result.getStatus() == Status::Success)
      if (auto stall =
              findStalledSum(function, *signature, *call, options, result))
        result.warnings.push_back(*stall);
  }
  os << result.printed;
  for (const interp::Note &warning : result.warnings)
    emitWarning(warning.location, warning.message);
  llvm::for_each(result.failures, reportFailure);
  if (result.getStatus() != Status::Success)
    return outcome;

  std::string report;
  llvm::raw_string_ostream reportStream(report);
  if (result.isSampled())
    describeSample(result, reportStream);
  if (llvm::Error error =
          reportOutputs(*signature, result.outputs, data, reportStream)
              .moveInto(outcome.matched))
    return emitError(function.getLoc(), toString(std::move(error)));
  (outcome.matched ? os : llvm::errs()) << report;
  return outcome;
}

int InterpretAction::run(Operation *root, raw_ostream &os,
                         llvm::json::Object &json) {
  Location nowhere = UnknownLoc::get(root->getContext());
  DataOptions data = getDataFlags();
  FailureOr<interp::Options> options = getOptions(data, nowhere);
  if (failed(options))
    return Failed;
  OwningOpRef<ModuleOp> module = interp::convertInputDialects(root);
  if (!module)
    return Failed;
  interp::raiseLoweredEntries(*module);
  auto functions = selectEntryFunctions(*module, data);
  if (failed(functions))
    return Failed;

  int status = Passed;
  llvm::json::Array records;
  for (func::FuncOp function : *functions) {
    FailureOr<FunctionRun> outcome = runFunction(function, data, *options, os);
    if (failed(outcome))
      return Failed;
    ExitStatus own = getExitStatus(*outcome);
    if (functions->size() > 1)
      os << function.getName()
         << (own == Passed ? ": passed\n" : ": did not pass\n");
    // A fault outweighs a function that could not be judged.
    if (own == Failed || status == Passed)
      status = own;
    records.push_back(toJson(*outcome));
  }
  json["functions"] = std::move(records);
  return status;
}

std::unique_ptr<FinalAction> createInterpretAction() {
  return std::make_unique<InterpretAction>();
}

} // namespace cg
