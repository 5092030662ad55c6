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

bool symptoms::doubtOpName(Trial &trial, StringRef name, bool knowsAllOps) {
  MLIRContext &context = trial.getHistory().getContext();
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
    trial.remark =
        "no op is called '" + name.str() + "' here" + suggestNames(name, known);
  } else {
    for (StringRef other : context.getAvailableDialects())
      known.push_back(other.str());
    trial.remark = "no dialect is called '" + prefix.str() + "' here" +
                   suggestNames(prefix, known);
  }
  trial.isUndecidable = knowsAllOps;
  return true;
}

FailureOr<std::optional<Finding>>
StateSymptom::inspectState(Trial &trial, size_t state) const {
  History &history = trial.getHistory();
  if (SharedIR ir = history.getIR(state))
    return inspect(trial, ir.get());
  std::optional<std::string> text = history.getText(state);
  if (!text)
    return failure();
  return inspectText(trial, *text);
}

std::optional<Finding> StateSymptom::find(Trial &trial) const {
  if (!scope.enter(trial))
    return std::nullopt;
  History &history = trial.getHistory();
  bool wasJudged = false;
  for (size_t state = 0; state <= history.countPassed(); ++state) {
    if (wasJudged && !history.getRecord(state - 1).hasChanged)
      continue;
    FailureOr<std::optional<Finding>> finding = inspectState(trial, state);
    wasJudged = succeeded(finding);
    if (wasJudged && *finding)
      return trial.sinceLastJudged(state, **finding);
    if (!wasJudged && state > 0)
      trial.notJudged[state - 1] = "the IR cannot be read here";
  }
  trial.leaveRestUnjudged();
  return std::nullopt;
}

bool StateSymptom::lasts(Trial &trial) const {
  History &history = trial.getHistory();
  if (history.getOutcome().kind != Outcome::Kind::Passed || !scope.enter(trial))
    return false;
  return inspectState(trial, history.countPassed())
      .value_or(std::nullopt)
      .has_value();
}
