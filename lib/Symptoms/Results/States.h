// The states of a run that differ from the one before, as programs.

#ifndef CG_SYMPTOMS_RESULTS_STATES_H
#define CG_SYMPTOMS_RESULTS_STATES_H

#include "Executor.h"
#include "MachineCode.h"

namespace cg::symptoms {

class States {
public:
  /// `whole` is the run that `trace` is a part of, if there is one.
  explicit States(const Trace &trace, const Trace *whole = nullptr)
      : trace(trace), whole(whole) {
    for (size_t state = 0; state <= trace.countPassed(); ++state)
      if (state == 0 || trace.hasChanged(state - 1))
        changed.push_back(state);
  }

  /// Those after `low`, up to `last`.
  llvm::ArrayRef<size_t> getBetween(size_t low, size_t last) const {
    return llvm::ArrayRef(changed)
        .drop_while([&](size_t state) { return state <= low; })
        .take_while([&](size_t state) { return state <= last; });
  }

  bool isPart() const { return whole; }

  /// The last few are cached.
  SharedProgram getProgram(size_t state) {
    constexpr size_t cachedPrograms = 8;
    auto found = llvm::find_if(cache, [&](const SharedProgram &program) {
      return program->id == state;
    });
    SharedProgram program =
        found != cache.end()
            ? *found
            : std::make_shared<Program>(getIRWithBitcode(trace, state), state,
                                        [&](llvm::StringRef name) {
                                          return findDeclaration(name, state);
                                        });
    if (found != cache.end() || cache.size() == cachedPrograms)
      cache.erase(found != cache.end() ? found : cache.begin());
    return cache.emplace_back(program);
  }

  /// The first state whose kernels have the code of a math library, where the
  /// one before has calls of it. Beyond the last state if there is none.
  size_t findLibraryCode();

  /// `state`, or else the last before it that has no such code.
  size_t limitToShadows(size_t state) {
    return std::min(state, findLibraryCode() - 1);
  }

  std::vector<size_t> changed;

private:
  /// Of the entry `name`, in the last state before `state` that has not lowered
  /// it.
  std::optional<interp::EntryDeclaration> findDeclaration(llvm::StringRef name,
                                                          size_t state);

  const Trace &trace, *whole;
  std::optional<size_t> firstWithLibrary;
  std::vector<SharedProgram> cache;
  llvm::StringMap<std::optional<interp::EntryDeclaration>> declarations;
};

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_STATES_H
