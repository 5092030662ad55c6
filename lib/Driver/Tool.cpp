#include "cg/Driver/Tool.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/WithColor.h"

using namespace cg;
namespace cl = llvm::cl;

int Tool::fail(llvm::Error error, int status) const {
  llvm::WithColor::error(llvm::errs(), name)
      << toString(std::move(error)) << "\n";
  return status;
}

void Tool::warn(const llvm::Twine &message) const {
  llvm::WithColor::warning(llvm::errs(), name) << message << "\n";
}

void Tool::note(const llvm::Twine &message) const {
  llvm::WithColor::note(llvm::errs(), name) << message << "\n";
}

cl::OptionCategory &cg::getFlagCategory() {
  // --help sorts categories by name, and this one precedes all of LLVM's.
  static cl::OptionCategory category("Codegen workbench options");
  return category;
}

llvm::StringRef cg::claimFlag(llvm::StringRef name) {
  if (cl::Option *taken = cl::getRegisteredOptions().lookup(name))
    taken->removeArgument();
  return name;
}

std::string cg::registerStockFlags(const Tool &tool) {
  for (auto [name, option] : cl::getRegisteredOptions())
    if (option->getOptionHiddenFlag() == cl::NotHidden &&
        !llvm::is_contained(option->Categories, &getFlagCategory()) &&
        name != "help" && name != "version")
      option->setHiddenFlag(cl::Hidden);
  cl::SetVersionPrinter(
      [name = tool.name, version = tool.version](llvm::raw_ostream &os) {
        os << name << " version " << version << "\n"
           << "MLIR and LLVM version " << LLVM_VERSION_STRING << "\n";
      });
  return mlir::registerCLIOptions(tool.overview, tool.registry);
}

std::string cg::getReducerName(llvm::StringRef optName) {
  optName.consume_back("-opt");
  return optName.str() + "-reduce";
}
