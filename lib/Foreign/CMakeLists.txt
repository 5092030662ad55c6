cg_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name=Import)
cg_add_library(CgImport
  BinaryFiles.cpp
  Command/Logging.cpp
  Command/Steering.cpp
  FillElided.cpp
  IREE/Bindings.cpp
  IREE/BufferSyntax.cpp
  IREE/Checks.cpp
  IREE/Compile/CommandLine.cpp
  IREE/Compile/CompileRunner.cpp
  IREE/Compile/Cuts.cpp
  IREE/Compile/Dumps.cpp
  IREE/Compile/Outline.cpp
  IREE/Compile/TraceCompile.cpp
  IREE/ContainerSyntax.cpp
  IREE/Executables.cpp
  IREE/Facts.cpp
  IREE/HostProgram.cpp
  IREE/ImportIree.cpp
  IREE/Launch.cpp
  IREE/LoweredKernels.cpp
  IREE/MemrefSubspans.cpp
  IREE/OpFormats.cpp
  IREE/Ops/Attention.cpp
  IREE/Ops/Expansion.cpp
  IREE/Ops/Flow.cpp
  IREE/Ops/Hints.cpp
  IREE/Ops/Indexing.cpp
  IREE/Ops/InnerTiled.cpp
  IREE/Ops/Ordering.cpp
  IREE/Ops/SharedTensors.cpp
  IREE/Prologue.cpp
  IREE/PushConstants.cpp
  IREE/ScalarSyntax.cpp
  IREE/Scalars.cpp
  IREE/SpirvKernels.cpp
  IREE/TestSyntax.cpp
  IREE/Tuning.cpp
  IREE/UndistributedOps.cpp
  IREE/WorkgroupLoops.cpp
  Leftovers.cpp
  Log/Completion.cpp
  Log/DumpLog.cpp
  Log/DumpText.cpp
  Log/LogTrace.cpp
  Log/LogScanner.cpp
  Log/ParseDump.cpp
  ParsePaste.cpp
  PasteImporter.cpp
  RocMLIR/Facts.cpp
  RocMLIR/ImportRocmlir.cpp
  RocMLIR/MigraphxElementwise.cpp
  RocMLIR/MigraphxLayouts.cpp
  RocMLIR/MigraphxOps.cpp
  RocMLIR/RockBuffers.cpp
  RocMLIR/RockTransforms.cpp
  RocMLIR/RocmlirSyntax.cpp
  RocMLIR/TensorBuilder.cpp
  Slices.cpp
  Syntax/ForeignDialects.cpp
  Syntax/ForeignOps.cpp
  Syntax/ForeignTypes.cpp
  Syntax/OpFormat.cpp
  Syntax/SyntaxParts.cpp
  Syntax/Tokens.cpp
  Triton/Facts.cpp
  Unread/StandIns.cpp
  Unread/UnreadText.cpp
  Upgrade/ForeignText.cpp
  Upgrade/LoweredSyntax.cpp
  Upgrade/OpSyntax.cpp
  Upgrade/Spellings.cpp
  Upgrade/TextEditor.cpp
  Upgrade/TosaOps.cpp
  Upgrade/TosaText.cpp
  Upgrade/UnverifiedOps.cpp
  LINK CgAnalysis CgDialect CgInterpreter CgRuntime CgTrace)

# This is loaded into other compilers, so it takes none of our sanitizers.
add_library(cg-preload MODULE Command/Preload.cpp)
set_target_properties(cg-preload PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cg)
target_compile_options(cg-preload PRIVATE -fno-sanitize=all)
target_link_options(cg-preload PRIVATE -fno-sanitize=all LINKER:--as-needed)
add_dependencies(CgImport cg-preload)
