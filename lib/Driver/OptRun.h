// A run of the steps as mlir-opt makes it: in one pass manager, on each piece
// of the input.

#ifndef CG_DRIVER_OPTRUN_H
#define CG_DRIVER_OPTRUN_H

#include "OptRequest.h"
#include "Trace/StepRun.h"

namespace cg {

/// Is told of each start of a step on an op, and with null of the end of steps.
using StepListener = std::function<void(const StepActivity *)>;

/// Reads `input`, runs the steps, and writes the results to `os`. With a
/// listener, all is done on one thread. Returns the exit status.
int runPieces(const OptRequest &request, llvm::MemoryBufferRef input,
              llvm::raw_ostream &os, const StepListener &listener = {});

/// Prints the selected steps; `reproducer` may hold the pipeline.
int listSteps(const OptRequest &request, const ReproducerInfo &reproducer,
              llvm::raw_ostream &os);

/// Prints the IR, or gives it to the request's action. Returns the exit status.
int writeResult(const OptRequest &request, const Input &result,
                llvm::raw_ostream &os);

PrintOptions getSnapshotForm();

/// A reproducer of `remaining` on `ir`, which is printed in `getSnapshotForm`.
/// What `stated` leaves open is as on the command line.
std::string makeSnapshot(const OptRequest &request, std::string ir,
                         const Pipeline &remaining,
                         const ReproducerInfo &stated = {});

} // namespace cg

#endif // CG_DRIVER_OPTRUN_H
