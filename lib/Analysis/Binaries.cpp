#include "Readers.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

using namespace mlir;
using namespace cg;
using namespace cg::analysis;

StringRef cg::analysis::getChip(Attribute target) {
  if (auto nvvm = dyn_cast_or_null<NVVM::NVVMTargetAttr>(target))
    return nvvm.getChip();
  if (auto rocdl = dyn_cast_or_null<ROCDL::ROCDLTargetAttr>(target))
    return rocdl.getChip();
  return "";
}

void EntryPoints::allocate(Profile &profile, MemorySpace space, int64_t bytes,
                           const Twine &description) const {
  // Beyond any target's limit, and small enough for sums not to overflow.
  constexpr int64_t mostBytes = int64_t{1} << 40;
  if (bytes > 0)
    profile.allocations.push_back({space, std::min(bytes, mostBytes), binary,
                                   binary->getLoc(), description.str()});
}

namespace {
/// What a binary holds for its first target. Each may be empty.
struct Objects {
  explicit Objects(Operation *binary);
  StringRef chip, bitcode, ptx, cubin, amdAssembly, amdCodeObject, spirv;
};
} // namespace

Objects::Objects(Operation *binary) {
  constexpr StringLiteral elfMagic = "\177ELF";
  Attribute target;
  for (auto object :
       cast<gpu::BinaryOp>(binary).getObjects().getAsRange<gpu::ObjectAttr>()) {
    if (target && object.getTarget() != target)
      continue;
    target = object.getTarget();
    chip = getChip(target);
    StringRef data = object.getObject();
    bool isNvidia = isa<NVVM::NVVMTargetAttr>(target);
    if (data.starts_with("BC\xC0\xDE"))
      bitcode = data;
    else if (data.starts_with("\x03\x02\x23\x07"))
      spirv = data;
    else if (object.getFormat() == gpu::CompilationTarget::Assembly)
      (isNvidia ? ptx : amdAssembly) = data;
    else // A fatbin holds its cubin after a header.
      (isNvidia ? cubin : amdCodeObject) = data.substr(data.find(elfMagic));
  }
}

EntryPoints cg::analysis::readBinary(Operation *binary) {
  Objects objects(binary);
  EntryPoints entries(binary);
  if (!objects.spirv.empty())
    readSpirv(objects.spirv, entries);
  else if (!objects.ptx.empty())
    readPtx(objects.ptx, entries);
  else if (!objects.amdCodeObject.empty())
    readAmdCodeObject(objects.amdCodeObject, objects.chip, entries);
  else if (!objects.amdAssembly.empty())
    readAmdAssembly(objects.amdAssembly, entries);
  else if (!objects.bitcode.empty())
    readBitcode(objects.bitcode, entries);
  if (!objects.cubin.empty())
    readCubin(objects.cubin, entries);
  return entries;
}

std::string cg::analysis::getAssembly(Operation *binary) {
  Objects objects(binary);
  if (!objects.spirv.empty())
    return disassembleSpirv(objects.spirv);
  for (StringRef text : {objects.ptx, objects.amdAssembly})
    if (!text.empty())
      return text.rtrim('\0').str();
  if (!objects.amdCodeObject.empty())
    return disassembleAmdCodeObject(objects.amdCodeObject, objects.chip);
  return disassembleBitcode(objects.bitcode);
}
