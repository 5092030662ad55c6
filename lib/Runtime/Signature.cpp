#include "cg/Runtime/Signature.h"

using namespace cg;

std::string Port::str() const {
  std::string text;
  for (const std::optional<Expr> &extent : shape) {
    std::optional<int64_t> known = extent ? extent->getLiteral() : std::nullopt;
    text += known ? std::to_string(*known) + "x" : "?x";
  }
  return text + element.str();
}

std::vector<const Port *> Signature::getInputs() const {
  std::vector<const Port *> inputs;
  for (const Argument &argument : arguments)
    if (argument.isInput)
      inputs.push_back(&argument.port);
  return inputs;
}

std::vector<const Port *> Signature::getOutputs() const {
  std::vector<const Port *> outputs;
  outputs.reserve(results.size());
  for (const Port &result : results)
    outputs.push_back(&result);
  for (const Argument &argument : arguments)
    if (argument.isOutput)
      outputs.push_back(&argument.port);
  return outputs;
}
