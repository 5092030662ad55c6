#include "cg/Emit/EntrySignature.h"

#include "Dialect/CgDialect.h"
#include "ScalarExprs.h"
#include "Support/PostOrder.h"
#include "Support/Walk.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/ShapedOpInterfaces.h"

using namespace mlir;
using namespace cg;

FailureOr<ElementType> cg::getHostElementType(Type type, Location loc) {
  std::string name;
  llvm::raw_string_ostream(name) << type;
  if (std::optional<ElementType> element = ElementType::parse(name))
    return *element;
  return emitError(loc) << "the host cannot hold values of type " << type;
}

static std::optional<LogicalLayout> getLogicalLayout(Attribute attr) {
  auto typeAttr = dyn_cast_if_present<TypeAttr>(attr);
  auto type =
      dyn_cast_if_present<MemRefType>(typeAttr ? typeAttr.getValue() : Type());
  SmallVector<int64_t> strides;
  int64_t offset;
  if (!type || !type.hasStaticShape() ||
      failed(type.getStridesAndOffset(strides, offset)) ||
      llvm::any_of(strides, [](int64_t stride) { return stride < 0; }))
    return std::nullopt;
  return LogicalLayout{type.getShape().vec(), ArrayRef(strides).vec()};
}

FailureOr<Port> cg::getPort(Type type, Location loc, Attribute layout) {
  Port port;
  auto takeShape = [&] {
    for (int64_t extent : cast<ShapedType>(type).getShape())
      port.shape.push_back(ShapedType::isDynamic(extent)
                               ? std::nullopt
                               : std::optional<Expr>(extent));
    type = cast<ShapedType>(type).getElementType();
  };
  if (isa<RankedTensorType, MemRefType>(type))
    takeShape();
  if (auto vector = dyn_cast<VectorType>(type); vector && !vector.isScalable())
    takeShape();
  FailureOr<ElementType> element = getHostElementType(type, loc);
  if (failed(element))
    return failure();
  port.element = *element;
  port.layout = getLogicalLayout(layout);
  return port;
}

namespace {
/// Expresses values of a function's entry block by the function's arguments.
class ArgumentExprs {
public:
  std::optional<Expr> get(Value value) {
    auto getSources = [](Value source) {
      Operation *op = source.getDefiningOp();
      return op && !isa<ShapedDimOpInterface>(op)
                 ? ValueRange(op->getOperands())
                 : ValueRange();
    };
    return lookUpOrCompute(known, value, getSources,
                           [&](Value source) { return compute(source); });
  }

private:
  std::optional<Expr> compute(Value value);

  DenseMap<Value, std::optional<Expr>> known;
};
} // namespace

std::optional<Expr> ArgumentExprs::compute(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return Expr::get(Expr::Kind::Scalar, Expr(argument.getArgNumber()));
  Operation *op = value.getDefiningOp();
  if (auto dim = dyn_cast<ShapedDimOpInterface>(op)) {
    auto argument = dyn_cast<BlockArgument>(dim.getShapedValue());
    std::optional<int64_t> axis = getConstantIntValue(dim.getDimension());
    if (!argument || !axis)
      return std::nullopt;
    return Expr::get(Expr::Kind::Dim, {argument.getArgNumber(), *axis});
  }
  SmallVector<Expr> operands;
  for (Value operand : op->getOperands()) {
    std::optional<Expr> expr = known.at(operand);
    if (!expr)
      return std::nullopt;
    operands.push_back(*expr);
  }
  std::optional<Expr> result = translateScalarOp(op, operands);
  return result && fitsInBundle(*result) ? result : std::nullopt;
}

static LogicalResult applyBinding(BindingOp binding, ArgumentExprs &exprs,
                                  Argument &argument) {
  SmallVector<Expr> operands;
  for (Value operand : llvm::drop_begin(binding->getOperands())) {
    std::optional<Expr> expr = exprs.get(operand);
    if (!expr)
      return binding.emitOpError("has an offset or size that does not follow "
                                 "from the function's arguments");
    operands.push_back(*expr);
  }
  argument.view =
      BindingView{int64_t(binding.getSet()), int64_t(binding.getBinding()),
                  operands.front(), int64_t(binding.getAlignment())};
  const Expr *size = operands.begin();
  for (std::optional<Expr> &extent : argument.port.shape)
    if (!extent && !binding.getSizes().empty())
      extent = *++size;
  return success();
}

static FailureOr<Argument> getArgument(FunctionOpInterface function,
                                       unsigned index) {
  BlockArgument value = function.getArgument(index);
  FailureOr<Port> port =
      getPort(value.getType(), value.getLoc(),
              function.getArgAttr(index, CgDialect::layoutAttrName));
  if (failed(port))
    return failure();
  Argument argument;
  argument.port = std::move(*port);
  if (auto slot = function.getArgAttrOfType<IntegerAttr>(
          index, CgDialect::constantAttrName)) {
    argument.constantSlot = slot.getValue().getSExtValue();
    argument.isInput = false;
  } else if (isa<MemRefType>(value.getType())) {
    auto access =
        function.getArgAttrOfType<AccessAttr>(index, CgDialect::accessAttrName);
    argument.isInput = !access || access.getValue() != Access::Write;
    argument.isOutput = !access || access.getValue() != Access::Read;
  }
  return argument;
}

FailureOr<Signature> cg::getSignature(FunctionOpInterface function) {
  Signature signature;
  signature.name = function.getName();
  for (unsigned i = 0; i < function.getNumArguments(); ++i) {
    FailureOr<Argument> argument = getArgument(function, i);
    if (failed(argument))
      return failure();
    signature.arguments.push_back(std::move(*argument));
  }
  for (auto [index, type] : llvm::enumerate(function.getResultTypes())) {
    FailureOr<Port> port =
        getPort(type, function.getLoc(),
                function.getResultAttr(index, CgDialect::layoutAttrName));
    if (failed(port))
      return failure();
    signature.results.push_back(std::move(*port));
  }

  ArgumentExprs exprs;
  for (auto binding : function.front().getOps<BindingOp>()) {
    unsigned index = cast<BlockArgument>(binding.getView()).getArgNumber();
    if (failed(applyBinding(binding, exprs, signature.arguments[index])))
      return failure();
  }
  for (auto assertion : function.front().getOps<cf::AssertOp>())
    if (std::optional<Expr> condition = exprs.get(assertion.getArg()))
      signature.requirements.push_back({*condition, assertion.getMsg().str()});
  return signature;
}

SmallVector<std::pair<func::FuncOp, FunctionChoice>>
cg::getEntryFunctions(ModuleOp module) {
  bool hasChecks = containsOp<CheckOp>(module);
  SmallVector<std::pair<func::FuncOp, FunctionChoice>> entries;
  module.walk([&](func::FuncOp function) {
    if (!function.isPublic() || function.isExternal() ||
        !isa<ModuleOp>(function->getParentOp()))
      return;
    bool isSelfCheck = hasChecks && function.getNumArguments() == 0 &&
                       function.getNumResults() == 0;
    entries.push_back({function, {function.getName().str(), isSelfCheck}});
  });
  return entries;
}

FailureOr<SmallVector<func::FuncOp>>
cg::selectEntryFunctions(ModuleOp module, const DataOptions &options) {
  auto entries = getEntryFunctions(module);
  auto selected = selectFunctions(
      llvm::to_vector(llvm::make_second_range(entries)), options);
  if (!selected)
    return emitError(module.getLoc(), toString(selected.takeError()));
  return llvm::map_to_vector(
      *selected, [&](size_t index) { return entries[index].first; });
}

Tolerance cg::getTolerance(CheckOp check) {
  auto read = [](FloatAttr bound) {
    return bound ? std::optional(bound.getValueAsDouble()) : std::nullopt;
  };
  return Tolerance::forCheck(read(check.getRtolAttr()),
                             read(check.getAtolAttr()));
}
