// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'func.func(cg-cuda-lower-bf16-mma)' | FileCheck %s

// CHECK-COUNT-6: llvm.bitcast %{{.+}} : vector<2xbf16> to i32
// CHECK: nvvm.mma.sync {{.*}}multiplicandAPtxType = #nvvm.mma_type<bf16>{{.*}}m = 16, n = 8, k = 16
// CHECK-NOT: nvgpu.mma.sync
func.func @main(%a: vector<4x2xbf16>, %b: vector<2x2xbf16>, %c: vector<2x2xf32>) -> vector<2x2xf32> {
  %d = nvgpu.mma.sync(%a, %b, %c) {mmaShape = [16, 8, 16]}
      : (vector<4x2xbf16>, vector<2x2xbf16>, vector<2x2xf32>) -> vector<2x2xf32>
  return %d : vector<2x2xf32>
}
