#include "StateSymptom.h"

#include "cg/Dialect/Unread.h"
#include "cg/Support/Text.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

Scope::Scope(const Conditions &conditions)
    : wanted(StringRef(conditions.data.function).ltrim('@')) {}

bool Scope::covers(StringRef function) const {
  return wanted.empty() ||
         llvm::any_of(llvm::split(function, "::"), [&](StringRef name) {
           name.consume_front("@");
           name.consume_front(analysis::spirvModulePrefix);
           return name.consume_front(wanted) &&
                  (name.empty() || !llvm::isAlnum(name.front()));
         });
}

Operation *Scope::findOp(Operation *root, StringRef name) const {
  bool isDialect = name.consume_back("*");
  Operation *found = nullptr;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    StringRef own = getWrittenName(op->getName().getStringRef());
    if ((isDialect ? own.starts_with(name) : own == name) &&
        covers(getSymbolPath(op)))
      found = op;
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found;
}

std::vector<analysis::Profile> Scope::profileKernels(Operation *root) const {
  std::vector<analysis::Profile> profiles;
  for (const analysis::Kernel &kernel : analysis::findKernels(root))
    if (covers(kernel.name) || covers(getSymbolPath(kernel.op)))
      profiles.push_back(analysis::profileKernel(kernel));
  return profiles;
}

Place symptoms::getPlace(const analysis::Kernel &kernel) {
  Place place = Place::of(kernel.op);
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

std::string symptoms::describeUnknownOp(History &history, StringRef name) {
  SharedIR input = history.getIR(0);
  if (!input || name.ends_with("*"))
    return "";
  MLIRContext *context = input->getContext();
  std::vector<std::string> known;
  if (Dialect *dialect = context->getOrLoadDialect(name.split('.').first))
    for (RegisteredOperationName op : context->getRegisteredOperations())
      if (&op.getDialect() == dialect)
        known.push_back(op.getStringRef().str());
  if (known.empty() || llvm::is_contained(known, name))
    return "";
  return "no op is called '" + name.str() + "' here" +
         suggestNames(name, known);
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
  History &history = trial.getHistory();
  bool wasJudged = false;
  for (size_t state = 0; state <= history.countPassed(); ++state) {
    if (wasJudged && !history.getRecord(state - 1).hasChanged)
      continue;
    FailureOr<std::optional<Finding>> finding = inspectState(trial, state);
    wasJudged = succeeded(finding);
    if (wasJudged && *finding)
      return trial.atState(state, **finding);
    if (!wasJudged && state > 0)
      trial.notJudged[state - 1] = "the IR cannot be read here";
  }
  trial.leaveRestUnjudged();
  return std::nullopt;
}

bool StateSymptom::lasts(Trial &trial) const {
  History &history = trial.getHistory();
  if (history.getOutcome().kind != Outcome::Kind::Passed)
    return false;
  return inspectState(trial, history.countPassed())
      .value_or(std::nullopt)
      .has_value();
}
