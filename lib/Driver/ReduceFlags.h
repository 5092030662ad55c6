// The flags that cg-reduce has beside those of the pipeline.

#ifndef CG_DRIVER_REDUCEFLAGS_H
#define CG_DRIVER_REDUCEFLAGS_H

#include "cg/Driver/Tool.h"

namespace cg {

struct ReduceFlags {
  ReduceFlags();

  /// Hides the flags of mlir-opt that mean nothing here.
  static void hideUnusedStockFlags();

  /// Refuses flags that contradict each other, and values that make no sense.
  llvm::Error validate() const;

  /// The symptom, whichever flags gave it.
  std::string getSymptom() const;

  llvm::cl::opt<std::string> symptom, test;
  llvm::cl::opt<bool> testMustFail, check, keepInputLevel, listStrategies;
  llvm::cl::list<std::string> include, exclude;
  llvm::cl::opt<double> timeLimit;
  llvm::cl::opt<unsigned> jobs, repeat, memoryLimit;
};

} // namespace cg

#endif // CG_DRIVER_REDUCEFLAGS_H
