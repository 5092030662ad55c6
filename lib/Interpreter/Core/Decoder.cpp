// The part of the decoder that walks functions, regions and blocks.

#include "Decoder.h"

#include "Aggregates.h"
#include "HostData.h"
#include "Liveness.h"
#include "Memory.h"
#include "Observer.h"
#include "WideIntegers.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace cg::interp {

constexpr int64_t maxVectorElements = int64_t{1} << 24;
constexpr int64_t vectorElementsPerStep = 4;

void OpTable::addHandler(TypeID id, Handler handler) {
  CG_ASSERT(!handlers.contains(id) && "an op has one handler");
  handlers[id] = std::move(handler);
}

void OpTable::add(StringRef name, Handler handler) {
  CG_ASSERT(!named.contains(name) && "an op has one handler");
  named[name] = std::move(handler);
}

bool OpTable::isExit(Operation *op) const {
  return op->hasTrait<OpTrait::ReturnLike>() ||
         isa<RegionBranchTerminatorOpInterface>(op) ||
         exits.contains(op->getName().getStringRef());
}

void OpTable::addFallback(bool (*matches)(Operation *), Handler handler) {
  fallbacks.emplace_back(matches, std::move(handler));
}

const OpTable::Handler *OpTable::find(Operation *op) const {
  if (auto entry = handlers.find(op->getName().getTypeID());
      entry != handlers.end())
    return &entry->second;
  if (auto entry = named.find(op->getName().getStringRef());
      entry != named.end())
    return &entry->second;
  for (const auto &[matches, handler] : fallbacks)
    if (matches(op))
      return &handler;
  return nullptr;
}

const Function &decodeProgram(Machine &machine, const OpTable &table,
                              Operation *function) {
  machine.functions[function] = std::make_unique<Function>();
  Decoder::Worklist worklist = {function};
  while (!worklist.empty()) {
    Operation *next = worklist.back();
    worklist.pop_back();
    Decoder(machine, table, worklist, *machine.functions[next])
        .decodeFunction(next);
  }
  return *machine.functions[function];
}

SmallVector<Value> getCaptures(Operation *op) {
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(op->getRegions(), captures);
  return {captures.begin(), captures.end()};
}

Decoder::Decoder(Machine &machine, const OpTable &table, Worklist &worklist,
                 Function &function)
    : machine(machine), table(table), worklist(worklist), function(function) {}

const Function *Decoder::getFunction(Operation *op) {
  std::unique_ptr<Function> &entry = machine.functions[op];
  if (!entry) {
    entry = std::make_unique<Function>();
    worklist.push_back(op);
  }
  return entry.get();
}

void Decoder::append(std::unique_ptr<Instruction> instruction) {
  instruction->op = currentOp;
  instruction->cost = currentCost;
  instruction->order = function.instructions.size();
  if (!function.instructions.empty())
    function.instructions.back()->next = instruction.get();
  for (Label label : pendingLabels)
    *label.target = instruction.get();
  pendingLabels.clear();
  function.instructions.push_back(std::move(instruction));
}

void Decoder::setCost(int64_t count) {
  currentCost =
      std::min<int64_t>(1 + count / vectorElementsPerStep, UINT32_MAX);
}

void Decoder::emitCollective(Collective collective) {
  emit([collective = std::move(collective)](Thread &t) -> const Instruction * {
    if (t.workgroup)
      return t.workgroup->arrive(t, collective);
    t.fail(FailureKind::Unsupported,
           "'" + t.pc->op->getName().getStringRef() + "' outside a kernel");
    return nullptr;
  });
}

void Decoder::emitFailure(FailureKind kind, const Twine &detail) {
  emit([kind, text = detail.str()](Thread &t) { return t.fail(kind, text); });
}

void Decoder::emitUnsupported(const Twine &what) {
  emitFailure(FailureKind::Unsupported,
              "op '" + currentOp->getName().getStringRef() + "'" +
                  (what.isTriviallyEmpty() ? "" : " ") + what);
}

Label Decoder::makeLabel() { return {&function.labels.emplace_back()}; }

void Decoder::bind(Label label) {
  CG_ASSERT(!*label && "a label is bound once");
  pendingLabels.push_back(label);
}

Label Decoder::getLabel(Block *block) {
  Label &label = blockLabels[block];
  if (!label.target)
    label = makeLabel();
  return label;
}

void Decoder::emitJump(Label target) {
  emit([=](Thread &) { return *target; });
}

void Decoder::emitJumpUnless(Reg condition, Label target) {
  emit([=](Thread &t) -> const Instruction * {
    if (!t.requireDefined(t.scalar(condition), "to decide a branch"))
      return nullptr;
    return t.scalar(condition).bits ? t.pc->next : *target;
  });
}

/// The step count at the loop's entry, and its iterations since.
Reg Decoder::getLoopState(Block *header) {
  Reg &state = loopStates[header];
  if (!state.count)
    state = temporary(2);
  return state;
}

void Decoder::emitLoopEntry(Block *header) {
  emit([state = getLoopState(header)](Thread &t) {
    t[state][0].bits = t.worker.steps;
    t[state][1].bits = 0;
  });
  // Where races are not looked for, their outcome shows. On a GPU that is
  // mostly the one of threads that are in step, and not of one that runs ahead.
  if (!machine.options.checks)
    emit([](Thread &t) -> const Instruction * {
      if (!t.canPause())
        return t.pc->next;
      t.pc = t.pc->next;
      return nullptr;
    });
}

void Decoder::emitLoopRepeat(Block *header, Label target) {
  constexpr uint64_t iterationsPerTurn = 256;
  constexpr int64_t loopsPerBudget = 8;
  emit([=, state = getLoopState(header)](Thread &t) -> const Instruction * {
    uint64_t iterations = ++t[state][1].bits;
    int64_t spent = t.worker.steps - t[state][0].bits;
    if (spent > t.machine.options.maxSteps / loopsPerBudget) {
      t.failOutOfSteps("this loop has not ended after " + Twine(iterations) +
                       " iterations, which took an eighth of");
      return nullptr;
    }
    if (iterations % iterationsPerTurn || !t.canPause())
      return *target;
    t.pc = *target;
    return nullptr;
  });
}

/// Emits a failure if `op` has a value that registers cannot hold. Otherwise
/// sets the cost of its instructions.
bool Decoder::checkTypes(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  int64_t largest = 0;
  for (Type type : types) {
    if (!isSupported(type)) {
      emitUnsupported(llvm::formatv("on the type '{0}'", type));
      return false;
    }
    if (auto vector = dyn_cast<VectorType>(type))
      largest = std::max(largest, getSaturatedProduct(vector.getShape()));
    if (isAggregate(type))
      largest = std::max(largest, *countSlots(type));
    if (largest > maxVectorElements) {
      emitFailure(FailureKind::MemoryBudget,
                  llvm::formatv("'{0}' has more than {1} elements", type,
                                maxVectorElements));
      return false;
    }
  }
  setCost(op->getNumRegions() ? 1 : largest);
  return true;
}

static void emitObservation(Decoder &d, Operation *op, Observer &observer) {
  SmallVector<Value> values = observer.choose(op);
  if (values.empty() || llvm::any_of(values, [](Value value) {
        return !ScalarType::find(value.getType()) ||
               holdsPointers(value.getType());
      }))
    return;
  d.emit([=, &observer, places = d.places(values)](Thread &t) {
    if (!observer.wants(op))
      return true;
    std::vector<HostTensor> tensors(values.size());
    for (auto [value, place, tensor] : llvm::zip(values, places, tensors))
      if (!peekHostTensor(t, place, value.getType(), tensor))
        return false;
    observer.see(op, std::move(tensors));
    return true;
  });
}

void Decoder::decodeOp(Operation *op) {
  llvm::SaveAndRestore saveOp(currentOp, op);
  llvm::SaveAndRestore saveCost(currentCost, 1U);
  const OpTable::Handler *handler = table.find(op);
  if (!handler)
    return emitUnsupported("");
  if (decodeWideIntegerOp(*this, op) || !checkTypes(op))
    return;
  if (mapsOverViews(op))
    emitMapOverViews(*this, op, *handler);
  else
    (*handler)(*this, op);
  if (Observer *observer = machine.options.observer)
    emitObservation(*this, op, *observer);
}

/// An op that is not registered may be last and yet no terminator.
static bool endsBlock(Operation *op, const OpTable &table) {
  return op->hasTrait<OpTrait::IsTerminator>() || op->hasSuccessors() ||
         table.isExit(op);
}

void Decoder::decodeBody(Block &block) {
  auto deaths = findTensorDeaths(block);
  auto release = [&](Operation *after) {
    for (Value tensor : deaths.lookup(after))
      emit([dead = view(tensor)](Thread &t) { t[dead].buffer.reset(); });
  };
  release(nullptr);
  for (Operation &op : block) {
    if (endsBlock(&op, table))
      break;
    decodeOp(&op);
    release(&op);
  }
}

void Decoder::emitYield(Block &block, ValueRange to, unsigned skip) {
  llvm::SaveAndRestore saveOp(currentOp, &block.back());
  if (!endsBlock(currentOp, table) ||
      (!currentOp->isRegistered() &&
       !llvm::equal(currentOp->getOperands().drop_front(skip).getTypes(),
                    to.getTypes())))
    return emitUnsupported("as the end of this block");
  emitMoves(block.back().getOperands().drop_front(skip), to);
}

void Decoder::decodeBlocks(Region &region,
                           function_ref<void(Block &)> decodeExit) {
  for (Block &block : region) {
    bind(getLabel(&block));
    decodeBody(block);
    llvm::SaveAndRestore saveOp(currentOp, &block.back());
    if (table.isExit(currentOp))
      decodeExit(block);
    else if (endsBlock(currentOp, table))
      decodeOp(currentOp);
    else
      emitUnsupported("as the end of this block");
  }
}

void Decoder::decodeRegion(Region &region, ValueRange results) {
  Label end = makeLabel();
  decodeBlocks(region, [&](Block &block) {
    if (isa<spirv::ReturnOp, spirv::ReturnValueOp>(block.back()))
      return emitReturn(&block.back());
    emitYield(block, results);
    if (&block != &region.back())
      emitJump(end);
  });
  bind(end);
}

Label Decoder::decodeNested(function_ref<void()> decode) {
  Label body = makeLabel();
  Label end = makeLabel();
  emitJump(end);
  bind(body);
  decode();
  emit([](Thread &) -> const Instruction * { return nullptr; });
  bind(end);
  return body;
}

void Decoder::emitStackRelease(Operation *scope) {
  SmallVector<ViewReg> allocations;
  scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != scope && isa<gpu::LaunchOp, memref::AllocaScopeOp>(op))
      return WalkResult::skip();
    if (isa<memref::AllocaOp, LLVM::AllocaOp, spirv::VariableOp>(op))
      allocations.push_back(view(op->getResult(0)));
    return WalkResult::advance();
  });
  if (allocations.empty())
    return;
  emit([=](Thread &t) {
    for (ViewReg allocation : allocations) {
      Buffer *buffer = t[allocation].buffer.get();
      if (buffer && buffer->storage == Storage::Stack)
        buffer->free(t.pc->op->getLoc());
    }
  });
}

void Decoder::emitReturn(Operation *terminator) {
  Operation *scope = terminator->getParentOp();
  while (isa<spirv::LoopOp, spirv::SelectionOp>(scope))
    scope = scope->getParentOp();
  if (auto owner = dyn_cast<FunctionOpInterface>(scope);
      owner &&
      !llvm::equal(owner.getResultTypes(), terminator->getOperandTypes()))
    return emitUnsupported("with other values than its function returns");
  emitStackRelease(scope);
  Places values = consumeAll(terminator->getOperands());
  emit([=](Thread &t) -> const Instruction * {
    Frame *caller = t.getCallerFrame();
    if (!caller) {
      t.state = Thread::State::Finished;
      return nullptr;
    }
    const Instruction *returnTo = t.getFrame().returnTo;
    moveValues(t.getFrame(), values, *caller, t.getFrame().results);
    t.popFrame();
    return returnTo;
  });
}

/// Allocates the buffers that a kernel declares in its signature.
void Decoder::emitAttributions(Operation *op) {
  auto emitAll = [&](ArrayRef<BlockArgument> buffers, bool isShared) {
    for (BlockArgument buffer : buffers) {
      auto type = cast<MemRefType>(buffer.getType());
      if (!isSupported(type) || !type.hasStaticShape() ||
          !type.getLayout().isIdentity())
        return emitUnsupported(llvm::formatv("with a buffer of '{0}'", type));
      emit([=, result = view(buffer), element = ElementLayout::of(type),
            shape = type.getShape()](Thread &t) {
        bool done =
            isShared ? getSharedBuffer(t, t.pc, t[result], element, shape)
                     : allocate(t, t[result], element, shape, Storage::Stack);
        if (done && !isShared)
          t[result].buffer->origin = buffer.getLoc();
        return done;
      });
    }
  };
  llvm::TypeSwitch<Operation *>(op).Case<gpu::LaunchOp, gpu::GPUFuncOp>(
      [&](auto kernel) {
        emitAll(kernel.getWorkgroupAttributions(), /*isShared=*/true);
        emitAll(kernel.getPrivateAttributions(), /*isShared=*/false);
      });
}

/// Sets the ids and sizes that are the first arguments of a launch's body.
static void emitLaunchIds(Decoder &d, gpu::LaunchOp launch) {
  Regs ids = d.regs(launch.getBody().getArguments().take_front(
      gpu::LaunchOp::kNumConfigRegionAttributes));
  d.emit([=](Thread &t) {
    const Launch &launch = t.workgroup->launch;
    const Reg *id = ids.begin();
    for (const Dim3 &values :
         {t.workgroup->id, getCoordinates(t.linearId, launch.workgroupSize),
          launch.gridSize, launch.workgroupSize})
      for (uint64_t value : values)
        t.scalar(*id++) = {value};
  });
  if (!launch.hasClusterSize())
    return;
  gpu::KernelDim3 cluster = *launch.getClusterIds();
  gpu::KernelDim3 size = *launch.getClusterSize();
  d.emit([regs = d.regs({cluster.x, cluster.y, cluster.z, size.x, size.y,
                         size.z})](Thread &t) {
    for (auto [dim, extent] :
         llvm::enumerate(t.workgroup->launch.clusterSize)) {
      t.scalar(regs[dim]) = {
          static_cast<uint64_t>(t.workgroup->id[dim] / extent)};
      t.scalar(regs[dim + 3]) = {static_cast<uint64_t>(extent)};
    }
  });
}

void Decoder::decodeFunction(Operation *op) {
  currentOp = op;
  Region &body = op->getRegion(0);
  if (auto launch = dyn_cast<gpu::LaunchOp>(op)) {
    function.parameters = places(getCaptures(op));
    emitLaunchIds(*this, launch);
  } else {
    function.parameters = places(body.getArguments().take_front(
        cast<FunctionOpInterface>(op).getArgumentTypes().size()));
  }
  emitAttributions(op);
  decodeBlocks(body, [&](Block &block) { emitReturn(&block.back()); });
  CG_ASSERT(
      llvm::all_of(blockLabels, [](auto &entry) { return !!*entry.second; }) &&
      "each block has code");
}

} // namespace cg::interp
