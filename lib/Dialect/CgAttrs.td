#ifndef CG_DIALECT_CGATTRS_TD
#define CG_DIALECT_CGATTRS_TD

include "Dialect/CgBase.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

def Cg_Access : I32Enum<"Access", "how a function uses a buffer argument", [
    I32EnumCase<"Read", 1, "read">,
    I32EnumCase<"Write", 2, "write">,
    I32EnumCase<"ReadWrite", 3, "read_write">]> {
  let cppNamespace = "::cg";
}

def Cg_AccessAttr : EnumAttr<Cg_Dialect, Cg_Access, "access"> {
  let description = [{
    A memref argument is an input unless it is `write`, and an output unless it
    is `read`. Without the attribute it is both.
  }];
  let assemblyFormat = "`<` $value `>`";
}

def Cg_TargetAttr : AttrDef<Cg_Dialect, "Target"> {
  let mnemonic = "target";
  let summary = "The GPU to compile for, by its name in the target table";
  let parameters = (ins StringRefParameter<>:$arch);
  let assemblyFormat = "`<` $arch `>`";
  let genVerifyDecl = 1;
}

def Cg_StrategyKind : I32Enum<"StrategyKind", "kind of strategy", [
    I32EnumCase<"General", 0, "general">,
    I32EnumCase<"Elementwise", 1, "elementwise">,
    I32EnumCase<"Reduction", 2, "reduction">,
    I32EnumCase<"RegisterTiled", 3, "register_tiled">,
    I32EnumCase<"TensorCore", 4, "tensor_core">]> {
  let cppNamespace = "::cg";
}

def Cg_StrategyAttr : AttrDef<Cg_Dialect, "Strategy"> {
  let mnemonic = "strategy";
  let summary = "How to compile one kernel";
  let description = [{
    `tile` has one entry for each loop of the kernel's root op: the extent that
    a workgroup covers of a parallel loop, or the step of a reduction loop. 0
    leaves a loop whole. `threads` is the workgroup size, and `stages` the
    number of operand tiles that a contraction keeps in shared memory.

    ```mlir
    #cg.strategy<tensor_core, tile = [128, 128, 64], threads = 128, stages = 3>
    ```
  }];
  let parameters = (ins EnumParameter<Cg_StrategyKind>:$kind,
                        OptionalArrayRefParameter<"int64_t">:$tile,
                        "int64_t":$threads,
                        DefaultValuedParameter<"int64_t", "1">:$stages);
  let assemblyFormat = [{
    `<` $kind `,` `tile` `=` `[` (`]`) : ($tile^ `]`)? `,` `threads` `=` $threads
    (`,` `stages` `=` $stages^)? `>`
  }];
  let genVerifyDecl = 1;
}

#endif // CG_DIALECT_CGATTRS_TD
