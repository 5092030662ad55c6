#include "DistinctFiles.h"

#include "CommandLines.h"
#include "Support/Command.h"
#include "Support/CommandFiles.h"
#include "Symptoms/Symptom.h"
#include "cg/Runtime/DataFlags.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

using namespace cg;
using llvm::ArrayRef;
using llvm::StringLiteral;
using llvm::StringRef;
using llvm::Twine;

static void declareRead(const Twine &flag, StringRef path) {
  declareInput(flag, path);
}

static void declareWritten(const Twine &flag, StringRef path) {
  declareOutput(flag, path);
}

/// Upstream's passes name libraries to read, and one names a file to write.
static void declarePassOptions(StringRef text) {
  static const llvm::Regex option(
      "[{ =](([a-z-]*-)?(paths?|file|filename))=[\"'{]?([^ \"'}]+)");
  for (llvm::SmallVector<StringRef> groups; option.match(text, &groups);
       text = text.substr(groups[0].end() - text.begin()))
    for (StringRef path : llvm::split(groups[4], ','))
      (groups[1] == "filename" ? declareWritten : declareRead)(
          "the pass option " + groups[1], path);
}

static void declareBaseline(const Twine &flag, StringRef text) {
  if (text.consume_front("@"))
    declareInput(flag, text);
}

/// The program, and any file that its arguments may name.
static void declareCommand(const Twine &flag, StringRef line) {
  auto words = llvm::expectedToOptional(parseCommand(line, "command"));
  if (!words)
    return;
  if (auto program = llvm::sys::findProgramByName(words->front()))
    words->front() = *program;
  for (StringRef word : *words)
    if (StringRef path =
            word.starts_with("-") ? word.split('=').second : word.ltrim('@');
        path != "-")
      declareInput(flag, path);
}

static void declareSymptom(const Twine &flag, StringRef symptom) {
  if (getSymptomTraits(symptom).namesCommand)
    declareCommand(flag, symptom.split(':').second);
}

llvm::Error
cg::checkDistinctFiles(ArrayRef<std::string> arguments,
                       const std::optional<std::string> &pipelineText) {
  static constexpr std::pair<StringLiteral, void (*)(const Twine &, StringRef)>
      fileFlags[] = {{"baseline-pipeline", declareBaseline},
                     {"blame", declareSymptom},
                     {"from-log", declareRead},
                     {"irdl-file", declareRead},
                     {"load-dialect-plugin", declareRead},
                     {"load-pass-plugin", declareRead},
                     {"pipeline-file", declareRead},
                     {"symptom", declareSymptom},
                     {"test", declareCommand},
                     {"tool", declareCommand},
                     {"info-output-file", declareWritten},
                     {"json", declareWritten},
                     {"log-actions-to", declareWritten},
                     {"mlir-generate-reproducer", declareWritten},
                     {"mlir-pass-pipeline-crash-reproducer", declareWritten},
                     {"mlir-print-ir-tree-dir", declareWritten},
                     {"profile-actions-to", declareWritten},
                     {"remarks-output-file", declareWritten},
                     {"report", declareWritten},
                     {"snapshot", declareWritten}};
  for (auto [name, declare] : fileFlags)
    for (const std::string &value : getFlagValues(arguments, name))
      declare("--" + name, value);
  getDataFlags().declareFiles();
  declarePassOptions(pipelineText.value_or(""));
  for (StringRef argument : arguments)
    if (mlir::PassInfo::lookup(argument.ltrim('-').split('=').first))
      declarePassOptions(argument);
  return checkDeclaredFiles();
}
