#include "Expansion.h"

#include "Foreign/IREE/Iree.h"
#include "Foreign/Slices.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace cg;

static bool isMemref(Value value) { return isa<MemRefType>(value.getType()); }

static Values dropMemrefs(ValueRange values) {
  return llvm::filter_to_vector(values, std::not_fn(isMemref));
}

/// `all`, with `others` in the place of what is no memref.
static Values restoreMemrefs(Values all, ValueRange others) {
  auto next = others.begin();
  for (Value &value : all)
    value = isMemref(value) ? value : *next++;
  return all;
}

LogicalResult Expansion::finish(ValueRange values) {
  Values results = values.size() == op->getNumResults() ? Values(values)
                                                        : dropMemrefs(values);
  if (results.size() != op->getNumResults())
    return refuse();
  for (auto [result, type] : llvm::zip(results, op->getResultTypes())) {
    if (tensor::CastOp::areCastCompatible(result.getType(), type))
      result = createOrFold<tensor::CastOp>(type, result);
    if (result.getType() != type)
      return refuse();
  }
  op->replaceAllUsesWith(results);
  op->erase();
  return success();
}

LogicalResult Expansion::refuse() const {
  return mlir::emitError(op->getLoc())
         << "cannot import '" << op->getName()
         << "' with these operands, attributes and regions; use --tool to run "
            "the steps in a tool that knows it";
}

int64_t Expansion::getRank(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type && type.hasRank() ? type.getRank() : -1;
}

bool Expansion::haveRank(ValueRange values, int64_t rank) {
  return rank >= 0 && llvm::all_of(values, [&](Value value) {
           return getRank(value) == rank;
         });
}

bool Expansion::hasBody(TypeRange arguments, size_t results) const {
  if (!op->getNumRegions() || !op->getRegion(0).hasOneBlock())
    return false;
  Block &body = op->getRegion(0).front();
  return llvm::equal(body.getArgumentTypes(), arguments) &&
         body.back().getNumOperands() == results;
}

std::optional<int64_t> Expansion::getDimension(Value shaped) const {
  std::optional<int64_t> dimension = cg::getIntegerAttr(op, "dimension");
  return dimension >= 0 && dimension < getRank(shaped) ? dimension
                                                       : std::nullopt;
}

SmallVector<int64_t> Expansion::getList(StringRef name) const {
  return getIntegerList(op->getAttr(name)).value_or(SmallVector<int64_t>());
}

SmallVector<AffineMap> Expansion::getIndexingMaps() const {
  auto maps = op->getAttrOfType<ArrayAttr>("indexing_maps");
  if (!maps || !llvm::all_of(maps, llvm::IsaPred<AffineMapAttr>))
    return {};
  return llvm::to_vector(maps.getAsValueRange<AffineMapAttr>());
}

SmallVector<ValueRange> Expansion::getSegments() const {
  SmallVector<ValueRange> groups;
  ValueRange rest = op->getOperands();
  for (uint64_t size : getList("operandSegmentSizes")) {
    if (size > rest.size())
      return {};
    groups.push_back(rest.take_front(size));
    rest = rest.drop_front(size);
  }
  return rest.empty() ? groups : SmallVector<ValueRange>();
}

Value Expansion::index(int64_t value) {
  return arith::ConstantIndexOp::create(*this, value);
}

Value Expansion::add(Value a, Value b) {
  return createOrFold<arith::AddIOp>(a, b);
}

Value Expansion::subtract(Value a, Value b) {
  return createOrFold<arith::SubIOp>(a, b);
}

Value Expansion::multiply(Value a, Value b) {
  return createOrFold<arith::MulIOp>(a, b);
}

Value Expansion::isLess(Value a, Value b) {
  return arith::CmpIOp::create(*this, arith::CmpIPredicate::slt, a, b);
}

Value Expansion::isInside(Value position, Value size) {
  return arith::CmpIOp::create(*this, arith::CmpIPredicate::ult, position,
                               size);
}

Value Expansion::both(Value a, Value b) {
  return a && b ? arith::AndIOp::create(*this, a, b) : a ? a : b;
}

Value Expansion::select(Value condition, Value a, Value b) {
  return arith::SelectOp::create(*this, condition, a, b);
}

Value Expansion::convert(Value scalar, Type type) {
  if (scalar.getType().isIndex() != type.isIndex())
    return arith::IndexCastOp::create(*this, type, scalar);
  return convertScalarToDtype(*this, getLoc(), scalar, type,
                              /*isUnsignedCast=*/false);
}

Values Expansion::getSizes(Value shaped) {
  Values sizes;
  for (auto [dim, size] :
       llvm::enumerate(cast<ShapedType>(shaped.getType()).getShape()))
    sizes.push_back(
        ShapedType::isStatic(size)
            ? index(size)
            : linalg::createOrFoldDimOp(*this, getLoc(), shaped, dim));
  return sizes;
}

Value Expansion::createEmpty(ValueRange sizes, Type element) {
  return tensor::EmptyOp::create(*this, getAsOpFoldResult(sizes), element);
}

Value Expansion::read(Value shaped, ValueRange index) {
  if (isMemref(shaped))
    return memref::LoadOp::create(*this, shaped, index);
  return tensor::ExtractOp::create(*this, getElementTypeOrSelf(shaped), shaped,
                                   index);
}

Value Expansion::write(Value scalar, Value shaped, ValueRange index) {
  if (!isMemref(shaped))
    return tensor::InsertOp::create(*this, scalar, shaped, index);
  memref::StoreOp::create(*this, scalar, shaped, index);
  return shaped;
}

Value Expansion::toTensor(Value shaped) {
  if (isMemref(shaped))
    return loadTensor(*this, shaped,
                      memref::getTensorTypeFromMemRefType(shaped.getType()));
  auto vector = dyn_cast<VectorType>(shaped.getType());
  if (!vector)
    return shaped;
  return vector::TransferWriteOp::create(
             *this, shaped,
             createEmpty(getSizes(shaped), vector.getElementType()),
             Values(vector.getRank(), index(0)))
      .getResult();
}

Value Expansion::toVector(Value tensor, VectorType type) {
  return vector::TransferReadOp::create(*this, type, tensor,
                                        Values(getRank(tensor), index(0)),
                                        /*padding=*/std::nullopt);
}

Value Expansion::storeLike(Value tensor, Value like) {
  if (auto vector = dyn_cast<VectorType>(like.getType()))
    return toVector(tensor, vector);
  if (!isMemref(like))
    return tensor;
  storeTensor(*this, tensor, like);
  return like;
}

Values Expansion::loop(ValueRange sizes, Values carried, LoopBody body) {
  scf::LoopNest nest = scf::buildLoopNest(
      *this, getLoc(), Values(sizes.size(), index(0)), sizes,
      Values(sizes.size(), index(1)), dropMemrefs(carried),
      [&](OpBuilder &, Location, ValueRange index, ValueRange values) {
        Values next = dropMemrefs(body(index, restoreMemrefs(carried, values)));
        return scf::ValueVector(next.begin(), next.end());
      });
  return restoreMemrefs(std::move(carried), nest.results);
}

Values Expansion::onlyIf(Value condition, function_ref<Values()> build,
                         Values otherwise) {
  if (!condition)
    return build();
  auto choice = scf::IfOp::create(
      *this, condition,
      [&](OpBuilder &, Location) {
        scf::YieldOp::create(*this, dropMemrefs(build()));
      },
      [&](OpBuilder &, Location) {
        scf::YieldOp::create(*this, dropMemrefs(otherwise));
      });
  // A body may have given fewer, and then fails to verify.
  if (choice.getNumResults() != dropMemrefs(otherwise).size())
    return otherwise;
  return restoreMemrefs(std::move(otherwise), choice.getResults());
}

Values Expansion::generic(ValueRange inputs, ValueRange outputs,
                          ArrayRef<AffineMap> maps, ElementBody body) {
  SmallVector<AffineMap> used = compressUnusedDims(maps);
  SmallVector<utils::IteratorType> iterators;
  for (unsigned dim = 0; dim < used.back().getNumDims(); ++dim)
    iterators.push_back(used.back().isFunctionOfDim(dim)
                            ? utils::IteratorType::parallel
                            : utils::IteratorType::reduction);
  auto loops = linalg::GenericOp::create(
      *this, ValueRange(dropMemrefs(outputs)).getTypes(), inputs, outputs, used,
      iterators, [&](OpBuilder &, Location, ValueRange elements) {
        Values index;
        for (size_t dim = 0; dim < iterators.size(); ++dim)
          index.push_back(linalg::IndexOp::create(*this, dim));
        linalg::YieldOp::create(*this, body(index, elements));
        for (Value position : index)
          if (position.use_empty())
            position.getDefiningOp()->erase();
      });
  return restoreMemrefs(outputs, loops.getResults());
}

Value Expansion::generate(Value output,
                          function_ref<Value(ValueRange, Value)> body) {
  return generic({}, output, getMultiDimIdentityMap(getRank(output)),
                 [&](ValueRange index, ValueRange old) {
                   return Values{body(index, old[0])};
                 })[0];
}

Values Expansion::callBody(ValueRange arguments) {
  Block &body = op->getRegion(0).front();
  IRMapping copies;
  copies.map(body.getArguments(), arguments);
  for (Operation &inner : body.without_terminator())
    clone(inner, copies);
  return llvm::map_to_vector(body.back().getOperands(), [&](Value value) {
    return copies.lookupOrDefault(value);
  });
}

Values cg::insertAt(ValueRange index, int64_t dimension, Value position) {
  Values whole(index);
  whole.insert(whole.begin() + dimension, position);
  return whole;
}

Values cg::removeAt(ValueRange index, int64_t dimension) {
  Values rest(index);
  rest.erase(rest.begin() + dimension);
  return rest;
}

LogicalResult cg::expandOps(Operation *root, bool isForInterpreter) {
  static const Expansions table = [] {
    Expansions all;
    for (auto *add : {addAttentionExpansions, addFlowExpansions,
                      addHintExpansions, addIndexingExpansions,
                      addInnerTiledExpansions, addOrderingExpansions})
      add(all);
    return all;
  }();
  // Inner ops come first, since an expansion may copy or erase them.
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (op->isRegistered() && table.contains(op->getName().getStringRef()))
      ops.push_back(op);
  });
  return success(llvm::all_of(ops, [&](Operation *op) {
    Expansion expansion(op);
    expansion.isForInterpreter = isForInterpreter;
    return succeeded(table.at(op->getName().getStringRef())(expansion));
  }));
}
