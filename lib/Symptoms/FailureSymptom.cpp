// The op at which a step failed, and where that came from.

#include "Origins.h"
#include "Symptoms.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace cg;

static Operation *getOpByNumber(Operation *root, size_t number) {
  Operation *found = nullptr;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    found = number-- == 0 ? op : nullptr;
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found;
}

/// Whether `printed`, an op in generic form, has the properties and the result
/// types of `op`.
static bool isPrintedAs(Operation *op, StringRef printed) {
  auto shows = [&](auto part) {
    return printed.contains(llvm::formatv("{0}", part).str());
  };
  Attribute properties = op->getPropertiesAsAttribute();
  return (!properties || shows(properties)) &&
         llvm::all_of(op->getResultTypes(), shows);
}

/// The symbol at the error's location whose name the error quotes, if it names
/// no op. The host's call of a kernel and its buffers have that location too.
static Operation *findQuotedSymbol(Operation *root, const Message &error) {
  Operation *found = nullptr;
  if (error.place.op.empty())
    root->walk<WalkOrder::PreOrder>([&](SymbolOpInterface symbol) {
      if (!found && symbol->hasAttr(SymbolTable::getSymbolAttrName()) &&
          formatLocation(symbol.getLoc()) == error.place.location &&
          StringRef(error.text).contains(("'" + symbol.getName() + "'").str()))
        found = symbol;
    });
  return found;
}

/// Many ops may share a name and a location, above all where that is unknown.
static Operation *findOpOfError(Operation *root, const Message &error) {
  if (Operation *symbol = findQuotedSymbol(root, error))
    return symbol;
  Operation *first = findOp(root, error.place), *found = nullptr;
  if (!first || error.printedOp.empty() || isPrintedAs(first, error.printedOp))
    return first;
  root->walk([&](Operation *op) {
    if (!found && op->getName() == first->getName() &&
        (error.place.location.empty() || op->getLoc() == first->getLoc()) &&
        isPrintedAs(op, error.printedOp))
      found = op;
  });
  return found ? found : first;
}

/// A constant that has been merged has no location, so an error about it is put
/// on its user. Returns that constant, or else `op`.
static Operation *narrowToConstant(Operation *op, StringRef message) {
  for (Value operand : op->getOperands())
    if (APInt value; message.contains("constant") &&
                     matchPattern(operand, m_ConstantInt(&value)) &&
                     message.contains(" " + llvm::toString(value, /*Radix=*/10,
                                                           /*Signed=*/true)))
      return operand.getDefiningOp();
  return op;
}

/// Takes the error that `finding` is about, with its notes.
static std::optional<Message> takeError(ArrayRef<Message> messages,
                                        Finding &finding) {
  constexpr size_t maxNotes = 4;
  messages = messages.drop_until([&](const Message &message) {
    return message.kind == Message::Kind::Error &&
           StringRef(message.text).starts_with(finding.detail);
  });
  if (messages.empty())
    return std::nullopt;
  for (const Message &note : messages.drop_front().take_front(maxNotes)) {
    if (note.kind != Message::Kind::Note)
      break;
    finding.notes.push_back(
        StringRef(note.text).split('\n').first.str() +
        (note.place.location.empty() ? "" : ", at " + note.place.location));
  }
  Message error = messages.front();
  if (error.place.op.empty())
    error.place.op = findQuotedOp(error.text);
  return error;
}

void symptoms::FailureSymptom::explain(TestCase &test, Finding &finding) const {
  Trace &trace = test.getTrace();
  const Outcome &outcome = trace.getOutcome();
  if (!finding.step)
    return;
  size_t step = *finding.step;
  // Where states are partial, it is the failed step's own that is sure to have
  // the function.
  size_t state = step + !trace.isWhole(step);
  SharedIR before = trace.getIR(state);
  Operation *op = nullptr;
  OpSite &place = finding.place;
  auto takePlace = [&](const OpSite &other) {
    place = {place.function, other.op, other.location};
  };

  if (auto error = takeError(trace.getNode(step).messages, finding)) {
    takePlace(error->place);
    if (outcome.kind == Outcome::Kind::Error &&
        explainExcess(test, step, error->text, finding))
      return;
    op = before ? findOpOfError(before.get(), *error) : nullptr;
    if (!op && before && !hasLocations(before.get())) {
      error->place.location.clear();
      op = findOpOfError(before.get(), *error);
    }
    if (op)
      op = narrowToConstant(op, error->text);
  } else if (outcome.isWithinRewrite) {
    takePlace(outcome.lastRewrite->place);
    op = before ? findOp(before.get(), place) : nullptr;
  } else if (outcome.opOnStack && before) {
    op = getOpByNumber(before.get(), *outcome.opOnStack);
    finding.notes.emplace_back(
        "the op is the one that was nearest to the top of the pass's stack");
  }

  if (op) {
    OpSite own = OpSite::of(op);
    place = {own.function.empty() ? place.function : own.function, own.op,
             own.location.empty() ? place.location : own.location};
    // Which step made a whole kernel says nothing of what is wrong in it.
    if (!isa<SymbolOpInterface>(op))
      finding.origin = traceOrigin(trace, state, op);
    if (finding.origin && finding.origin->step >= step)
      finding.origin.reset();
  } else if (Operation *source =
                 before ? findOp(before.get(),
                                 {place.function, "", place.location})
                        : nullptr) {
    // The step itself made the op.
    place.function = OpSite::of(source).function;
  }
}
