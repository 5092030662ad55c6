#include "StateSymptom.h"

#include "Support/Text.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

OpSite symptoms::getPlace(const analysis::Kernel &kernel) {
  OpSite place = OpSite::of(kernel.op);
  if (place.function.empty())
    place.function = "@" + kernel.name;
  return place;
}

bool symptoms::mentionsOp(StringRef text, StringRef name) {
  bool isDialect = name.consume_back("*");
  for (size_t at = 0; (at = text.find(name, at)) != StringRef::npos; ++at) {
    StringRef after = text.substr(at + name.size(), 1);
    if ((at == 0 || StringRef(" \n\"").contains(text[at - 1])) &&
        (isDialect || after.empty() || StringRef(" \n\"(<[").contains(after)))
      return true;
  }
  return false;
}

llvm::Error symptoms::checkOpName(StringRef name) {
  auto [dialect, mnemonic] = name.split('.');
  if (dialect.empty() || mnemonic.empty() || name.contains(' '))
    return llvm::createStringError(
        "'" + name + "' is not the full name of an op, as 'memref.alloc' is");
  return llvm::Error::success();
}

bool symptoms::doubtOpName(TestCase &test, StringRef name, bool knowsAllOps) {
  MLIRContext &context = test.getTrace().getContext();
  StringRef prefix = name.split('.').first;
  Dialect *dialect = context.getOrLoadDialect(prefix);
  if (dialect ? name.ends_with("*") || context.isOperationRegistered(name)
              : !knowsAllOps)
    return false;
  std::vector<std::string> known;
  if (dialect) {
    for (RegisteredOperationName op : context.getRegisteredOperations())
      if (&op.getDialect() == dialect)
        known.push_back(op.getStringRef().str());
    test.remark =
        "no op is called '" + name.str() + "' here" + suggestNames(name, known);
  } else {
    for (StringRef other : context.getAvailableDialects())
      known.push_back(other.str());
    test.remark = "no dialect is called '" + prefix.str() + "' here" +
                  suggestNames(prefix, known);
  }
  test.isUndecidable = knowsAllOps;
  return true;
}

FailureOr<std::optional<Finding>>
StateSymptom::inspectState(TestCase &test, size_t state) const {
  Trace &trace = test.getTrace();
  whyUnjudged.clear();
  if (SharedIR ir = trace.getIR(state)) {
    std::optional<Finding> finding = inspect(test, ir.get());
    if (!finding && !whyUnjudged.empty())
      return failure();
    return finding;
  }
  std::optional<std::string> text = trace.getText(state);
  if (!text)
    return failure();
  return inspectText(test, *text);
}

std::optional<Finding> StateSymptom::find(TestCase &test) const {
  if (!scope.enter(test))
    return std::nullopt;
  Trace &trace = test.getTrace();
  bool wasJudged = false;
  std::string doubtOfInput;
  for (size_t state = 0; state <= trace.countPassed(); ++state) {
    if (wasJudged && !trace.hasChanged(state - 1))
      continue;
    FailureOr<std::optional<Finding>> finding = inspectState(test, state);
    wasJudged = succeeded(finding);
    if (wasJudged && *finding) {
      Finding found = test.sinceLastJudged(state, **finding);
      if (!doubtOfInput.empty() && found.candidates.empty())
        found.candidates = {state - 1};
      if (!doubtOfInput.empty())
        found.doubt = "the input may have had it, since " + doubtOfInput;
      return found;
    }
    if (wasJudged || state == 0)
      doubtOfInput = whyUnjudged;
    else
      test.notJudged[state - 1] =
          whyUnjudged.empty() ? "the IR cannot be read here" : whyUnjudged;
  }
  test.leaveRestUnjudged();
  return std::nullopt;
}

bool StateSymptom::lasts(TestCase &test) const {
  Trace &trace = test.getTrace();
  if (trace.getOutcome().kind != Outcome::Kind::Passed || !scope.enter(test))
    return false;
  return inspectState(test, trace.countPassed())
      .value_or(std::nullopt)
      .has_value();
}
