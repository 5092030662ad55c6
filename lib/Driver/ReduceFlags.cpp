#include "ReduceFlags.h"

using namespace cg;
using llvm::StringLiteral;
using llvm::StringRef;
using llvm::Twine;
namespace cl = llvm::cl;

template <typename Flag, typename... Modifiers>
static Flag declare(StringRef name, StringRef value, StringRef help,
                    Modifiers... modifiers) {
  return Flag(claimFlag(name), cl::value_desc(value), cl::desc(help),
              cl::cat(getFlagCategory()), modifiers...);
}

using Text = cl::opt<std::string>;
using Switch = cl::opt<bool>;
using Names = cl::list<std::string>;
using Seconds = cl::opt<double>;
using Count = cl::opt<unsigned>;

ReduceFlags::ReduceFlags()
    : symptom(declare<Text>(
          "symptom", "symptom",
          "crash, hang, invalid-ir[:REGEX], error[:REGEX] or script:COMMAND; "
          "by default, the first of the first four that shows")),
      tool(declare<Text>("tool", "command",
                         "Run the steps with this opt-style tool")),
      test(declare<Text>("test", "script",
                         "A file is interesting if this script exits 0 on it")),
      json(declare<Text>("json", "file", "Write the result for scripts")),
      testMustFail(declare<Switch>(
          "test-must-fail", "",
          "With --test: interesting if the script fails, as in mlir-reduce")),
      check(declare<Switch>("check", "",
                            "Reduce nothing; exit 0 if the repro's failure "
                            "still shows, and 1 if not")),
      keepInputLevel(declare<Switch>(
          "keep-input-level", "",
          "Never replace the input by what the first steps make of it")),
      listStrategies(declare<Switch>(
          "list-strategies", "",
          "List the strategies, in the order in which they are tried")),
      include(declare<Names>("include", "strategies",
                             "Use only these strategies", cl::CommaSeparated)),
      exclude(declare<Names>("exclude", "strategies",
                             "Do not use these strategies",
                             cl::CommaSeparated)),
      timeout(declare<Seconds>("timeout", "seconds",
                               "A step that takes longer hangs; by default, "
                               "derived from the other steps")),
      timeLimit(declare<Seconds>(
          "time-limit", "seconds",
          "Stop after this long, with the best result so far")),
      jobs(declare<Count>(
          "j", "count",
          "Test this many candidates at once; by default, one for each core",
          cl::Prefix)),
      repeat(declare<Count>(
          "repeat", "count",
          "For a flaky failure: run each candidate up to this many times")),
      memoryLimit(declare<Count>("memory-limit", "MiB",
                                 "Cap the memory of each test; by default, "
                                 "derived from the first run")) {}

void ReduceFlags::hideUnusedStockFlags() {
  static constexpr StringLiteral used[] = {"allow-unregistered-dialect",
                                           "help",
                                           "irdl-file",
                                           "load-dialect-plugin",
                                           "load-pass-plugin",
                                           "o",
                                           "pass-pipeline",
                                           "version"};
  for (auto [name, flag] : cl::getRegisteredOptions())
    if (!llvm::is_contained(used, name) &&
        !llvm::is_contained(flag->Categories, &getFlagCategory()))
      flag->setHiddenFlag(cl::Hidden);
}

llvm::Error ReduceFlags::validate() const {
  if (test.getNumOccurrences() && symptom.getNumOccurrences())
    return llvm::createStringError("--test and --symptom exclude each other");
  if (testMustFail && !test.getNumOccurrences())
    return llvm::createStringError("--test-must-fail needs --test");
  auto isBad = [](const auto &flag) {
    return flag.getNumOccurrences() && !(flag > 0 && flag < 1e9);
  };
  for (auto [name, bad] : {std::pair("--timeout", isBad(timeout)),
                           {"--time-limit", isBad(timeLimit)},
                           {"-j", isBad(jobs)},
                           {"--repeat", isBad(repeat)},
                           {"--memory-limit", isBad(memoryLimit)}})
    if (bad)
      return llvm::createStringError(Twine(name) + " has to be positive");
  return llvm::Error::success();
}

std::string ReduceFlags::getSymptom() const {
  if (!test.getNumOccurrences())
    return symptom;
  return (testMustFail ? "script-fails:" : "script:") + test;
}
