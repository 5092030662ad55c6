// The values of data flags, one a line: an input, the push constants, and an
// expected output. They are tried on functions of several signatures.

#include "Target.h"
#include "cg/Runtime/Call.h"
#include "llvm/ADT/StringExtras.h"

using namespace cg;
using namespace cg::fuzz;
using namespace llvm;

/// A function that takes a push constant, and a buffer that it also gives.
static Signature makeSignature(StringRef element, size_t rank) {
  Argument constant, buffer;
  constant.isInput = false;
  constant.constantSlot = 0;
  buffer.isOutput = true;
  buffer.port.element = *ElementType::parse(element);
  buffer.port.shape.resize(rank);
  if (rank == 1) {
    buffer.port.shape[0] = 6;
    buffer.port.layout = {{2, 3}, {1, 2}};
    buffer.view = {0, 0, Expr::get(Expr::Kind::Scalar, {0}), 16};
  }
  return {"f", {constant, buffer}, {}, {}};
}

static bool callWith(const Signature &signature, const DataOptions &options) {
  Expected<Call> call = prepareCall(signature, options);
  if (!isAccepted(call))
    return false;
  std::vector<HostTensor> outputs = collectOutputs(signature, *call, {});
  require(outputs.size() == 1 &&
              outputs[0].type.element == signature.arguments[1].port.element,
          "an accepted input has the type of its argument");
  Expected<bool> matches = reportOutputs(signature, outputs, options, nulls());
  return isAccepted(matches);
}

static bool tryDataFlags(StringRef bytes) {
  allowOnlySmallTensors();
  // It would name a file, and those have a target of their own.
  if (bytes.contains('@'))
    return false;
  auto [input, rest] = bytes.split('\n');
  auto [constants, expected] = rest.split('\n');
  DataOptions options;
  options.inputs = {input.str()};
  for (StringRef constant : split(constants, ','))
    options.constants.push_back(constant.str());
  if (!expected.empty())
    options.expectedOutputs = {expected.str()};

  bool isCalled = false;
  for (StringRef element : {"f32", "f8E5M2", "i1", "i4", "ui8", "index"})
    for (size_t rank : {0, 1, 2})
      isCalled |= callWith(makeSignature(element, rank), options);
  return isCalled;
}

static const fuzz::Target dataFlagsTarget(tryDataFlags);
