// A whole compiler takes a program apart, and lowers each dispatch by itself.
// What can be executed from one step to the next is therefore a strand of its
// trace: the program on tensors, or one dispatch.

#ifndef CG_TRACE_STRAND_H
#define CG_TRACE_STRAND_H

#include "IRReader.h"

namespace cg {

struct Strand {
  /// The dispatch's function; empty for the program.
  std::string dispatch;
  /// Its steps keep their numbers.
  Trace trace;
  /// Gives the push constants with which its host launches it.
  std::function<std::vector<std::string>()> findConstants;
};

struct Strands {
  std::vector<Strand> parts;
  /// Whether the run has been narrowed to dispatches already.
  bool isOfDispatches = false;
  /// If set, compiles the program, and gives the command that runs it.
  std::function<llvm::Expected<std::vector<std::string>>()> makeRunner = {};
};

/// `nodes` are some of those of `whole`. The trace ends where that one fails.
Trace makeStrandTrace(const Trace &whole, Version input,
                      std::vector<TraceNode> nodes,
                      std::shared_ptr<IRStore> store);

} // namespace cg

#endif // CG_TRACE_STRAND_H
