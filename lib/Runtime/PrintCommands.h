// The text of the commands of a host program that print.

#ifndef CG_LIB_RUNTIME_PRINTCOMMANDS_H
#define CG_LIB_RUNTIME_PRINTCOMMANDS_H

#include "Bundle.h"

namespace cg {

/// Prints the data of a memref that has been gathered into `elements`.
void printElements(const HostTensor &elements, llvm::StringRef conversion,
                   llvm::raw_ostream &os);

/// Prints the records in `words`, which follow the count of a log. If the log
/// `hasOverflowed`, that stops before a record that may be missing.
llvm::Error printRecords(const HostTensor &words, bool hasOverflowed,
                         llvm::ArrayRef<command::LogFormat> formats,
                         llvm::raw_ostream &os);

} // namespace cg

#endif // CG_LIB_RUNTIME_PRINTCOMMANDS_H
