#include "Kernels.h"

#include "Dialect/Unread.h"
#include "Readers.h"
#include "Support/Lexer.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace cg::analysis;

StringRef cg::analysis::getSymbolName(Operation *op) {
  auto name = op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
  return name ? name.getValue() : "";
}

bool cg::analysis::isFunction(Operation *op) {
  return op->getNumRegions() == 1 && !op->getRegion(0).empty() &&
         !getSymbolName(op).empty() &&
         (op->hasAttr("function_type") || getRole(op) == OpRole::Function);
}

StringRef cg::analysis::getReferencedName(Operation *op) {
  if (auto text = op->getAttrOfType<StringAttr>(cg::unreadTextAttrName))
    return cg::findDefinedSymbol(text);
  StringRef name;
  op->getAttrDictionary().walk(
      [&](FlatSymbolRefAttr symbol) { name = symbol.getValue(); });
  // An op that is not registered keeps its properties apart.
  if (auto callee = op->getAttrOfType<FlatSymbolRefAttr>("callee"))
    name = callee.getValue();
  return name;
}

bool cg::analysis::isNamedAfter(StringRef path, StringRef stem) {
  return llvm::any_of(llvm::split(path, "::"), [&](StringRef name) {
    name.consume_front("@");
    name.consume_front(spirvModulePrefix);
    return name.consume_front(stem) &&
           (name.empty() || !llvm::isAlnum(name.front()));
  });
}

static bool isSpirvModule(Operation *op) {
  return op->getName().getStringRef() == "spirv.module";
}

/// Whether outlining has made up `symbol` from the name of the host function.
static bool isMadeUpFrom(StringRef symbol, StringRef host) {
  auto agrees = [&](StringRef name) {
    return llvm::equal(name, host, [](char own, char original) {
      return own == original || (own == '_' && !llvm::isAlnum(original));
    });
  };
  return agrees(symbol) ||
         (symbol.starts_with("_") && agrees(symbol.drop_front())) ||
         (symbol.consume_back("_kernel") && symbol == host);
}

namespace {
class KernelFinder {
public:
  std::vector<Kernel> find(Operation *root);

private:
  struct HostFunction {
    Operation *op;
    bool launches = false;
    SmallVector<StringRef> callees;
  };
  /// The names of a device module and of a function in it.
  using DeviceKey = std::pair<StringRef, StringRef>;

  void scan(Operation *op, StringRef deviceModule);
  void scanHostFunction(Operation *function);
  void addLaunched(Operation *launch, Operation *function);
  void addUnlaunched();
  void addPlainFunctions();
  void add(StringRef name, Operation *op, StringRef symbol, Operation *launch);

  std::vector<HostFunction> hostFunctions;
  /// Each launch, and the function around it.
  std::vector<std::pair<Operation *, Operation *>> launches;
  llvm::MapVector<DeviceKey, Operation *> deviceFunctions;
  llvm::MapVector<StringRef, Operation *> binaries;
  llvm::DenseSet<DeviceKey> launched;
  llvm::StringSet<> launchedModules;
  llvm::StringMap<unsigned> nameUses;
  std::vector<Kernel> kernels;
};
} // namespace

void KernelFinder::scan(Operation *op, StringRef deviceModule) {
  // A schedule is no part of the program that it transforms.
  if (op->getName().getDialectNamespace() == "transform")
    return;
  StringRef name = getSymbolName(op);
  if (isa<gpu::BinaryOp>(op)) {
    binaries.insert({name, op});
  } else if (isFunction(op) && !deviceModule.empty()) {
    // Conversion to SPIR-V leaves the gpu.func beside its result.
    Operation *&slot = deviceFunctions[{deviceModule, name}];
    if (!slot || isSpirvModule(op->getParentOp()))
      slot = op;
  } else if (isFunction(op)) {
    scanHostFunction(op);
  } else if (isa<gpu::LaunchOp>(op)) {
    launches.emplace_back(op, op->getParentOfType<FunctionOpInterface>());
  } else {
    if (deviceModule.empty() &&
        (isa<gpu::GPUModuleOp>(op) || isSpirvModule(op))) {
      name.consume_front(spirvModulePrefix);
      deviceModule = name.empty() ? "module" : name;
    }
    for (Region &region : op->getRegions())
      for (Operation &nested : region.getOps())
        scan(&nested, deviceModule);
  }
}

void KernelFinder::scanHostFunction(Operation *function) {
  HostFunction host{function, false, {}};
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<gpu::LaunchOp, gpu::LaunchFuncOp>(op)) {
      host.launches = true;
      launches.emplace_back(op, function);
      return WalkResult::skip();
    }
    host.launches |= getRole(op) == OpRole::Host;
    return WalkResult::advance();
  });
  function->walk([&](Operation *op) {
    if (isa<CallOpInterface>(op) || getRole(op) == OpRole::Call)
      host.callees.push_back(getReferencedName(op));
  });
  hostFunctions.push_back(std::move(host));
}

void KernelFinder::add(StringRef name, Operation *op, StringRef symbol,
                       Operation *launch) {
  CG_ASSERT(isa<gpu::BinaryOp>(op) || op->getNumRegions() == 1);
  unsigned uses = ++nameUses[name];
  kernels.push_back({uses == 1 ? name.str() : (name + "#" + Twine(uses)).str(),
                     op, symbol.str(), launch});
}

void KernelFinder::addLaunched(Operation *launch, Operation *function) {
  StringRef host = function ? getSymbolName(function) : "launch";
  auto choose = [&](StringRef symbol) {
    return symbol.empty() || isMadeUpFrom(symbol, host) ? host : symbol;
  };
  if (auto inlined = dyn_cast<gpu::LaunchOp>(launch))
    return add(choose(inlined.getFunction().value_or("")), launch, host,
               launch);
  auto call = cast<gpu::LaunchFuncOp>(launch);
  DeviceKey key(call.getKernelModuleName(), call.getKernelName());
  Operation *op = binaries.lookup(key.first);
  if (!op)
    op = deviceFunctions.lookup(key);
  launchedModules.insert(key.first);
  if (op && launched.insert(key).second)
    add(choose(key.second), op, key.second, launch);
}

static bool isMarkedAsKernel(Operation *function) {
  return llvm::any_of(std::array{"gpu.kernel", "nvvm.kernel", "rocdl.kernel",
                                 "spirv.entry_point_abi"},
                      [&](StringRef name) { return function->hasAttr(name); });
}

static bool isEntryPoint(Operation *function) {
  if (isMarkedAsKernel(function))
    return true;
  return isSpirvModule(function->getParentOp()) &&
         llvm::any_of(*function->getBlock(), [&](Operation &op) {
           auto target = op.getAttrOfType<FlatSymbolRefAttr>("fn");
           return target && target.getValue() == getSymbolName(function);
         });
}

void KernelFinder::addUnlaunched() {
  llvm::StringSet<> modulesWithEntries;
  for (auto [key, function] : deviceFunctions)
    if (isEntryPoint(function))
      modulesWithEntries.insert(key.first);
  for (auto [key, function] : deviceFunctions)
    if (!launched.contains(key) && !binaries.contains(key.first) &&
        (isEntryPoint(function) || !modulesWithEntries.contains(key.first)))
      add(key.second, function, key.second, nullptr);
  for (auto [name, binary] : binaries)
    if (!launchedModules.contains(name))
      for (const auto &entry : readBinary(binary).profiles)
        if (auto chosen =
                binary->getAttrOfType<ArrayAttr>(chosenKernelsAttrName);
            !chosen || llvm::is_contained(chosen.getAsValueRange<StringAttr>(),
                                          entry.first))
          add(entry.first, binary, entry.first, nullptr);
}

void KernelFinder::addPlainFunctions() {
  llvm::StringMap<SmallVector<HostFunction *, 1>> callers;
  SmallVector<HostFunction *> worklist;
  for (HostFunction &function : hostFunctions) {
    for (StringRef callee : function.callees)
      if (callee != getSymbolName(function.op))
        callers[callee].push_back(&function);
    if (function.launches)
      worklist.push_back(&function);
  }
  while (!worklist.empty())
    for (HostFunction *caller :
         callers.lookup(getSymbolName(worklist.pop_back_val()->op)))
      if (!std::exchange(caller->launches, true))
        worklist.push_back(caller);
  for (const HostFunction &function : hostFunctions)
    if (StringRef name = getSymbolName(function.op);
        !function.launches && !callers.contains(name))
      add(name, function.op, name, nullptr);
}

std::vector<Kernel> KernelFinder::find(Operation *root) {
  scan(root, "");
  for (auto [launch, function] : launches)
    addLaunched(launch, function);
  addUnlaunched();
  addPlainFunctions();
  return std::move(kernels);
}

std::vector<Kernel> cg::analysis::findKernels(Operation *root) {
  return KernelFinder().find(root);
}
