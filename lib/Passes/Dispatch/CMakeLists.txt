cg_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name=Dispatch)
cg_add_library(CgDispatchPasses
  BufferizeHost.cpp
  CarriedBuffers.cpp
  CarriedTensors.cpp
  DeduplicateKernels.cpp
  FormDispatches.cpp
  ForwardDestinations.cpp
  Grouping.cpp
  HostTensors.cpp
  InlineGpuFuncs.cpp
  IsolateDispatch.cpp
  LogPrints.cpp
  LowerRunnerCalls.cpp
  Names.cpp
  NormalizeKernelMemory.cpp
  OutlineCopies.cpp
  PlanMemory.cpp
  WrapSerialCode.cpp
  LINK CgPreprocessPasses CgRuntime CgSupport)
