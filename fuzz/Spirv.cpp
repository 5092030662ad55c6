// A SPIR-V module, as the launcher reads it to learn what a kernel needs.

#include "Runtime/Spirv.h"
#include "Target.h"

using namespace cg;
using namespace cg::fuzz;

static bool trySpirv(llvm::StringRef bytes) {
  llvm::Expected<SpirvKernel> kernel = reflectSpirv(bytes, "k");
  if (!isAccepted(kernel))
    return false;
  require(isSpirv(bytes), "what is read is SPIR-V");
  require(kernel->sharedBytes >= 0, "shared memory has a size");
  for (SpirvKernel::PushConstant constant : kernel->pushConstants)
    require(constant.offset >= 0 && constant.bytes > 0 &&
                constant.offset + constant.bytes <=
                    kernel->getPushConstantBytes(),
            "each push constant lies in its block");
  for (const MatrixMultiply &multiply : kernel->matrixMultiplies)
    require(!multiply.str().empty(), "a multiplication has a name");
  return true;
}

static const fuzz::Target spirvTarget(trySpirv);
