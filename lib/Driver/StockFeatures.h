// The features of mlir-opt that lie around the run of the pipeline.

#ifndef CG_DRIVER_STOCKFEATURES_H
#define CG_DRIVER_STOCKFEATURES_H

#include "Trace/Runner.h"
#include "mlir/Support/Timing.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

namespace cg {

/// Dumps, statistics, crash reproducers and timers. It reports when it goes.
struct StockInstruments final : Instruments {
  StockInstruments();
  mlir::LogicalResult attachTo(mlir::PassManager &manager) override;

  mlir::DefaultTimingManager timers;
  mlir::TimingScope timing;
};

/// Applies --allow-unregistered-dialect and --irdl-file.
mlir::LogicalResult configureContext(mlir::MLIRContext &context,
                                     const mlir::MlirOptMainConfig &config);

/// Whether --mlir-diagnostic-verbosity-level hides the diagnostic.
bool isHidden(const mlir::Diagnostic &diagnostic,
              const mlir::MlirOptMainConfig &config);

/// Applies the --remark flags.
mlir::LogicalResult enableRemarks(mlir::MLIRContext &context,
                                  const mlir::MlirOptMainConfig &config);

/// Implements --mlir-generate-reproducer.
llvm::Error writeStockReproducer(mlir::PassManager &manager,
                                 mlir::Operation *root, llvm::StringRef path);

/// Implements --verify-roundtrip.
mlir::LogicalResult verifyRoundTrip(mlir::Operation *root,
                                    const mlir::MlirOptMainConfig &config);

/// Prints the IR as text or as bytecode.
mlir::LogicalResult printOutput(const Input &input,
                                const mlir::MlirOptMainConfig &config,
                                llvm::raw_ostream &os);

} // namespace cg

#endif // CG_DRIVER_STOCKFEATURES_H
