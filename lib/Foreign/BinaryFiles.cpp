#include "BinaryFiles.h"

#include "Analysis/Kernels.h"
#include "Support/InputFile.h"
#include "Support/PastedText.h"
#include "cg/Support/Limits.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace cg;
using llvm::formatv;

bool cg::isBinaryFile(StringRef path) {
  return llvm::is_contained<StringRef>(
      {".hsaco", ".co", ".s", ".rocmasm", ".ptx", ".cubin", ".spv"},
      llvm::sys::path::extension(path));
}

/// The word of letters and digits after `prefix`.
static StringRef findWordAfter(StringRef bytes, StringRef prefix) {
  return bytes.split(prefix).second.take_while(llvm::isAlnum);
}

/// The text of the attribute; empty if the bytes name no target.
static std::string findTarget(StringRef bytes) {
  // A module of SPIR-V does not say what its device allows.
  if (bytes.starts_with("\x03\x02\x23\x07"))
    return formatv("#spirv.target_env<#spirv.vce<v1.0, [], []>, "
                   "#spirv.resource_limits<max_compute_shared_memory_size = "
                   "{0}, max_compute_workgroup_invocations = {0}, "
                   "max_compute_workgroup_size = []>>",
                   INT32_MAX);
  for (StringRef triple : {"amdhsa--gfx", "amdhsa-unknown-gfx"})
    if (StringRef chip = findWordAfter(bytes, triple); !chip.empty())
      return formatv("#rocdl.target<chip = \"gfx{}\">", chip);
  std::string number = findWordAfter(bytes, "\n.target sm_").str();
  if (llvm::ELF::Elf64_Ehdr header; bytes.starts_with(llvm::ELF::ElfMagic) &&
                                    bytes.size() >= sizeof(header)) {
    std::memcpy(&header, bytes.data(), sizeof(header));
    bool isShifted = header.e_ident[llvm::ELF::EI_ABIVERSION] >=
                     llvm::ELF::ELFABIVERSION_CUDA_V2;
    if (header.e_machine == llvm::ELF::EM_CUDA)
      number = std::to_string((header.e_flags >> (isShifted ? 8 : 0)) & 0xFF);
  }
  return number.empty()
             ? ""
             : formatv("#nvvm.target<chip = \"sm_{}\">", number).str();
}

llvm::Expected<std::string> cg::describeBinaries(ArrayRef<std::string> paths,
                                                 ArrayRef<std::string> kernels,
                                                 MLIRContext &context) {
  context.loadDialect<gpu::GPUDialect>();
  OpBuilder builder(&context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(builder.getUnknownLoc());
  builder.setInsertionPointToEnd(module->getBody());
  for (const std::string &path : llvm::make_filter_range(paths, isBinaryFile)) {
    auto file = readFileWithin(path, maxInputBytes);
    if (!file)
      return llvm::createFileError(path, file.takeError());
    StringRef bytes = (*file)->getBuffer();
    std::string target = findTarget(bytes);
    gpu::BinaryOp binary;
    if (!target.empty()) {
      bool isText = !bytes.rtrim('\0').contains('\0');
      Attribute object = gpu::ObjectAttr::get(
          parseAttribute(target, &context),
          isText ? gpu::CompilationTarget::Assembly
                 : gpu::CompilationTarget::Binary,
          builder.getStringAttr(isText ? cleanPastedText(bytes) : bytes.str()));
      binary = gpu::BinaryOp::create(builder, builder.getUnknownLoc(),
                                     llvm::sys::path::filename(path),
                                     Attribute(), ArrayRef(object));
    }
    if (!binary || analysis::findKernels(binary).empty())
      return llvm::createStringError(
          "'" + path + "' holds no kernel for an AMD, NVIDIA or Vulkan GPU");
    if (!kernels.empty())
      binary->setAttr(
          analysis::chosenKernelsAttrName,
          builder.getStrArrayAttr(llvm::to_vector_of<StringRef>(kernels)));
  }
  if (module->getBody()->empty())
    return llvm::createStringError("there is no code object");
  std::string text;
  llvm::raw_string_ostream os(text);
  module->print(os);
  return text + "\n";
}
