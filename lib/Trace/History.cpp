#include "cg/Trace/History.h"

#include "IRReader.h"

using namespace mlir;
using namespace cg;

History::History(Pipeline pipeline, std::shared_ptr<IRReader> reader)
    : pipeline(std::move(pipeline)), reader(std::move(reader)) {}

History::~History() = default;

size_t History::countPassed() const {
  return outcome.kind == Outcome::Kind::Passed ? pipeline.steps.size()
                                               : outcome.step.value_or(0);
}

SharedIR History::getIR(size_t state) {
  constexpr size_t cachedStates = 4;
  state = getFirstEqualState(state);
  for (const auto &[cached, ir] : cache)
    if (cached == state)
      return ir;
  if (cache.size() == cachedStates)
    cache.pop_front();
  std::optional<std::string> bytes = getBytes(state);
  return cache.emplace_back(state, bytes ? reader->read(*bytes) : nullptr)
      .second;
}

std::optional<std::string> History::print(size_t state, PrintOptions options) {
  SharedIR ir = getIR(state);
  return ir ? std::optional(printIR(ir.get(), options)) : std::nullopt;
}

bool History::showsFunction(size_t state, StringRef function) {
  return !isRecorded() || function.empty() ||
         StringRef(getText(state).value_or(""))
             .contains(function.rsplit('@').second);
}

size_t History::findStateBefore(size_t step, StringRef function) {
  for (size_t state = step + 1; state-- > 0;)
    if (showsFunction(state, function))
      return state;
  return step;
}

MLIRContext &History::getContext() { return reader->getContext(); }
