// The ops of self-checking tests. Both belong to host code.

#ifndef CG_DIALECT_CGCHECKOPS_TD
#define CG_DIALECT_CGCHECKOPS_TD

include "Dialect/CgBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Cg_OpaqueOp : Op<Cg_Dialect, "opaque", [
    Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "Returns its operand, and keeps folding from seeing that";
  let description = [{
    ```mlir
    %input = cg.opaque %constant : tensor<4xf32>
    ```
  }];
  let arguments = (ins AnyType:$input);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
}

def Cg_CheckOp : Op<Cg_Dialect, "check", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Compares a value with what it should be";
  let description = [{
    The operands are scalars, tensors or memrefs. Without tolerances their bits
    must be equal. With them, an element passes if it is the expected one `e`,
    or both are NaN, or `e` is finite and they differ by at most `atol + rtol *
    |e|`. After a failed check the function goes on, and the run fails.

    ```mlir
    cg.check %sum, %expected atol 1.0e-4 rtol 0.0
        : tensor<4xf32>, tensor<4xf32>
    ```
  }];
  let arguments = (ins AnyType:$actual, AnyType:$expected,
                       OptionalAttr<F64Attr>:$atol, OptionalAttr<F64Attr>:$rtol);
  let assemblyFormat = [{
    $actual `,` $expected (`atol` $atol^)? (`rtol` $rtol^)? attr-dict
    `:` type($actual) `,` type($expected)
  }];
  let hasVerifier = 1;
}

#endif // CG_DIALECT_CGCHECKOPS_TD
