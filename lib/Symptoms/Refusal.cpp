// Which of the steps that left something undone bears on what is wanted.

#include "WantSymptom.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

namespace {
/// Words in the name of what is wanted, and the words by which passes speak of
/// that or of what it needs.
struct Topic {
  StringLiteral subjects, words;
};
} // namespace

static constexpr Topic topics[] = {
    {"mma mfma matrix Matrix contract",
     "tensor_core tensor-core matrix mma mfma vectoriz"},
    {"hopper wgmma warpgroup", "warpgroup tensor_core"},
    {"padded_view", "on-load"},
    {"async", "async vectoriz"},
    {"vector. load-bytes store-bytes",
     "vectoriz elementwise register_tiled reduction align"},
    {"shuffle subgroup_reduce shfl GroupNonUniform", "reduction vectoriz"},
    {"barrier shared", "shared promot vectoriz"},
    {"alloca private", "private"},
    {"threads workgroups", "parallel"},
};

static bool containsAnyOf(StringRef text, StringRef words) {
  return llvm::any_of(llvm::split(words, ' '),
                      [&](StringRef word) { return text.contains(word); });
}

static bool isAbout(StringRef text, StringRef subject) {
  return text.contains(subject) ||
         llvm::any_of(topics, [&](const Topic &topic) {
           return containsAnyOf(subject, topic.subjects) &&
                  containsAnyOf(text, topic.words);
         });
}

static std::vector<Refusal> collectRemarks(Trace &trace, const Scope &scope) {
  std::vector<Refusal> remarks;
  for (size_t step = 0; step < trace.countPassed(); ++step)
    for (const Message &message : trace.getNode(step).messages) {
      // A plain remark may as well report a success.
      bool declines = message.kind == Message::Kind::Declined ||
                      (message.kind == Message::Kind::Remark &&
                       containsAnyOf(message.text, "not fail unable"));
      if (declines && scope.covers(message.place.function))
        remarks.push_back({step, message});
    }
  return remarks;
}

/// As `affine-super-vectorize` is for `vector.load`; but
/// `convert-vector-to-scf` is a pass for the other side.
static bool isNamedFor(const Step &step, StringRef subject) {
  StringRef name = step.name;
  if (name.contains("-to-"))
    name = name.split("-to-").second;
  else if (containsAnyOf(name, "lower expand"))
    return false;
  SmallVector<StringRef> words;
  // Of a dialect such as `iree_vector_ext`, the passes of its project share too
  // many words.
  StringRef dialect = subject.split('.').first;
  llvm::SplitString(dialect.contains('_') ? subject.drop_front(dialect.size())
                                          : subject,
                    words, "._-");
  return isAbout(name, subject) || llvm::any_of(words, [&](StringRef word) {
           return word.size() >= 3 && name.contains(word);
         });
}

static bool dependsOnDialect(const Step &step, StringRef dialect) {
  DialectRegistry needed;
  if (step.pass)
    step.pass->getDependentDialects(needed);
  return llvm::is_contained(needed.getDialectNames(), dialect);
}

static std::optional<Refusal> findSilentStep(Trace &trace, StringRef subject,
                                             StringRef maker) {
  ArrayRef<Step> steps = trace.getPipeline().steps;
  auto findStep = [&](function_ref<bool(const Step &)> fits) {
    const Step *step = llvm::find_if(steps, fits);
    return step == steps.end()
               ? std::nullopt
               : std::optional(Refusal{size_t(step - steps.begin()), {}});
  };
  if (!maker.empty())
    return findStep([&](const Step &step) { return step.name == maker; });
  auto isNamed = [&](const Step &step) { return isNamedFor(step, subject); };
  auto mayMake = [&](const Step &step) {
    return dependsOnDialect(step, subject.split('.').first);
  };
  if (auto both = findStep(
          [&](const Step &step) { return isNamed(step) && mayMake(step); }))
    return both;
  std::optional<Refusal> named = findStep(isNamed);
  return named || llvm::count_if(steps, mayMake) != 1 ? named
                                                      : findStep(mayMake);
}

std::optional<Refusal> symptoms::findRefusal(Trace &trace, Trace *baseline,
                                             const Scope &scope,
                                             StringRef subject,
                                             StringRef maker) {
  std::vector<Refusal> harmless;
  if (baseline)
    harmless = collectRemarks(*baseline, scope);
  std::vector<Refusal> remarks = collectRemarks(trace, scope);
  std::erase_if(remarks, [&](const Refusal &refusal) {
    const Step &step = trace.getPipeline().steps[refusal.step];
    const Message &remark = *refusal.remark;
    bool isRelevant = step.name == maker || isAbout(remark.text, subject) ||
                      isNamedFor(step, subject);
    return !isRelevant || llvm::any_of(harmless, [&](const Refusal &other) {
      return other.remark->text == remark.text &&
             other.remark->place.function == remark.place.function;
    });
  });
  if (remarks.empty())
    return findSilentStep(trace, subject, maker);
  // Of the kernel that got furthest, the refusal that the others follow from.
  return *llvm::find_if(remarks, [&](const Refusal &refusal) {
    return refusal.remark->place.function ==
           remarks.back().remark->place.function;
  });
}
