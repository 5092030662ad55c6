// DEFINE: %{compile} = cg-opt %s --stop-after=cg-vulkan-convert-to-spirv -p
// RUN: %{compile} 'cg-vulkan{arch=rdna2}' | FileCheck %s --check-prefixes=CHECK,KEPT --implicit-check-not=spirv.mlir.selection
// RUN: %{compile} 'cg-vulkan{allow-flush=true}' | FileCheck %s --implicit-check-not=spirv.mlir.selection \
// RUN:   --implicit-check-not=Denorm
// RUN: %{compile} cg-vulkan | FileCheck %s --check-prefix=GUARDED

// CHECK: spirv.FMul {{.*}}no_contraction
// CHECK-NEXT: spirv.GL.Exp
// CHECK-NEXT: spirv.FDiv
// CHECK: "SignedZeroInfNanPreserve", 32
// CHECK-NEXT: "RoundingModeRTE", 32
// KEPT-NEXT: "DenormPreserve", 32
// GUARDED: spirv.FMul
// GUARDED: spirv.mlir.selection
// GUARDED: spirv.GL.Exp
func.func @main(%cell: memref<f32>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %x = memref.load %cell[] : memref<f32>
    %square = arith.mulf %x, %x : f32
    %power = math.exp %square fastmath<afn> : f32
    %quotient = arith.divf %power, %x fastmath<arcp> : f32
    memref.store %quotient, %cell[] : memref<f32>
    gpu.terminator
  }
  return
}
