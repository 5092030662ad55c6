// The references for all entry functions of one program.

#ifndef CG_SYMPTOMS_RESULTS_EXAMINER_H
#define CG_SYMPTOMS_RESULTS_EXAMINER_H

#include "Reference.h"

namespace cg::symptoms {

class Examiner {
public:
  /// Fails if no function can be given data. With several functions and no word
  /// on which to run, all that can be are.
  static llvm::Expected<Examiner> create(const SharedIR &root,
                                         const Conditions &conditions,
                                         StepBudget &budget);

  /// The worst of the judgements on the functions.
  Judgement judge(mlir::Operation *root, bool runWhole = false);
  llvm::Expected<Judgement> judgeOnDevice(mlir::Operation *root,
                                          const Conditions &conditions);

  std::vector<std::unique_ptr<Reference>> references;
  /// That of a function that cannot be a reference, if there is one.
  Judgement standing;
  /// The functions that are left out, and why.
  std::vector<std::string> omissions;
  /// The reference of the latest judgement that was wrong.
  Reference *accuser = nullptr;

private:
  void add(llvm::StringRef name, std::unique_ptr<Reference> reference);
  llvm::Expected<Judgement> judgeEach(
      llvm::function_ref<llvm::Expected<Judgement>(Reference &)> judgeOne);
};

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_EXAMINER_H
