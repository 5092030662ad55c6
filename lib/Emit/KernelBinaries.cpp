#include "KernelBinaries.h"

#include "Analysis/Cubin.h"
#include "Analysis/Elf.h"
#include "Dialect/CgDialect.h"
#include "Runtime/Spirv.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "llvm/BinaryFormat/MsgPackDocument.h"

using namespace mlir;
using namespace cg;

static constexpr ObjectKind objectKinds[] = {
    {Artifact::Llvm, "llvm", "LLVM IR", "", false},
    {Artifact::Ptx, "ptx", "PTX", "cuda", true},
    {Artifact::Cubin, "cubin", "cubin", "cuda", false},
    {Artifact::Amdgcn, "amdgcn", "AMD assembly", "", true},
    {Artifact::Hsaco, "hsaco", "code object", "hip", false},
    {Artifact::Spirv, "spirv", "SPIR-V binary", "vulkan", false}};

const ObjectKind &cg::getObjectKind(Artifact artifact) {
  return *llvm::find_if(objectKinds, [&](const ObjectKind &kind) {
    return kind.artifact == artifact;
  });
}

static std::optional<Artifact> classifyObject(gpu::ObjectAttr object) {
  // Upstream labels SPIR-V with whatever format it was asked for.
  if (isSpirv(object.getObject()))
    return Artifact::Spirv;
  if (!isa<NVVM::NVVMTargetAttr, ROCDL::ROCDLTargetAttr>(object.getTarget()))
    return std::nullopt;
  bool isNvidia = isa<NVVM::NVVMTargetAttr>(object.getTarget());
  switch (object.getFormat()) {
  case gpu::CompilationTarget::Offload:
    return Artifact::Llvm;
  case gpu::CompilationTarget::Assembly:
    return isNvidia ? Artifact::Ptx : Artifact::Amdgcn;
  case gpu::CompilationTarget::Binary:
    return isNvidia ? Artifact::Cubin : Artifact::Hsaco;
  default:
    return std::nullopt;
  }
}

SmallVector<gpu::ObjectAttr> cg::findObjects(gpu::BinaryOp binary,
                                             Artifact artifact) {
  SmallVector<gpu::ObjectAttr> objects;
  for (auto object : binary.getObjectsAttr().getAsRange<gpu::ObjectAttr>())
    if (classifyObject(object) == artifact)
      objects.push_back(object);
  return objects;
}

static StringRef getObjectArch(gpu::ObjectAttr object, Operation *binary) {
  if (auto target = dyn_cast<NVVM::NVVMTargetAttr>(object.getTarget()))
    return target.getChip();
  if (auto target = dyn_cast<ROCDL::ROCDLTargetAttr>(object.getTarget()))
    return target.getChip();
  for (Operation *scope = binary; scope; scope = scope->getParentOp())
    if (auto target =
            scope->getAttrOfType<TargetAttr>(CgDialect::targetAttrName))
      return target.getArch();
  return "";
}

static std::optional<int64_t> getSizeProperty(gpu::ObjectAttr object,
                                              StringRef name) {
  DictionaryAttr properties = object.getProperties();
  if (auto size =
          properties ? properties.getAs<IntegerAttr>(name) : IntegerAttr())
    return size.getValue().getLimitedValue(INT64_MAX);
  return std::nullopt;
}

FailureOr<KernelModule> cg::getKernelModule(gpu::BinaryOp binary) {
  KernelModule module{binary.getName().str(), "", {}};
  for (const ObjectKind &kind : objectKinds) {
    if (kind.api.empty() || (!module.api.empty() && module.api != kind.api))
      continue;
    for (gpu::ObjectAttr object : findObjects(binary, kind.artifact)) {
      module.api = kind.api;
      module.images.push_back(
          {kind.format.str(), getObjectArch(object, binary).str(),
           object.getObject().str(), getSizeProperty(object, "subgroup_size"),
           getSizeProperty(object, "min_subgroup_size")});
    }
  }
  if (module.images.empty())
    return emitError(binary.getLoc())
           << "@" << module.name << " holds nothing that a device loads: no "
           << "PTX, cubin, AMD code object or SPIR-V binary";
  return module;
}

static std::optional<size_t> countPtxParameters(StringRef ptx,
                                                StringRef kernel) {
  while (!(ptx = ptx.split(".entry").second.ltrim()).empty()) {
    StringRef rest = ptx;
    if (!rest.consume_front(kernel) || !rest.ltrim().starts_with("("))
      continue;
    return rest.split(')').first.count(".param");
  }
  return std::nullopt;
}

/// A code object describes its kernels in a note, as MessagePack. The runtime
/// itself passes the arguments of the hidden kinds.
static std::optional<size_t> countHsacoParameters(StringRef hsaco,
                                                  StringRef kernel) {
  constexpr size_t noteHeaderBytes = 12 + llvm::alignTo<4>(sizeof("AMDGPU"));
  analysis::ElfFile file(hsaco);
  llvm::msgpack::Document metadata;
  if (!metadata.readFromBlob(file.findSection(".note").substr(noteHeaderBytes),
                             /*Multi=*/false))
    return std::nullopt;
  using Node = llvm::msgpack::DocNode;
  auto getList = [](Node &map, StringRef key) {
    return map.getMap(/*Convert=*/true)[key].getArray(/*Convert=*/true);
  };
  auto getText = [](Node &map, StringRef key) {
    Node value = map.getMap(/*Convert=*/true)[key];
    return value.isString() ? value.getString() : "";
  };
  for (Node &entry : getList(metadata.getRoot(), "amdhsa.kernels"))
    if (getText(entry, ".name") == kernel)
      return llvm::count_if(getList(entry, ".args"), [&](Node &argument) {
        return !getText(argument, ".value_kind").starts_with("hidden_");
      });
  return std::nullopt;
}

std::optional<size_t> cg::countParameters(const KernelModule &module,
                                          StringRef kernel) {
  const KernelImage &image = module.images.front();
  if (image.format == "ptx")
    return countPtxParameters(image.data, kernel);
  if (image.format == "hsaco")
    return countHsacoParameters(image.data, kernel);
  analysis::ElfFile file(image.data);
  StringRef records = file.findSection((".nv.info." + kernel).str());
  if (records.empty())
    return std::nullopt;
  constexpr uint8_t parameterAttribute = 0x17;
  size_t count = 0;
  analysis::forEachCubinRecord(records, [&](uint8_t attribute, StringRef) {
    count += attribute == parameterAttribute;
  });
  return count;
}
