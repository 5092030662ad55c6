#include "Slice.h"

#include "Resume.h"
#include "Support/Text.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;
using llvm::formatv;

static std::string listUses(ArrayRef<const Step *> uses) {
  return llvm::join(llvm::map_range(uses,
                                    [](const Step *step) {
                                      return formatv("{0} (step {1})",
                                                     step->getLabel(),
                                                     step->number)
                                          .str();
                                    }),
                    ", ");
}

/// The parts of a number such as 2.5; none for any other text.
static std::vector<unsigned> parseInnerNumber(StringRef spec) {
  std::vector<unsigned> parts;
  for (StringRef part : llvm::split(spec, '.'))
    if (part.getAsInteger(10, parts.emplace_back()))
      return {};
  return parts.size() > 1 ? parts : std::vector<unsigned>();
}

bool SliceRequest::namesInnerStep() const {
  std::vector<std::string> specs = skip;
  for (const auto &cut : {startBefore, startAfter, stopBefore, stopAfter})
    specs.push_back(cut.value_or(""));
  return llvm::any_of(
      specs, [](StringRef spec) { return !parseInnerNumber(spec).empty(); });
}

/// Returns the index of the step that `spec`, the value of `flag`, names, or
/// that has it as an inner step.
static Expected<size_t> findStep(const Pipeline &pipeline, StringRef flag,
                                 StringRef spec,
                                 std::vector<std::string> &notes) {
  std::string where = ("--" + flag + "=" + spec + ": ").str();
  size_t count = pipeline.steps.size();
  if (count == 0)
    return createStringError(where + "the pipeline has no steps");
  if (!parseInnerNumber(spec).empty())
    spec = spec.split('.').first;
  if (int64_t number; !spec.getAsInteger(10, number)) {
    if (number >= 1 && static_cast<size_t>(number) <= count)
      return number - 1;
    return createStringError(where + "no such step; the steps are 1 to " +
                             Twine(count));
  }

  auto [name, useText] = spec.split(',');
  unsigned use = 0;
  if (spec.contains(',') &&
      (useText.getAsInteger(10, use) || llvm::all_of(name, llvm::isDigit)))
    return createStringError(where + "expected a number or PASS[,K]; to name "
                                     "several steps, repeat the flag");
  std::vector<const Step *> uses;
  std::vector<std::string> names;
  for (const Step &step : pipeline.steps) {
    names.push_back(step.name);
    if (step.name == name)
      uses.push_back(&step);
  }
  if (uses.empty()) {
    std::string hint = suggestNames(name, names);
    return createStringError(
        where + "no such step" +
        (hint.empty() ? "; --list-steps lists them" : hint));
  }
  if (use >= uses.size())
    return createStringError(where + "no such step; there is only " +
                             listUses(uses));
  if (uses.size() > 1 && !spec.contains(','))
    notes.push_back(where + "taking the first of " + listUses(uses));
  return uses[use] - pipeline.steps.data();
}

/// Returns how many steps stand before the cut.
static Expected<size_t>
findCut(const Pipeline &pipeline, const std::string &verb,
        const std::optional<std::string> &before,
        const std::optional<std::string> &after, size_t otherwise,
        std::optional<InnerCut> &inner, std::vector<std::string> &notes) {
  if (before && after)
    return createStringError(
        formatv("--{0}-before and --{0}-after exclude each other", verb));
  if (!before && !after)
    return otherwise;
  Expected<size_t> index =
      findStep(pipeline, verb + (after ? "-after" : "-before"),
               after ? *after : *before, notes);
  if (!index)
    return index;
  std::vector<unsigned> number = parseInnerNumber(after ? *after : *before);
  if (number.empty())
    return *index + after.has_value();
  inner = {number, after.has_value()};
  return *index + (verb == "stop");
}

Expected<Slice> cg::slicePipeline(const Pipeline &pipeline,
                                  const SliceRequest &request) {
  Slice slice;
  size_t count = pipeline.steps.size(), &begin = slice.begin, &end = slice.end;
  if (Error error =
          findCut(pipeline, "start", request.startBefore, request.startAfter, 0,
                  slice.innerStart, slice.notes)
              .moveInto(begin))
    return error;
  if (Error error =
          findCut(pipeline, "stop", request.stopBefore, request.stopAfter,
                  count, slice.innerStop, slice.notes)
              .moveInto(end))
    return error;
  if (begin > end)
    return createStringError(formatv(
        "the start (after step {0}) lies beyond the stop (before step {1})",
        begin, end + 1));

  slice.selected = sliceToResume(pipeline, begin, end);
  slice.remaining = sliceToResume(pipeline, end, count);
  for (const std::string &spec : request.skip) {
    Expected<size_t> index = findStep(pipeline, "skip", spec, slice.notes);
    if (!index)
      return index.takeError();
    if (std::vector<unsigned> inner = parseInnerNumber(spec); !inner.empty()) {
      slice.innerSkips.push_back(inner);
      continue;
    }
    for (Pipeline *part : {&slice.selected, &slice.remaining})
      llvm::erase_if(part->steps, [&](const Step &step) {
        return step.number == pipeline.steps[*index].number;
      });
  }
  return slice;
}
