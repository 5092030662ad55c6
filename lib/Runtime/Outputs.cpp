#include "DataSpec.h"
#include "Errors.h"
#include "Npy.h"
#include "cg/Runtime/Call.h"
#include "cg/Runtime/Compare.h"

using namespace cg;
using namespace llvm;

std::vector<HostTensor> cg::collectOutputs(const Signature &signature,
                                           const Call &call,
                                           std::vector<HostTensor> results) {
  for (auto [index, argument] : enumerate(signature.arguments))
    if (argument.isOutput)
      results.push_back(call.readArgument(index));
  return results;
}

/// Says how `actual` differs from what `spec` gives, if it does.
static Expected<std::optional<std::string>>
compareOutput(const HostTensor &actual, const Port &port, StringRef spec,
              const DataOptions &options) {
  if (asksForRandomData(spec))
    return failWith("'{0}' gives no values", spec);
  Expected<HostTensor> expected = readDataSpec(spec, port);
  if (!expected)
    return expected.takeError();
  Tolerance tolerance =
      Tolerance::get(port.element, options.rtol, options.atol);
  if (!hasLogicalShape(*expected, port))
    return findMismatch(actual, *expected, tolerance);
  Expected<HostTensor> logical = removeLayout(actual, port);
  if (!logical)
    return logical.takeError();
  return findMismatch(*logical, *expected, tolerance);
}

static Error writeOutput(const HostTensor &tensor, StringRef path) {
  std::string contents;
  raw_string_ostream os(contents);
  writeNpy(tensor, os);
  return writeFile(path, contents);
}

Expected<bool> cg::reportOutputs(const Signature &signature,
                                 ArrayRef<HostTensor> outputs,
                                 const DataOptions &options, raw_ostream &os) {
  if (options.outputs.empty() && options.expectedOutputs.empty())
    for (auto [index, output] : enumerate(outputs))
      os << "output " << index << ": " << output.str() << "\n";

  // Comparing comes first: a bad expectation must leave files as they are.
  bool allMatch = true;
  std::vector<const Port *> ports = signature.getOutputs();
  for (auto [index, spec] : enumerate(options.expectedOutputs)) {
    if (spec == skippedOutput)
      continue;
    auto mismatch = compareOutput(outputs[index], *ports[index], spec, options);
    if (!mismatch)
      return inContext("expected output " + Twine(index), mismatch.takeError());
    os << "output " << index
       << (*mismatch ? " does not match: " + **mismatch : " matches") << "\n";
    allMatch &= !*mismatch;
  }
  for (auto [spec, output] : zip(options.outputs, outputs))
    if (spec != skippedOutput)
      CG_TRY(writeOutput(output, StringRef(spec).drop_front()));
  return allMatch;
}
