#ifndef CG_IMPORT_PASSES_TD
#define CG_IMPORT_PASSES_TD

include "mlir/Pass/PassBase.td"

def FillElidedPass : Pass<"cg-fill-elided", "::mlir::ModuleOp"> {
  let summary = "Gives seeded random data to constants that were printed without";
  let description = [{
    Replaces each `dense_resource` that has no data, `__elided__` among them, and
    says so in one remark. The data is drawn like that of a random input.
  }];
  let options = [
    Option<"seed", "seed", "uint64_t", "0", "The seed of the data">,
  ];
}

def ImportIreePass : Pass<"cg-import-iree", "::mlir::ModuleOp"> {
  let summary = "Turns IREE dispatches and self-checking tests into functions";
  let description = [{
    Executables are unwrapped. Each distinct subspan becomes a memref argument
    with a `cg.binding`, and each push constant a scalar argument. A body that
    uses workgroup or thread ids moves into a `gpu.launch`; it is an error if the
    size of that launch is needed and stated nowhere. Checks become `cg.check`,
    and unfoldable constants `cg.opaque`. The ops of `iree_linalg_ext` and IREE's
    other ops that compute become upstream's, and a whole program gets its
    dispatches back in line. Other IR is left alone.
  }];
  let dependentDialects = [
    "::cg::CgDialect", "::mlir::affine::AffineDialect",
    "::mlir::amdgpu::AMDGPUDialect", "::mlir::arith::ArithDialect",
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::func::FuncDialect",
    "::mlir::gpu::GPUDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::nvgpu::NVGPUDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect", "::mlir::ub::UBDialect",
    "::mlir::vector::VectorDialect",
  ];
}

def ImportRocmlirPass : Pass<"cg-import-rocmlir", "::mlir::ModuleOp"> {
  let summary = "Turns migraphx and rock ops into linalg on tensors";
  let description = [{
    A `!migraphx.shaped` argument or result becomes a flat tensor, with its
    logical shape in `cg.layout`. A function with rock ops keeps its memref
    arguments, and computes on tensors between reading and writing them. Other IR
    is left alone.
  }];
  let dependentDialects = [
    "::cg::CgDialect", "::mlir::affine::AffineDialect",
    "::mlir::arith::ArithDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect",
  ];
}

#endif // CG_IMPORT_PASSES_TD
