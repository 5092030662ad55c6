#include "KernelBinaries.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace cg;

SmallVector<gpu::ObjectAttr> cg::getNvvmObjects(gpu::BinaryOp binary,
                                                gpu::CompilationTarget format) {
  SmallVector<gpu::ObjectAttr> objects;
  for (auto object : binary.getObjectsAttr().getAsRange<gpu::ObjectAttr>())
    if (object.getFormat() == format &&
        isa<NVVM::NVVMTargetAttr>(object.getTarget()))
      objects.push_back(object);
  return objects;
}

FailureOr<KernelModule> cg::getKernelModule(gpu::BinaryOp binary) {
  KernelModule module{binary.getName().str(), "cuda", {}};
  for (auto [format, name] :
       {std::pair(gpu::CompilationTarget::Assembly, "ptx"),
        std::pair(gpu::CompilationTarget::Binary, "cubin")})
    for (gpu::ObjectAttr object : getNvvmObjects(binary, format))
      module.images.push_back(
          {name, cast<NVVM::NVVMTargetAttr>(object.getTarget()).getChip().str(),
           object.getObject().str()});
  if (module.images.empty())
    return emitError(binary.getLoc())
           << "@" << module.name << " holds neither PTX nor a cubin; serialize "
           << "it for an #nvvm.target with format=isa or format=bin";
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

/// A cubin describes each kernel in a section of records: a byte of format, a
/// byte of attribute, and two of value or, in one format, of payload size.
static size_t countParameterRecords(StringRef records) {
  constexpr char sizedFormat = 4, parameterAttribute = 0x17;
  size_t count = 0;
  while (records.size() >= 4) {
    count += records[1] == parameterAttribute;
    size_t payload = records[0] == sizedFormat
                         ? llvm::support::endian::read16le(records.data() + 2)
                         : 0;
    records = records.substr(4 + payload);
  }
  return count;
}

static std::optional<size_t> countCubinParameters(StringRef cubin,
                                                  StringRef kernel) {
  auto file = expectedToOptional(
      llvm::object::ObjectFile::createObjectFile({cubin, "cubin"}));
  if (!file)
    return std::nullopt;
  std::string wanted = (".nv.info." + kernel).str();
  for (const llvm::object::SectionRef &section : (*file)->sections())
    if (expectedToOptional(section.getName()) == wanted)
      if (auto records = expectedToOptional(section.getContents()))
        return countParameterRecords(*records);
  return std::nullopt;
}

std::optional<size_t> cg::countParameters(const KernelModule &module,
                                          StringRef kernel) {
  const KernelImage &image = module.images.front();
  return image.format == "ptx" ? countPtxParameters(image.data, kernel)
                               : countCubinParameters(image.data, kernel);
}
