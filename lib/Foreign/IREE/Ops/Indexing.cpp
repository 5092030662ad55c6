// The ops that move elements to or from places that they compute.

#include "Expansion.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace cg;

namespace {
/// What `gather` and `scatter` have in common. A list of `slices` lies at the
/// `indices` of a `whole`.
struct SliceIndexing {
  static std::optional<SliceIndexing> match(Expansion &e, bool isGather);

  Values locate(Expansion &e, ValueRange index) const;
  /// Null without a mask.
  Value isEnabled(Expansion &e, ValueRange index) const {
    return mask ? e.convert(e.read(mask, index.take_front(batchRank)),
                            e.getI1Type())
                : Value();
  }

  Value slices, whole, indices, mask;
  SmallVector<int64_t> dimensions;
  int64_t batchRank;
};
} // namespace

std::optional<SliceIndexing> SliceIndexing::match(Expansion &e, bool isGather) {
  ValueRange operands = e.op->getOperands();
  if (operands.size() != 3 && operands.size() != 4)
    return std::nullopt;
  SliceIndexing found{isGather ? operands.back() : operands[0],
                      isGather ? operands[0] : operands.back(),
                      operands[1],
                      operands.size() == 4 ? operands[2] : Value(),
                      e.getList("dimension_map"),
                      0};
  int64_t depth = found.dimensions.size(), rank = e.getRank(found.slices);
  int64_t indicesRank = e.getRank(found.indices);
  // The last dimension of the indices may be left out if it is 1. In older
  // versions a slice may reach into the indexed dimensions.
  found.batchRank = rank - (e.getRank(found.whole) - depth);
  if (depth > 1 || found.batchRank > indicesRank)
    found.batchRank = indicesRank - 1;
  if (rank < 0 || e.getRank(found.whole) < depth || found.batchRank < 0 ||
      found.batchRank > rank || indicesRank < found.batchRank ||
      indicesRank > found.batchRank + 1 ||
      rank - found.batchRank > e.getRank(found.whole) ||
      !isPermutationVector(found.dimensions) ||
      !getElementTypeOrSelf(found.indices).isIntOrIndex() ||
      (found.mask && !e.haveRank(found.mask, found.batchRank)))
    return std::nullopt;
  return found;
}

Values SliceIndexing::locate(Expansion &e, ValueRange index) const {
  ValueRange inSlice = index.drop_front(batchRank);
  Values position(e.getRank(whole) - inSlice.size(), e.index(0));
  llvm::append_range(position, inSlice);
  for (auto [i, dimension] : llvm::enumerate(dimensions)) {
    Values where(index.take_front(batchRank));
    if (e.getRank(indices) > batchRank)
      where.push_back(e.index(i));
    position[dimension] =
        e.add(e.convert(e.read(indices, where), e.getIndexType()),
              position[dimension]);
  }
  return position;
}

static LogicalResult expandGather(Expansion &e) {
  std::optional<SliceIndexing> indexing = SliceIndexing::match(e, true);
  if (!indexing)
    return e.refuse();
  return e.finish(
      e.generate(indexing->slices, [&](ValueRange index, Value old) {
        auto fetch = [&] {
          return Values{e.read(indexing->whole, indexing->locate(e, index))};
        };
        return e.onlyIf(indexing->isEnabled(e, index), fetch, {old})[0];
      }));
}

/// Data that breaks this promise makes the kernels race, through no fault of a
/// pass.
static void assertUniqueIndices(Expansion &e, const SliceIndexing &indexing) {
  size_t depth = indexing.dimensions.size();
  Value no = arith::ConstantIntOp::create(e, 0, 1);
  Value yes = arith::ConstantIntOp::create(e, 1, 1);
  Values places = e.getSizes(indexing.whole),
         sizes = e.getSizes(indexing.slices);
  places.truncate(depth);
  Value unseen = e.generate(e.createEmpty(places, no.getType()),
                            [&](ValueRange, Value) { return no; });
  e.loop(ArrayRef(sizes).take_front(indexing.batchRank), {unseen},
         [&](ValueRange batch, const Values &seen) {
           auto mark = [&] {
             Values place = indexing.locate(e, batch);
             place.truncate(depth);
             cf::AssertOp::create(
                 e, e.select(e.read(seen[0], place), no, yes),
                 "an index recurs, in spite of unique_indices");
             return Values{e.write(yes, seen[0], place)};
           };
           return e.onlyIf(indexing.isEnabled(e, batch), mark, seen);
         });
}

static LogicalResult expandScatter(Expansion &e) {
  std::optional<SliceIndexing> indexing = SliceIndexing::match(e, false);
  if (!indexing || !e.hasBody({getElementTypeOrSelf(indexing->slices),
                               getElementTypeOrSelf(indexing->whole)},
                              1))
    return e.refuse();
  // A tile is not checked again.
  if (e.isForInterpreter && !e.op->getParentOfType<LoopLikeOpInterface>() &&
      e.op->getAttr("unique_indices") != e.getBoolAttr(false))
    assertUniqueIndices(e, *indexing);
  bool readsOld = !e.op->getRegion(0).getArgument(1).use_empty();
  return e.finish(
      e.loop(e.getSizes(indexing->slices), {indexing->whole},
             [&](ValueRange index, const Values &whole) {
               auto update = [&] {
                 Values position = indexing->locate(e, index);
                 Value given = e.read(indexing->slices, index);
                 Value old = readsOld ? e.read(whole[0], position) : given;
                 return Values{
                     e.write(e.callBody({given, old})[0], whole[0], position)};
               };
               return e.onlyIf(indexing->isEnabled(e, index), update, whole);
             }));
}

/// Whether the op has two operands, and a body that maps an index of the one to
/// an index of the other and one more value.
static bool mapsIndices(Expansion &e, unsigned from) {
  if (e.op->getNumOperands() != 2)
    return false;
  int64_t rank = e.getRank(e.op->getOperand(from));
  int64_t otherRank = e.getRank(e.op->getOperand(1 - from));
  return rank >= 0 && otherRank >= 0 &&
         e.hasBody(SmallVector<Type>(rank, e.getIndexType()), otherRank + 1);
}

/// A memref stays, since only some of it may be read.
static Value makeReadable(Expansion &e, Value shaped) {
  return isa<VectorType>(shaped.getType()) ? e.toTensor(shaped) : shaped;
}

static Value readOrPad(Expansion &e, Value source, ValueRange sizes,
                       ValueRange position, Value padding, Value isValid = {}) {
  for (auto [at, size] : llvm::zip(position, sizes))
    isValid = e.both(isValid, e.isInside(at, size));
  return e.onlyIf(isValid, [&] { return Values{e.read(source, position)}; },
                  {padding})[0];
}

static LogicalResult expandMapLoad(Expansion &e) {
  if (!mapsIndices(e, 1))
    return e.refuse();
  Value source = makeReadable(e, e.op->getOperand(0));
  Values sizes = e.getSizes(source);
  return e.finish(e.generate(e.op->getOperand(1), [&](ValueRange index, Value) {
    Values position = e.callBody(index);
    Value padding = position.pop_back_val();
    return readOrPad(e, source, sizes, position, padding);
  }));
}

static LogicalResult expandMapStore(Expansion &e) {
  if (!mapsIndices(e, 0))
    return e.refuse();
  Value source = makeReadable(e, e.op->getOperand(0));
  return e.finish(e.loop(e.getSizes(source), {e.op->getOperand(1)},
                         [&](ValueRange index, const Values &target) {
                           Values position = e.callBody(index);
                           Value isWritten = position.pop_back_val();
                           auto store = [&] {
                             return Values{e.write(e.read(source, index),
                                                   target[0], position)};
                           };
                           return e.onlyIf(isWritten, store, target);
                         }));
}

/// The lanes of a subgroup copy a tile together, and pad it with zeros. Here
/// the first does it all.
static LogicalResult expandCoalescedCopy(Expansion &e) {
  ValueRange operands = e.op->getOperands();
  if (operands.size() != 3 || !operands[2].getType().isIndex() ||
      !e.haveRank(operands.take_front(2), e.getRank(operands[0])))
    return e.refuse();
  Values sizes = e.getSizes(operands[0]);
  auto copy = [&] {
    return Values{e.generate(operands[1], [&](ValueRange index, Value old) {
      return readOrPad(
          e, operands[0], sizes, index,
          arith::ConstantOp::create(e, e.getZeroAttr(old.getType())));
    })};
  };
  return e.finish(
      e.onlyIf(e.isInside(operands[2], e.index(1)), copy, {operands[1]}));
}

namespace {
/// The maps of `transfer_gather` and `transfer_scatter`: from an index of the
/// vector to the memory, to each vector of indices, and to the mask.
class VectorIndexing {
public:
  VectorIndexing(Expansion &e, ValueRange offsets, ValueRange vectors,
                 ValueRange mask)
      : e(e), maps(e.getIndexingMaps()), offsets(offsets),
        hasMask(!mask.empty()) {
    for (Value vector : llvm::concat<Value>(vectors, mask))
      tables.push_back(e.toTensor(vector));
  }

  bool fits(Value base, Type type) const {
    auto vector = dyn_cast<VectorType>(type);
    return vector && maps.size() == tables.size() + 1 &&
           e.haveRank(base, offsets.size()) &&
           maps[0].getNumResults() == offsets.size() &&
           llvm::all_of(maps, [&](AffineMap map) {
             return map.getNumDims() == vector.getRank() &&
                    map.getNumSymbols() == tables.size() - hasMask;
           });
  }
  Value isEnabled(ValueRange index) const {
    return hasMask ? lookUp(tables.size() - 1, index) : Value();
  }
  Values locate(ValueRange index) const {
    Values inputs(index);
    for (size_t table = 0; table + hasMask < tables.size(); ++table)
      inputs.push_back(lookUp(table, index));
    Values position = apply(maps[0], inputs);
    for (auto [at, offset] : llvm::zip(position, offsets))
      at = e.add(at, offset);
    return position;
  }

private:
  Values apply(AffineMap map, Values inputs) const {
    inputs.resize(map.getNumInputs(), e.index(0));
    Values results;
    for (unsigned i = 0; i < map.getNumResults(); ++i)
      results.push_back(
          affine::AffineApplyOp::create(e, map.getSubMap(i), inputs));
    return results;
  }
  Value lookUp(size_t table, ValueRange index) const {
    if (e.getRank(tables[table]) < 0)
      return tables[table];
    return e.read(tables[table], apply(maps[table + 1], index));
  }

  Expansion &e;
  SmallVector<AffineMap> maps;
  ValueRange offsets;
  Values tables;
  bool hasMask;
};
} // namespace

static LogicalResult expandTransferGather(Expansion &e) {
  SmallVector<ValueRange> groups = e.getSegments();
  if (groups.size() != 5 || groups[0].size() != 1 || groups[3].size() != 1 ||
      e.op->getNumResults() != 1)
    return e.refuse();
  Value base = groups[0][0], padding = groups[3][0];
  VectorIndexing indexing(e, groups[1], groups[2], groups[4]);
  if (!indexing.fits(base, e.op->getResult(0).getType()))
    return e.refuse();
  Value empty =
      e.createEmpty(e.getSizes(e.op->getResult(0)), padding.getType());
  Value gathered = e.generate(empty, [&](ValueRange index, Value) {
    auto fetch = [&] { return Values{e.read(base, indexing.locate(index))}; };
    return e.onlyIf(indexing.isEnabled(index), fetch, {padding})[0];
  });
  return e.finish(e.storeLike(gathered, e.op->getResult(0)));
}

static LogicalResult expandTransferScatter(Expansion &e) {
  SmallVector<ValueRange> groups = e.getSegments();
  if (groups.size() != 5 || groups[0].size() != 1 || groups[1].size() != 1)
    return e.refuse();
  VectorIndexing indexing(e, groups[2], groups[3], groups[4]);
  if (!indexing.fits(groups[0][0], groups[1][0].getType()))
    return e.refuse();
  Value source = e.toTensor(groups[1][0]);
  return e.finish(e.loop(
      e.getSizes(source), groups[0], [&](ValueRange index, const Values &base) {
        auto store = [&] {
          return Values{
              e.write(e.read(source, index), base[0], indexing.locate(index))};
        };
        return e.onlyIf(indexing.isEnabled(index), store, base);
      }));
}

namespace {
/// An element of the result has a batch, a place M of the window in the input,
/// and a place K in the window.
class Im2col {
public:
  explicit Im2col(Expansion &e);
  LogicalResult expand();

private:
  Values takeList(Attribute list);
  Values takeList(StringRef name) { return takeList(e.op->getAttr(name)); }
  bool takeCoordinates();
  bool takeOldCoordinates();
  Values getCoordinates(ValueRange index);
  Values locate(ValueRange coordinates);

  Expansion &e;
  /// The operands that no list has taken yet.
  ValueRange rest;
  bool lacksOperands = false;
  Value input, output;
  SmallVector<int64_t> batchDims, mDims, kDims, strides, dilations, kOrder,
      outputOrder;
  Values kernel;

  /// Some dimensions of the result, in the order of batch, M and K, make a
  /// number, which counts in `sizes`.
  struct Counter {
    Values offsets, strides, sizes;
  };
  SmallVector<Counter> counters;
};
} // namespace

Im2col::Im2col(Expansion &e)
    : e(e), rest(e.op->getOperands().drop_front(2)), input(e.op->getOperand(0)),
      output(e.op->getOperand(1)), batchDims(e.getList("batch_pos")),
      mDims(e.getList("m_pos")), kDims(e.getList("k_pos")),
      strides(e.getList("strides")), dilations(e.getList("dilations")),
      kOrder(e.getList("input_k_perm")), outputOrder(e.getList("output_perm")) {
  if (kOrder.empty())
    kOrder = llvm::to_vector(llvm::seq<int64_t>(mDims.size() + kDims.size()));
  if (outputOrder.empty())
    outputOrder = llvm::to_vector(llvm::seq(e.getRank(output)));
  kernel = takeList("static_kernel_size");
}

Values Im2col::takeList(Attribute list) {
  Values values;
  for (int64_t number : getIntegerList(list).value_or(SmallVector<int64_t>())) {
    bool isDynamic = ShapedType::isDynamic(number);
    lacksOperands |= isDynamic && rest.empty();
    values.push_back(isDynamic && !rest.empty() ? rest[0] : e.index(number));
    rest = rest.drop_front(isDynamic && !rest.empty());
  }
  return values;
}

bool Im2col::takeCoordinates() {
  Values offsets = takeList("static_offsets");
  auto sizes = e.op->getAttrOfType<ArrayAttr>("static_output_sizes");
  if (!sizes || sizes.size() != offsets.size())
    return false;
  for (auto [offset, list] : llvm::zip(offsets, sizes))
    counters.push_back({{offset}, {e.index(1)}, takeList(list)});
  return true;
}

/// Up to IREE 3.10, all of M is one number, and so is all of K.
bool Im2col::takeOldCoordinates() {
  Values sizes = e.getSizes(input), places, window(sizes);
  for (int64_t dim : batchDims)
    counters.push_back({{e.index(0)}, {e.index(1)}, {sizes[dim]}});
  for (auto [dim, size, stride, dilation] :
       llvm::zip(mDims, kernel, strides, dilations)) {
    Value reach = e.multiply(e.subtract(size, e.index(1)), e.index(dilation));
    places.push_back(e.createOrFold<arith::CeilDivSIOp>(
        e.subtract(sizes[dim], reach), e.index(stride)));
    window[dim] = size;
  }
  for (int64_t dim : batchDims)
    window[dim] = nullptr;
  llvm::erase(window, nullptr);
  counters.push_back(
      {takeList("static_m_offset"), takeList("static_m_strides"), places});
  counters.push_back({takeList("static_k_offset"), takeList("static_k_strides"),
                      applyPermutation(window, kOrder)});
  return true;
}

Values Im2col::getCoordinates(ValueRange index) {
  Values ordered =
      applyPermutation(Values(index), invertPermutationVector(outputOrder));
  Values coordinates;
  const Value *next = ordered.begin();
  for (const Counter &counter : counters) {
    Value number = e.index(0);
    for (auto [offset, stride] : llvm::zip(counter.offsets, counter.strides))
      number = e.add(number, e.multiply(e.add(*next++, offset), stride));
    Values digits(counter.sizes.size());
    for (size_t i = digits.size() - 1; i > 0; --i) {
      digits[i] = e.createOrFold<arith::RemUIOp>(number, counter.sizes[i]);
      number = e.createOrFold<arith::DivUIOp>(number, counter.sizes[i]);
    }
    digits[0] = number;
    llvm::append_range(coordinates, digits);
  }
  return coordinates;
}

Values Im2col::locate(ValueRange coordinates) {
  Values position(e.getRank(input));
  for (auto [dim, coordinate] : llvm::zip(batchDims, coordinates))
    position[dim] = coordinate;
  Values window = applyPermutation(Values(coordinates.take_back(kOrder.size())),
                                   invertPermutationVector(kOrder));
  const Value *next = window.begin();
  for (Value &at : position)
    at = at ? at : *next++;
  for (auto [dim, place, stride, dilation] : llvm::zip(
           mDims, coordinates.drop_front(batchDims.size()), strides, dilations))
    position[dim] = e.add(e.multiply(place, e.index(stride)),
                          e.multiply(position[dim], e.index(dilation)));
  return position;
}

LogicalResult Im2col::expand() {
  auto dims = llvm::to_vector(llvm::concat<int64_t>(batchDims, mDims, kDims));
  if (!e.haveRank(input, dims.size()) ||
      !e.haveRank(output, outputOrder.size()) || !isPermutationVector(dims) ||
      !isPermutationVector(kOrder) || !isPermutationVector(outputOrder) ||
      !llvm::all_equal({mDims.size(), strides.size(), dilations.size(),
                        kernel.size(), kOrder.size() - kDims.size()}) ||
      !(e.op->hasAttr("static_m_offset") ? takeOldCoordinates()
                                         : takeCoordinates()))
    return e.refuse();
  size_t taken = 0, made = 0;
  for (const Counter &counter : counters) {
    if (counter.sizes.empty() ||
        counter.offsets.size() != counter.strides.size())
      return e.refuse();
    taken += counter.offsets.size();
    made += counter.sizes.size();
  }
  Values inputLow = takeList("static_input_pad_low");
  takeList("static_input_pad_high");
  Values outputLow = takeList("static_output_pad_low");
  Values outputHigh = takeList("static_output_pad_high");
  if (lacksOperands || taken != outputOrder.size() ||
      made != dims.size() + mDims.size())
    return e.refuse();

  Values inputSizes = e.getSizes(input), outputSizes = e.getSizes(output);
  return e.finish(e.generate(output, [&](ValueRange index, Value) {
    Values position = locate(getCoordinates(index));
    if (rest.empty())
      return e.read(input, position);
    for (auto [at, low] : llvm::zip(position, inputLow))
      at = e.subtract(at, low);
    Value isValid;
    for (auto [at, size, low, high] :
         llvm::zip(index, outputSizes, outputLow, outputHigh))
      isValid =
          e.both(isValid, e.both(e.isLess(e.subtract(low, e.index(1)), at),
                                 e.isLess(at, e.subtract(size, high))));
    return readOrPad(e, input, inputSizes, position, rest[0], isValid);
  }));
}

static LogicalResult expandIm2col(Expansion &e) {
  if (e.op->getNumOperands() < 2 || e.getRank(e.op->getOperand(1)) < 0)
    return e.refuse();
  return Im2col(e).expand();
}

void cg::addIndexingExpansions(Expansions &table) {
  table.insert({{"iree_gpu.coalesced_gather_dma", expandCoalescedCopy},
                {"iree_linalg_ext.gather", expandGather},
                {"iree_linalg_ext.im2col", expandIm2col},
                {"iree_linalg_ext.map_gather", expandMapLoad},
                {"iree_linalg_ext.map_load", expandMapLoad},
                {"iree_linalg_ext.map_scatter", expandMapStore},
                {"iree_linalg_ext.map_store", expandMapStore},
                {"iree_linalg_ext.scatter", expandScatter},
                {"iree_vector_ext.transfer_gather", expandTransferGather},
                {"iree_vector_ext.transfer_scatter", expandTransferScatter}});
}
