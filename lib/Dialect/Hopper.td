#ifndef CG_DIALECT_HOPPER_TD
#define CG_DIALECT_HOPPER_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/ViewLikeInterface.td"

def Hopper_Dialect : Dialect {
  let name = "cg_hopper";
  let cppNamespace = "::cg::hopper";
  let summary = "The copy engine, barriers and warpgroup products of sm_90";
  let description = [{
    Operands travel in *blocks* of 64x64 elements of 16 bits. In shared memory a
    block starts at a multiple of 1024 bytes, and each of its rows is swizzled:
    chunk `c` of 16 bytes of row `r` lies at chunk `c ^ (r % 8)`.

    A barrier is an i64 in shared memory. A phase of it ends when all its
    arrivals have come, and all the bytes that they announced.
  }];
}

class Hopper_Op<string mnemonic, list<Trait> traits = []>
    : Op<Hopper_Dialect, mnemonic, traits>;

defvar Barriers = MemRefRankOf<[I64], [1]>;
defvar Blocks = MemRefRankOf<[F16, BF16], [1]>;

def Hopper_TensorMapOp : Hopper_Op<"tensor_map", [
    Pure, ViewLikeOpInterface, AllTypesMatch<["source", "result"]>]> {
  let summary = "Describes a buffer to the copy engine, on the host";
  let description = [{
    Only `load_block` can read the result. A block takes `box[d]` elements along
    dimension `d`, `steps[d]` apart: its 64 columns along the last dimension, and
    its 64 rows along the others. The buffer must be aligned to 16 bytes, and so
    must its strides.
  }];
  let arguments = (ins StaticShapeMemRefOf<[F16, BF16]>:$source,
                       DenseI64ArrayAttr:$box, DenseI64ArrayAttr:$steps);
  let results = (outs StaticShapeMemRefOf<[F16, BF16]>:$result);
  let assemblyFormat = "$source `box` $box `steps` $steps attr-dict `:` type($source)";
  let extraClassDeclaration = [{
    ::mlir::Value getViewSource() { return getSource(); }
  }];
  let hasVerifier = 1;
}

def Hopper_InitBarrierOp : Hopper_Op<"init_barrier"> {
  let summary = "Sets how many arrivals end each phase of a barrier";
  let arguments = (ins Arg<Barriers, "", [MemWrite]>:$barriers, Index:$barrier,
                       ConfinedAttr<I64Attr, [IntPositive, IntMaxValue<1024>]>:$count);
  let assemblyFormat = "$barriers `[` $barrier `]` `count` `(` $count `)` attr-dict `:` type($barriers)";
}

def Hopper_ArriveOp : Hopper_Op<"arrive"> {
  let summary = "Arrives at a barrier, and announces the bytes of copies to come";
  let arguments = (ins Arg<Barriers, "", [MemRead, MemWrite]>:$barriers, Index:$barrier,
                       DefaultValuedAttr<ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<1048575>]>, "0">:$bytes);
  let assemblyFormat = "$barriers `[` $barrier `]` (`bytes` `(` $bytes^ `)`)? attr-dict `:` type($barriers)";
}

def Hopper_WaitOp : Hopper_Op<"wait", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits for the end of a phase of a barrier";
  let description = [{
    Only the lowest bit of `phase` counts. Phases are numbered from 0, and a wait
    for phase -1 of a new barrier does not wait.
  }];
  let arguments = (ins Barriers:$barriers, Index:$barrier, Index:$phase);
  let assemblyFormat = "$barriers `[` $barrier `]` `phase` `(` $phase `)` attr-dict `:` type($barriers)";
}

def Hopper_LoadBlockOp : Hopper_Op<"load_block", [AllElementTypesMatch<["map", "blocks"]>]> {
  let summary = "Starts a copy of one block to shared memory";
  let description = [{
    Elements outside the buffer, on either side, arrive as zeros. The bytes count
    toward the barrier's phase. `box` and `steps` repeat those of the tensor map.
    The last index must be a multiple of 8.
  }];
  let arguments = (ins Arg<StaticShapeMemRefOf<[F16, BF16]>, "", [MemRead]>:$map,
                       Variadic<Index>:$indices,
                       DenseI64ArrayAttr:$box, DenseI64ArrayAttr:$steps,
                       Arg<Blocks, "", [MemWrite]>:$blocks, Index:$start,
                       Arg<Barriers, "", [MemRead, MemWrite]>:$barriers, Index:$barrier);
  let assemblyFormat = [{
    $map `[` $indices `]` `box` $box `steps` $steps `to` $blocks `[` $start `]`
    `signal` $barriers `[` $barrier `]` attr-dict
    `:` type($map) `,` type($blocks) `,` type($barriers)
  }];
  let hasVerifier = 1;
}

def Hopper_MultiplyOp : Hopper_Op<"multiply", [
    AllTypesMatch<["sums", "result"]>, AllElementTypesMatch<["lhs", "rhs"]>]> {
  let summary = "Adds a 64 x N x 64 product to the sums of a warpgroup";
  let description = [{
    The 128 threads of a warpgroup run it together. `lhs` is one block, and `rhs`
    N / 64 adjacent ones. The columns of an operand's blocks run along k, or their
    rows if it is transposed. Each thread holds N / 2 sums, as `wgmma` lays them
    out. The op returns when the operands have been read.
  }];
  let arguments = (ins Arg<Blocks, "", [MemRead]>:$lhs, Index:$lhs_start,
                       Arg<Blocks, "", [MemRead]>:$rhs, Index:$rhs_start,
                       FixedVectorOfLengthAndType<[32, 64, 96, 128], [F32]>:$sums,
                       UnitAttr:$transpose_lhs, UnitAttr:$transpose_rhs);
  let results = (outs FixedVectorOfLengthAndType<[32, 64, 96, 128], [F32]>:$result);
  let assemblyFormat = [{
    $lhs `[` $lhs_start `]` `,` $rhs `[` $rhs_start `]` `,` $sums attr-dict
    `:` type($lhs) `,` type($rhs) `,` type($sums)
  }];
}

#endif // CG_DIALECT_HOPPER_TD
