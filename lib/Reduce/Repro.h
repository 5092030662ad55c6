// The repro: one file that holds a failure. It is IR, followed by upstream's
// `mlir_reproducer` resource and by a `cg` resource that describes the failure.

#ifndef CG_REDUCE_REPRO_H
#define CG_REDUCE_REPRO_H

#include "Symptoms/Symptom.h"

namespace cg {

struct Repro {
  std::string ir;
  std::optional<std::string> pipeline;
  /// The file's `external_resources`, which `ir` lacks. They are not written.
  std::string resources;

  // The rest is empty for any other file, upstream's reproducers included.
  /// As `parseSymptom` takes it.
  std::string symptom;
  Finding finding;
  /// The command that ran the steps, if that was another tool.
  std::string tool;
  /// Or the command of a compiler, in which the repro stood for the input.
  std::string command;
  std::string version;
  std::optional<double> timeoutSeconds;
  unsigned repeats = 1;
  /// What the symptom is judged under. An input from a file is part of the
  /// repro; once that is read, it has a path that lasts as long as the process.
  DataOptions data;
  std::string dataSet;
  std::optional<std::string> baseline;
  std::string device;
  /// Of the IR and the pipeline as they were written.
  std::string digest;

  /// Takes those that the symptom needs.
  void setConditions(const Conditions &conditions);

  /// What the digest would be now. Comments and indentation do not count.
  std::string computeDigest() const;
};

/// A command of a lit test, in which `%s` by itself stands for the file.
using RunLine = std::vector<std::string>;

std::string printRepro(const Repro &repro, llvm::ArrayRef<RunLine> runLines);

/// Splits off the reproducer resources, if there are any, without parsing the
/// IR: that may be another tool's.
llvm::Expected<Repro> parseRepro(llvm::StringRef text);

} // namespace cg

#endif // CG_REDUCE_REPRO_H
