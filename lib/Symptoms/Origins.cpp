// Passes give a new op the location of the one that it is made from. So an op
// goes back as far as there is one of its name at its location.

#include "Origins.h"

using namespace mlir;
using namespace cg;

namespace {
/// What stays of an op while it is moved, cloned and given new operands.
class Identity {
public:
  explicit Identity(Operation *op)
      : op(op), location(formatLocation(op->getLoc())) {}

  Operation *findIn(Operation *root) const {
    Operation *found = nullptr;
    root->walk([&](Operation *other) {
      found = matches(other) ? other : nullptr;
      return found ? WalkResult::interrupt() : WalkResult::advance();
    });
    return found;
  }

private:
  bool matches(Operation *other) const {
    if (other->getName() != op->getName())
      return false;
    // Constants are merged, and lose their locations on the way.
    if (op->hasTrait<OpTrait::ConstantLike>())
      return other->getAttrDictionary() == op->getAttrDictionary();
    return location.empty() ? other->getResultTypes() == op->getResultTypes()
                            : formatLocation(other->getLoc()) == location;
  }

  Operation *op;
  std::string location;
};
} // namespace

/// The first state that has the op, given that the input lacks it.
static size_t bisectStates(Trace &trace, size_t state,
                           const Identity &identity) {
  return *llvm::partition_point(
      llvm::seq<size_t>(1, state + 1), [&](size_t at) {
        SharedIR ir = at < state ? trace.getIR(at) : nullptr;
        return at < state && (!ir || !identity.findIn(ir.get()));
      });
}

/// Whether the function in `root` has the op; nothing if it is not there.
/// Unless `isOwn`, that is the function which `name` is named after.
static std::optional<bool> findInFunction(Operation *root, StringRef name,
                                          bool isOwn,
                                          const Identity &identity) {
  std::optional<bool> hasOp;
  for (Operation *other : collectFunctions(root)) {
    std::string path = getSymbolPath(other);
    if (isOwn ? StringRef(path).ends_with(name)
              : name.starts_with(StringRef(path).substr(path.rfind('@')).str() +
                                 "_"))
      hasOp = hasOp.value_or(false) || identity.findIn(other);
  }
  return hasOp;
}

static bool isDearToRead(Operation *root) {
  int64_t budget = 5000;
  return root
      ->walk([&](Operation *) { return WalkResult(success(--budget > 0)); })
      .wasInterrupted();
}

/// Where states show single functions, only those of `function` count, and
/// before its first those of the function that it is named after. Returns 0 if
/// all of them have the op.
static size_t scanDumps(Trace &trace, size_t state, const Identity &identity,
                        StringRef function) {
  StringRef name = function.substr(function.rfind('@'));
  size_t first = state;
  for (bool isOwn : {true, false})
    // An op may come and go, so each small dump is read. Through large ones the
    // strides grow, until one goes too far.
    for (size_t from = first, stride = 1; from > 0;) {
      size_t at = from - std::min(stride, from);
      SharedIR ir = trace.getIR(at);
      std::optional<bool> hasOp =
          ir ? findInFunction(ir.get(), name, isOwn, identity) : std::nullopt;
      if (hasOp == false && stride == 1)
        return first;
      first = hasOp == true ? at : first;
      from = hasOp == true || stride == 1 ? at : from;
      stride = hasOp == true && isDearToRead(ir.get()) ? 2 * stride : 1;
    }
  return 0;
}

/// The op in `before` whose result the users of `op` had in its place.
static Operation *findReplaced(Operation *op, Operation *before) {
  for (OpOperand &use : op->getUses())
    if (Operation *user = Identity(use.getOwner()).findIn(before);
        user && use.getOperandNumber() < user->getNumOperands())
      return user->getOperand(use.getOperandNumber()).getDefiningOp();
  return nullptr;
}

OpSite symptoms::findSource(Trace &trace, StringRef location) {
  SharedIR input = trace.getIR(0);
  OpSite place{.location = location.str()};
  Operation *op = input ? findOp(input.get(), place) : nullptr;
  return op ? OpSite::of(op) : place;
}

std::string symptoms::describeSource(const OpSite &source) {
  return source.op.empty() && source.location.empty()
             ? ""
             : ", from " + source.describeOp();
}

std::optional<Cause> symptoms::traceOrigin(Trace &trace, size_t state,
                                           Operation *op) {
  Identity identity(op);
  OpSite place = OpSite::of(op);
  SharedIR input = trace.getIR(0);
  if (state == 0 || (input && identity.findIn(input.get())))
    return std::nullopt;
  size_t first = trace.isWhole(state) && input
                     ? bisectStates(trace, state, identity)
                     : scanDumps(trace, state, identity, place.function);
  if (first == 0)
    return std::nullopt;

  Cause cause{first - 1, "created the '" + place.op + "'",
              findSource(trace, place.location)};
  if (!op->hasTrait<OpTrait::ConstantLike>() && !cause.source.op.empty())
    return cause;
  SharedIR before = trace.getIR(first - 1), after = trace.getIR(first);
  Operation *made = after ? identity.findIn(after.get()) : nullptr;
  if (Operation *old =
          before && made ? findReplaced(made, before.get()) : nullptr) {
    OpSite replaced = OpSite::of(old);
    cause.source = findSource(trace, replaced.location);
    if (cause.source.op.empty())
      cause.source = replaced;
  }
  return cause;
}
