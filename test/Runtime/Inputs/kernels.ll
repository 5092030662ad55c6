; The kernels of kernels.mlir, which the test doubles know by name.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @scale(ptr %in, ptr %out, i64 %count, float %factor) {
  ret void
}

define amdgpu_kernel void @idle() {
  ret void
}
