#include "Symptoms.h"
#include "cg/Support/Limits.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;
using llvm::createStringError;

namespace {
struct SymptomEntry {
  /// The name, then `:ARGUMENT` or `[:ARGUMENT]` if it takes one.
  StringLiteral form;
  SymptomTraits traits;
  Created (*create)(StringRef argument, const Conditions &);

  StringRef getName() const { return form.substr(0, form.find_first_of(":[")); }
};

/// The failure of a step, or else a kernel that ends up over a limit.
class FirstThatShows final : public Symptom {
public:
  explicit FirstThatShows(const Conditions &conditions) {
    for (StringRef name :
         {"crash", "hang", "invalid-ir", "error", "over-limit"})
      choices.emplace_back(name, cantFail(parseSymptom(name, conditions)));
  }

  std::optional<Finding> find(TestCase &test) const override {
    if (test.getOutcome().kind == Outcome::Kind::NotRun)
      return std::nullopt;
    for (const auto &[name, choice] : choices)
      if (choice->lasts(test))
        return choice->find(test);
    return std::nullopt;
  }

  void explain(TestCase &test, Finding &finding) const override {
    for (const auto &[name, choice] : choices)
      if (name == finding.symptom)
        choice->explain(test, finding);
  }

private:
  std::vector<std::pair<StringRef, std::unique_ptr<Symptom>>> choices;
};
} // namespace

static constexpr SymptomEntry symptomTable[] = {
    {"crash", {.isFailure = true}, createCrash},
    {"hang", {.isFailure = true}, createHang},
    {"invalid-ir[:REGEX]", {.isFailure = true}, createInvalidIR},
    {"error[:REGEX]", {.isFailure = true}, createError},
    {"over-limit", {}, createOverLimit},
    {"wrong-result", {.executes = true}, createWrongResult},
    {"dynamic-shape", {}, createDynamicShape},
    {"has:OP", {}, createHas},
    {"lacks:OP", {.isRelative = true}, createLacks},
    {"metric:NAME>V|NAME<V", {}, createMetric},
    {"slower:RATIO",
     {.executes = true, .isRelative = true, .isTimed = true},
     createSlower},
    {"script:COMMAND", {.namesCommand = true}, createScript},
    {"script-fails:COMMAND", {.namesCommand = true}, createFailingScript},
};

static const SymptomEntry *lookUpSymptom(StringRef text) {
  for (const SymptomEntry &entry : symptomTable)
    if (entry.getName() == text.split(':').first)
      return &entry;
  return nullptr;
}

Symptom::~Symptom() = default;

std::string cg::listSymptoms() {
  SmallVector<StringRef> forms;
  for (const SymptomEntry &entry : symptomTable)
    forms.push_back(entry.form);
  return llvm::join(forms, ", ");
}

Created cg::parseSymptom(StringRef text, const Conditions &conditions) {
  if (text.empty())
    return std::make_unique<FirstThatShows>(conditions);
  auto [name, argument] = text.split(':');
  const SymptomEntry *entry = lookUpSymptom(text);
  if (!entry)
    return createStringError("unknown symptom '" + name + "'; there are " +
                             listSymptoms());
  StringRef rest = entry->form.drop_front(name.size());
  if (rest.empty() && !argument.empty())
    return createStringError("the symptom '" + name + "' takes no argument");
  if (rest.starts_with(":") && argument.empty())
    return createStringError("the symptom '" + name +
                             "' needs an argument, as in " + entry->form);
  Created symptom = entry->create(argument, conditions);
  if (!symptom)
    return symptom;
  return followInside(std::move(*symptom), getSymptomTraits(text), conditions);
}

SymptomTraits cg::getSymptomTraits(StringRef text) {
  const SymptomEntry *entry = lookUpSymptom(text);
  SymptomTraits traits = entry ? entry->traits : SymptomTraits();
  traits.isRelative |= text.starts_with("metric:") && text.contains('<');
  return traits;
}

Limits cg::getFirstLimits(StringRef symptom, bool isForeign,
                          std::optional<double> timeoutSeconds,
                          std::optional<size_t> memoryBytes) {
  Limits limits;
  limits.memoryBytes =
      memoryBytes.value_or(std::min(getMemoryLimit() / 2, uint64_t{8} << 30));
  // A step that is merely slow must not pass for a hang. Another tool's step
  // may be a whole compiler.
  if (timeoutSeconds)
    limits.time = {.least = *timeoutSeconds};
  else if (symptom == "hang")
    limits.time = {.least = 2, .factor = 20};
  else if (symptom.empty())
    limits.time = {.least = isForeign ? 15.0 : 3.0, .factor = 30};
  else if (!getSymptomTraits(symptom).namesCommand)
    limits.time = {.least = 120, .factor = 100};
  return limits;
}
