#include "Blame.h"

using namespace mlir;
using namespace cg;
namespace json = llvm::json;

/// Null for empty text.
static json::Value textOrNull(StringRef text) {
  if (text.empty())
    return nullptr;
  return json::fixUTF8(text);
}

static json::Array textsToJson(ArrayRef<std::string> texts) {
  return json::Array(llvm::map_range(texts, textOrNull));
}

static void addPlace(json::Object &object, const OpSite &place) {
  object["function"] =
      textOrNull(llvm::join(llvm::split(place.function, '@'), ""));
  object["op"] = textOrNull(place.op);
  object["location"] = textOrNull(place.location);
}

static void addStep(json::Object &object, const std::optional<Step> &step,
                    const std::optional<Step> &inner) {
  object["step"] = step ? json::Value(step->number) : nullptr;
  object["pass"] = textOrNull(step ? step->name : "");
  object["inner"] = nullptr;
  if (inner)
    object["inner"] = json::Object{{"step", inner->getNumber()},
                                   {"pass", textOrNull(inner->name)}};
}

json::Object Verdict::toJson() const {
  Finding found = finding.value_or(Finding());
  json::Object object{
      {"symptom", textOrNull(StringRef(symptom).split(':').first)},
      {"shows", finding.has_value()},
      {"in_input", found.isInInput},
      {"detail", textOrNull(finding ? found.detail : remark)},
      {"notes", textsToJson(found.notes)},
      {"undecided", textOrNull(doubt)},
      {"candidates",
       json::Array(llvm::map_range(candidates, std::mem_fn(&Step::number)))},
      {"scope", textOrNull(scope)},
      {"data_set", textOrNull(found.dataSet)},
      {"inputs", textsToJson(found.inputs)},
      {"origin", nullptr},
      {"rewrite", nullptr},
      {"change", textsToJson(change.value_or(Change()).lines)},
      {"snapshot", textOrNull(snapshot)},
      {"reduce_command", textOrNull(reduceCommand)}};
  addStep(object, step, innerStep);
  addPlace(object, found.place);
  if (found.origin) {
    json::Object origin{{"detail", textOrNull(found.origin->deed)}};
    addStep(origin, originStep, innerOriginStep);
    addPlace(origin, found.origin->source);
    object["origin"] = std::move(origin);
  }
  if (rewrite)
    object["rewrite"] =
        json::Object{{"pattern", textOrNull(rewrite->pattern)},
                     {"op", textOrNull(rewrite->place.op)},
                     {"location", textOrNull(rewrite->place.location)},
                     {"at_fault", isRewriteAtFault}};
  json::Array numbers, reasons;
  for (const auto &[unjudged, reason] : notJudged) {
    numbers.push_back(unjudged.number);
    reasons.push_back(textOrNull(reason));
  }
  object["not_judged"] = std::move(numbers);
  object["not_judged_reasons"] = std::move(reasons);
  if (comparison) {
    json::Object compared = cg::toJson(*comparison);
    compared["culprits"] = json::Array(culprits);
    object["comparison"] = std::move(compared);
  }
  return object;
}

json::Object cg::toJson(const Comparison &comparison) {
  json::Array metrics;
  for (const Comparison::Metric &metric : comparison.metrics)
    metrics.push_back(json::Object{{"kernel", textOrNull(metric.kernel)},
                                   {"name", metric.name},
                                   {"baseline", metric.baseline},
                                   {"pipeline", metric.own},
                                   {"causes", json::Array(metric.causes)}});
  return json::Object{{"differences", textsToJson(comparison.differences)},
                      {"divergence", textOrNull(comparison.divergence)},
                      {"notes", textsToJson(comparison.notes)},
                      {"metrics", std::move(metrics)}};
}
