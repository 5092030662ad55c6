#include "cg/Trace/OpSite.h"

#include "Support/Walk.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace cg;

OpSite OpSite::of(Operation *op) {
  return {getSymbolPath(getEnclosingFunction(op)),
          op->getName().getStringRef().str(), formatLocation(op->getLoc())};
}

std::string OpSite::describeOp() const {
  return (op.empty() ? "the op" : "'" + op + "'") +
         (location.empty() ? "" : " at " + location);
}

std::string cg::formatLocation(Location location) {
  auto place = location->findInstanceOf<FileLineColRange>();
  // Text that was read under no name has lines, but those are of no file.
  if (!place || place.getFilename().empty() || place.getFilename() == "-")
    return "";
  return (place.getFilename().getValue() + ":" + Twine(place.getStartLine()) +
          ":" + Twine(place.getStartColumn()))
      .str();
}

std::string cg::getSymbolPath(Operation *op) {
  std::string path;
  for (; op && op->getParentOp(); op = op->getParentOp())
    if (auto name =
            op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName()))
      path.insert(0, "@" + name.str() + (path.empty() ? "" : "::"));
  return path;
}

bool cg::isFunctionLike(Operation *op) {
  return op->isRegistered() ? isa<FunctionOpInterface>(op)
                            : op->hasAttr("function_type");
}

Operation *cg::getEnclosingFunction(Operation *op) {
  while (op && !isFunctionLike(op))
    op = op->getParentOp();
  return op;
}

std::vector<Operation *> cg::collectFunctions(Operation *root) {
  std::vector<Operation *> functions;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isFunctionLike(op))
      return WalkResult::advance();
    if (op->getNumRegions() && !op->getRegion(0).empty())
      functions.push_back(op);
    return WalkResult::skip();
  });
  return functions;
}

Operation *cg::findSymbol(Operation *root, StringRef path) {
  Operation *found = nullptr;
  if (!path.empty())
    root->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (getSymbolPath(op) != path)
        return isFunctionLike(op) ? WalkResult::skip() : WalkResult::advance();
      found = op;
      return WalkResult::interrupt();
    });
  return found;
}

Operation *cg::findOp(Operation *root, const OpSite &place) {
  if (place.op.empty() && place.location.empty())
    return nullptr;
  Operation *found = nullptr;
  for (Operation *scope : {findSymbol(root, place.function), root})
    if (scope && !found)
      scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
        if ((!place.op.empty() && op->getName().getStringRef() != place.op) ||
            (!place.location.empty() &&
             formatLocation(op->getLoc()) != place.location))
          return WalkResult::advance();
        // The constants that an op is lowered to take its location.
        if (!found || found->hasTrait<OpTrait::ConstantLike>())
          found = op;
        return found->hasTrait<OpTrait::ConstantLike>() && place.op.empty()
                   ? WalkResult::advance()
                   : WalkResult::interrupt();
      });
  return found;
}

bool cg::hasLocations(Operation *root) {
  return anyOp(root, [](Operation *op) {
    return !formatLocation(op->getLoc()).empty();
  });
}
