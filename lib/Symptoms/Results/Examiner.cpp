#include "Examiner.h"

#include "cg/Emit/EntrySignature.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;
using llvm::Expected;

Expected<Examiner> Examiner::create(const SharedIR &root,
                                    const Conditions &conditions,
                                    StepBudget &budget) {
  SmallVector<FunctionChoice> choices;
  {
    Program program(root.get());
    for (func::FuncOp function : program.getEntries())
      choices.push_back({function.getName().str(),
                         /*isSelfCheck=*/conditions.data.inputs.empty()});
  }
  auto chosen = selectFunctions(choices, conditions.data);
  if (!chosen)
    return chosen.takeError();
  Examiner examiner;
  std::string problem;
  for (size_t index : *chosen) {
    auto reference =
        Reference::create(root, choices[index].name, conditions, budget);
    if (!reference) {
      problem = toString(reference.takeError());
      examiner.omissions.push_back("@" + choices[index].name + ": " + problem);
    } else {
      examiner.add(choices[index].name, std::move(*reference));
    }
  }
  if (examiner.references.empty() && examiner.standing.isRight())
    return llvm::createStringError(problem);
  return examiner;
}

Judgement Examiner::judge(Operation *root, bool runWhole) {
  if (!root)
    return Judgement::unknown("the IR cannot be read here");
  Program program(root);
  return llvm::cantFail(judgeEach([&](Reference &reference) {
    return reference.judge(program, runWhole);
  }));
}

Expected<Judgement> Examiner::judgeOnDevice(Operation *root,
                                            const Conditions &conditions) {
  Expected<DeviceProgram> device = DeviceProgram::create(root, conditions);
  if (!device)
    return device.takeError();
  Program program(root);
  return judgeEach(
      [&](Reference &reference) { return reference.judge(program, *device); });
}

void Examiner::add(StringRef name, std::unique_ptr<Reference> reference) {
  const Judgement &own = reference->getStanding();
  if (own.isRight())
    return references.push_back(std::move(reference));
  omissions.push_back("@" + name.str() + ": " + own.finding.detail);
  if (own.kind > standing.kind)
    standing = own;
}

Expected<Judgement>
Examiner::judgeEach(function_ref<Expected<Judgement>(Reference &)> judgeOne) {
  Judgement worst;
  for (const std::unique_ptr<Reference> &reference : references) {
    Expected<Judgement> judgement = judgeOne(*reference);
    if (!judgement || judgement->kind == Judgement::Kind::Wrong) {
      accuser = reference.get();
      return judgement;
    }
    if (judgement->kind > worst.kind)
      worst = std::move(*judgement);
  }
  return worst;
}
