#include "Command.h"

#include "Text.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

Expected<std::vector<std::string>> cg::parseCommand(StringRef line,
                                                    StringRef role) {
  // A file's name needs no quotes, whatever is in it.
  SmallVector<const char *> words;
  BumpPtrAllocator allocator;
  StringSaver saver(allocator);
  std::string whole = line.str();
  if (sys::fs::is_regular_file(line))
    words.push_back(whole.c_str());
  else
    cl::TokenizeGNUCommandLine(line, saver, words);
  if (words.empty())
    return createStringError("the " + role + " is empty");

  std::vector<std::string> command(words.begin(), words.end());
  std::string &program = command.front();
  if (!StringRef(program).contains('/')) {
    if (sys::findProgramByName(program))
      return command;
    if (sys::fs::is_regular_file(program))
      program = "./" + program;
  }
  if (!sys::fs::is_regular_file(program))
    return createStringError("cannot find the " + role + " '" + program + "'");
  if (!sys::fs::can_execute(program))
    return createStringError("the " + role + " '" + program +
                             "' is not executable");
  return command;
}

std::string cg::makeAbsolute(StringRef path) {
  SmallString<128> absolute(path);
  if (!sys::fs::exists(path) || sys::fs::make_absolute(absolute))
    return path.str();
  sys::path::remove_dots(absolute);
  return std::string(absolute);
}

Expected<std::string> cg::anchorCommand(StringRef line, StringRef role) {
  Expected<std::vector<std::string>> command = parseCommand(line, role);
  if (!command)
    return command.takeError();
  if (StringRef(command->front()).contains('/'))
    command->front() = makeAbsolute(command->front());
  return shellJoin(*command);
}
