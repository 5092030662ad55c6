#include "Repro.h"

#include "ReproData.h"
#include "Support/Lexer.h"
#include "Support/PastedText.h"
#include "Support/Text.h"
#include "cg/Pipelines/Input.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

static constexpr StringLiteral formatVersion = "1";
static constexpr StringLiteral frameSeparator = " | ";

void Repro::setConditions(const Conditions &conditions) {
  SymptomTraits traits = getSymptomTraits(symptom);
  if (traits.executes) {
    data = conditions.data;
    dataSet = conditions.dataSet;
    // Then it shows on the same data, however later releases draw theirs.
    if (!finding.inputs.empty())
      data.inputs = finding.inputs;
    device = conditions.device;
  } else if (!traits.isFailure && !traits.namesCommand) {
    data.function = conditions.data.function;
  }
  if (traits.isRelative && conditions.baseline)
    baseline = conditions.baseline->getText();
}

std::string Repro::computeDigest() const {
  std::string content = pipeline.value_or("");
  for (StringRef line : llvm::split(ir, '\n'))
    if (!line.ltrim().starts_with("//"))
      content += line.trim();
  return llvm::utohexstr(llvm::xxh3_64bits(content), /*LowerCase=*/true);
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

static std::string quoteForLit(const std::string &word) {
  if (word == "%s")
    return word;
  return llvm::join(llvm::split(flattenToLine(shellQuote(word)), '%'), "%%");
}

static ReproducerInfo getResources(const Repro &repro) {
  ReproducerInfo info{.pipeline = repro.pipeline,
                      .verifyEach = true,
                      .disableThreading = true,
                      .notes = {}};
  info.notes = {{"format", formatVersion.str()},
                {"symptom", repro.symptom},
                {"pass", repro.finding.pass},
                {"signature", repro.finding.signature},
                {"frames", llvm::join(repro.finding.getPortable().frames,
                                      frameSeparator)},
                {"tool", repro.tool},
                {"command", repro.command},
                {"baseline", repro.baseline.value_or("")},
                {"device", repro.device},
                {"data_set", repro.dataSet},
                {"version", repro.version},
                {"digest", repro.computeDigest()}};
  writeDataNotes(repro.data, info.notes);
  if (getSymptomTraits(repro.symptom).executes)
    info.notes["seed"] = std::to_string(repro.data.seed);
  if (repro.timeoutSeconds)
    info.notes["timeout"] = llvm::formatv("{0:f2}", *repro.timeoutSeconds);
  if (repro.repeats > 1)
    info.notes["repeat"] = std::to_string(repro.repeats);
  std::erase_if(info.notes,
                [](const auto &note) { return note.second.empty(); });
  return info;
}

std::string cg::printRepro(const Repro &repro, ArrayRef<RunLine> runLines) {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (const RunLine &line : runLines)
    os << "// RUN: " << llvm::join(llvm::map_range(line, quoteForLit), " ")
       << "\n";
  // lit reads no further, so nothing in the IR can pass for a command.
  os << "// END.\n// " << flattenToLine(repro.finding.describe()) << "\n\n"
     << repro.ir << "\n"
     << printReproducerResources(getResources(repro));
  return text;
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

/// `external_resources: {...}` in the file's last metadata block, or empty.
static StringRef findExternalResources(StringRef text) {
  size_t block = text.size();
  while ((block = text.take_front(block).rfind("{-#")) != StringRef::npos) {
    StringRef before = text.take_front(block).rtrim(" \t");
    if (before.empty() || StringRef("\r\n").contains(before.back()))
      break;
  }
  StringRef section = text.substr(text.find("external_resources", block));
  Lexer lexer(section);
  while (!lexer.atEnd() && (lexer.getToken() != "}" || lexer.getDepth() > 0))
    lexer.next();
  return lexer.atEnd() ? "" : section.drop_back(lexer.getRest().size());
}

static std::string removeSection(StringRef text, StringRef section) {
  StringRef before = text.take_front(section.data() - text.data()).rtrim();
  StringRef after = text.drop_front(section.end() - text.data()).ltrim();
  if (!after.consume_front(","))
    before.consume_back(",");
  if (before.ends_with("{-#") && after.consume_front("#-}"))
    before = before.drop_back(3);
  return (before + "\n" + after).str();
}

static Expected<ReproducerInfo> parseResources(StringRef section) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  std::string reason;
  ScopedDiagnosticHandler collector(
      &context, [&](Diagnostic &diagnostic) { reason = diagnostic.str(); });
  FailureOr<Input> input =
      readInput(makeSources(("{-#" + section + " #-}").str()), context, {});
  if (failed(input))
    return createStringError("bad reproducer resources: " + reason);
  return input->reproducer;
}

static Error readNotes(std::map<std::string, std::string> notes, Repro &repro) {
  if (notes["format"] != formatVersion)
    return createStringError(
        "the repro has format '" + flattenToLine(notes["format"]) +
        "', and this version reads format " + formatVersion);
  repro.symptom = notes["symptom"];
  repro.finding.symptom = StringRef(repro.symptom).split(':').first;
  repro.finding.pass = flattenToLine(notes["pass"]);
  repro.finding.signature = notes["signature"];
  repro.finding.detail = flattenToLine(
      notes["signature"] +
      (notes["frames"].empty() ? "" : " (" + notes["frames"] + ")"));
  for (StringRef frame : llvm::split(notes["frames"], frameSeparator))
    if (!frame.empty())
      repro.finding.frames.push_back(frame.str());
  repro.tool = flattenToLine(notes["tool"]);
  repro.command = flattenToLine(notes["command"]);
  repro.version = flattenToLine(notes["version"]);
  repro.digest = notes["digest"];
  if ((notes.contains("timeout") &&
       StringRef(notes["timeout"])
           .getAsDouble(repro.timeoutSeconds.emplace())) ||
      (notes.contains("repeat") &&
       StringRef(notes["repeat"]).getAsInteger(10, repro.repeats)))
    return createStringError("the repro's timeout or repeat is not a number");
  if (double seconds = repro.timeoutSeconds.value_or(0);
      !std::isfinite(seconds) || seconds < 0)
    return createStringError("the repro's timeout is negative or not finite");
  repro.device = flattenToLine(notes["device"]);
  repro.dataSet = flattenToLine(notes["data_set"]);
  if (notes.contains("baseline"))
    repro.baseline = notes["baseline"];
  return readDataNotes(notes).moveInto(repro.data);
}

Expected<Repro> cg::parseRepro(StringRef text) {
  Repro repro;
  StringRef section = findExternalResources(text);
  std::string decoded;
  if (section.empty() && !isBytecode({text, ""})) {
    decoded = decodeText(text);
    section = findExternalResources(decoded);
    if (section.empty())
      std::string().swap(decoded);
    else
      text = decoded;
  }
  if (section.empty()) {
    repro.ir = text;
    // The reproducers of MLIR 14 and before.
    if (text.starts_with("// configuration:"))
      repro.pipeline = text.split('\n')
                           .first.split("-pass-pipeline='")
                           .second.split('\'')
                           .first;
    return repro;
  }
  repro.ir = removeSection(text, section);
  repro.resources = section;
  Expected<ReproducerInfo> info = parseResources(section);
  if (!info)
    return info.takeError();
  repro.pipeline = info->pipeline;
  if (!info->notes.empty())
    if (Error error = readNotes(std::move(info->notes), repro))
      return error;
  return repro;
}
