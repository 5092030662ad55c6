#include "Leftovers.h"

#include "Syntax/ForeignDialects.h"
#include "Syntax/ForeignOps.h"
#include "Unread/Unread.h"
#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using namespace cg;

static bool belongsTo(StringRef dialect, Origin origin) {
  return isForeignDialect(dialect) &&
         (dialect == "migraphx" || dialect == "rock") ==
             (origin == Origin::Rocmlir);
}

static bool isForeignType(Type type, Origin origin) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    if (auto encoding = dyn_cast_if_present<OpaqueAttr>(tensor.getEncoding()))
      return belongsTo(encoding.getDialectNamespace(), origin);
  auto opaque = dyn_cast<OpaqueType>(type);
  return belongsTo(opaque ? opaque.getDialectNamespace()
                          : type.getDialect().getNamespace(),
                   origin);
}

static Type findForeignType(Operation *op, Origin origin) {
  SmallVector<Type> types(op->getResultTypes());
  for (Region &region : op->getRegions())
    llvm::append_range(types, region.getArgumentTypes());
  auto *found = llvm::find_if(
      types, [&](Type type) { return isForeignType(type, origin); });
  return found == types.end() ? Type() : *found;
}

Operation *cg::findForeignOp(Operation *root, Origin origin, StringRef kept) {
  Operation *found = nullptr;
  root->walk([&](Operation *op) {
    if ((belongsTo(op->getName().getDialectNamespace(), origin) &&
         op->getName().getStringRef() != kept) ||
        findForeignType(op, origin))
      found = op;
    return WalkResult(success(!found));
  });
  return found;
}

LogicalResult cg::refuseLeftovers(Operation *root, Origin origin,
                                  StringRef kept) {
  Operation *op = findForeignOp(root, origin, kept);
  if (!op)
    return success();
  InFlightDiagnostic error = emitError(op->getLoc());
  if (!op->isRegistered() && !op->getDialect())
    return error << "'" << op->getName()
                 << "' was read as an unregistered op; to import it, "
                 << "leave out --allow-unregistered-dialect";
  error << "cannot import '" << getWrittenName(op->getName().getStringRef())
        << "'";
  if (Type type = findForeignType(op, origin))
    error << " with a value of type " << type;
  return error << "; use --tool to run the steps in a tool that knows it";
}

static Operation *findUnreadOp(Operation *root) {
  Operation *found = nullptr;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    found = op->hasAttr(unreadTextAttrName) ? op : nullptr;
    return WalkResult(success(!found));
  });
  return found;
}

/// Beside executables, what holds unread ops is host code.
static void removeUnreadHostCode(ModuleOp module) {
  auto isExecutable = [](Operation &op) {
    return getOpKind(&op) == OpKind::Executable;
  };
  if (llvm::none_of(*module.getBody(), isExecutable))
    return;
  for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
    if (!isExecutable(op) && op.use_empty() &&
        (getOpKind(&op) == OpKind::Func || findUnreadOp(&op)))
      op.erase();
  emitRemark(module.getLoc(),
             "only the executables are taken, without the host code");
}

LogicalResult cg::refuseUnreadOps(ModuleOp module) {
  if (findUnreadOp(module))
    removeUnreadHostCode(module);
  if (Operation *op = findUnreadOp(module)) {
    StringRef name = getWrittenName(op->getName().getStringRef());
    return emitError(op->getLoc())
           << "cannot import '" << name
           << "', whose syntax is not known here; use --tool to run the steps "
              "in a tool that knows it";
  }
  return success();
}
