#include "cg/Runtime/DataFlags.h"

#include "Errors.h"
#include "Support/CommandFiles.h"
#include "cg/Runtime/ElementType.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

using namespace cg;
using namespace llvm;

namespace {
struct DataFlagSet {
  cl::OptionCategory category{"Data options"};
  cl::opt<std::string> function{
      "function", cl::desc("The function to run, if there are several"),
      cl::value_desc("name"), cl::cat(category)};
  cl::list<std::string> inputs{
      "input",
      cl::desc("The next input: @a.npy, 2x4xf32=1.5, or 2x4xf32 for random "
               "data. Without any, all inputs are random"),
      cl::value_desc("data"), cl::cat(category)};
  cl::list<std::string> outputs{
      "output", cl::desc("Where to write the next output; _ skips one"),
      cl::value_desc("@file.npy"), cl::cat(category)};
  cl::list<std::string> expectedOutputs{
      "expected-output",
      cl::desc("What the next output must be: @e.npy or 2x4xf32=1.5; _ skips "
               "one"),
      cl::value_desc("data"), cl::cat(category)};
  cl::list<std::string> constants{
      "constants", cl::desc("The push constants, from slot 0 on"),
      cl::value_desc("a,b,..."), cl::CommaSeparated, cl::cat(category)};
  cl::opt<uint64_t> seed{"seed", cl::desc("The seed of random inputs"),
                         cl::cat(category)};
  cl::opt<double> rtol{
      "rtol", cl::desc("Relative tolerance (the default depends on the type)"),
      cl::cat(category)};
  cl::opt<double> atol{
      "atol",
      cl::desc("Absolute tolerance (the default follows the expected values)"),
      cl::cat(category)};
};
} // namespace

static DataFlagSet &getDataFlagSet() {
  static DataFlagSet flags;
  return flags;
}

cl::OptionCategory &cg::registerDataFlags() {
  return getDataFlagSet().category;
}

DataOptions cg::getDataFlags(const DataOptions &recorded) {
  DataFlagSet &flags = getDataFlagSet();
  bool isOtherFunction = !flags.function.empty() &&
                         !recorded.function.empty() &&
                         StringRef(flags.function).ltrim('@') !=
                             StringRef(recorded.function).ltrim('@');
  DataOptions data = isOtherFunction ? DataOptions() : recorded;
  auto take = [](auto &flag, auto &field) {
    if (flag.getNumOccurrences())
      field = flag;
  };
  take(flags.function, data.function);
  take(flags.inputs, data.inputs);
  take(flags.outputs, data.outputs);
  take(flags.expectedOutputs, data.expectedOutputs);
  take(flags.constants, data.constants);
  take(flags.seed, data.seed);
  take(flags.rtol, data.rtol);
  take(flags.atol, data.atol);
  return data;
}

std::vector<std::string> DataOptions::toArguments() const {
  std::vector<std::string> arguments;
  auto addEach = [&](const char *flag, ArrayRef<std::string> values) {
    for (const std::string &value : values)
      arguments.push_back(flag + value);
  };
  auto addNumber = [&](const char *flag, std::optional<double> value) {
    ElementType f64 = *ElementType::parse("f64");
    if (value)
      addEach(flag, f64.formatValue(f64.fromDouble(*value)));
  };
  if (!function.empty())
    addEach("--function=", function);
  addEach("--input=", inputs);
  addEach("--output=", outputs);
  addEach("--expected-output=", expectedOutputs);
  if (!constants.empty())
    addEach("--constants=", join(constants, ","));
  if (seed)
    addEach("--seed=", utostr(seed));
  addNumber("--rtol=", rtol);
  addNumber("--atol=", atol);
  return arguments;
}

void DataOptions::declareFiles() const {
  for (StringRef spec : inputs)
    if (spec.consume_front("@"))
      declareInput("--input", spec);
  for (StringRef spec : expectedOutputs)
    if (spec.consume_front("@"))
      declareInput("--expected-output", spec);
  for (StringRef spec : outputs)
    if (spec.consume_front("@"))
      declareOutput("--output", spec);
}

Expected<std::vector<size_t>>
cg::selectFunctions(ArrayRef<FunctionChoice> functions,
                    const DataOptions &options) {
  if (functions.empty())
    return failWith("there is no public function to run");
  StringRef wanted = options.function;
  wanted.consume_front("@");
  std::vector<size_t> selected;
  for (auto [index, function] : enumerate(functions))
    if (wanted.empty() ? function.isSelfCheck || functions.size() == 1
                       : function.name == wanted)
      selected.push_back(index);
  for (auto [index, function] : enumerate(functions))
    if (selected.empty() && wanted.empty() && function.name == "main")
      selected.push_back(index);
  if (!selected.empty())
    return selected;

  std::string names =
      join(map_range(functions, [](auto &f) { return f.name; }), ", ");
  if (wanted.empty())
    return failWith("there are several public functions; choose one with "
                    "--function: {0}",
                    names);
  return failWith("there is no public function '{0}'; choose from: {1}", wanted,
                  names);
}
