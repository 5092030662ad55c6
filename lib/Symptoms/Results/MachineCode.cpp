#include "MachineCode.h"

#include "Llvm/Objects.h"

using namespace mlir;
using namespace cg;

/// The binaries that have no bitcode, by their paths.
static llvm::StringMap<gpu::BinaryOp> findBareBinaries(Operation *root) {
  llvm::StringMap<gpu::BinaryOp> bare;
  for (gpu::BinaryOp binary : collectBinaries(root))
    if (hasMachineCode(binary) && !findBitcode(binary))
      bare[getSymbolPath(binary)] = binary;
  return bare;
}

SharedIR symptoms::getIRWithBitcode(const Trace &trace, size_t state) {
  SharedIR original = trace.getIR(state);
  if (findBareBinaries(original.get()).empty())
    return original;
  // The original keeps the context alive.
  SharedIR copy(original->clone(),
                [original](Operation *root) { root->erase(); });
  llvm::StringMap<gpu::BinaryOp> wanted = findBareBinaries(copy.get());
  Trace inside = trace.expand(0, state);
  for (size_t step = inside.countPassed(); step-- > 0 && !wanted.empty();) {
    if (!inside.hasChanged(step))
      continue;
    SharedIR earlier = inside.getIR(step);
    llvm::StringMap<gpu::BinaryOp> unchanged;
    for (gpu::BinaryOp old : collectBinaries(earlier.get())) {
      std::string path = getSymbolPath(old);
      gpu::BinaryOp binary = wanted.lookup(path);
      if (!binary || old.getContext() != binary.getContext())
        continue;
      if (gpu::ObjectAttr bitcode = findBitcode(old)) {
        SmallVector<Attribute> objects(binary.getObjects().getValue());
        objects.push_back(bitcode);
        binary.setObjectsAttr(ArrayAttr::get(binary.getContext(), objects));
      } else if (old.getObjects() == binary.getObjects()) {
        unchanged[path] = binary;
      }
    }
    wanted = std::move(unchanged);
  }
  return copy;
}

std::vector<size_t> symptoms::findMachineCodeSteps(const Trace &trace) {
  auto listCode = [&](size_t state) {
    SharedIR root = trace.getIR(state);
    std::vector<Attribute> code;
    for (gpu::BinaryOp binary : collectBinaries(root.get()))
      if (hasMachineCode(binary))
        code.push_back(binary.getObjects());
    return code;
  };
  std::vector<size_t> steps;
  size_t step = trace.countPassed();
  for (std::vector<Attribute> code = listCode(step);
       !code.empty() && step-- > 0;)
    if (std::vector<Attribute> after = std::exchange(code, listCode(step));
        !std::ranges::all_of(after, [&](Attribute objects) {
          return llvm::is_contained(code, objects);
        }))
      steps.insert(steps.begin(), step);
  return steps;
}
