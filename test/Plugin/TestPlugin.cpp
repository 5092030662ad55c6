// Passes that go wrong on demand, for the tests of the debugging tools.

#include "Miscompile.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

#include <csignal>
#include <random>
#include <thread>

using namespace mlir;

// These have external linkage, so that stack traces name them.
namespace cg::test {

[[gnu::noinline]] void writeThroughNull() {
  int *volatile pointer = nullptr;
  *pointer = 1;
}

[[gnu::noinline]] void readThroughNull() {
  volatile int *volatile pointer = nullptr;
  (void)*pointer;
}

[[gnu::noinline]] void recurseForever(volatile char *outer) {
  volatile char frame[256] = {outer[0]};
  if (frame[1] == 0)
    recurseForever(frame);
  outer[0] = frame[0];
}

} // namespace cg::test

namespace {
enum class Fault {
  Error,
  WordyError,
  Crash,
  OtherCrash,
  Abort,
  Overflow,
  Hang,
  Sleep,
  InvalidIR,
  Exit,
  Hog
};

struct FailPass final : PassWrapper<FailPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FailPass)

  FailPass() = default;
  FailPass(const FailPass &other) : PassWrapper(other) {}
  StringRef getArgument() const override { return "test-fail"; }
  StringRef getDescription() const override { return "Go wrong at an op"; }

  void runOnOperation() override {
    if (std::random_device()() % 100 >= percent)
      return;
    Operation *victim =
        findOp(alwaysIn == program_invocation_short_name ? StringRef() : on);
    if (victim &&
        llvm::all_of(needs, [&](StringRef name) { return findOp(name); }))
      goWrong(victim, how);
    else if (Operation *other =
                 otherwiseOn.empty() ? nullptr : findOp(otherwiseOn))
      goWrong(other, otherwise);
  }

  /// The first op that has this name, or an attribute of this name.
  Operation *findOp(StringRef name) {
    Operation *found = nullptr;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!found && (name.empty() || op->getName().getStringRef() == name ||
                     op->hasAttr(name)))
        found = op;
    });
    return found;
  }

  void goWrong(Operation *op, Fault fault) {
    volatile char seed = 0;
    switch (fault) {
    case Fault::Error:
      op->emitOpError("is unwelcome");
      return signalPassFailure();
    case Fault::WordyError:
      describeAtLength(op);
      return signalPassFailure();
    case Fault::Crash:
      return cg::test::writeThroughNull();
    case Fault::OtherCrash:
      return cg::test::readThroughNull();
    case Fault::Abort:
      std::abort();
    case Fault::Overflow:
      return cg::test::recurseForever(&seed);
    case Fault::Hang:
      while (seed == 0)
        ;
      return;
    case Fault::Sleep:
      return std::this_thread::sleep_for(std::chrono::hours(1));
    case Fault::InvalidIR:
      return breakBlock(op);
    case Fault::Exit:
      std::exit(3);
    case Fault::Hog:
      for (std::vector<std::string> hoard;;)
        hoard.emplace_back(1 << 24, 'x');
    }
  }

  static void describeAtLength(Operation *op) {
    auto type = cast<ShapedType>(op->getResult(0).getType());
    StringRef name = op->getParentOfType<FunctionOpInterface>().getName();
    op->emitError() << "cannot handle " << type << " with "
                    << type.getNumElements() << " elements in '" << name
                    << "' (@" << name << ") at " << op->getLoc();
  }

  /// Leaves the block of `op` without a terminator at its end.
  static void breakBlock(Operation *op) {
    OpBuilder builder = OpBuilder::atBlockEnd(op->getBlock());
    UnrealizedConversionCastOp::create(builder, op->getLoc(),
                                       builder.getI1Type(), ValueRange());
  }

  static llvm::cl::ValuesClass getFaultNames() {
    return llvm::cl::values(
        clEnumValN(Fault::Error, "error", "Emit an error"),
        clEnumValN(Fault::WordyError, "wordy-error",
                   "Emit an error full of names and numbers"),
        clEnumValN(Fault::Crash, "crash", "Write through a null pointer"),
        clEnumValN(Fault::OtherCrash, "other-crash",
                   "Crash in another function"),
        clEnumValN(Fault::Abort, "abort", "Abort"),
        clEnumValN(Fault::Overflow, "overflow", "Overflow the stack"),
        clEnumValN(Fault::Hang, "hang", "Spin forever"),
        clEnumValN(Fault::Sleep, "sleep", "Block forever"),
        clEnumValN(Fault::InvalidIR, "invalid-ir", "Leave invalid IR"),
        clEnumValN(Fault::Exit, "exit", "Exit the process"),
        clEnumValN(Fault::Hog, "hog", "Allocate without end"));
  }

  Option<Fault> how{*this, "how", llvm::cl::init(Fault::Error),
                    getFaultNames()};
  Option<std::string> on{
      *this, "on",
      llvm::cl::desc("The name of the op, or of an attribute that it has")};
  ListOption<std::string> needs{
      *this, "needs", llvm::cl::desc("Other ops that have to be present")};
  Option<Fault> otherwise{*this, "otherwise", llvm::cl::init(Fault::Error),
                          getFaultNames()};
  Option<std::string> otherwiseOn{
      *this, "otherwise-on",
      llvm::cl::desc("Where a second fault strikes if the first does not")};
  Option<std::string> alwaysIn{
      *this, "always-in", llvm::cl::desc("A program in which any op will do")};
  Option<unsigned> percent{*this, "percent", llvm::cl::init(100),
                           llvm::cl::desc("How often to go wrong")};
};

/// Stands for an analysis that a pass leaves behind.
struct Leftover {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Leftover)
  explicit Leftover(Operation *) {}
};

struct StalePass final : PassWrapper<StalePass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StalePass)

  StringRef getArgument() const override { return "test-stale-analysis"; }
  StringRef getDescription() const override {
    return "Fail on the analysis that the same pass has left";
  }
  void runOnOperation() override {
    if (getCachedAnalysis<Leftover>())
      return signalPassFailure();
    getAnalysis<Leftover>();
    markAllAnalysesPreserved();
  }
};

struct MarkPass final
    : PassWrapper<MarkPass, InterfacePass<FunctionOpInterface>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MarkPass)

  StringRef getArgument() const override { return "test-mark-function"; }
  StringRef getDescription() const override {
    return "Add `test.marked` to a function";
  }
  void runOnOperation() override {
    getOperation()->setAttr("test.marked", UnitAttr::get(&getContext()));
  }
};
} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "CgTestPlugin", "1", [] {
            PassRegistration<FailPass>();
            PassRegistration<MarkPass>();
            PassRegistration<StalePass>();
            cg::test::registerMiscompilingPasses();
            cg::test::plantLlvmSlip();
          }};
}
