#include "Passes.h"

#include "Dialect/Targets.h"
#include "Names.h"
#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Kernels.h"
#include "Support/Sources.h"
#include "Support/Text.h"
#include "mlir/Transforms/RegionUtils.h"

namespace cg {
#define GEN_PASS_DEF_ISOLATEDISPATCHPASS
#include "Passes/Dispatch/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// The op of a host function that runs a dispatch.
struct Site {
  std::string name;
  Operation *op;
};

/// Builds an entry function that does what one site does. Each buffer becomes
/// an argument, and keeps what decides a kernel's code: its layout, its
/// alignment, and which other buffers it overlaps.
class EntryBuilder {
public:
  EntryBuilder(Operation *site, func::FuncOp entry)
      : site(site), entry(entry), host(site->getParentOfType<func::FuncOp>()),
        builder(OpBuilder::atBlockBegin(entry.addEntryBlock())) {}

  void build() {
    SetVector<Value> used(site->operand_begin(), site->operand_end());
    getUsedValuesDefinedAbove(site->getRegions(), used);
    SmallVector<Value> buffers = llvm::filter_to_vector(
        used, [](Value value) { return isa<MemRefType>(value.getType()); });
    SetVector<Value> bases;
    for (Value buffer : buffers)
      bases.insert(findBase(buffer, buffers));
    for (Value base : bases)
      addBuffer(base, buffers);
    for (Value base : bases)
      if (BindingOp binding = findBinding(base))
        copy(binding);
    for (Value value : used)
      provide(value);
    builder.clone(*site, mapping)->removeAttr(dispatchNameAttrName);
    func::ReturnOp::create(builder, site->getLoc());
    updateFunctionType(entry);
  }

private:
  /// The dense buffer that `buffer` is taken from.
  static Value findBase(Value buffer, ArrayRef<Value> all) {
    Value root = getRootBuffer(buffer);
    if (findBinding(root) || llvm::any_of(all, [&](Value other) {
          return other != buffer && getRootBuffer(other) == root;
        }))
      return root;
    while (buffer != root &&
           !cast<MemRefType>(buffer.getType()).getLayout().isIdentity())
      buffer = buffer.getDefiningOp()->getOperand(0);
    return buffer;
  }

  void addArgument(Value original) {
    unsigned index = entry.front().getNumArguments();
    (void)entry.insertArgument(index, original.getType(), {},
                               original.getLoc());
    mapping.map(original, entry.getArgument(index));
    auto argument = dyn_cast<BlockArgument>(original);
    if (argument && argument.getOwner() == &host.front())
      if (Attribute slot = host.getArgAttr(argument.getArgNumber(),
                                           CgDialect::constantAttrName))
        entry.setArgAttr(index, CgDialect::constantAttrName, slot);
  }

  void addBuffer(Value base, ArrayRef<Value> used) {
    unsigned index = entry.getNumArguments();
    addArgument(base);
    // An output is an input too if that gives its size, or the part of it that
    // the kernel leaves unwritten.
    bool isWhole = llvm::is_contained(used, base) && isa<func::CallOp>(site) &&
                   cast<MemRefType>(base.getType()).hasStaticShape();
    if (!mayAccess(site, base, Access::Write))
      setAccess(entry, index, Access::Read);
    else if (isWhole && !mayAccess(site, base, Access::Read))
      setAccess(entry, index, Access::Write);
    if (auto alloc = base.getDefiningOp<memref::AllocOp>())
      takeSizes(alloc.getMixedSizes(), index);
    else if (auto expand = base.getDefiningOp<memref::ExpandShapeOp>())
      takeSizes(expand.getMixedOutputShape(), index);
  }

  /// The sizes that the host computed for argument `index` now come from it.
  void takeSizes(ArrayRef<OpFoldResult> sizes, unsigned index) {
    BlockArgument argument = entry.getArgument(index);
    for (auto [dim, size] : llvm::enumerate(sizes))
      if (auto value = dyn_cast<Value>(size); value && !mapping.contains(value))
        mapping.map(value, memref::DimOp::create(builder, value.getLoc(),
                                                 argument, dim));
  }

  /// Whether `value` follows from what the entry function has so far.
  bool canCompute(Value value) {
    auto isGiven = [&](Value source) {
      return mapping.contains(source) ||
             (source != value && !isa<MemRefType>(source.getType()));
    };
    auto isMissing = [&](Value source) {
      return isa<BlockArgument>(source) && !isGiven(source);
    };
    return !isMissing(value) &&
           llvm::all_of(collectSourceOps(value, isGiven), [&](Operation *op) {
             return op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
                    llvm::none_of(op->getOperands(), isMissing);
           });
  }

  void provide(Value value) {
    visitSourcesFirst(
        value, [&](Value source) { return mapping.contains(source); },
        [&](Value source) {
          if (canCompute(source))
            return getDefiningOperands(source);
          addArgument(source);
          return ValueRange();
        },
        [&](Value source) {
          if (!mapping.contains(source))
            builder.clone(*source.getDefiningOp(), mapping);
        });
  }

  void copy(Operation *op) {
    for (Value operand : op->getOperands())
      provide(operand);
    builder.clone(*op, mapping);
  }

  Operation *site;
  func::FuncOp entry, host;
  OpBuilder builder;
  IRMapping mapping;
};
} // namespace

static SmallVector<Site> collectSites(ModuleOp module) {
  SmallVector<Site> sites;
  for (auto host : module.getOps<func::FuncOp>()) {
    if (!host.isPublic())
      continue;
    host.walk([&](Operation *op) {
      if (auto call = dyn_cast<func::CallOp>(op))
        sites.push_back({getDispatchName(call).str(), op});
      else if (auto launch = dyn_cast<gpu::LaunchOp>(op))
        sites.push_back(
            {launch.getFunction().value_or(host.getName()).str(), op});
    });
  }
  return sites;
}

/// The sites named `name`, or else those of whose name it is a part.
static SmallVector<Site> findSites(ArrayRef<Site> sites, StringRef name) {
  SmallVector<Site> found = llvm::filter_to_vector(
      sites, [&](const Site &site) { return site.name == name; });
  if (!found.empty())
    return {found.front()};
  return llvm::filter_to_vector(
      sites, [&](const Site &site) { return isNamedBy(site.name, name); });
}

static std::string listNames(ArrayRef<Site> sites) {
  constexpr size_t maxListed = 8;
  std::string text;
  for (const Site &site : sites.take_front(maxListed))
    text += "\n  " + site.name;
  if (sites.size() > maxListed)
    text += "\n  and " + std::to_string(sites.size() - maxListed) + " more";
  return text;
}

static FailureOr<Site> selectSite(ModuleOp module, StringRef name) {
  // The module's location would have the whole module printed with the error.
  auto fail = [&] { return emitError(UnknownLoc::get(module.getContext())); };
  SmallVector<Site> sites = collectSites(module);
  if (sites.empty())
    return fail()
           << "the module has no dispatches; cg-stage-dispatch forms them";
  if (name.empty())
    return fail() << "no name given; the dispatches are:" << listNames(sites);
  SmallVector<Site> found = findSites(sites, name);
  if (found.size() == 1)
    return found.front();
  if (!found.empty())
    return fail() << "'" << name
                  << "' is part of several names:" << listNames(found);
  std::string near = suggestNames(
      name,
      llvm::map_to_vector(sites, [](const Site &site) { return site.name; }));
  return fail() << "no dispatch is named '" << name << "'"
                << (near.empty() ? "; there are:" + listNames(sites) : near);
}

/// Erases the symbols that `entry` does not need.
static void keepOnlyNeeds(ModuleOp module, func::FuncOp entry) {
  SymbolTable symbols(module);
  SetVector<Operation *> needed;
  needed.insert(entry);
  for (size_t i = 0; i < needed.size(); ++i)
    if (auto uses = SymbolTable::getSymbolUses(needed[i]))
      for (const SymbolTable::SymbolUse &use : *uses)
        if (Operation *symbol =
                symbols.lookup(use.getSymbolRef().getRootReference()))
          needed.insert(symbol);
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(*module.getBody())))
    if (!needed.contains(&op))
      op.erase();
}

namespace {
struct IsolateDispatch final
    : cg::impl::IsolateDispatchPassBase<IsolateDispatch> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Site> site = selectSite(module, name);
    if (!findTargetOf(module))
      emitWarning(UnknownLoc::get(&getContext()))
          << "no target is set, so a pipeline may form and number its "
             "dispatches differently; write cg-extract-dispatch{arch=...}";
    if (failed(site))
      return signalPassFailure();
    auto host = site->op->getParentOfType<func::FuncOp>();
    OpBuilder builder(host);
    auto entry =
        func::FuncOp::create(builder, site->op->getLoc(), host.getName(),
                             builder.getFunctionType({}, {}));
    EntryBuilder(site->op, entry).build();
    host.erase();
    keepOnlyNeeds(module, entry);
    // A kernel that several dispatches shared takes the name of this one.
    for (auto call : entry.getOps<func::CallOp>()) {
      SymbolTable::setSymbolName(module.lookupSymbol(call.getCallee()),
                                 site->name);
      call.setCallee(site->name);
    }
  }
};
} // namespace
