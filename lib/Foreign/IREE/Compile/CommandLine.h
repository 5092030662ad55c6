// A command line of iree-compile, as it is pasted from a bug report.

#ifndef CG_FOREIGN_IREE_COMPILE_COMMANDLINE_H
#define CG_FOREIGN_IREE_COMPILE_COMMANDLINE_H

#include "Foreign/Command/Logging.h"

namespace cg::iree {

struct CommandLine {
  /// Keeps a copy of standard input, if that is what the command reads. With a
  /// `standIn` for its input, that need not be there.
  static llvm::Expected<CommandLine> parse(const Words &command,
                                           ScratchFolder &folder,
                                           const std::string &standIn = "");

  /// `words`, which start as `given` or `quiet` do, on another input.
  Words replaceInput(Words words, const std::string &path) const;

  /// The program of this name that lies beside the compiler.
  std::string findSibling(llvm::StringRef name) const;

  /// Each flag is one word with its value, and response files are read.
  Words given;
  /// The same passes. It prints nothing of its own, and the files that it would
  /// write lie in the scratch folder.
  Words quiet;
  std::string program, input;
  /// Whether it starts from a whole program at the first phase. Only then can
  /// a part of it be run alone.
  bool startsAtSource = true;
  bool readsStandardInput = false, writesToStandardOutput = true;
};

} // namespace cg::iree

#endif // CG_FOREIGN_IREE_COMPILE_COMMANDLINE_H
