// The ops that go along one dimension in order: scans, sorts and selections.

#include "Expansion.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace cg;

static bool combinesElementsOf(Expansion &e, Value shaped) {
  Type element = getElementTypeOrSelf(shaped);
  return e.hasBody({element, element}, 1);
}

static LogicalResult expandScan(Expansion &e) {
  ValueRange operands = e.op->getOperands();
  std::optional<int64_t> dim =
      operands.size() == 3 ? e.getDimension(operands[0]) : std::nullopt;
  auto inclusive = e.op->getAttrOfType<BoolAttr>("inclusive");
  if (!dim || !inclusive || !combinesElementsOf(e, operands[0]) ||
      !e.haveRank(operands[1], e.getRank(operands[0])) ||
      !e.haveRank(operands[2], e.getRank(operands[0]) - 1))
    return e.refuse();
  Value input = operands[0];
  Values sizes = e.getSizes(input);
  // The carried values are the output and the totals.
  auto scanRow = [&](ValueRange row, Values results) {
    auto at = [&](Value position) { return insertAt(row, *dim, position); };
    Value total = inclusive.getValue() ? e.read(input, at(e.index(0)))
                                       : e.read(results[1], row);
    Values last =
        e.loop(e.subtract(sizes[*dim], e.index(1)),
               {e.write(total, results[0], at(e.index(0))), total},
               [&](ValueRange before, Values carried) {
                 Value position = e.add(before[0], e.index(1));
                 Value term = e.read(
                     input, at(inclusive.getValue() ? position : before[0]));
                 Value next = e.callBody({carried[1], term})[0];
                 return Values{e.write(next, carried[0], at(position)), next};
               });
    return Values{last[0], e.write(last[1], results[1], row)};
  };
  Values results = operands.drop_front();
  auto scanAll = [&] {
    return e.loop(removeAt(sizes, *dim), results, scanRow);
  };
  if (!cast<ShapedType>(input.getType()).isDynamicDim(*dim) &&
      !isZeroInteger(sizes[*dim]))
    return e.finish(scanAll());
  return e.finish(
      e.onlyIf(e.isLess(e.index(0), sizes[*dim]), scanAll, results));
}

/// Whether `a` comes strictly before `b`, be the body's order strict or not.
/// The body takes a pair from each of the first tensors.
static Value precedes(Expansion &e, ValueRange a, ValueRange b) {
  auto compare = [&](ValueRange first, ValueRange second) {
    Values arguments;
    for (auto [x, y] : llvm::zip(first, second))
      arguments.append({x, y});
    arguments.truncate(e.op->getRegion(0).getNumArguments());
    return e.callBody(arguments)[0];
  };
  return arith::CmpIOp::create(e, arith::CmpIPredicate::ugt, compare(a, b),
                               compare(b, a));
}

/// Merges each two sorted runs of `width` in a row of `from` into `to`.
static Values mergeRuns(Expansion &e, ValueRange from, Values to, Value length,
                        Value width, function_ref<Values(Value)> at) {
  auto limit = [&](Value position, Value end) -> Value {
    return arith::MinSIOp::create(e, position, end);
  };
  auto readAll = [&](Value position) {
    Values index = at(limit(position, e.subtract(length, e.index(1))));
    return llvm::map_to_vector<6>(
        from, [&](Value tensor) { return e.read(tensor, index); });
  };
  Value span = e.add(width, width);
  // The last value that is carried is the next position in the left run.
  to.push_back(e.index(0));
  to = e.loop(length, to, [&](ValueRange index, Values carried) {
    Value target = index[0];
    Value done = arith::RemUIOp::create(e, target, span);
    Value start = e.subtract(target, done);
    Value middle = limit(e.add(start, width), length);
    Value left =
        e.select(e.isLess(e.index(0), done), carried.pop_back_val(), start);
    Value right = e.add(middle, e.subtract(target, left));
    Values lefts = readAll(left), rights = readAll(right);
    Value hasRight = e.isLess(right, limit(e.add(start, span), length));
    Value takesRight =
        e.select(e.isLess(left, middle),
                 e.both(hasRight, precedes(e, rights, lefts)), hasRight);
    for (auto [tensor, a, b] : llvm::zip(carried, rights, lefts))
      tensor = e.write(e.select(takesRight, a, b), tensor, at(target));
    carried.push_back(e.select(takesRight, left, e.add(left, e.index(1))));
    return carried;
  });
  to.pop_back();
  return to;
}

/// A stable merge sort of `tensors`, all in the same way.
static Values sortAlong(Expansion &e, const Values &tensors, int64_t dim) {
  Values sizes = e.getSizes(tensors[0]);
  Value length = sizes[dim];
  // As many rounds as the last position has bits.
  Value last = e.subtract(e.createOrFold<arith::MaxSIOp>(length, e.index(1)),
                          e.index(1));
  Value zeros = e.createOrFold<math::CountLeadingZerosOp>(
      e.createOrFold<arith::IndexCastOp>(e.getI64Type(), last));
  Value rounds = e.subtract(
      e.index(64), e.createOrFold<arith::IndexCastOp>(e.getIndexType(), zeros));
  return e.loop(rounds, tensors, [&](ValueRange round, const Values &from) {
    Value width = arith::ShLIOp::create(e, e.index(1), round[0]);
    Values to;
    for (Value tensor : from)
      to.push_back(e.createOrFold<tensor::CastOp>(
          tensor.getType(),
          e.createEmpty(sizes, getElementTypeOrSelf(tensor))));
    return e.loop(removeAt(sizes, dim), to, [&](ValueRange row, Values into) {
      return mergeRuns(e, from, std::move(into), length, width,
                       [&](Value at) { return insertAt(row, dim, at); });
    });
  });
}

/// For each row of `keys`, whether it has no NaN.
static Value findOrderedRows(Expansion &e, Value keys, int64_t dim) {
  Value yes = arith::ConstantIntOp::create(e, 1, 1);
  Value rows =
      e.generate(e.createEmpty(removeAt(e.getSizes(keys), dim), yes.getType()),
                 [&](ValueRange, Value) { return yes; });
  if (!isa<FloatType>(getElementTypeOrSelf(keys)))
    return rows;
  AffineMap all = e.getMultiDimIdentityMap(e.getRank(keys));
  return e.generic(
      keys, rows, {all, all.dropResult(dim)}, [&](ValueRange, ValueRange x) {
        return Values{
            e.both(x[1], arith::CmpFOp::create(e, arith::CmpFPredicate::ORD,
                                               x[0], x[0]))};
      })[0];
}

/// Whether the element at `index` ties with none of its neighbours.
static Value hasOwnRank(Expansion &e, ValueRange sorted, ValueRange index,
                        int64_t dim) {
  auto readAll = [&](Value position) {
    Values at = insertAt(removeAt(index, dim), dim, position);
    return llvm::map_to_vector<6>(
        sorted, [&](Value tensor) { return e.read(tensor, at); });
  };
  Value here = index[dim], one = e.index(1);
  Value last = e.subtract(e.getSizes(sorted[0])[dim], one);
  Value before = arith::MaxSIOp::create(e, e.subtract(here, one), e.index(0));
  Value after = arith::MinSIOp::create(e, e.add(here, one), last);
  Value yes = arith::ConstantIntOp::create(e, 1, 1), isAlone;
  for (auto [a, b] : {std::pair(before, here), {here, after}})
    isAlone =
        e.both(isAlone, e.select(e.isLess(a, b),
                                 precedes(e, readAll(a), readAll(b)), yes));
  return isAlone;
}

/// A row with a NaN may end in any order, and so may ties unless the sort is
/// stable. A frozen poison value has the bits that it had, and tells a shadow
/// run that others would be right too.
static void leaveOrderOpen(Expansion &e, Values &tensors, int64_t dim,
                           bool isStable) {
  if (!e.isForInterpreter)
    return;
  const Values sorted = tensors;
  Value orderedRows = findOrderedRows(e, sorted[0], dim);
  for (Value &tensor : tensors) {
    Type type = getElementTypeOrSelf(tensor);
    // Integer keys that tie are taken to be the same, as 0 and -0 are not.
    bool showsTies =
        !isStable && (&tensor != tensors.begin() || isa<FloatType>(type));
    if (!LLVM::isCompatibleType(type))
      continue;
    tensor = e.generate(tensor, [&](ValueRange index, Value element) -> Value {
      Value isSure =
          e.both(e.read(orderedRows, removeAt(index, dim)),
                 showsTies ? hasOwnRank(e, sorted, index, dim) : Value());
      Value choice =
          e.select(isSure, isSure, LLVM::PoisonOp::create(e, e.getI1Type()));
      return LLVM::FreezeOp::create(e, e.select(choice, element, element));
    });
  }
}

/// Older versions sort the outputs in place, and have no inputs.
static LogicalResult expandSort(Expansion &e) {
  ValueRange operands = e.op->getOperands();
  size_t count = e.op->getNumRegions() && !e.op->getRegion(0).empty()
                     ? e.op->getRegion(0).getNumArguments() / 2
                     : 0;
  if (!count || (operands.size() != count && operands.size() != 2 * count))
    return e.refuse();
  SmallVector<Type> pairs;
  for (Value input : operands.take_front(count))
    pairs.append(2, getElementTypeOrSelf(input));
  std::optional<int64_t> dim = e.getDimension(operands[0]);
  if (!dim || !e.hasBody(pairs, 1) ||
      !e.haveRank(operands, e.getRank(operands[0])))
    return e.refuse();
  Values tensors;
  for (Value input : operands.take_front(count))
    tensors.push_back(e.toTensor(input));
  tensors = sortAlong(e, tensors, *dim);
  leaveOrderOpen(e, tensors, *dim,
                 e.op->getAttr("is_stable") == e.getBoolAttr(true));
  for (auto [tensor, output] : llvm::zip(tensors, operands.take_back(count)))
    tensor = e.storeLike(tensor, output);
  return e.finish(tensors);
}

static LogicalResult expandTopkV2(Expansion &e) {
  SmallVector<ValueRange> groups = e.getSegments();
  if (groups.size() != 4 || groups[0].size() != 1 || groups[2].size() != 1)
    return e.refuse();
  Value values = groups[0][0];
  std::optional<int64_t> dim = e.getDimension(values);
  if (!dim || !combinesElementsOf(e, values) ||
      !e.haveRank(e.op->getOperands(), e.getRank(values)))
    return e.refuse();
  Values tensors = {e.toTensor(values)}, outputs = groups[2];
  llvm::append_range(outputs, groups[3]);
  if (!groups[1].empty()) {
    tensors.push_back(e.toTensor(groups[1][0]));
  } else if (outputs.size() > 1) {
    Type type = getElementTypeOrSelf(outputs[1]);
    tensors.push_back(e.generate(
        e.createEmpty(e.getSizes(values), type),
        [&](ValueRange index, Value) { return e.convert(index[*dim], type); }));
  }
  tensors = sortAlong(e, tensors, *dim);
  leaveOrderOpen(e, tensors, *dim, /*isStable=*/false);
  for (auto [output, sorted] : llvm::zip(outputs, tensors))
    output =
        e.generate(output, [&, from = sorted](ValueRange index, Value old) {
          return e.convert(e.read(from, index), old.getType());
        });
  return e.finish(outputs);
}

/// The outputs start with the best so far. Each input sinks through them, and
/// of equal values the one with the lower index comes first.
static LogicalResult expandTopk(Expansion &e) {
  ValueRange operands = e.op->getOperands();
  std::optional<int64_t> dim = operands.size() == 3 || operands.size() == 4
                                   ? e.getDimension(operands[0])
                                   : std::nullopt;
  if (!dim || !combinesElementsOf(e, operands[0]) ||
      !e.haveRank(operands, e.getRank(operands[0])) ||
      !getElementTypeOrSelf(operands.back()).isInteger())
    return e.refuse();
  Value kept = e.getSizes(operands.back())[*dim];
  // The carried values are the two outputs, and the value and index that sink.
  auto sink = [&](ValueRange index, Value place, Values carried) {
    Values at = insertAt(removeAt(index, *dim), *dim, place);
    Values held = {e.read(carried[0], at), e.read(carried[1], at)};
    Value wins = e.callBody({carried[2], held[0]})[0];
    Value ties = arith::CmpIOp::create(e, arith::CmpIPredicate::eq, wins,
                                       e.callBody({held[0], carried[2]})[0]);
    Value indexWins = arith::OrIOp::create(
        e, wins, e.both(ties, e.isLess(carried[3], held[1])));
    for (auto [i, swaps] : {std::pair(0, wins), {1, indexWins}}) {
      Value sinking = carried[i + 2];
      carried[i] = e.write(e.select(swaps, sinking, held[i]), carried[i], at);
      carried[i + 2] = e.select(swaps, held[i], sinking);
    }
    return carried;
  };
  return e.finish(e.loop(
      e.getSizes(operands[0]), operands.take_back(2),
      [&](ValueRange index, Values best) {
        best.push_back(e.read(operands[0], index));
        best.push_back(e.convert(
            operands.size() == 4 ? e.read(operands[1], index) : index[*dim],
            getElementTypeOrSelf(operands.back())));
        best = e.loop(kept, best, [&](ValueRange place, Values carried) {
          return sink(index, place[0], std::move(carried));
        });
        best.truncate(2);
        return best;
      }));
}

static LogicalResult expandArgCompare(Expansion &e) {
  Values inputs = e.op->getOperands();
  Value base = !inputs.empty() && inputs.back().getType().isIndex()
                   ? inputs.pop_back_val()
                   : e.index(0);
  if (inputs.size() != 3 && inputs.size() != 4)
    return e.refuse();
  Values outputs(ArrayRef(inputs).take_back(2)), best = outputs;
  inputs.pop_back_n(2);
  int64_t rank = e.getRank(inputs[0]);
  std::optional<int64_t> dim = e.getDimension(inputs[0]);
  if (!dim || !combinesElementsOf(e, inputs[0]) || !e.haveRank(inputs, rank) ||
      !e.haveRank(outputs, rank - 1))
    return e.refuse();
  bool isOnVectors = isa<VectorType>(inputs[0].getType());
  for (Value &operand : llvm::concat<Value>(inputs, best))
    operand = isOnVectors ? e.toTensor(operand) : operand;
  SmallVector<AffineMap> maps(inputs.size(), e.getMultiDimIdentityMap(rank));
  maps.append(2, maps[0].dropResult(*dim));
  best = e.generic(inputs, best, maps, [&](ValueRange index, ValueRange given) {
    ValueRange held = given.take_back(2);
    Value position = inputs.size() == 2 ? given[1] : e.add(index[*dim], base);
    Value wins = e.callBody({given[0], held[0]})[0];
    return Values{
        e.select(wins, given[0], held[0]),
        e.select(wins, e.convert(position, held[1].getType()), held[1])};
  });
  for (auto [result, output] : llvm::zip(best, outputs))
    result = isOnVectors ? e.storeLike(result, output) : result;
  return e.finish(best);
}

void cg::addOrderingExpansions(Expansions &table) {
  table.insert({{"iree_linalg_ext.arg_compare", expandArgCompare},
                {"iree_linalg_ext.scan", expandScan},
                {"iree_linalg_ext.sort", expandSort},
                {"iree_linalg_ext.topk", expandTopk},
                {"iree_linalg_ext.topk_v2", expandTopkV2},
                {"iree_vector_ext.arg_compare", expandArgCompare}});
}
