#ifndef CG_DIALECT_CGOPS_TD
#define CG_DIALECT_CGOPS_TD

include "Dialect/CgBase.td"
include "Dialect/CgCheckOps.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/ViewLikeInterface.td"

class Cg_Op<string mnemonic, list<Trait> traits = []>
    : Op<Cg_Dialect, mnemonic, traits>;

def Cg_BindingOp : Cg_Op<"binding", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Says where in a binding a buffer argument lies";
  let description = [{
    `view` is a dense argument of the enclosing function. Its first element is
    `offset` bytes into the buffer that `set` and `binding` name, whose start is
    a multiple of `alignment`. `sizes` gives its dynamic extents. Arguments that
    overlap within one binding share memory.

    The op computes nothing: whoever calls the function places the views. Its
    operands therefore depend on constants and push constants only.

    ```mlir
    cg.binding %arg0 set(0) binding(1) offset(%c128) alignment(64) sizes(%n)
        : memref<?x17xf32>
    ```
  }];
  let arguments = (ins AnyMemRef:$view, I64Attr:$set, I64Attr:$binding,
                       Index:$offset, I64Attr:$alignment,
                       Variadic<Index>:$sizes);
  let assemblyFormat = [{
    $view `set` `(` $set `)` `binding` `(` $binding `)` `offset` `(` $offset `)`
    `alignment` `(` $alignment `)` (`sizes` `(` $sizes^ `)`)? attr-dict
    `:` type($view)
  }];
  let hasVerifier = 1;
}

def Cg_DispatchOp : Cg_Op<"dispatch", [
    AttrSizedOperandSegments, Pure,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Calls a function on tensors that is to become one kernel";
  let description = [{
    Returns what `callee` returns for `inputs`. `outputs` holds a destination
    for each result; only their shapes matter.

    ```mlir
    %c = cg.dispatch @matmul(%a, %b) outs(%empty : tensor<4x4xf32>)
        : (tensor<4x8xf32>, tensor<8x4xf32>) -> tensor<4x4xf32>
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$inputs,
                       Variadic<AnyRankedTensor>:$outputs);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let assemblyFormat = [{
    $callee `(` $inputs `)` `outs` `(` $outputs `:` type($outputs) `)` attr-dict
    `:` functional-type($inputs, $results)
  }];
  let hasVerifier = 1;
}

def Cg_PaddedViewOp : Cg_Op<"padded_view", [
    Pure, ViewLikeOpInterface, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Shows a dense buffer with a border of zeros, which takes no memory";
  let description = [{
    Element `i` of the result is element `i - low` of `source`, or zero where
    there is none. The last dimension has no border. The view can only be read,
    and nothing may write `source` while it is in use.

    ```mlir
    %v = cg.padded_view %image low [0, 1, 1, 0]
        : memref<2x8x8x64xf16> to memref<2x10x10x64xf16>
    ```
  }];
  let arguments = (ins StaticShapeMemRefOf<[AnyFloat, AnySignlessInteger]>:$source,
                       DenseI64ArrayAttr:$low);
  let results = (outs StaticShapeMemRefOf<[AnyFloat, AnySignlessInteger]>:$result);
  let assemblyFormat = "$source `low` $low attr-dict `:` type($source) `to` type($result)";
  let extraClassDeclaration = [{
    ::mlir::Value getViewSource() { return getSource(); }
  }];
  let hasVerifier = 1;
}

#endif // CG_DIALECT_CGOPS_TD
