#include "GuardedRun.h"

#include "Arithmetic.h"

using namespace mlir;
using namespace cg;

Value RunScratch::get(Operation *user, Type element, int64_t count) {
  auto function = user->getParentOfType<FunctionOpInterface>();
  Value &array = arrays[{function, element}];
  auto type = MemRefType::get(count, element);
  if (!array) {
    OpBuilder builder = OpBuilder::atBlockBegin(&function.front());
    array = memref::AllocaOp::create(builder, function.getLoc(), type);
  }
  if (cast<MemRefType>(array.getType()).getNumElements() < count)
    array.setType(type);
  return array;
}

/// Whether any of the ops may meet or make a subnormal. None can if each term
/// of a sum, and each exact product, is a multiple of the least normal number.
static Term mayUnderflow(ImplicitLocOpBuilder &builder,
                         ArrayRef<Operation *> run) {
  SetVector<Value> left, right, terms;
  SmallPtrSet<Operation *, 16> members(llvm::from_range, run);
  for (Operation *op : run) {
    OperandRange operands = op->getOperands();
    if (isa<arith::MulFOp, math::FmaOp>(op)) {
      left.insert(operands[0]);
      right.insert(operands[1]);
      operands = operands.drop_front(2);
    }
    for (Value term : operands)
      if (!members.contains(term.getDefiningOp()))
        terms.insert(term);
  }
  FloatFormat format(run.front()->getResult(0).getType());
  // The least exponent field, or one less, among the values that are not zero.
  auto getLeastField = [&](const SetVector<Value> &values) {
    std::optional<Term> least;
    for (Value value : values) {
      Term key = (format.toBits({builder, value}) << 1) - 1;
      least = least ? least->apply<arith::MinUIOp>(key) : key;
    }
    return *least >> format.precision;
  };
  Term risk(builder, arith::ConstantIntOp::create(builder, 0, 1));
  if (!terms.empty())
    risk = getLeastField(terms) < format.precision;
  if (left.empty())
    return risk;
  Term first = getLeastField(left), second = getLeastField(right);
  return risk | first.equals(0) | second.equals(0) |
         (first + second < format.bias + 2 * format.precision);
}

static Term computeExactly(Operation *op, const Terms &x) {
  if (isa<arith::AddFOp>(op))
    return ieee::add(x[0], x[1]);
  if (isa<arith::SubFOp>(op)) {
    FloatFormat format(x[1].getType());
    Term opposite = format.toBits(x[1]) ^ llvm::minIntN(format.wordWidth);
    return ieee::add(x[0], format.fromBits(opposite));
  }
  Term product = ieee::multiply(x[0], x[1]);
  return isa<arith::MulFOp>(op) ? product : ieee::add(product, x[2]);
}

static Terms recomputeInLine(ImplicitLocOpBuilder &builder,
                             ArrayRef<Operation *> run,
                             ArrayRef<Value> results) {
  IRMapping exact;
  auto lookUp = [&](ValueRange values) {
    return llvm::map_to_vector<4>(values, [&](Value value) {
      return Term(builder, exact.lookupOrDefault(value));
    });
  };
  for (Operation *op : run)
    exact.map(op->getResult(0),
              Value(computeExactly(op, lookUp(op->getOperands()))));
  return lookUp(results);
}

/// Keeps the code short: the values go to one array and the ops to another,
/// each as the places of its a, b and c in a b + c, and a loop works through
/// those.
static Terms recomputeInLoop(ImplicitLocOpBuilder &builder,
                             ArrayRef<Operation *> run, ArrayRef<Value> results,
                             RunScratch &scratch) {
  constexpr int placeBits = 10;
  static_assert(4 * maxRunLength <= 1 << placeBits);
  Term model(builder, results.front());
  Value one = model.like(1), minusOne = model.like(-1), zero = model.like(-0.0);
  // The result of each op lies at its number, and the other values follow.
  llvm::MapVector<Value, int32_t> places;
  SmallVector<int32_t> program;
  for (Operation *op : run)
    places.insert({op->getResult(0), places.size()});
  for (Operation *op : run) {
    SmallVector<Value> operands = op->getOperands();
    if (isa<arith::AddFOp, arith::SubFOp>(op))
      operands = {operands[1], isa<arith::AddFOp>(op) ? one : minusOne,
                  operands[0]};
    operands.resize(3, zero);
    int32_t &code = program.emplace_back(0);
    for (auto [i, operand] : llvm::enumerate(operands))
      code |= places.insert({operand, places.size()}).first->second
              << i * placeBits;
  }

  Value values = scratch.get(run.front(), model.getType(), std::ssize(places));
  Value codes =
      scratch.get(run.front(), builder.getI32Type(), std::ssize(program));
  Term first(builder, arith::ConstantIntOp::create(builder, 0, 32));
  auto at = [&](Term::Operand place) -> Value {
    return first.like(place).convert<arith::IndexCastOp>(
        builder.getIndexType());
  };
  auto load = [&](Value array, Term::Operand place) {
    return Term(builder, memref::LoadOp::create(builder, array, at(place)));
  };
  for (auto [value, place] : llvm::drop_begin(places, run.size()))
    memref::StoreOp::create(builder, value, values, at(place));
  for (auto [place, code] : llvm::enumerate(program)) {
    Value word = first.like(code);
    memref::StoreOp::create(builder, word, codes, at(place));
  }
  repeatWhile(
      {first}, [&](const Terms &step) { return step[0] < run.size(); },
      [&](const Terms &step) -> Terms {
        Term code = load(codes, step[0]);
        Terms x;
        for (int i = 0; i < 3; ++i)
          x.push_back(
              load(values, (code >> i * placeBits) & ((1 << placeBits) - 1)));
        Value sum = ieee::add(ieee::multiply(x[0], x[1]), x[2]);
        memref::StoreOp::create(builder, sum, values, at(step[0]));
        return {step[0] + 1};
      });
  return llvm::map_to_vector<4>(
      results, [&](Value result) { return load(values, places[result]); });
}

void cg::guardRun(ArrayRef<Operation *> run, RunScratch &scratch) {
  constexpr size_t longestInLine = 4;
  SmallPtrSet<Operation *, 16> members(llvm::from_range, run);
  SetVector<Value> results;
  SmallVector<OpOperand *> uses;
  for (Operation *op : run)
    for (OpOperand &use : op->getUses())
      if (!members.contains(use.getOwner())) {
        results.insert(use.get());
        uses.push_back(&use);
      }
  if (uses.empty())
    return;
  ImplicitLocOpBuilder builder(run.back()->getLoc(), run.back()->getContext());
  builder.setInsertionPointAfter(run.back());
  // The body of an atomic op must not touch memory.
  bool isInLine = run.size() <= longestInLine ||
                  run.front()->getParentOfType<memref::GenericAtomicRMWOp>();
  Terms guarded = branch(
      mayUnderflow(builder, run),
      [&] {
        return isInLine ? recomputeInLine(builder, run, results.getArrayRef())
                        : recomputeInLoop(builder, run, results.getArrayRef(),
                                          scratch);
      },
      [&] {
        return llvm::map_to_vector<4>(
            results, [&](Value result) { return Term(builder, result); });
      });
  IRMapping replacements;
  for (auto [result, replacement] : llvm::zip_equal(results, guarded))
    replacements.map(result, Value(replacement));
  for (OpOperand *use : uses)
    use->set(replacements.lookup(use->get()));
}
