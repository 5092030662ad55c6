#include "Change.h"

#include "Analysis/Readers.h"
#include "Dialect/Unread.h"
#include "Support/Diff.h"
#include "Support/Lexer.h"
#include "mlir/IR/AsmState.h"
#include "Llvm/Objects.h"

using namespace mlir;
using namespace cg;

constexpr size_t maxRemovedLines = 5, maxAddedLines = 7;

static std::string formatLine(bool isAdded, StringRef text) {
  constexpr size_t maxColumns = 150;
  StringRef line = text.trim().split('\n').first;
  return (isAdded ? "+ " : "- ") + line.take_front(maxColumns).str() +
         (line.size() > maxColumns ? " ..." : "");
}

static bool isConstant(Operation *op) {
  return op && op->hasTrait<OpTrait::ConstantLike>();
}

namespace {
/// The ops of one version, in order. Constants move about and merge, so they
/// count as part of their users.
struct Listing {
  Listing(Operation *scope, bool byLocation) : scope(scope) {
    if (scope)
      scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
        if (op != scope && isFunctionLike(op))
          return WalkResult::skip();
        if (!isConstant(op)) {
          ops.push_back(op);
          keys.push_back(getKey(op, byLocation));
        }
        return WalkResult::advance();
      });
  }

  static uint64_t getKey(Operation *op, bool byLocation) {
    llvm::hash_code key = llvm::hash_combine(
        op->getName(), op->getAttrDictionary(), op->getPropertiesAsAttribute(),
        llvm::hash_combine_range(op->getResultTypes()),
        byLocation ? formatLocation(op->getLoc()) : "");
    for (Value operand : op->getOperands())
      key =
          llvm::hash_combine(key, operand.getType(),
                             isConstant(operand.getDefiningOp())
                                 ? operand.getDefiningOp()->getAttrDictionary()
                                 : nullptr);
    return key;
  }

  Operation *scope;
  std::vector<Operation *> ops;
  std::vector<uint64_t> keys;
};

struct Edit {
  Operation *op;
  bool isAdded;
  /// Edits with no common op between them share this.
  size_t hunk;
};
} // namespace

static SmallVector<Value> getDefinedValues(Operation *op) {
  SmallVector<Value> values(op->getResults());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(values, block.getArguments());
  return values;
}

static std::vector<Edit> listEdits(const Listing &before,
                                   const Listing &after) {
  auto pairs = findCommonSubsequence(before.keys, after.keys);
  DenseMap<Value, Value> counterparts;
  for (auto [old, now] : pairs)
    for (auto [from, to] : llvm::zip(getDefinedValues(before.ops[old]),
                                     getDefinedValues(after.ops[now])))
      counterparts[from] = to;
  // An op that has lost an operand which is still there has changed too.
  auto isRewired = [&](Operation *old, Operation *now) {
    return !llvm::equal(old->getOperands(), now->getOperands(),
                        [&](Value from, Value to) {
                          return counterparts.lookup_or(from, to) == to;
                        });
  };
  std::vector<Edit> edits;
  size_t old = 0, now = 0, hunk = 0;
  auto advanceTo = [&](size_t oldEnd, size_t nowEnd) {
    for (; old < oldEnd; ++old)
      edits.push_back({before.ops[old], false, hunk});
    for (; now < nowEnd; ++now)
      edits.push_back({after.ops[now], true, hunk});
  };
  for (auto [oldIndex, nowIndex] : pairs) {
    if (isRewired(before.ops[oldIndex], after.ops[nowIndex]))
      continue;
    advanceTo(oldIndex, nowIndex);
    ++old, ++now, ++hunk;
  }
  advanceTo(before.ops.size(), after.ops.size());
  return edits;
}

/// The op of `focus`; or else one that was changed rather than added or
/// removed.
static const Edit &chooseCentre(ArrayRef<Edit> edits, const OpSite &focus) {
  llvm::DenseSet<std::pair<OperationName, size_t>> removed;
  for (const Edit &edit : edits)
    if (!edit.isAdded)
      removed.insert({edit.op->getName(), edit.hunk});
  auto rank = [&](const Edit &edit) {
    bool isThere = !focus.location.empty() &&
                   formatLocation(edit.op->getLoc()) == focus.location;
    bool isNamed = edit.op->getName().getStringRef() == focus.op;
    return std::tuple(isThere, isNamed, !isFunctionLike(edit.op),
                      edit.isAdded &&
                          removed.contains({edit.op->getName(), edit.hunk}));
  };
  return *llvm::max_element(
      edits, [&](const Edit &a, const Edit &b) { return rank(a) < rank(b); });
}

static std::vector<const Edit *> chooseAround(ArrayRef<Edit> edits,
                                              const Edit &centre) {
  std::vector<const Edit *> chosen;
  auto getDistance = [&](const Edit *edit) {
    return std::pair(edit->op->getLoc() != centre.op->getLoc(),
                     std::abs(edit - &centre));
  };
  for (bool isAdded : {false, true}) {
    std::vector<const Edit *> side;
    for (const Edit &edit : edits)
      if (edit.isAdded == isAdded &&
          (std::abs(static_cast<int64_t>(edit.hunk - centre.hunk)) <= 2 ||
           edit.op->getLoc() == centre.op->getLoc()))
        side.push_back(&edit);
    llvm::sort(side, [&](const Edit *a, const Edit *b) {
      return std::pair(getDistance(a), a) < std::pair(getDistance(b), b);
    });
    llvm::append_range(chosen, ArrayRef(side).take_front(
                                   isAdded ? maxAddedLines : maxRemovedLines));
  }
  llvm::sort(chosen);
  return chosen;
}

static std::optional<Change> findChangeIn(Operation *before, Operation *after,
                                          const OpSite &focus,
                                          bool byLocation) {
  Listing sides[] = {{before, byLocation}, {after, byLocation}};
  std::vector<Edit> edits = listEdits(sides[0], sides[1]);
  if (edits.empty())
    return std::nullopt;
  const Edit &centre = chooseCentre(edits, focus);
  Change change{OpSite::of(centre.op), {}, edits.size()};
  std::optional<AsmState> states[2];
  for (const Edit *edit : chooseAround(edits, centre)) {
    std::optional<AsmState> &state = states[edit->isAdded];
    if (!state)
      state.emplace(sides[edit->isAdded].scope, OpPrintingFlags()
                                                    .useLocalScope()
                                                    .skipRegions()
                                                    .elideLargeElementsAttrs()
                                                    .elideLargeResourceString()
                                                    .enableDebugInfo(false));
    std::string text;
    llvm::raw_string_ostream os(text);
    edit->op->print(os, *state);
    // An op of unknown syntax is best known by the text that it came as.
    if (auto own = edit->op->getAttrOfType<StringAttr>(unreadTextAttrName))
      text.replace(text.find('"'), std::string::npos, own.str());
    change.lines.push_back(formatLine(edit->isAdded, text));
    --change.omitted;
  }
  return change;
}

std::optional<Change> cg::findChange(Operation *before, Operation *after,
                                     const OpSite &focus, bool byLocation) {
  llvm::MapVector<std::string, std::pair<Operation *, Operation *>,
                  std::map<std::string, unsigned>>
      functions;
  functions[focus.function];
  for (Operation *function : collectFunctions(after))
    functions[getSymbolPath(function)].second = function;
  for (Operation *function : collectFunctions(before))
    functions[getSymbolPath(function)].first = function;
  for (const auto &[path, versions] : functions)
    if (auto change =
            findChangeIn(versions.first, versions.second, focus, byLocation))
      return change;
  return findChangeIn(before, after, focus, byLocation);
}

/// Without the names of values.
static uint64_t hashLineLoosely(StringRef line) {
  llvm::hash_code hash(0);
  for (Lexer lexer(line); !lexer.atEnd(); lexer.next())
    if (!lexer.getToken().starts_with("%"))
      hash = llvm::hash_combine(hash, lexer.getToken());
  return hash;
}

static std::optional<Change>
findChangedLines(StringRef before, StringRef after, const OpSite &focus,
                 uint64_t (*hashLine)(StringRef) = hashLineLoosely) {
  SmallVector<StringRef> lines[2];
  std::vector<uint64_t> keys[2];
  for (auto [side, text] : llvm::enumerate(std::array{before, after})) {
    text.split(lines[side], '\n');
    llvm::transform(lines[side], std::back_inserter(keys[side]), hashLine);
  }
  auto pairs = findCommonSubsequence(keys[0], keys[1]);
  pairs.emplace_back(lines[0].size(), lines[1].size());
  std::optional<Change> change;
  size_t old = 0, now = 0, total = 0;
  bool isFocused = false;
  for (auto [oldEnd, nowEnd] : pairs) {
    ArrayRef<StringRef> removed = ArrayRef(lines[0]).slice(old, oldEnd - old),
                        added = ArrayRef(lines[1]).slice(now, nowEnd - now);
    old = oldEnd + 1, now = nowEnd + 1;
    total += removed.size() + added.size();
    ArrayRef<StringRef> fromFocus = added.drop_until(
        [&](StringRef line) { return line.contains(focus.op); });
    if (isFocused || (change && fromFocus.empty()) ||
        (removed.empty() && added.empty()))
      continue;
    isFocused = !fromFocus.empty();
    change = {focus, {}, 0};
    for (StringRef line : removed.take_front(maxRemovedLines))
      change->lines.push_back(formatLine(/*isAdded=*/false, line));
    for (StringRef line :
         (isFocused ? fromFocus : added).take_front(maxAddedLines))
      change->lines.push_back(formatLine(/*isAdded=*/true, line));
  }
  if (change)
    change->omitted = total - change->lines.size();
  return change;
}

static std::string listLlvmInstructions(gpu::ObjectAttr bitcode) {
  std::string text = analysis::disassembleBitcode(bitcode.getObject());
  SmallVector<StringRef> lines(llvm::split(text, '\n'));
  llvm::erase_if(lines, [](StringRef line) { return !line.starts_with("  "); });
  return llvm::join(lines, "\n");
}

/// In the first binary whose bitcode has changed. That of `focus` comes first.
static std::optional<Change>
findChangeInBitcode(Operation *before, Operation *after, const OpSite &focus) {
  llvm::StringMap<gpu::ObjectAttr> earlier;
  for (gpu::BinaryOp binary : collectBinaries(before))
    earlier[getSymbolPath(binary)] = findBitcode(binary);
  SmallVector<gpu::BinaryOp> binaries = collectBinaries(after);
  auto *focused = llvm::find_if(binaries, [&](gpu::BinaryOp binary) {
    return StringRef(focus.function).starts_with(getSymbolPath(binary) + "::");
  });
  std::rotate(binaries.begin(), focused, binaries.end());
  for (gpu::BinaryOp binary : binaries) {
    gpu::ObjectAttr old = earlier.lookup(getSymbolPath(binary)),
                    now = findBitcode(binary);
    if (!old || !now || old == now)
      continue;
    std::string lines[] = {listLlvmInstructions(old),
                           listLlvmInstructions(now)};
    for (auto *hashLine : {hashLineLoosely, +[](StringRef line) -> uint64_t {
                             return llvm::hash_value(line);
                           }})
      if (auto change =
              findChangedLines(lines[0], lines[1], {focus.function}, hashLine))
        return change;
  }
  return std::nullopt;
}

std::optional<Change> cg::findChange(Trace &trace, size_t step,
                                     const OpSite &focus) {
  size_t state = trace.findStateBefore(step, focus.function);
  SharedIR before = trace.getIR(state), after = trace.getIR(step + 1);
  if (auto change = findChangeInBitcode(before.get(), after.get(), focus))
    return change;
  if (before && after && before->getContext() == after->getContext())
    return findChange(before.get(), after.get(), focus,
                      hasLocations(before.get()));
  std::optional<std::string> old = trace.getText(state),
                             now = trace.getText(step + 1);
  return old && now ? findChangedLines(*old, *now, focus) : std::nullopt;
}
