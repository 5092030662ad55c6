// The vector ops that combine elements. They do so in row-major order.

#include "Contraction.h"
#include "Elementwise.h"
#include "Ops.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::vector;

namespace cg::interp {
namespace {

/// Loops that fold one operand, or the products of two, into a result.
struct Fold {
  void emit(Decoder &d, Operation *op, Value accumulator) const;
  void run(Thread &t, Reg result, Reg mask, bool hasAccumulator) const;
  void runNative(Thread &t, Reg result, Type accumulator) const;

  CombiningKind kind;
  ScalarType type;
  SmallVector<std::pair<Reg, ScalarType>, 2> sources;
  SmallVector<ContractionLoop> loops;
  /// Whether a product and its sum are rounded together.
  bool isFused = false;
};

} // namespace

void Fold::run(Thread &t, Reg result, Reg mask, bool hasAccumulator) const {
  Indices extents;
  for (const ContractionLoop &loop : loops)
    extents.push_back(loop.extent);
  Indices index(loops.size());
  SmallVector<bool> isStarted(result.count, hasAccumulator);
  size_t point = 0;
  do {
    std::array<int64_t, 3> at = {};
    for (size_t loop = 0; loop < loops.size(); ++loop)
      for (size_t operand = 0; operand < at.size(); ++operand)
        at[operand] += index[loop] * loops[loop].strides[operand];
    auto read = [&](size_t number) {
      auto [reg, sourceType] = sources[number];
      Slot slot = t[reg][at[number]];
      if (sourceType.getWidth() != type.getWidth() || type.getNarrowFloat())
        return convert(t.machine, sourceType, type, /*isSigned=*/true, slot);
      return slot;
    };
    Slot &total = t[result][at[2]];
    Slot enabled = mask.count ? t[mask][point++] : Slot{1};
    if (enabled.bits) {
      Slot term = sources.size() == 1 ? read(0)
                                      : combine(t.machine, CombiningKind::MUL,
                                                type, read(0), read(1));
      Slot next =
          isStarted[at[2]] ? combine(t.machine, kind, type, total, term) : term;
      if (isFused && !t.machine.options.shadowing)
        next.bits =
            type.fuseMultiplyAdd(read(0).bits, read(1).bits, total.bits);
      total = next;
      isStarted[at[2]] = true;
    }
    total.taint = std::max(total.taint, enabled.taint);
  } while (advance(index, extents));
}

void Fold::runNative(Thread &t, Reg result, Type accumulator) const {
  auto pack = [&](Reg reg, ScalarType elementType) {
    PackedArray array(t.machine, elementType, /*isSigned=*/true, reg.count);
    array.append(t[reg]);
    return array;
  };
  PackedArray totals = pack(result, type);
  multiplyAccumulate(accumulator, loops, std::apply(pack, sources[0]),
                     std::apply(pack, sources[1]), totals);
  totals.extract(t[result]);
}

/// What leaves any value as it is when combined with it by `kind`.
static uint64_t getNeutralBits(CombiningKind kind, ScalarType type) {
  using enum CombiningKind;
  uint64_t signBit = uint64_t{1} << (type.getWidth() - 1);
  switch (kind) {
  case MUL:
    return type.isFloat() ? type.fromDouble(1) : 1;
  case AND:
  case MINUI:
    return type.wrap(-1);
  case MINSI:
    return signBit - 1;
  case MAXSI:
    return signBit;
  case MINIMUMF:
    return type.fromDouble(INFINITY);
  case MAXIMUMF:
    return type.fromDouble(-INFINITY);
  case MINNUMF:
  case MAXNUMF:
    return type.fromDouble(NAN);
  default:
    return 0;
  }
}

void Fold::emit(Decoder &d, Operation *op, Value accumulator) const {
  bool isForFloats = stringifyEnum(kind).ends_with("f");
  if (kind != CombiningKind::ADD && kind != CombiningKind::MUL &&
      isForFloats != type.isFloat())
    return d.emitUnsupported("whose kind does not suit its type");
  Reg result = d.reg(op->getResult(0));
  Reg mask = getEnclosingMask(d, op);
  if (accumulator)
    d.emitCopy(d.reg(accumulator), result);
  else
    d.emit([=, neutral = getNeutralBits(kind, type)](Thread &t) {
      llvm::fill(t[result], Slot{neutral});
    });

  int64_t points = 1;
  for (const ContractionLoop &loop : loops)
    points = getSaturatedProduct({points, loop.extent});
  Type element = getElementTypeOrSelf(op->getResult(0));
  auto widens = [&](Value source) {
    Type from = getElementTypeOrSelf(source);
    return from == element || ScalarType::of(from).getWidth() < type.getWidth();
  };
  if (isa<ContractionOp>(op) && kind == CombiningKind::ADD && !mask.count &&
      isNativeAccumulator(element) && llvm::all_of(op->getOperands(), widens)) {
    d.setCost(getContractionSteps(points) * 4);
    return d.emit([=, *this](Thread &t) { runNative(t, result, element); });
  }
  d.setCost(getSaturatedProduct({points, 8}));
  d.emit([=, *this, hasAccumulator = static_cast<bool>(accumulator)](
             Thread &t) { run(t, result, mask, hasAccumulator); });
}

static std::pair<Reg, ScalarType> getSource(Decoder &d, Value value) {
  return {d.reg(value), ScalarType::of(value.getType())};
}

static void decodeContract(Decoder &d, ContractionOp op) {
  Fold fold{op.getKind(),
            ScalarType::of(op.getType()),
            {getSource(d, op.getLhs()), getSource(d, op.getRhs())},
            {}};
  if (llvm::any_of(fold.sources, [&](auto &source) {
        return source.second.isFloat() != fold.type.isFloat();
      }))
    return d.emitUnsupported("that mixes integers and floats");
  fold.loops.resize(op.getIteratorTypes().size());
  for (auto [number, map] : llvm::enumerate(op.getIndexingMapsArray())) {
    auto type = dyn_cast<VectorType>(op->getOperand(number).getType());
    if (!type)
      continue;
    for (auto [dim, stride] :
         llvm::enumerate(computeStrides(type.getShape()))) {
      ContractionLoop &loop = fold.loops[map.getDimPosition(dim)];
      loop.extent = type.getDimSize(dim);
      loop.strides[number] = stride;
    }
  }
  fold.emit(d, op, op.getAcc());
}

static void decodeOuterProduct(Decoder &d, OuterProductOp op) {
  Fold fold{op.getKind(),
            ScalarType::of(op.getType()),
            {getSource(d, op.getLhs()), getSource(d, op.getRhs())},
            {}};
  int64_t rows = fold.sources[0].first.count;
  int64_t columns = fold.sources[1].first.count;
  fold.loops = {{rows, {1, 0, columns}}, {columns, {0, 1, 1}}};
  fold.isFused =
      op.getAcc() && fold.kind == CombiningKind::ADD && fold.type.isFloat();
  fold.emit(d, op, op.getAcc());
}

static void emitReduction(Decoder &d, Operation *op, CombiningKind kind,
                          ArrayRef<bool> isReduced, Value accumulator) {
  Value source = op->getOperand(0);
  ArrayRef<int64_t> shape = cast<VectorType>(source.getType()).getShape();
  Fold fold{kind, ScalarType::of(source.getType()), {getSource(d, source)}, {}};
  fold.loops.resize(shape.size());
  int64_t sourceStride = 1;
  int64_t resultStride = 1;
  for (size_t dim = shape.size(); dim-- > 0;) {
    fold.loops[dim] = {shape[dim],
                       {sourceStride, 0, isReduced[dim] ? 0 : resultStride}};
    sourceStride *= shape[dim];
    resultStride *= isReduced[dim] ? 1 : shape[dim];
  }
  fold.emit(d, op, accumulator);
}

static void decodeReduction(Decoder &d, ReductionOp op) {
  emitReduction(d, op, op.getKind(), {true}, op.getAcc());
}

static void decodeMultiReduction(Decoder &d, MultiDimReductionOp op) {
  emitReduction(d, op, op.getKind(), op.getReductionMask(), op.getAcc());
}

static void decodeScan(Decoder &d, ScanOp op) {
  ArrayRef<int64_t> shape = op.getSourceType().getShape();
  d.emit([source = d.reg(op.getSource()), initial = d.reg(op.getInitialValue()),
          scanned = d.reg(op.getDest()), last = d.reg(op.getAccumulatedValue()),
          length = shape[op.getReductionDim()],
          stride = computeStrides(shape)[op.getReductionDim()],
          type = ScalarType::of(op.getSourceType()), kind = op.getKind(),
          isInclusive = op.getInclusive()](Thread &t) {
    for (uint32_t line = 0; line < last.count; ++line) {
      int64_t at = line / stride * stride * length + line % stride;
      Slot total = t[scanned][at] =
          isInclusive ? t[source][at] : t[initial][line];
      for (int64_t i = 1; i < length; ++i) {
        Slot term = t[source][isInclusive ? at + stride : at];
        at += stride;
        total = t[scanned][at] = combine(t.machine, kind, type, total, term);
      }
      t[last][line] = total;
    }
  });
}

void addVectorReductionOps(OpTable &table) {
  table.add(decodeContract, decodeMultiReduction, decodeOuterProduct,
            decodeReduction, decodeScan);
}

} // namespace cg::interp
