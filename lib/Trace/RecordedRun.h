// A run of steps that has happened elsewhere.

#ifndef CG_TRACE_RECORDEDRUN_H
#define CG_TRACE_RECORDEDRUN_H

#include "IRReader.h"

namespace cg {

/// Gives steps and their IR in place of running them. It owns its flag.
class RecordedRun {
public:
  virtual ~RecordedRun() = default;

  /// With its dashes, for messages.
  virtual llvm::StringRef getFlag() const = 0;
  virtual bool isRequested() const = 0;

  /// The steps have no pass objects.
  virtual llvm::Expected<Pipeline> readSteps() = 0;

  /// Prints the IR before or after the step with this number, as a file that
  /// parses in `context`.
  virtual llvm::Error printIR(unsigned step, bool after,
                              mlir::MLIRContext &context,
                              llvm::raw_ostream &os) = 0;

  /// The name of the file that it is read from.
  virtual std::string getName() const = 0;

  /// The first step that failed.
  struct Failure {
    unsigned step;
    /// The lines of the diagnostics that came with it.
    std::string diagnostics;
    bool isCrash = false;
  };
  virtual std::optional<Failure> findFailure() const = 0;
  virtual std::optional<LogBreak> getBreak() const { return std::nullopt; }
};

llvm::Expected<std::unique_ptr<History>>
observeRecordedRun(RecordedRun &recorded, const ContextFactory &makeContext,
                   Importer *importer);

} // namespace cg

#endif // CG_TRACE_RECORDEDRUN_H
