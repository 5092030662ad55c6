#ifndef CG_DIALECT_CGBASE_TD
#define CG_DIALECT_CGBASE_TD

include "mlir/IR/DialectBase.td"

def Cg_Dialect : Dialect {
  let name = "cg";
  let cppNamespace = "::cg";
  let summary = "What one codegen step decides for later ones, and the kernel ABI";
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let extraClassDeclaration = [{
    /// On a module: a `#cg.target`.
    static constexpr ::llvm::StringLiteral targetAttrName = "cg.target";
    /// On a `gpu.launch`: a `#cg.strategy`.
    static constexpr ::llvm::StringLiteral strategyAttrName = "cg.strategy";
    /// On a memref argument of an entry function: a `#cg.access`.
    static constexpr ::llvm::StringLiteral accessAttrName = "cg.access";
    /// On a scalar argument of an entry function: the slot of the push constant
    /// that it receives. Such an argument is not an input.
    static constexpr ::llvm::StringLiteral constantAttrName = "cg.constant";
    /// On a flat argument or result of an entry function: a strided memref type
    /// that gives the logical shape which it stands for.
    static constexpr ::llvm::StringLiteral layoutAttrName = "cg.layout";
    /// On a linalg op: the workgroup tile that a pasted dispatch asks for, as an
    /// `array<i64>` with an entry for each leading loop.
    static constexpr ::llvm::StringLiteral tileHintAttrName = "cg.tile_hint";
    /// On a linalg op: the number of threads that pasted IR asks for.
    static constexpr ::llvm::StringLiteral threadsHintAttrName = "cg.threads_hint";
    /// On a `tensor.pad`: the kernels that use it pad as they load.
    static constexpr ::llvm::StringLiteral onLoadAttrName = "cg.on_load";
  }];
}

#endif // CG_DIALECT_CGBASE_TD
