#ifndef CG_PASSES_PASSBASE_TD
#define CG_PASSES_PASSBASE_TD

include "mlir/Pass/PassBase.td"

defvar Affine = "::mlir::affine::AffineDialect";
defvar Arith = "::mlir::arith::ArithDialect";
defvar Bufferization = "::mlir::bufferization::BufferizationDialect";
defvar Cg = "::cg::CgDialect";
defvar Func = "::mlir::func::FuncDialect";
defvar Gpu = "::mlir::gpu::GPUDialect";
defvar Linalg = "::mlir::linalg::LinalgDialect";
defvar Llvm = "::mlir::LLVM::LLVMDialect";
defvar Math = "::mlir::math::MathDialect";
defvar MemRef = "::mlir::memref::MemRefDialect";
defvar Scf = "::mlir::scf::SCFDialect";
defvar Tensor = "::mlir::tensor::TensorDialect";
defvar Vector = "::mlir::vector::VectorDialect";

class FuncPass<string flag> : Pass<flag, "::mlir::func::FuncOp">;
class ModulePass<string flag> : Pass<flag, "::mlir::ModuleOp">;

#endif // CG_PASSES_PASSBASE_TD
