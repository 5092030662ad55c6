cg_add_library(CgVulkanPasses
  DemoteI64.cpp
  DistributeToCooperativeMatrices.cpp
  EmulateI64.cpp
  EmulateNarrowArithmetic.cpp
  ExpandAtomics.cpp
  ExpandMath.cpp
  ScalarizeVectors.cpp
  Scalarizer.cpp
  Spirv/Accesses.cpp
  Spirv/Capabilities.cpp
  Spirv/ConvertToSpirv.cpp
  Spirv/Memory.cpp
  Spirv/Patterns.cpp
  Spirv/Registers.cpp
  Spirv/SerializeSpirv.cpp
  ValidateSpirv.cpp
  LINK CgPassSupport CgSpirvTools)
