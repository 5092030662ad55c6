// The flow dialect, in which a program on tensors is cut into dispatches. Each
// dispatch is put back in its place.

#include "Expansion.h"
#include "Foreign/IREE/Iree.h"
#include "Foreign/Syntax/ForeignTypes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace cg;

/// The type of the one result, if that is a tensor.
static RankedTensorType getResultTensor(Expansion &e) {
  return e.op->getNumResults() == 1
             ? dyn_cast<RankedTensorType>(e.op->getResult(0).getType())
             : nullptr;
}

/// The extents of `type`, of which `operands` ends in the dynamic ones.
static std::optional<Values> getExtents(Expansion &e, RankedTensorType type,
                                        ValueRange operands) {
  if (!type || operands.size() < type.getNumDynamicDims())
    return std::nullopt;
  auto next = operands.take_back(type.getNumDynamicDims()).begin();
  Values extents;
  for (int64_t extent : type.getShape())
    extents.push_back(ShapedType::isDynamic(extent) ? *next++
                                                    : e.index(extent));
  return extents;
}

static Value reshape(Expansion &e, Value tensor, RankedTensorType type,
                     ValueRange extents) {
  if (tensor.getType() == type && type.hasStaticShape())
    return tensor;
  Value shape = tensor::FromElementsOp::create(
      e, RankedTensorType::get(type.getRank(), e.getIndexType()), extents);
  return tensor::ReshapeOp::create(e, type, tensor, shape);
}

/// The bits of `source`, in order from the lowest, as a tensor of `type`.
static Value regroupBits(Expansion &e, Value source, RankedTensorType type,
                         ValueRange extents) {
  Type from = getElementTypeOrSelf(source), to = type.getElementType();
  int64_t fromBits = from.getIntOrFloatBitWidth(),
          toBits = to.getIntOrFloatBitWidth();
  int64_t part = std::gcd(fromBits, toBits);
  Type wide = e.getI64Type();
  Values sizes = e.getSizes(source);
  auto shiftBy = [&](Value bits) { return e.convert(bits, wide); };
  return e.generate(
      e.createEmpty(extents, to), [&](ValueRange index, Value) -> Value {
        Value number = e.index(0), result;
        for (auto [at, extent] : llvm::zip(index, extents))
          number = e.add(e.multiply(number, extent), at);
        for (int64_t filled = 0; filled < toBits; filled += part) {
          Value bit =
              e.add(e.multiply(number, e.index(toBits)), e.index(filled));
          Value rest = arith::DivUIOp::create(e, bit, e.index(fromBits));
          Values position(sizes.size());
          for (size_t dim = sizes.size(); dim-- > 0;) {
            position[dim] = arith::RemUIOp::create(e, rest, sizes[dim]);
            rest = arith::DivUIOp::create(e, rest, sizes[dim]);
          }
          Value bits = convertScalarToDtype(
              e, e.getLoc(),
              e.createOrFold<arith::BitcastOp>(e.getIntegerType(fromBits),
                                               e.read(source, position)),
              wide, /*isUnsignedCast=*/true);
          bits = arith::ShRUIOp::create(
              e, bits,
              shiftBy(arith::RemUIOp::create(e, bit, e.index(fromBits))));
          bits = arith::ShLIOp::create(e, bits, shiftBy(e.index(filled)));
          result = result ? arith::OrIOp::create(e, result, bits) : bits;
        }
        return e.createOrFold<arith::BitcastOp>(
            to, e.convert(result, e.getIntegerType(toBits)));
      });
}

static LogicalResult expandReshape(Expansion &e) {
  RankedTensorType type = getResultTensor(e);
  std::optional<Values> extents = getExtents(e, type, e.op->getOperands());
  auto source = e.op->getNumOperands()
                    ? dyn_cast<RankedTensorType>(e.op->getOperand(0).getType())
                    : nullptr;
  if (!extents || !source)
    return e.refuse();
  if (source.getElementType() == type.getElementType())
    return e.finish(reshape(e, e.op->getOperand(0), type, *extents));
  if (!source.getElementType().isIntOrFloat() ||
      !type.getElementType().isIntOrFloat())
    return e.refuse();
  return e.finish(regroupBits(e, e.op->getOperand(0), type, *extents));
}

/// `empty`, or `splat` of its first operand.
static LogicalResult expandNewTensor(Expansion &e) {
  RankedTensorType type = getResultTensor(e);
  std::optional<Values> extents = getExtents(e, type, e.op->getOperands());
  if (!extents)
    return e.refuse();
  Value tensor = e.createEmpty(*extents, type.getElementType());
  if (e.op->getNumOperands() > type.getNumDynamicDims())
    tensor = e.generate(tensor,
                        [&](ValueRange, Value) { return e.op->getOperand(0); });
  return e.finish(tensor);
}

/// The groups of operands, if there are `count` and group `main` is a tensor.
static SmallVector<ValueRange> getTensorSegments(Expansion &e, size_t count,
                                                 size_t main = 0) {
  SmallVector<ValueRange> groups = e.getSegments();
  if (groups.size() != count || groups[main].size() != 1 ||
      !isa<RankedTensorType>(groups[main][0].getType()))
    groups.clear();
  return groups;
}

static LogicalResult expandLoad(Expansion &e) {
  SmallVector<ValueRange> groups = getTensorSegments(e, 3);
  return groups.empty() ? e.refuse()
                        : e.finish(e.read(groups[0][0], groups[2]));
}

static LogicalResult expandStore(Expansion &e) {
  SmallVector<ValueRange> groups = getTensorSegments(e, 4, 1);
  return groups.empty() || groups[0].size() != 1
             ? e.refuse()
             : e.finish(e.write(groups[0][0], groups[1][0], groups[3]));
}

static LogicalResult expandSlice(Expansion &e) {
  SmallVector<ValueRange> groups = getTensorSegments(e, 5);
  if (groups.empty() || !e.haveRank(groups[0], groups[2].size()) ||
      groups[2].size() != groups[3].size())
    return e.refuse();
  return e.finish(
      tensor::ExtractSliceOp::create(e, groups[0][0], groups[2], groups[3],
                                     Values(groups[2].size(), e.index(1)))
          .getResult());
}

static LogicalResult expandUpdate(Expansion &e) {
  SmallVector<ValueRange> groups = getTensorSegments(e, 5, 3);
  if (groups.empty() || groups[0].size() != 1 ||
      !e.haveRank(groups[3], groups[2].size()))
    return e.refuse();
  return e.finish(
      tensor::InsertSliceOp::create(
          e, groups[3][0], groups[0][0], getAsOpFoldResult(groups[2]),
          tensor::getMixedSizes(e, e.getLoc(), groups[3][0]),
          SmallVector<OpFoldResult>(groups[2].size(), e.getIndexAttr(1)))
          .getResult());
}

static LogicalResult expandDispatchRegion(Expansion &e) {
  return e.hasBody({}, e.op->getNumResults()) ? e.finish(e.callBody({}))
                                              : e.refuse();
}

namespace {
/// Puts the body of a dispatch in the place of the op. Each dispatch tensor
/// becomes the tensor that it holds at that point.
class DispatchInliner {
public:
  DispatchInliner(Expansion &e, Block &body) : e(e), body(body) {}
  LogicalResult run();

private:
  bool bindArguments();
  bool copyAccess(Operation *op);

  Expansion &e;
  Block &body;
  IRMapping copies;
  /// The arguments that end as the results.
  Values written;
  /// The argument for which the result of a `tie_shape` stands.
  IRMapping untied;
};
} // namespace

bool DispatchInliner::bindArguments() {
  SmallVector<ValueRange> groups = e.getSegments();
  SmallVector<int64_t> ties = e.getList("tied_operands");
  ties.resize(e.op->getNumResults(), -1);
  if (groups.size() != 4 ||
      body.getNumArguments() != groups[1].size() + llvm::count(ties, -1))
    return false;
  copies.map(body.getArguments(), groups[1]);
  ValueRange sizes = groups[3];
  unsigned next = groups[1].size();
  for (auto [result, tie] : llvm::zip(e.op->getResultTypes(), ties)) {
    auto type = dyn_cast<RankedTensorType>(result);
    if (!type || tie < -1 || tie >= std::ssize(groups[1]) ||
        sizes.size() < type.getNumDynamicDims())
      return false;
    written.push_back(body.getArgument(tie < 0 ? next++ : tie));
    if (tie < 0)
      copies.map(written.back(),
                 tensor::EmptyOp::create(
                     e, type, sizes.take_front(type.getNumDynamicDims())));
    sizes = sizes.drop_front(type.getNumDynamicDims());
  }
  return true;
}

bool DispatchInliner::copyAccess(Operation *op) {
  TensorAccess access(op);
  Value argument = untied.lookupOrDefault(access.binding);
  Value whole = copies.lookupOrDefault(argument);
  // IREE's passes may give a dispatch another shape than its caller has.
  auto type = getDispatchTensor(access.binding.getType())->type;
  Values sizes = llvm::map_to_vector<6>(access.bindingSizes, [&](Value size) {
    return copies.lookupOrDefault(size);
  });
  std::optional<Values> extents =
      getExtents(e, dyn_cast<RankedTensorType>(type), sizes);
  if (!extents || !isa<RankedTensorType>(whole.getType()))
    return false;
  if (whole.getType() != type)
    whole = reshape(e, whole, cast<RankedTensorType>(type), *extents);
  for (auto *list : {&access.offsets, &access.sizes, &access.strides})
    for (OpFoldResult &entry : *list)
      if (auto value = dyn_cast<Value>(entry))
        entry = copies.lookupOrDefault(value);
  if (op->getNumResults())
    copies.map(access.tensor,
               e.createOrFold<tensor::ExtractSliceOp>(
                   cast<RankedTensorType>(access.tensor.getType()), whole,
                   access.offsets, access.sizes, access.strides));
  else
    copies.map(argument, e.createOrFold<tensor::InsertSliceOp>(
                             copies.lookupOrDefault(access.tensor), whole,
                             access.offsets, access.sizes, access.strides));
  return true;
}

LogicalResult DispatchInliner::run() {
  if (!bindArguments())
    return e.refuse();
  for (Operation &op : body.without_terminator()) {
    OpKind kind = getOpKind(&op);
    if (kind == OpKind::TieShape) {
      untied.map(op.getResult(0), untied.lookupOrDefault(op.getOperand(0)));
    } else if (kind == OpKind::WorkloadOrdinal || kind == OpKind::AssumeInt) {
      for (auto [result, operand] :
           llvm::zip(op.getResults(), op.getOperands()))
        copies.map(result, copies.lookupOrDefault(operand));
    } else if (kind == OpKind::TensorLoad || kind == OpKind::TensorStore) {
      if (!copyAccess(&op))
        return e.refuse();
    } else if (findOps(&op, {OpKind::TensorLoad, OpKind::TensorStore,
                             OpKind::WorkgroupId})
                   .empty()) {
      e.clone(op, copies);
    } else {
      return emitError(op.getLoc(),
                       "cannot import a dispatch that is divided "
                       "among workgroups together with its caller");
    }
  }
  Values results;
  ValueRange sizes = e.getSegments()[3];
  for (auto [argument, result] : llvm::zip(written, e.op->getResultTypes())) {
    auto type = cast<RankedTensorType>(result);
    Value tensor = copies.lookup(argument);
    ValueRange own = sizes.take_front(type.getNumDynamicDims());
    sizes = sizes.drop_front(own.size());
    results.push_back(
        tensor.getType() == type
            ? tensor
            : reshape(e, tensor, type, *getExtents(e, type, own)));
  }
  return e.finish(results);
}

static LogicalResult expandWorkgroups(Expansion &e) {
  if (!e.op->getNumRegions() || !e.op->getRegion(0).hasOneBlock())
    return e.refuse();
  return DispatchInliner(e, e.op->getRegion(0).front()).run();
}

/// The function that the export `entry` stands for, or null.
static func::FuncOp findDispatchFunction(Operation *call, SymbolRefAttr entry) {
  Operation *executable =
      SymbolTable::lookupNearestSymbolFrom(call, entry.getRootReference());
  func::FuncOp found;
  if (executable)
    executable->walk([&](func::FuncOp function) {
      for (Operation *exported : findExports(function))
        if (exported->getAttr("sym_name") == entry.getLeafReference())
          found = function;
    });
  return found;
}

LogicalResult cg::inlineDispatches(ModuleOp module) {
  SetVector<Operation *> inlined;
  for (Operation *op : findOps(module, OpKind::Described)) {
    if (op->getName().getStringRef() != "flow.dispatch")
      continue;
    auto entries = op->getAttrOfType<ArrayAttr>("entry_points");
    auto entry = entries && !entries.empty()
                     ? dyn_cast<SymbolRefAttr>(entries[0])
                     : nullptr;
    func::FuncOp function = entry ? findDispatchFunction(op, entry) : nullptr;
    if (!function || !function.getBody().hasOneBlock())
      return emitError(op->getLoc(),
                       "cannot import 'flow.dispatch' without the "
                       "executable that it calls");
    inlined.insert(
        SymbolTable::lookupNearestSymbolFrom(op, entry.getRootReference()));
    Expansion e(op);
    if (failed(DispatchInliner(e, function.front()).run()))
      return failure();
  }
  for (Operation *executable : inlined)
    executable->erase();
  return success();
}

void cg::addFlowExpansions(Expansions &table) {
  table.insert({{"flow.dispatch.region", expandDispatchRegion},
                {"flow.dispatch.workgroups", expandWorkgroups},
                {"flow.tensor.bitcast", expandReshape},
                {"flow.tensor.empty", expandNewTensor},
                {"flow.tensor.load", expandLoad},
                {"flow.tensor.reshape", expandReshape},
                {"flow.tensor.slice", expandSlice},
                {"flow.tensor.splat", expandNewTensor},
                {"flow.tensor.store", expandStore},
                {"flow.tensor.update", expandUpdate},
                {"iree_tensor_ext.bitcast", expandReshape}});
}
