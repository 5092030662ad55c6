#include "DumpFollower.h"

#include "Message.h"
#include "Pipelines/PipelineText.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace cg;

/// No op has this name, so the passes nested under it never run.
static constexpr StringLiteral separatorOp = "cg.end_of_step";
static constexpr StringLiteral unlistedPass = "unknown";

/// Between the steps stands a separator. A pass manager merges nothing across
/// an `any`, so each step ends on all of the IR before the next starts; and the
/// tool's list of passes shows which of them a step stands for. A separator
/// must hold a pass, and the step's own is sure to exist.
std::vector<std::string> DumpFollower::getFlags() const {
  std::vector<std::string> items,
      flags{"--dump-pass-pipeline", "--mlir-disable-threading"};
  for (const Step &step : pipeline.steps)
    items.push_back(llvm::formatv("{0},any({1}({2}({0})))", step.getText(),
                                  separatorOp, pipeline.root));
  flags.push_back("--pass-pipeline=" + pipeline.root + "(" +
                  llvm::join(items, ",") + ")");
  for (StringRef flag :
       {"ir-before-all", "ir-after-all", "ir-after-change=false",
        "ir-after-failure=false", "ir-module-scope=false", "local-scope=false"})
    flags.push_back("--mlir-print-" + flag.str());
  return flags;
}

void DumpFollower::setInput(StringRef input) {
  writer.setInput(input);
  root = Outline::read(input);
  root.dumpDigest = llvm::xxh3_64bits(input.rtrim());
}

void DumpFollower::takePassList() {
  static const llvm::Regex classOfPass("unknown<[^,\n]*>");
  while (classOfPass.match(text))
    text = classOfPass.sub(unlistedPass, text);
  std::optional<Pipeline> passes =
      llvm::expectedToOptional(Pipeline::parseForeign(text));
  size_t step = 0;
  const Anchor *separator = nullptr;
  for (const Step &pass : passes ? ArrayRef(passes->steps) : ArrayRef<Step>())
    if (pass.nesting.size() < 2 || pass.nesting[1]->opName != separatorOp)
      listed.emplace_back(pass, step);
    else if (std::exchange(separator, pass.nesting[1].get()) !=
             pass.nesting[1].get())
      ++step;
  hasListedPasses = true;
  if (step == pipeline.steps.size())
    return;
  // Named pipelines then pass for a part of the step before.
  listed.clear();
  for (auto [index, own] : llvm::enumerate(pipeline.steps))
    listed.emplace_back(own, index);
}

bool DumpFollower::takeDumpLine(StringRef line) {
  bool isInResources = line.starts_with(" ") || line.starts_with("{-#");
  if (part == Part::Tail && !isInResources && !line.empty() &&
      !StringRef("#!").contains(line.front()))
    return false;
  (text += line) += '\n';
  // Only the root has aliases and resources, and then two empty lines.
  if (part == Part::Op && Outline::isClosing(line)) {
    part = Part::Tail;
    isOfRoot = line.rsplit(" loc(").second.starts_with("#");
  }
  if (part == Part::Tail && (!isOfRoot || StringRef(text).ends_with("\n\n\n")))
    finishDump();
  return true;
}

bool DumpFollower::takeLine(StringRef line) {
  std::optional<Banner> found =
      line.starts_with("//") ? Banner::find(line) : std::nullopt;
  if (part == Part::PassList) {
    (text += line) += '\n';
    if (line.ends_with(")") && !line.starts_with(" ")) {
      takePassList();
      part = Part::Messages;
    }
    return false;
  }
  if (part != Part::Messages && !found && takeDumpLine(line))
    return false;
  finishDump();
  text.clear();
  if (found) {
    flushMessages();
    banner = *Banner::find(bannerLine = line);
    part = Part::Op;
  } else if (!hasListedPasses && line.starts_with("Pass Manager with ")) {
    part = Part::PassList;
  } else if (!line.empty()) {
    (messages += line) += '\n';
    return true;
  }
  return false;
}

void DumpFollower::flushMessages() {
  for (const Message &message : parseMessages(std::exchange(messages, "")))
    writer.addMessage(message);
}

void DumpFollower::finishDump() {
  if (std::exchange(part, Part::Messages) != Part::Tail || listed.empty())
    return;
  textDigest = llvm::xxh3_64bits(StringRef(text).rtrim());
  if (banner.isAfter)
    return endPass();
  Outline dumped = Outline::read(text);
  running.push_back(running.empty() ? beginListed(dumped) : beginInner(dumped));
  running.back().start = std::chrono::steady_clock::now();
}

/// The ops that are or are in `around`, and may be the dumped one.
void DumpFollower::findOps(const Run &around, const Outline &dumped,
                           std::vector<Run> &found) const {
  if (around.op->name == dumped.name && around.op->symbol == dumped.symbol &&
      (around.op == &root) == isOfRoot)
    found.push_back(around);
  for (auto [index, child] : llvm::enumerate(around.op->children)) {
    if (child.children.empty() && child.symbol != dumped.symbol)
      continue;
    Run inner{&child, llvm::formatv("{0}{1}/", around.path, index),
              around.nesting, around.function};
    if (!child.symbol.empty())
      (inner.function += inner.function.empty() ? "@" : "::@") += child.symbol;
    inner.nesting.push_back(child.name);
    findOps(inner, dumped, found);
  }
}

/// The first of the listed passes that the banner can mean on this op.
size_t DumpFollower::findListedPass(const Run &run) const {
  auto isAnchor = [](const auto &anchor, StringRef op) {
    return anchor->opName == "any" || anchor->opName == op;
  };
  size_t index = std::max(firstOpen, nextOnOp.lookup(run.path));
  for (; index < listed.size(); ++index) {
    const Step &pass = listed[index].first;
    if ((pass.name == banner.pass || pass.name == unlistedPass) &&
        (!run.op || llvm::equal(pass.nesting, run.nesting, isAnchor)))
      break;
  }
  return index;
}

DumpFollower::Run DumpFollower::beginListed(const Outline &dumped) {
  std::vector<Run> found;
  findOps({&root}, dumped, found);
  // Of ops with one name, it is the first that the step has not come to.
  Run run = found.empty() ? Run{nullptr, "?/"}
                          : *llvm::min_element(found, [&](auto &a, auto &b) {
                              return findListedPass(a) < findListedPass(b);
                            });
  size_t index = findListedPass(run);
  bool isListed = index < listed.size();
  size_t step = listed[isListed ? index : firstOpen].second;
  if (step != listed[firstOpen].second) {
    endGroup();
    nextOnOp.clear();
    ownChanges = 0;
  }
  while (listed[firstOpen].second != step)
    ++firstOpen;
  if (isListed && run.op)
    nextOnOp[run.path] = index + 1;
  ++starts;
  bool isGroup =
      banner.pass != pipeline.steps[step].name ||
      (firstOpen + 1 < listed.size() && listed[firstOpen + 1].second == step);
  if (!isInGroup)
    writer.beginStep(step);
  isInGroup |= isGroup;
  if (isInGroup)
    describeInner(run);
  if (run.op)
    run.op->dumpDigest = textDigest;
  return run;
}

DumpFollower::Run DumpFollower::beginInner(const Outline &dumped) {
  std::vector<Run> found;
  if (const Run &around = running.back(); around.op)
    findOps({around.op, around.path, around.nesting, around.function}, dumped,
            found);
  if (found.empty())
    return {.isRecorded = false};
  // Of ops with one name, it is the only one that looks the part.
  auto getLikeness = [&](const Run &run) {
    return !isNews(run) ? 2 : run.op->shape == dumped.shape;
  };
  auto likenesses = llvm::map_to_vector(found, getLikeness);
  const int *best = llvm::max_element(likenesses);
  Run run = found[best - likenesses.begin()];
  const std::string &around = running.back().path;
  if (llvm::count(likenesses, *best) > 1) {
    run = {nullptr, around + "?/", run.nesting};
    for (Run &outer : running)
      outer.wasPatched = true;
  } else if (*best < 2) {
    // The pass around it has changed the op, or may have if this is its first
    // dump.
    bool isChanged = *best == 0 || run.op->dumpDigest;
    writer.addOwnWork(takeDump(run), isChanged ? around : run.path);
    // Each such change costs a state of the whole program.
    if (constexpr size_t maxChanges = 500;
        isChanged && around.empty() && !isInGroup && ++ownChanges == maxChanges)
      writer.giveUpInnerSteps();
  }
  describeInner(run);
  return run;
}

void DumpFollower::describeInner(const Run &run) {
  Step step{.name = banner.pass.str(),
            .options = splitPassOptions(
                banner.options.substr(1).drop_back(banner.options.size() > 1))};
  for (const std::string &op : run.nesting)
    step.nesting.push_back(std::make_shared<Anchor>(Anchor{op, {}}));
  writer.beginInner(step.getText(), run.path, [&] { return step; });
}

bool DumpFollower::isNews(const Run &run) const {
  return run.op->dumpDigest != textDigest;
}

Patch DumpFollower::takeDump(Run &run) {
  for (Run &around : running)
    around.wasPatched = true;
  *run.op = Outline::read(text);
  run.op->dumpDigest = textDigest;
  return {run.path, text};
}

void DumpFollower::endPass() {
  if (running.empty())
    return;
  Run run = std::move(running.back());
  running.pop_back();
  if (!run.isRecorded)
    return;
  std::optional<Patch> patch;
  if (!run.op)
    patch = {run.path, ""};
  else if (isNews(run) || run.wasPatched)
    patch = takeDump(run);
  std::chrono::duration<double> seconds =
      std::chrono::steady_clock::now() - run.start;
  writer.end(patch, seconds.count(), banner.hasFailed);
  if (banner.hasFailed && running.empty())
    endGroup(/*hasFailed=*/true);
  if (banner.hasFailed && failedFunction.empty())
    failedFunction = run.function;
}

void DumpFollower::endGroup(bool hasFailed) {
  if (std::exchange(isInGroup, false))
    writer.end(std::nullopt, /*seconds=*/0, hasFailed);
}

void DumpFollower::finish() {
  finishDump();
  flushMessages();
  if (!running.empty())
    failedFunction = running.back().function;
}
