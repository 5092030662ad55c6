#include "Recording.h"
#include "Support/Assert.h"

using namespace mlir;
using namespace cg;
using Tag = Journal::Tag;

void TraceWriter::setInput(StringRef ir) { journal.append(Tag::Input, {ir}); }

void TraceWriter::giveUpInnerSteps() { journal.append(Tag::GiveUp, {}); }

void TraceWriter::beginStep(size_t index) {
  CG_ASSERT(open.empty());
  open.push_back(&steps[index]);
  journal.append(Tag::Begin, {std::to_string(index)});
}

std::pair<size_t, bool> TraceWriter::enter(StringRef key, StringRef path) {
  CG_ASSERT(!open.empty());
  Level &outer = *open.back();
  size_t index = 0;
  for (size_t size = 0; size < path.size(); size = path.find('/', size) + 1)
    if (auto around = outer.touched.find(path.take_front(size));
        around != outer.touched.end())
      index = std::max(index, around->second);
  for (auto within = outer.touched.lower_bound(path);
       within != outer.touched.end() && within->first.starts_with(path);
       ++within)
    index = std::max(index, within->second);
  // Own work that follows own work is one with it.
  index -= key.empty() && index > 0 && outer.inner[index - 1].key.empty();
  while (index < outer.inner.size() && outer.inner[index].key != key)
    ++index;
  bool isNew = index == outer.inner.size();
  if (isNew)
    outer.inner.push_back(
        {key.str(), index, key.empty() ? 0 : ++outer.innerCount});
  outer.touched[path.str()] = index + 1;
  open.push_back(&outer.inner[index]);
  return {index, isNew};
}

std::vector<unsigned> TraceWriter::beginInner(StringRef key, StringRef path,
                                              function_ref<Step()> describe) {
  CG_ASSERT(!key.empty());
  auto [index, isNew] = enter(key, path);
  Step step = isNew ? describe() : Step();
  journal.append(
      Tag::Begin,
      {std::to_string(index), step.name, llvm::join(step.options, "\n"),
       llvm::join(
           llvm::map_range(step.nesting,
                           [](const auto &anchor) { return anchor->opName; }),
           "\n"),
       path});
  std::vector<unsigned> numbers;
  for (const Level *level : llvm::drop_begin(open))
    numbers.push_back(level->number);
  return numbers;
}

void TraceWriter::addOwnWork(Patch patch, StringRef source) {
  journal.append(Tag::Begin, {std::to_string(enter("", source).first), "", "",
                              "", patch.path});
  end(patch, /*seconds=*/0);
}

void TraceWriter::end(std::optional<Patch> patch, double seconds,
                      bool hasFailed) {
  CG_ASSERT(!open.empty());
  open.pop_back();
  std::string time = std::to_string(seconds);
  SmallVector<StringRef, 4> fields{time, hasFailed ? "failed" : ""};
  if (patch)
    fields.append({patch->path, patch->ir});
  journal.append(Tag::End, fields);
}

std::vector<size_t> TraceWriter::getPosition() const {
  std::vector<size_t> position;
  for (const Level *level : llvm::drop_begin(open))
    position.push_back(level->index);
  return position;
}

void TraceWriter::markFailed(ArrayRef<size_t> position, StringRef path) {
  size_t depth = open.size();
  for (size_t index : position.drop_front(depth - 1)) {
    open.push_back(&open.back()->inner[index]);
    journal.append(Tag::Begin, {std::to_string(index), "", "", "", path});
  }
  while (open.size() > depth)
    end(std::nullopt, /*seconds=*/0, /*hasFailed=*/true);
}

void TraceWriter::addRewrite(const Rewrite &rewrite) {
  journal.append(Tag::Rewrite,
                 {rewrite.pattern, rewrite.place.op, rewrite.place.location,
                  rewrite.isGreedy ? "greedy" : ""});
}

void TraceWriter::addMessage(const Message &message) {
  const OpSite &place = message.place;
  journal.append(Tag::Message,
                 {std::to_string(static_cast<int>(message.kind)), message.text,
                  place.function, place.op, place.location, message.printedOp,
                  message.declined, message.cause});
}
