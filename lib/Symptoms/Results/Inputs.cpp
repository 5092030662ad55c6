#include "Inputs.h"

#include "Constants.h"
#include "cg/Interpreter/Interpreter.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;
using llvm::Expected;

/// With more integer inputs than this, all get one range.
constexpr size_t maxSeparateIntegers = 6;

Expected<Inputs> Inputs::create(func::FuncOp function,
                                const Signature &signature,
                                const Conditions &conditions) {
  if (auto refusal = interp::checkArgumentSizes(
          function, signature, conditions.data, conditions.interpreter))
    return llvm::createStringError(refusal->getMessage());
  Inputs inputs(signature, conditions);
  inputs.thresholds = listThresholds(function->getParentOp());
  ArrayRef<std::string> given = conditions.data.inputs;
  for (auto [index, argument] : llvm::enumerate(signature.arguments)) {
    if (!argument.isInput)
      continue;
    if (!given.empty() && !HostType::parse(given.consume_front()))
      continue;
    if (!argument.port.element.isFloat())
      inputs.integers.push_back(inputs.drawn.size());
    inputs.drawn.push_back(index);
  }
  inputs.ranges.resize(inputs.drawn.size());
  inputs.sizes = conditions.data.inputs.empty()
                     ? proposeSizes(function, signature)
                     : std::vector<Sizes>(1);

  // Any size that the signature allows will do here; `fit` looks further.
  std::string problem;
  for (const Sizes &extents : inputs.sizes) {
    Expected<Call> call = inputs.prepare(extents, /*draw=*/0);
    if (!call) {
      problem = toString(call.takeError());
      continue;
    }
    constexpr int64_t wantedElements = 256, maxDraws = 8, drawsOfScalars = 3;
    int64_t largest = 1, least = 1;
    for (size_t index : inputs.drawn) {
      int64_t count = call->arguments[index].type.getNumElements();
      largest = std::max(largest, count);
      least = count == 1 ? drawsOfScalars : least;
    }
    inputs.draws = std::clamp(wantedElements / largest, least, maxDraws);
    return inputs;
  }
  return llvm::createStringError(problem);
}

Expected<Call> Inputs::prepare(const Sizes &extents, unsigned draw) const {
  DataOptions data = conditions->data;
  data.seed += uint64_t{draw} << 32;
  auto next = extents.begin();
  for (const Port *port :
       extents.empty() ? std::vector<const Port *>() : signature.getInputs()) {
    HostType type{port->element, {}};
    for (const std::optional<Expr> &extent : port->shape)
      type.shape.push_back(extent ? extent->getLiteral().value_or(1) : *next++);
    data.inputs.push_back(type.str());
  }
  return prepareCall(signature, data);
}

std::optional<Call> Inputs::build(const Recipe &recipe, const Sizes &extents,
                                  const Ranges &narrowed) const {
  size_t number = recipe.set - getDataSets().begin();
  std::optional<Call> call =
      llvm::expectedToOptional(prepare(extents, number * draws + recipe.draw));
  for (size_t i = 0; call && i < drawn.size(); ++i) {
    HostTensor tensor = call->readArgument(drawn[i]);
    drawData(tensor, *recipe.set, thresholds, narrowed[i],
             ((conditions->data.seed * 16 + number) * 16 + recipe.draw) << 20 |
                 i);
    const Placement &place = call->arguments[drawn[i]];
    llvm::copy(tensor.bytes,
               call->storages[place.storage].bytes.begin() + place.byteOffset);
  }
  return call;
}

bool Inputs::fitRanges(const Sizes &extents, Probe isDefined) {
  Recipe ordinary{getDataSets().begin()};
  auto fits = [&](const Ranges &narrowed) {
    std::optional<Call> call = build(ordinary, extents, narrowed);
    return call && isDefined(*call);
  };
  Ranges test(drawn.size());
  if (fits(test)) {
    ranges = test;
    return true;
  }
  std::optional<Call> call = build(ordinary, extents, test);
  if (!call || integers.empty())
    return false;
  std::vector<HostType> types;
  for (const Placement &place : call->arguments)
    types.push_back(place.type);
  std::vector<IntegerRange> choices = listIntegerRanges(types);
  auto common = llvm::find_if(choices, [&](const IntegerRange &range) {
    for (size_t i : integers)
      test[i] = range;
    return fits(test);
  });
  if (common == choices.end())
    return false;
  // Each input then gets the widest range that it can have by itself.
  for (size_t i : integers.size() > 1
                      ? ArrayRef(integers).take_front(maxSeparateIntegers)
                      : ArrayRef<size_t>()) {
    test[i].reset();
    for (auto choice = choices.begin(); !fits(test) && choice <= common;)
      test[i] = *choice++;
  }
  ranges = test;
  return true;
}

void Inputs::fit(Probe isDefined) {
  constexpr size_t wantedSizes = 4;
  if (!haveChosenSizes() && integers.empty())
    return;
  // Most programs take any integers, so all sizes are tried on those first.
  std::vector<Sizes> found;
  for (const Sizes &extents :
       haveChosenSizes() ? ArrayRef(sizes) : ArrayRef<Sizes>())
    if (auto call = found.size() < wantedSizes
                        ? build({getDataSets().begin()}, extents, ranges)
                        : std::nullopt;
        call && isDefined(*call))
      found.push_back(extents);
  if (!found.empty()) {
    sizes = found;
    return;
  }
  sizes.resize(std::min(sizes.size(), wantedSizes));
  auto fitting = llvm::find_if(sizes, [&](const Sizes &extents) {
    return fitRanges(extents, isDefined);
  });
  if (fitting != sizes.end())
    sizes.erase(sizes.begin(), fitting);
}

std::vector<Recipe> Inputs::listRecipes() const {
  StringRef wanted = conditions->dataSet;
  // An absolute bound, and an expected output, are for ordinary data.
  if (!areDrawn() || (wanted.empty() && conditions->data.atol))
    wanted = getDataSets().front().name;
  // A bound of the user's holds of real runs, where a GPU's op may flush.
  bool allowsSubnormals = !conditions->data.rtol && !conditions->data.atol &&
                          integers.size() < drawn.size();
  auto isWanted = [&](const DataSet &set) {
    return wanted == set.name || ((wanted.empty() || wanted == "all") &&
                                  (!set.hasSubnormals || allowsSubnormals));
  };
  std::vector<Recipe> recipes;
  for (unsigned draw = 0; draw < (areDrawn() ? draws : 1); ++draw)
    for (const DataSet &set : getDataSets())
      if (isWanted(set))
        for (unsigned variant = 0;
             variant <
             (draw == 0 && &set == getDataSets().begin() ? sizes.size() : 1);
             ++variant)
          recipes.push_back({&set, draw, variant});
  return recipes;
}

std::optional<Call> Inputs::make(const Recipe &recipe, Probe isDefined) const {
  auto attempt = [&](const Ranges &narrowed) {
    std::optional<Call> call = build(recipe, sizes[recipe.sizes], narrowed);
    return call && isDefined(*call) ? call : std::nullopt;
  };
  if (std::optional<Call> call = attempt(ranges); call || integers.empty())
    return call;
  // The program may be defined on the ordinary values of an input, and not on
  // those of this set.
  Ranges narrowed = ranges;
  for (size_t i : integers)
    narrowed[i] = ranges[i].value_or(IntegerRange{0, 8});
  if (!attempt(narrowed))
    return std::nullopt;
  for (size_t i : ArrayRef(integers).take_front(maxSeparateIntegers)) {
    if (ranges[i] || integers.size() == 1)
      continue;
    std::optional<IntegerRange> range =
        std::exchange(narrowed[i], std::nullopt);
    if (!attempt(narrowed))
      narrowed[i] = range;
  }
  return attempt(narrowed);
}

std::vector<std::string> Inputs::spell(const Call &call) const {
  constexpr int64_t maxElements = 4096;
  int64_t elements = 0;
  std::vector<std::string> values;
  for (auto [index, argument] : llvm::enumerate(signature.arguments)) {
    if (!argument.isInput)
      continue;
    if (!llvm::is_contained(drawn, index)) {
      values.push_back(conditions->data.inputs[values.size()]);
      continue;
    }
    HostTensor tensor = call.readArgument(index);
    elements += tensor.type.getNumElements();
    if (elements > maxElements)
      return {};
    std::string &text = values.emplace_back(tensor.type.str());
    for (int64_t i = 0; i < tensor.type.getNumElements(); ++i)
      text +=
          (i ? "," : "=") + tensor.type.element.formatValue(tensor.getBits(i));
  }
  return values;
}

std::string Inputs::describeRanges() const {
  SmallVector<std::string> parts;
  for (auto [index, range] : llvm::zip(drawn, ranges))
    if (range)
      parts.push_back(
          llvm::formatv("argument {0} {1}", index, range->describe()));
  return llvm::join(parts, ", ");
}
