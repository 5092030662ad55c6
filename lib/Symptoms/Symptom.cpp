#include "Symptoms.h"
#include "cg/Pipelines/StackTrace.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;

namespace {
enum class Argument { None, Regex, Command };

struct SymptomEntry {
  StringLiteral name;
  Argument argument;
  /// Whether it is looked for when no symptom is given.
  bool isDetected;
  symptoms::Created (*create)(StringRef argument);
};

class FirstThatShows final : public Symptom {
public:
  std::optional<Finding> find(Trial &trial) const override {
    for (const std::unique_ptr<Symptom> &choice : choices)
      if (std::optional<Finding> finding = choice->find(trial))
        return finding;
    return std::nullopt;
  }

  std::vector<std::unique_ptr<Symptom>> choices;
};
} // namespace

static constexpr SymptomEntry symptomTable[] = {
    {"crash", Argument::None, true, symptoms::createCrash},
    {"hang", Argument::None, true, symptoms::createHang},
    {"invalid-ir", Argument::Regex, true, symptoms::createInvalidIR},
    {"error", Argument::Regex, true, symptoms::createError},
    {"script", Argument::Command, false, symptoms::createScript},
    {"script-fails", Argument::Command, false, symptoms::createFailingScript},
};

static const SymptomEntry *lookUpSymptom(StringRef text) {
  for (const SymptomEntry &entry : symptomTable)
    if (entry.name == text.split(':').first)
      return &entry;
  return nullptr;
}

Symptom::~Symptom() = default;

symptoms::Created cg::parseSymptom(StringRef text) {
  if (text.empty()) {
    auto first = std::make_unique<FirstThatShows>();
    for (const SymptomEntry &entry : symptomTable)
      if (entry.isDetected)
        first->choices.push_back(llvm::cantFail(entry.create("")));
    return first;
  }
  auto [name, argument] = text.split(':');
  const SymptomEntry *entry = lookUpSymptom(text);
  if (!entry)
    return createStringError(
        "unknown symptom '" + name + "'; there are " +
        llvm::join(llvm::map_range(symptomTable,
                                   [](const SymptomEntry &known) -> StringRef {
                                     return known.name;
                                   }),
                   ", "));
  if (entry->argument == Argument::None && !argument.empty())
    return createStringError("the symptom '" + name + "' takes no argument");
  return entry->create(argument);
}

bool cg::symptomNamesCommand(StringRef text) {
  const SymptomEntry *entry = lookUpSymptom(text);
  return entry && entry->argument == Argument::Command;
}

const Outcome &Trial::getOutcome() {
  if (!outcome) {
    outcome = runner.run(ir, pipeline, options);
    seconds = std::max(seconds, outcome->seconds);
    peakBytes = std::max(peakBytes, outcome->peakBytes);
  }
  return *outcome;
}

const Outcome &Trial::getOutcomeWithIR() {
  if (!options.print) {
    options.print.emplace();
    outcome.reset();
  }
  return getOutcome();
}

Finding Finding::atFailedStep(StringRef symptom, Trial &trial) {
  const Outcome &outcome = trial.getOutcome();
  Finding finding;
  finding.symptom = symptom;
  finding.step = outcome.step;
  if (outcome.step)
    finding.pass = trial.pipeline.steps[*outcome.step].name;
  finding.function = outcome.function;
  return finding;
}

bool Finding::isSameFailure(const Finding &other) const {
  return symptom == other.symptom && pass == other.pass &&
         signature == other.signature && frames == other.frames;
}

Finding Finding::getPortable() const {
  Finding portable = *this;
  portable.frames = getNamedFrames(frames);
  return portable;
}

std::string Finding::describe() const {
  return symptom + (pass.empty() ? "" : " in " + pass) + ": " + detail;
}
