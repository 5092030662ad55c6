// Vulkan has no exp of f64, so the pipeline computes it, to the last few bits.
// REQUIRES: vulkan-device
// RUN: %{python} %{inputs}/check_device.py %s 'cg-vulkan{arch=lavapipe}' vulkan --rtol=1e-15 --atol=1e-307 \
// RUN:   --input=12xf64=0,1,-1e-9,0.3465,-37.25,123.456,-700,709.7,709.9,-inf,inf,nan

func.func @exp(%x: tensor<12xf64>) -> tensor<12xf64> {
  %0 = math.exp %x : tensor<12xf64>
  return %0 : tensor<12xf64>
}
