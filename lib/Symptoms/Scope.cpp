#include "Scope.h"

#include "Dialect/Unread.h"
#include "Support/Text.h"

#include <set>

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;
using analysis::isNamedAfter;

/// `b`, for `@a::@b`.
static StringRef getLastName(StringRef path) {
  return (path.contains("::") ? path.rsplit("::").second : path).ltrim('@');
}

Scope::Scope(const Conditions &conditions)
    : wanted(getLastName(conditions.data.function)) {}

bool Scope::covers(StringRef function) const {
  return wanted.empty() || (isNamedAfter(function, wanted) &&
                            llvm::none_of(others, [&](StringRef other) {
                              return isNamedAfter(function, other);
                            }));
}

static std::vector<std::string> findLongerEntries(Operation *root,
                                                  StringRef stem) {
  Operation *own = root->hasTrait<OpTrait::SymbolTable>()
                       ? SymbolTable::lookupSymbolIn(root, stem)
                       : nullptr;
  // A stem that is no function's whole name stands for all of them.
  if (!own)
    return {};
  std::vector<std::string> names;
  for (Operation *function : collectFunctions(root)) {
    auto symbol = dyn_cast<SymbolOpInterface>(function);
    if (symbol && function != own && function->getParentOp() == root &&
        symbol.isPublic() && isNamedAfter(symbol.getName(), stem) &&
        SymbolTable::symbolKnownUseEmpty(function, own))
      names.push_back(symbol.getName().str());
  }
  return names;
}

bool Scope::enter(TestCase &test) const {
  if (wanted.empty())
    return true;
  Trace &trace = test.getTrace();
  SharedIR input = trace.getIR(trace.getFirstState());
  others = input ? findLongerEntries(input.get(), wanted)
                 : std::vector<std::string>();
  std::set<std::string> known;
  for (size_t state = 0; state <= trace.countPassed(); ++state) {
    if (state > 0 && !trace.hasChanged(state - 1))
      continue;
    SharedIR ir = trace.getIR(state);
    if (!ir && StringRef(trace.getText(state).value_or("")).contains(wanted))
      return true;
    if (ir && ir->walk([&](Operation *op) {
                  auto name = op->getAttrOfType<StringAttr>(
                      SymbolTable::getSymbolAttrName());
                  if (name)
                    known.insert(name.str());
                  return name && covers(name) ? WalkResult::interrupt()
                                              : WalkResult::advance();
                }).wasInterrupted())
      return true;
  }
  // It might have come later.
  if (trace.getOutcome().kind != Outcome::Kind::Passed)
    return true;
  test.isUndecidable = true;
  test.remark = "no step's IR has a function called '" + wanted + "'" +
                suggestNames(wanted, std::vector(known.begin(), known.end()));
  return false;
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
