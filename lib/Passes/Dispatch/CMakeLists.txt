cg_add_library(CgDispatchPasses
  BufferizeHost.cpp
  FormDispatches.cpp
  ForwardDestinations.cpp
  OutlineCopies.cpp
  WrapSerialCode.cpp
  LINK CgPassSupport)
