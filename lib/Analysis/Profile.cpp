#include "Profile.h"

#include "Readers.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/SCCIterator.h"

using namespace mlir;
using namespace cg;
using namespace cg::analysis;

namespace {
/// Profiles a kernel that is still made of ops.
class OpReader {
public:
  explicit OpReader(Profile &profile) : profile(profile) {}
  void read();

private:
  void readRegion(Region &region, bool isInLoop);
  void readOp(Operation *op, bool isInLoop);
  void readAllocation(Operation *op, OpRole role);
  void readReference(Operation *op, bool isInLoop);
  void readGlobal(Operation *global);
  template <typename OpT>
  void readAttributions(OpT op);
  void useDynamicSharedMemory(Operation *op);
  void noteShapes(ValueRange values);
  void allocate(MemorySpace space, Type type, Operation *op, Location loc,
                std::optional<int64_t> count = 1);

  Profile &profile;
  llvm::SetVector<Value> dynamicValues;
  llvm::DenseSet<StringRef> seenSymbols;
  /// The bodies still to read, and whether each is first called in a loop.
  SmallVector<std::pair<Operation *, bool>> worklist;
};
} // namespace

static std::optional<int64_t> getStaticBytes(Type type) {
  if (auto buffer = dyn_cast<MemRefType>(type))
    return getBufferBytes(buffer);
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor)
    return getByteSize(type);
  if (!tensor.hasStaticShape())
    return std::nullopt;
  return tensor.getNumElements() * getByteSize(tensor.getElementType());
}

/// Only a launch says how much there is.
void OpReader::useDynamicSharedMemory(Operation *op) {
  if (!profile.kernel.launch)
    profile.allocations.push_back({MemorySpace::Shared, std::nullopt, op,
                                   op->getLoc(), "dynamic shared memory",
                                   /*isOfLaunch=*/true});
}

void OpReader::allocate(MemorySpace space, Type type, Operation *op,
                        Location loc, std::optional<int64_t> count) {
  std::optional<int64_t> bytes = getStaticBytes(type);
  bytes = bytes && count ? std::optional(*bytes * *count) : std::nullopt;
  // An empty array is how the llvm dialect declares dynamic shared memory.
  if (bytes == 0) {
    if (space == MemorySpace::Shared && isa<LLVM::GlobalOp>(op))
      useDynamicSharedMemory(op);
    return;
  }
  std::string description;
  llvm::raw_string_ostream os(description);
  if (count != 1)
    os << (count ? std::to_string(*count) : "?") << " x ";
  os << type;
  profile.allocations.push_back({space, bytes, op, loc, description});
}

template <typename OpT>
void OpReader::readAttributions(OpT op) {
  for (Value buffer : op.getWorkgroupAttributions())
    allocate(MemorySpace::Shared, buffer.getType(), op, buffer.getLoc());
  for (Value buffer : op.getPrivateAttributions())
    allocate(MemorySpace::Private, buffer.getType(), op, buffer.getLoc());
}

void OpReader::readAllocation(Operation *op, OpRole role) {
  if (op->getNumResults() != 1)
    return;
  Type type = op->getResult(0).getType();
  if (role == OpRole::Allocates && isa<MemRefType>(type)) {
    MemorySpace space = getMemorySpace(type).value_or(MemorySpace::Global);
    if (space == MemorySpace::Global && isa<memref::AllocaOp>(op))
      space = MemorySpace::Private;
    allocate(space, type, op, op->getLoc());
  } else if (isa<gpu::DynamicSharedMemoryOp>(op)) {
    useDynamicSharedMemory(op);
  } else if (auto tensor = dyn_cast<bufferization::AllocTensorOp>(op)) {
    MemorySpace space = getMemorySpace(tensor.getMemorySpaceAttr());
    if (space != MemorySpace::Global)
      allocate(space, type, op, op->getLoc());
  } else if (auto stack = dyn_cast<LLVM::AllocaOp>(op)) {
    allocate(MemorySpace::Private, stack.getElemType(), op, op->getLoc(),
             getConstantIntValue(stack.getArraySize()));
  } else if (auto pointer = dyn_cast<spirv::PointerType>(type)) {
    // Scalar variables stand for the values that loops and branches yield.
    Type held = pointer.getPointeeType();
    if (isa<spirv::VariableOp>(op) &&
        isa<spirv::ArrayType, spirv::StructType>(held))
      allocate(MemorySpace::Private, held, op, op->getLoc());
  }
}

void OpReader::readGlobal(Operation *global) {
  Type type;
  std::optional<MemorySpace> space;
  if (auto variable = dyn_cast<LLVM::GlobalOp>(global)) {
    type = variable.getGlobalType();
    space = getMemorySpace(variable.getAddrSpace());
  } else if (auto stated = global->getAttrOfType<TypeAttr>("type")) {
    type = stated.getValue();
    space = getMemorySpace(type);
    if (auto pointer = dyn_cast<spirv::PointerType>(type))
      type = pointer.getPointeeType();
  }
  if (space == MemorySpace::Shared)
    allocate(*space, type, global, global->getLoc());
}

/// SymbolTable gives up inside an op that is not registered.
void OpReader::readReference(Operation *op, bool isInLoop) {
  StringRef symbol = getReferencedName(op);
  if (symbol.empty() || !seenSymbols.insert(symbol).second)
    return;
  for (Operation *scope = profile.kernel.op; scope && scope->getBlock();
       scope = scope->getParentOp())
    for (Operation &target : *scope->getBlock()) {
      if (getSymbolName(&target) != symbol)
        continue;
      if (!isFunction(&target))
        readGlobal(&target);
      else if (&target != profile.kernel.op)
        worklist.emplace_back(&target, isInLoop);
      return;
    }
}

void OpReader::noteShapes(ValueRange values) {
  for (Value value : values)
    if (hasDynamicShape(value))
      dynamicValues.insert(value);
}

void OpReader::readOp(Operation *op, bool isInLoop) {
  OpRole role = getRole(op);
  Instruction instruction = classifyOp(op, role);
  instruction.isInLoop = isInLoop;
  instruction.op = op;
  profile.instructions->push_back(instruction);
  noteShapes(op->getOperands());
  noteShapes(op->getResults());
  readAllocation(op, role);
  if (role == OpRole::Call || role == OpRole::Reference ||
      isa<CallOpInterface>(op))
    readReference(op, isInLoop);
  bool loops = role == OpRole::Loop || isa<LoopLikeOpInterface>(op);
  // A loop with a mapping stands for workgroups or threads.
  for (Region &region : op->getRegions())
    readRegion(region, isInLoop || (loops && !op->hasAttr("mapping")));
}

void OpReader::readRegion(Region &region, bool isInLoop) {
  llvm::SmallPtrSet<Block *, 8> onCycles;
  if (!isInLoop && !region.empty() && !region.hasOneBlock())
    for (auto group = llvm::scc_begin(&region); !group.isAtEnd(); ++group)
      if (group.hasCycle())
        onCycles.insert_range(*group);
  for (Block &block : region) {
    noteShapes(block.getArguments());
    for (Operation &op : block)
      readOp(&op, isInLoop || onCycles.contains(&block));
  }
}

void OpReader::read() {
  profile.instructions.emplace();
  if (auto launch = dyn_cast<gpu::LaunchOp>(profile.kernel.op))
    readAttributions(launch);
  if (auto function = dyn_cast<gpu::GPUFuncOp>(profile.kernel.op))
    readAttributions(function);
  worklist.emplace_back(profile.kernel.op, false);
  while (!worklist.empty()) {
    auto [op, isInLoop] = worklist.pop_back_val();
    readRegion(op->getRegion(0), isInLoop);
  }
  profile.dynamicValues.emplace(dynamicValues.begin(), dynamicValues.end());
}

std::vector<Profile> cg::analysis::profileKernels(ArrayRef<Kernel> kernels) {
  // What was read of each, since one can hold many kernels.
  std::map<Operation *, EntryPoints> binaries;
  std::vector<Profile> profiles(kernels.size());
  for (auto [kernel, profile] : llvm::zip(kernels, profiles)) {
    bool isBinary = isa<gpu::BinaryOp>(kernel.op);
    if (isBinary) {
      if (!binaries.contains(kernel.op))
        binaries.emplace(kernel.op, readBinary(kernel.op));
      profile = std::move(binaries.at(kernel.op)[kernel.symbol]);
    }
    profile.kernel = kernel;
    if (!isBinary)
      OpReader(profile).read();
    readLaunchSize(profile);
    for (const CompilerFacts &facts : getCompilerFacts())
      if (facts.amendProfile && !isBinary)
        facts.amendProfile(profile);
  }
  return profiles;
}

Profile cg::analysis::profileKernel(const Kernel &kernel) {
  return std::move(profileKernels(kernel).front());
}

std::vector<Profile> cg::analysis::profileKernels(Operation *root) {
  return profileKernels(findKernels(root));
}
