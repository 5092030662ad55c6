#include "Passes.h"

#include "Passes/Kernel/Buffers.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace cg {
#define GEN_PASS_DEF_LOWERHOPPEROPSPASS
#include "Passes/CUDA/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// Writes the PTX of one op.
class PtxWriter {
public:
  explicit PtxWriter(Operation *op) : builder(op->getLoc(), op) {}

  void write(hopper::InitBarrierOp op) {
    emit(llvm::formatv("mbarrier.init.shared::cta.b64 [$0], {0};",
                       op.getCount()),
         "r", locateBarrier(op));
    // A fence shows the barriers to the copy engine, after the last in a row.
    Operation *next = op->getNextNode();
    while (isPure(next) && next->getNextNode())
      next = next->getNextNode();
    if (!isa<hopper::InitBarrierOp>(next))
      fenceSharedMemory();
  }

  void write(hopper::ArriveOp op) {
    emit(op.getBytes()
             ? llvm::formatv(
                   "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], {0};",
                   op.getBytes())
                   .str()
             : "mbarrier.arrive.shared::cta.b64 _, [$0];",
         "r", locateBarrier(op));
  }

  void write(hopper::WaitOp op) {
    Value barrier = locateBarrier(op);
    Value parity =
        arith::AndIOp::create(builder, toWord(op.getPhase()),
                              arith::ConstantIntOp::create(builder, 1, 32));
    emit(
        "{\n.reg .pred done;\nagain:\nmbarrier.try_wait.parity.shared::cta.b64 "
        "done, [$0], $1;\n@!done bra again;\n}",
        "r,r", {barrier, parity});
  }

  void write(hopper::LoadBlockOp op) {
    SmallVector<Value> operands = {locate(op.getBlocks(), op.getStart()),
                                   locateBarrier(op), locateMap(op.getMap())};
    std::string constraints = "r,r,l";
    for (Value index : llvm::reverse(op.getIndices())) {
      operands.push_back(toWord(index));
      constraints += ",r";
    }
    emit(llvm::formatv("cp.async.bulk.tensor.{0}d.shared::cluster.global."
                       "mbarrier::complete_tx::bytes [$0], [$2, {1}], [$1];",
                       op.getIndices().size(),
                       listOperands(3, operands.size())),
         constraints, operands);
  }

  void write(hopper::MultiplyOp op) {
    size_t count = op.getType().getNumElements();
    std::string constraints =
        llvm::join(SmallVector<StringRef>(count, "=f"), ",");
    SmallVector<Value> operands;
    for (size_t i = 0; i < count; ++i) {
      operands.push_back(vector::ExtractOp::create(builder, op.getSums(), i));
      constraints += "," + std::to_string(i);
    }
    StringRef type =
        op.getLhs().getType().getElementType().isF16() ? "f16" : "bf16";
    std::string text = "wgmma.fence.sync.aligned;\n";
    for (int64_t k = 0; k < hopper::blockSide; k += 16) {
      size_t next = count + operands.size();
      operands.push_back(
          describe(op.getLhs(), op.getLhsStart(), op.getTransposeLhs(), k));
      operands.push_back(
          describe(op.getRhs(), op.getRhsStart(), op.getTransposeRhs(), k));
      constraints += ",l,l";
      text +=
          llvm::formatv("wgmma.mma_async.sync.aligned.m64n{0}k16.f32.{1}.{1} "
                        "{2}, ${3}, ${4}, 1, 1, 1, {5}, {6};\n",
                        2 * count, type, listOperands(0, count), next, next + 1,
                        int(op.getTransposeLhs()), int(op.getTransposeRhs()));
    }
    text +=
        "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;";
    Value sums = emit(text, constraints, operands,
                      LLVM::LLVMStructType::getLiteral(
                          builder.getContext(),
                          SmallVector<Type>(count, builder.getF32Type())));
    SmallVector<Value> results;
    for (size_t i = 0; i < count; ++i)
      results.push_back(LLVM::ExtractValueOp::create(builder, sums, i));
    op.replaceAllUsesWith(
        vector::FromElementsOp::create(builder, op.getType(), results)
            .getResult());
  }

  /// The host has written `map` as plain memory, and the copy engine may still
  /// have an earlier map from that address.
  void acquireMap(Value map) {
    emit("fence.proxy.tensormap::generic.acquire.sys [$0], 128;", "l",
         locateMap(map));
  }

  /// Orders this thread's plain accesses to shared memory before later ones of
  /// the copy engine and of `wgmma`.
  void fenceSharedMemory() { emit("fence.proxy.async.shared::cta;", "", {}); }

private:
  static std::string listOperands(size_t first, size_t end) {
    return "{" +
           llvm::join(llvm::map_range(
                          llvm::seq(first, end),
                          [](size_t i) { return "$" + std::to_string(i); }),
                      ", ") +
           "}";
  }

  Value emit(const Twine &text, StringRef constraints, ValueRange operands,
             Type result = {}) {
    return LLVM::InlineAsmOp::create(
               builder, result, operands, text.str(),
               (constraints + (constraints.empty() ? "" : ",") + "~{memory}")
                   .str(),
               /*has_side_effects=*/true,
               /*is_align_stack=*/false, LLVM::TailCallKind::None, nullptr,
               nullptr)
        .getRes();
  }

  Value toWord(Value index) {
    return arith::IndexCastOp::create(builder, builder.getI32Type(), index);
  }

  Value getAddress(Value buffer) {
    return memref::ExtractAlignedPointerAsIndexOp::create(builder, buffer);
  }

  Value locateMap(Value map) {
    return arith::IndexCastOp::create(builder, builder.getI64Type(),
                                      getAddress(map));
  }

  /// The address of an element of shared memory.
  Value locate(Value buffer, Value index) {
    Value size = arith::ConstantIntOp::create(
        builder,
        cast<MemRefType>(buffer.getType()).getElementTypeBitWidth() / 8, 32);
    Value offset = arith::MulIOp::create(builder, toWord(index), size);
    return arith::AddIOp::create(builder, toWord(getAddress(buffer)), offset);
  }

  Value locateBarrier(auto op) {
    return locate(op.getBarriers(), op.getBarrier());
  }

  /// wgmma's descriptor of the 16 steps from `k` in the blocks at `start`. It
  /// counts in units of 16 bytes.
  Value describe(Value blocks, Value start, bool isTransposed, int64_t k) {
    constexpr uint64_t nextBlock = hopper::blockBytes / 16,
                       nextEightRows = 1024 / 16, swizzle128 = 1;
    uint64_t fields = swizzle128 << 62 | nextEightRows << 32 |
                      (isTransposed ? nextBlock : 1) << 16;
    auto word = [&](int64_t value) {
      return arith::ConstantIntOp::create(builder, value, 32);
    };
    Value address =
        arith::AndIOp::create(builder, locate(blocks, start), word(0x3ffff));
    address = arith::ShRUIOp::create(builder, address, word(4));
    address = arith::AddIOp::create(
        builder, address, word(k * (isTransposed ? hopper::blockSide : 1) / 8));
    address = arith::ExtUIOp::create(builder, builder.getI64Type(), address);
    return arith::OrIOp::create(
        builder, address,
        arith::ConstantIntOp::create(builder, int64_t(fields), 64));
  }

  ImplicitLocOpBuilder builder;
};
} // namespace

/// A branch at the start of the kernel that the threads take which take the
/// branch around `op`; null unless their ids alone decide that.
static scf::IfOp repeatBranchAtStart(Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
  auto kernel = op->getParentOfType<gpu::GPUFuncOp>();
  if (!branch || !kernel || op->getBlock() != branch.thenBlock())
    return nullptr;
  Operation *test = branch.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!test || !test->getOperand(0).getDefiningOp<gpu::ThreadIdOp>() ||
      !matchPattern(test->getOperand(1), m_Constant()))
    return nullptr;
  OpBuilder builder = OpBuilder::atBlockBegin(&kernel.front());
  IRMapping values;
  for (Value operand : test->getOperands())
    builder.clone(*operand.getDefiningOp(), values);
  return scf::IfOp::create(builder, op->getLoc(),
                           builder.clone(*test, values)->getResult(0));
}

/// Each thread that copies acquires its maps first: if it can, while the
/// barriers are still being set up, and else outside any loop.
static void acquireTensorMaps(gpu::GPUModuleOp module) {
  llvm::MapVector<Operation *, SetVector<Value>> mapsOfPlace;
  module.walk([&](hopper::LoadBlockOp load) {
    Value map = load.getMap();
    Operation *place = load;
    for (Operation *op = load; op->getParentRegion() != map.getParentRegion();)
      if (op = op->getParentOp(); isa<LoopLikeOpInterface>(op))
        place = op;
    mapsOfPlace[place].insert(map);
  });
  auto isArgument = [](Value map) {
    return isa<BlockArgument>(map) && map.getParentBlock()->isEntryBlock() &&
           isa<gpu::GPUFuncOp>(map.getParentBlock()->getParentOp());
  };
  for (auto &[place, maps] : mapsOfPlace) {
    scf::IfOp early =
        llvm::all_of(maps, isArgument) ? repeatBranchAtStart(place) : nullptr;
    for (Value map : maps)
      PtxWriter(early ? early.thenYield() : place).acquireMap(map);
  }
}

/// Our own kernels leave blocks to the copy engine and to `wgmma`, but an
/// edited one may also load or store their elements.
static void fencePlainAccesses(gpu::GPUModuleOp module) {
  SetVector<Value> blocks;
  module.walk([&](hopper::LoadBlockOp op) { blocks.insert(op.getBlocks()); });
  module.walk([&](hopper::MultiplyOp op) {
    blocks.insert(op.getLhs());
    blocks.insert(op.getRhs());
  });
  for (Value buffer : blocks)
    for (OpOperand &use : buffer.getUses())
      if (getAddress(use))
        PtxWriter(use.getOwner()->getNextNode()).fenceSharedMemory();
}

/// Unlike sm_90's other code, wgmma does not run on later GPUs. The fence of a
/// tensor map came with PTX 8.3.
static Attribute extendTarget(Attribute target, bool multiplies, bool copies) {
  auto nvvm = dyn_cast<NVVM::NVVMTargetAttr>(target);
  if (!nvvm)
    return target;
  StringRef chip = nvvm.getChip(), features = nvvm.getFeatures();
  if (multiplies && chip == "sm_90")
    chip = "sm_90a";
  if (copies && features == "+ptx80")
    features = "+ptx83";
  return NVVM::NVVMTargetAttr::get(target.getContext(), nvvm.getO(),
                                   nvvm.getTriple(), chip, features,
                                   nvvm.getFlags(), nvvm.getLink());
}

namespace {
struct LowerHopperOps final : cg::impl::LowerHopperOpsPassBase<LowerHopperOps> {
  void runOnOperation() override {
    acquireTensorMaps(getOperation());
    fencePlainAccesses(getOperation());
    bool multiplies = false, copies = false;
    getOperation().walk([&](Operation *op) {
      multiplies |=
          isa<hopper::MultiplyOp, nvgpu::WarpgroupMmaOp, NVVM::WgmmaMmaAsyncOp>(
              op);
      copies |= isa<hopper::LoadBlockOp>(op);
      TypeSwitch<Operation *>(op)
          .Case<hopper::ArriveOp, hopper::InitBarrierOp, hopper::LoadBlockOp,
                hopper::MultiplyOp, hopper::WaitOp>([](auto typed) {
            PtxWriter(typed).write(typed);
            typed.erase();
          });
    });
    if (ArrayAttr targets = getOperation().getTargetsAttr();
        targets && (multiplies || copies))
      getOperation().setTargetsAttr(ArrayAttr::get(
          &getContext(), llvm::map_to_vector(targets, [&](Attribute target) {
            return extendTarget(target, multiplies, copies);
          })));
  }
};
} // namespace
