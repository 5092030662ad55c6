#include "HostTensors.h"

#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Overlaps.h"

using namespace mlir;
using namespace cg;

using bufferization::ToTensorOp;

MemRefType cg::getDenseType(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  return MemRefType::get(type.getShape(), type.getElementType());
}

/// The last op in the block of `load` that may read its buffer through it.
static Operation *findLastReader(ToTensorOp load) {
  Operation *last = load;
  SetVector<Operation *> views;
  views.insert(load);
  for (size_t i = 0; i < views.size(); ++i)
    for (Operation *user : views[i]->getUsers()) {
      user = load->getBlock()->findAncestorOpInBlock(*user);
      if (!user)
        return load->getBlock()->getTerminator();
      if (last->isBeforeInBlock(user))
        last = user;
      if (!isa<DispatchOp>(user) &&
          llvm::any_of(user->getResultTypes(), llvm::IsaPred<TensorType>))
        views.insert(user);
    }
  return last;
}

void cg::copyOverwrittenLoads(func::FuncOp host) {
  Overlaps overlaps;
  for (auto load : llvm::to_vector(host.getOps<ToTensorOp>())) {
    Operation *last = findLastReader(load);
    if (llvm::none_of(llvm::make_range(load->getIterator(),
                                       std::next(last->getIterator())),
                      [&](Operation &op) {
                        return overlaps.mayAccess(&op, load.getBuffer(),
                                                  Access::Write);
                      }))
      continue;
    OpBuilder builder(load->getNextNode());
    auto copy = bufferization::AllocTensorOp::create(
        builder, load.getLoc(), cast<RankedTensorType>(load.getType()),
        ValueRange(), load.getResult());
    load.getResult().replaceAllUsesExcept(copy, copy);
  }
}
