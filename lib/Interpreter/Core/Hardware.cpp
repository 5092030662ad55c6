#include "Hardware.h"

#include "AccessHistory.h"
#include "Dialect/CgDialect.h"
#include "Dialect/Targets.h"
#include "Interpreter/Amd/Intrinsics.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace cg::interp {
namespace {

/// Who names a subgroup size, from the one that counts most.
enum class Authority { OwnTarget, Statement, Instruction, OtherTarget, Chip };

class HardwareFinder {
public:
  Hardware find(Operation *function);
  std::string findChipAround(Operation *op);

private:
  void readOp(Operation *op);
  void readAttribute(StringRef name, Attribute attr);
  void readForeignText(StringRef text);
  void addChip(StringRef name);
  void addSize(Authority authority, std::optional<int64_t> size);

  std::map<Authority, SetVector<int64_t>> sizes;
  std::string chip;
  /// The lanes that the widest cluster of a reduction spans.
  int64_t widestCluster = 0;
};

} // namespace

void HardwareFinder::addSize(Authority authority, std::optional<int64_t> size) {
  if (size > 0 && size <= Accessor::maxThreads)
    sizes[authority].insert(*size);
}

void HardwareFinder::addChip(StringRef name) {
  if (chip.empty())
    chip = name;
  if (name.starts_with("gfx"))
    addSize(Authority::Chip, name.starts_with("gfx9") ? 64 : 32);
}

/// IREE's and rocMLIR's attributes are text here.
void HardwareFinder::readForeignText(StringRef text) {
  static const llvm::Regex stated("(^|[^_a-z])subgroup_size *= *([0-9]+)"),
      offered("(subgroup_size_choices *= *\\[|preferred_subgroup_size *= *) *"
              "([0-9]+)"),
      amdChip("gfx[0-9][0-9a-f]+");
  SmallVector<StringRef> groups;
  int64_t size = 0;
  if (stated.match(text, &groups) && !groups[2].getAsInteger(10, size))
    addSize(Authority::Statement, size);
  if (offered.match(text, &groups) && !groups[2].getAsInteger(10, size))
    addSize(Authority::OtherTarget, size);
  if (amdChip.match(text, &groups))
    addChip(groups[0]);
}

void HardwareFinder::readAttribute(StringRef name, Attribute attr) {
  TypeSwitch<Attribute>(attr)
      .Case([&](ArrayAttr list) {
        if (!list.empty())
          readAttribute(name, list[0]);
      })
      .Case([&](TargetAttr own) {
        chip = own.getArch();
        if (const Target *target = findTarget(chip))
          addSize(Authority::OwnTarget, target->getThreadGranule());
      })
      .Case([&](IntegerAttr number) {
        if (name.ends_with("subgroup_size") || name == "wave_size")
          addSize(Authority::Statement, number.getValue().getSExtValue());
      })
      .Case([&](spirv::EntryPointABIAttr abi) {
        addSize(Authority::Statement, abi.getSubgroupSize());
      })
      .Case([&](spirv::TargetEnvAttr spirv) {
        addSize(Authority::OtherTarget,
                spirv.getResourceLimits().getSubgroupSize());
      })
      .Case([&](ROCDL::ROCDLTargetAttr rocdl) {
        if (rocdl.hasFlag("wave64") ||
            rocdl.getFeatures().contains("+wavefrontsize64"))
          addSize(Authority::OtherTarget, 64);
        addChip(rocdl.getChip());
      })
      .Case([&](OpaqueAttr foreign) { readForeignText(foreign.getAttrData()); })
      .Case([&](StringAttr text) {
        if (name.ends_with("arch") || name == "target_cpu")
          readForeignText(text);
      });
}

void HardwareFinder::readOp(Operation *op) {
  auto intrinsic = dyn_cast<LLVM::CallIntrinsicOp>(op);
  if ((intrinsic ? intrinsic.getIntrin() : op->getName().getStringRef())
          .contains("mfma"))
    addSize(Authority::Instruction, 64);
  if (auto dpp = dyn_cast<amdgpu::DPPOp>(op);
      dpp && dpp.getKind() == amdgpu::DPPPerm::row_bcast_31)
    addSize(Authority::Instruction, 64);
  if (auto reduction = dyn_cast<gpu::SubgroupReduceOp>(op))
    widestCluster = std::max<int64_t>(widestCluster,
                                      reduction.getClusterSize().value_or(1) *
                                          reduction.getClusterStride());
  if (op->getNumRegions())
    for (NamedAttribute attr : op->getAttrDictionary())
      readAttribute(attr.getName(), attr.getValue());
}

Hardware HardwareFinder::find(Operation *function) {
  SymbolTableCollection symbols;
  SetVector<Operation *> reached, around;
  reached.insert(function);
  for (size_t next = 0; next < reached.size(); ++next) {
    for (Operation *op = reached[next]; (op = op->getParentOp());)
      around.insert(op);
    reached[next]->walk<WalkOrder::PreOrder>([&](Operation *op) {
      readOp(op);
      Operation *callee = nullptr;
      if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op)) {
        callee = symbols.lookupNearestSymbolFrom(op, launch.getKernel());
        // The module of a binary has no symbol for its kernel.
        if (!callee)
          callee =
              symbols.lookupNearestSymbolFrom(op, launch.getKernelModuleName());
      } else if (auto call = dyn_cast<CallOpInterface>(op)) {
        callee = call.resolveCallableInTable(&symbols);
      }
      if (callee)
        reached.insert(callee);
    });
  }
  for (Operation *op : around)
    readOp(op);

  Hardware hardware;
  hardware.flushesMatrixSubnormals = chip == "gfx90a";
  if (sizes.empty()) {
    hardware.subgroupSize =
        std::clamp(widestCluster, hardware.subgroupSize, Accessor::maxThreads);
    return hardware;
  }
  const auto &[authority, named] = *sizes.begin();
  hardware.subgroupSize = named.front();
  hardware.isSubgroupSizeKnown = true;
  if (authority == Authority::Statement && named.size() > 1)
    hardware.otherSubgroupSize = named.back();
  return hardware;
}

std::string HardwareFinder::findChipAround(Operation *op) {
  for (; op; op = op->getParentOp())
    readOp(op);
  return chip;
}

std::string amd::findChip(Operation *op) {
  return HardwareFinder().findChipAround(op);
}

Hardware Hardware::find(Operation *function) {
  return HardwareFinder().find(function);
}

} // namespace cg::interp
