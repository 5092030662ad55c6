#include "RecordedRun.h"
#include "Support/Files.h"
#include "llvm/Support/xxhash.h"

#include <map>

using namespace mlir;
using namespace cg;

namespace {
class RecordedHistory final : public History {
public:
  RecordedHistory(RecordedRun &recorded, const Pipeline &steps,
                  const ContextFactory &makeContext, Importer *importer)
      : History(steps, std::make_shared<IRReader>(makeContext, importer)),
        recorded(recorded), context(makeContext()),
        records(steps.steps.size()) {
    outcome.kind = Outcome::Kind::Passed;
    if (std::optional<RecordedRun::Failure> failure = recorded.findFailure())
      takeFailure(*failure);
  }

  bool isRecorded() const override { return true; }
  std::optional<LogBreak> getBreak() const override {
    return recorded.getBreak();
  }

  const StepRecord &getRecord(size_t step) override {
    for (size_t state : {step, step + 1})
      if (!digests.contains(state))
        getBytes(state);
    records[step].hasChanged = digests[step] != digests[step + 1];
    return records[step];
  }

  std::optional<std::string> getBytes(size_t state) override {
    if (state == latestState)
      return latest;
    latestState = state;
    llvm::raw_string_ostream os(latest.emplace());
    MutedStandardError muted;
    if (state > pipeline.steps.size() ||
        errorToBool(recorded.printIR(std::max<size_t>(state, 1),
                                     /*after=*/state > 0, *context, os)))
      latest.reset();
    digests[state] = latest ? llvm::xxh3_64bits(*latest) : state;
    return latest;
  }

private:
  std::optional<std::string> print(size_t state, PrintOptions) override {
    return getBytes(state);
  }

  void takeFailure(const RecordedRun::Failure &failure) {
    outcome.kind =
        failure.isCrash ? Outcome::Kind::Crash : Outcome::Kind::Error;
    if (failure.isCrash)
      outcome.cause = "a stack dump follows this step's input; if the log "
                      "omits passes, it may be from a later one";
    outcome.step = failure.step - 1;
    outcome.log = failure.diagnostics;
    outcome.messages = parseErrors(failure.diagnostics);
    records[failure.step - 1].messages = parseMessages(failure.diagnostics);
  }

  RecordedRun &recorded;
  std::unique_ptr<MLIRContext> context;
  std::vector<StepRecord> records;
  std::map<size_t, uint64_t> digests;
  std::optional<size_t> latestState;
  std::optional<std::string> latest;
};
} // namespace

llvm::Expected<std::unique_ptr<History>>
cg::observeRecordedRun(RecordedRun &recorded, const ContextFactory &makeContext,
                       Importer *importer) {
  llvm::Expected<Pipeline> steps = recorded.readSteps();
  if (!steps)
    return steps.takeError();
  return std::make_unique<RecordedHistory>(recorded, *steps, makeContext,
                                           importer);
}
