// Plants a pass that goes wrong in the middle of LLVM's optimizer, for both GPU
// backends, if CG_TEST_LLVM_SLIP names how. A target machine adds its own
// passes in a virtual function, and so its table gets another entry for that.

#include "Miscompile.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <sys/mman.h>
#include <unistd.h>

// The names of LLVM and of MLIR clash, so these are kept apart from the others.
namespace cg::test::llvm_slips {
using namespace llvm;

static StringRef getSlip() {
  const char *name = std::getenv("CG_TEST_LLVM_SLIP");
  return name ? name : "";
}

/// Returns whether it has changed `instruction`.
static bool slipAt(Instruction &instruction, StringRef how) {
  auto *call = dyn_cast<CallInst>(&instruction);
  auto *comparison = dyn_cast<ICmpInst>(&instruction);
  if (how == "crash")
    std::abort();
  if (how == "swap-operands" && instruction.getOpcode() == Instruction::FSub) {
    instruction.getOperandUse(0).swap(instruction.getOperandUse(1));
    return true;
  }
  if (how == "loosen-bound" && comparison && comparison->isStrictPredicate()) {
    comparison->setPredicate(comparison->getNonStrictPredicate());
    return true;
  }
  if (how == "drop-barrier" && call &&
      call->getCalledOperand()->getName().contains("barrier")) {
    call->eraseFromParent();
    return true;
  }
  if (how != "nudge-constant")
    return false;
  for (Use &operand : instruction.operands())
    if (auto *constant = dyn_cast<ConstantFP>(operand);
        constant && constant->getValue().isNormal()) {
      operand = ConstantFP::get(constant->getType(),
                                constant->getValue().convertToDouble() * 1.001);
      return true;
    }
  return false;
}

namespace {
struct SlipPass : PassInfoMixin<SlipPass> {
  static StringRef name() { return "test-llvm-slip"; }

  PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
    for (Instruction &instruction : instructions(function))
      if (slipAt(instruction, getSlip()))
        return PreservedAnalyses::none();
    return PreservedAnalyses::all();
  }
};
} // namespace

template <Triple::ArchType Architecture>
static void plantIn(StringRef triple) {
  using Entry = void (*)(TargetMachine *, PassBuilder &);
  static Entry original;
  std::string error;
  std::unique_ptr<TargetMachine> machine(
      TargetRegistry::lookupTarget(Triple(triple), error)
          ->createTargetMachine(Triple(triple), "", "", {}, std::nullopt));
  // A pointer to a virtual function starts with one more than its offset.
  auto method = std::bit_cast<std::array<size_t, 2>>(
      &TargetMachine::registerPassBuilderCallbacks);
  char *entry = *reinterpret_cast<char **>(machine.get()) + method[0] - 1;
  mprotect(entry - reinterpret_cast<size_t>(entry) % getpagesize(),
           getpagesize(), PROT_READ | PROT_WRITE);
  original =
      std::exchange(*reinterpret_cast<Entry *>(entry),
                    [](TargetMachine *self, PassBuilder &builder) {
                      original(self, builder);
                      builder.registerVectorizerStartEPCallback(
                          [](FunctionPassManager &passes, OptimizationLevel) {
                            passes.addPass(SlipPass());
                          });
                    });
}

static void plant() {
  if (getSlip().empty())
    return;
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  plantIn<Triple::nvptx64>("nvptx64-nvidia-cuda");
  plantIn<Triple::amdgcn>("amdgcn-amd-amdhsa");
}

} // namespace cg::test::llvm_slips

void cg::test::plantLlvmSlip() { llvm_slips::plant(); }
