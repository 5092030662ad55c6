// What IREE puts around a program on tensors: entry points that take buffer
// views and fences, and globals.

#include "Iree.h"
#include "Support/Lexer.h"
#include "Support/Walk.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace cg;

static bool isNamed(Operation *op, StringRef name) {
  return op && op->isRegistered() && op->getName().getStringRef() == name;
}

static SmallVector<Operation *> findNamed(Operation *root, StringRef name) {
  return llvm::filter_to_vector(
      findOps(root, OpKind::Described),
      [&](Operation *op) { return isNamed(op, name); });
}

static bool isHalType(Type type) {
  auto opaque = dyn_cast<OpaqueType>(type);
  return opaque && opaque.getDialectNamespace() == "hal";
}

/// Gives `view` the type of the tensor that is imported from it.
static void importArgument(BlockArgument view) {
  auto isImport = [&](Operation *user) {
    return isNamed(user, "hal.tensor.import") && user->getOperand(0) == view &&
           user->getNumResults() == 1;
  };
  auto import = llvm::find_if(view.getUsers(), isImport);
  if (import == view.user_end())
    return;
  view.setType(import->getResult(0).getType());
  for (Operation *user : llvm::to_vector(view.getUsers())) {
    std::optional<int64_t> dim = getIntegerAttr(user, "index");
    ImplicitLocOpBuilder builder(user->getLoc(), user);
    if (isImport(user) && user->getResult(0).getType() == view.getType())
      user->replaceAllUsesWith(ValueRange(view));
    else if (isNamed(user, "hal.buffer_view.dim") && dim &&
             user->getNumResults() == 1)
      user->replaceAllUsesWith(tensor::DimOp::create(builder, view, *dim));
    else
      continue;
    user->erase();
  }
}

/// From a text such as `sync func @f(%input0: tensor<3xf32>) -> ...`. Null
/// unless that is a tensor.
static Type findDeclaredType(func::FuncOp function, unsigned argument) {
  auto reflection = function->getAttrOfType<DictionaryAttr>("iree.reflection");
  auto text = reflection ? reflection.getAs<StringAttr>("iree.abi.declaration")
                         : StringAttr();
  Lexer lexer(text ? text.getValue().split("->").first : "");
  for (unsigned seen = 0; !lexer.atEnd() && seen <= argument; lexer.next())
    seen += lexer.getToken() == ":" && lexer.getDepth() == 1;
  if (lexer.getToken() != "tensor" || lexer.peek() != "<")
    return nullptr;
  ScopedDiagnosticHandler silence(function.getContext(), [](Diagnostic &) {});
  return parseType("tensor" + lexer.takeGroup().str(), function.getContext());
}

static void unwrapEntry(func::FuncOp function) {
  for (BlockArgument argument : function.getArguments()) {
    if (!isHalType(argument.getType()))
      continue;
    // An input that is no longer read is still passed.
    if (Type declared =
            argument.use_empty()
                ? findDeclaredType(function, argument.getArgNumber())
                : Type())
      argument.setType(declared);
    importArgument(argument);
  }
  for (Operation *op : findNamed(function, "hal.tensor.export")) {
    if (op->getNumResults() == 1 && op->getNumOperands()) {
      op->replaceAllUsesWith(op->getOperands().take_front());
      op->erase();
    }
  }
  TypeRange results = function.getResultTypes();
  for (auto exit : function.getOps<func::ReturnOp>())
    results = exit.getOperandTypes();
  function.setType(FunctionType::get(
      function.getContext(), function.front().getArgumentTypes(), results));
  // The fences, and the storage for results.
  for (BlockArgument argument : llvm::to_vector(function.getArguments()))
    if (isHalType(argument.getType()) && argument.use_empty())
      (void)function.eraseArgument(argument.getArgNumber());
}

void cg::unwrapEntryPoints(ModuleOp module) {
  for (auto function : listOps<func::FuncOp>(module)) {
    // Torch's `@f` only waits for `@f$async`.
    auto waited = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
        function,
        StringAttr::get(module.getContext(), function.getName() + "$async"));
    if (waited && !findNamed(function, "hal.fence.await").empty()) {
      waited.setName(function.getNameAttr());
      function.erase();
    }
  }
  module.walk([](func::FuncOp function) {
    if (!function.isExternal() &&
        llvm::any_of(llvm::concat<const Type>(function.getArgumentTypes(),
                                              function.getResultTypes()),
                     isHalType))
      unwrapEntry(function);
  });
}

namespace {
/// Replaces each load of an immutable global by a constant, or by a call of a
/// function that does what its initializer does.
class GlobalConverter {
public:
  explicit GlobalConverter(ModuleOp module) : symbols(module), module(module) {}
  void run();

private:
  void createGetters(Operation *initializer);
  void convertLoad(Operation *load);

  SymbolTable symbols;
  ModuleOp module;
  DenseMap<Attribute, func::FuncOp> getters;
};
} // namespace

void GlobalConverter::createGetters(Operation *initializer) {
  if (initializer->getNumRegions() != 1 ||
      !initializer->getRegion(0).hasOneBlock())
    return;
  Block &body = initializer->getRegion(0).front();
  auto isStore = [](Operation &op) {
    return isNamed(&op, "util.global.store") && op.getNumOperands() == 1;
  };
  for (Operation &store : llvm::make_filter_range(body, isStore)) {
    ImplicitLocOpBuilder builder(store.getLoc(), store.getContext());
    auto getter = func::FuncOp::create(
        builder, "initialize",
        builder.getFunctionType({}, store.getOperandTypes()));
    getter.setPrivate();
    builder.setInsertionPointToStart(getter.addEntryBlock());
    IRMapping copies;
    for (Operation &op : llvm::make_range(body.begin(), store.getIterator()))
      if (!isStore(op))
        builder.clone(op, copies);
    func::ReturnOp::create(builder, copies.lookup(store.getOperand(0)));
    symbols.insert(getter, initializer->getIterator());
    getters[store.getAttr("global")] = getter;
  }
  initializer->erase();
}

void GlobalConverter::convertLoad(Operation *load) {
  auto name = load->getAttrOfType<FlatSymbolRefAttr>("global");
  Operation *global = name ? symbols.lookup(name.getAttr()) : nullptr;
  if (!global || global->hasAttr("is_mutable") || load->getNumResults() != 1)
    return;
  IRRewriter rewriter(load);
  Attribute value = global->getAttr("initial_value");
  if (func::FuncOp getter = getters.lookup(name))
    rewriter.replaceOpWithNewOp<func::CallOp>(load, getter);
  else if (value && arith::ConstantOp::isBuildableWith(
                        value, load->getResult(0).getType()))
    rewriter.replaceOpWithNewOp<arith::ConstantOp>(load,
                                                   cast<TypedAttr>(value));
}

void GlobalConverter::run() {
  for (Operation *initializer : findNamed(module, "util.initializer"))
    if (initializer->getParentOp() == module)
      createGetters(initializer);
  for (Operation *load : findNamed(module, "util.global.load"))
    convertLoad(load);
  // An access that is left is refused by name.
  for (Operation *global : findNamed(module, "util.global"))
    global->erase();
}

void cg::convertGlobals(ModuleOp module) {
  for (ModuleOp scope : listOps<ModuleOp>(module))
    if (llvm::any_of(*scope.getBody(),
                     [](Operation &op) { return isNamed(&op, "util.global"); }))
      GlobalConverter(scope).run();
}
