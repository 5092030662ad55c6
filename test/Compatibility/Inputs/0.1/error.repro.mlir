// RUN: cg-reduce --check %s
// RUN: not cg-opt --run-reproducer %s
// END.
// error in cg-select-strategy: the strategy has 7 tile sizes, but the kernel has 1 loops

#map = affine_map<(d0) -> (d0)>
module attributes {cg.target = #cg.target<"gfx942">} {
  func.func @f(%arg0: f16, %arg1: memref<1xf16>) {
    %c1 = arith.constant 1 : index
    gpu.launch blocks(%arg2, %arg3, %arg4) in (%arg8 = %c1, %arg9 = %c1, %arg10 = %c1) threads(%arg5, %arg6, %arg7) in (%arg11 = %c1, %arg12 = %c1, %arg13 = %c1) {
      %0 = tensor.empty() : tensor<1xf16>
      %1 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%0 : tensor<1xf16>) {
      ^bb0(%out: f16):
        linalg.yield %arg0 : f16
      } -> tensor<1xf16>
      bufferization.materialize_in_destination %1 in writable %arg1 : (tensor<1xf16>, memref<1xf16>) -> ()
      gpu.terminator
    }
    return
  }
}

{-#
  external_resources: {
    mlir_reproducer: {
      pipeline: "builtin.module(func.func(cg-select-strategy{tile={1,4,4,256,1,1,1024}}))",
      disable_threading: true,
      verify_each: true
    },
    cg: {
      digest: "767233ee101cfaac",
      format: "1",
      pass: "cg-select-strategy",
      signature: "the strategy has N tile sizes, but the kernel has N loops",
      symptom: "error",
      version: "cg-opt 0.1.0, MLIR 22.1.8"
    }
  }
#-}
