#include "ReduceFlags.h"

#include "RunSetup.h"

using namespace cg;
using llvm::StringLiteral;
using llvm::StringRef;
using llvm::Twine;
namespace cl = llvm::cl;

using Text = cl::opt<std::string>;
using Switch = cl::opt<bool>;
using Names = cl::list<std::string>;
using Seconds = cl::opt<double>;
using Count = cl::opt<unsigned>;

ReduceFlags::ReduceFlags()
    : symptom(declareFlag<Text>("symptom", "symptom", getSymptomHelp())),
      test(declareFlag<Text>(
          "test", "script",
          "A file is interesting if this script exits 0 on it")),
      testMustFail(declareFlag<Switch>(
          "test-must-fail", "",
          "With --test: interesting if the script fails, as in mlir-reduce")),
      check(declareFlag<Switch>("check", "",
                                "Reduce nothing; exit 0 if the repro's failure "
                                "still shows, and 1 if not")),
      keepInputLevel(declareFlag<Switch>(
          "keep-input-level", "",
          "Never replace the input by what the first steps make of it")),
      listStrategies(declareFlag<Switch>(
          "list-strategies", "",
          "List the strategies, in the order in which they are tried")),
      include(declareFlag<Names>("include", "strategies",
                                 "Use only these strategies",
                                 cl::CommaSeparated)),
      exclude(declareFlag<Names>("exclude", "strategies",
                                 "Do not use these strategies",
                                 cl::CommaSeparated)),
      timeLimit(declareFlag<Seconds>(
          "time-limit", "seconds",
          "Stop after this long, with the best result so far")),
      jobs(declareFlag<Count>(
          "j", "count",
          "Test this many candidates at once; by default, one for each core",
          cl::Prefix)),
      repeat(declareFlag<Count>(
          "repeat", "count",
          "For a flaky failure: run each candidate up to this many times")),
      memoryLimit(declareFlag<Count>("memory-limit", "MiB",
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
  for (auto [name, bad] : {std::pair("--time-limit", isBad(timeLimit)),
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
