#include "Objects.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Bitcode/BitcodeWriter.h"

using namespace mlir;

std::string cg::writeBitcode(const llvm::Module &module) {
  std::string bitcode;
  llvm::raw_string_ostream os(bitcode);
  llvm::WriteBitcodeToFile(module, os);
  return bitcode;
}

static bool isBitcodeObject(gpu::ObjectAttr object) {
  return llvm::identify_magic(object.getObject().getValue()) ==
         llvm::file_magic::bitcode;
}

gpu::ObjectAttr cg::findBitcode(gpu::BinaryOp binary) {
  for (auto object : binary.getObjects().getAsRange<gpu::ObjectAttr>())
    if (isBitcodeObject(object))
      return object;
  return nullptr;
}

bool cg::hasMachineCode(gpu::BinaryOp binary) {
  return llvm::any_of(
      binary.getObjects().getAsRange<gpu::ObjectAttr>(),
      [](gpu::ObjectAttr object) {
        return !isBitcodeObject(object) &&
               isa<NVVM::NVVMTargetAttr, ROCDL::ROCDLTargetAttr>(
                   object.getTarget());
      });
}

SmallVector<gpu::BinaryOp> cg::collectBinaries(Operation *root) {
  SmallVector<gpu::BinaryOp> binaries;
  if (root)
    root->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (auto binary = dyn_cast<gpu::BinaryOp>(op))
        binaries.push_back(binary);
      return isa<FunctionOpInterface>(op) ? WalkResult::skip()
                                          : WalkResult::advance();
    });
  return binaries;
}
