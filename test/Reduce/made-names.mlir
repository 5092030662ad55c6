// The diagnostic names a function that an earlier step makes. It is the same one
// once the input has moved past that step.
// RUN: cg-reduce %s %{test-plugin} --include=move-input -o - \
// RUN:   -p 'gpu-kernel-outlining,test-fail{how=wordy-error on=math.exp}' | FileCheck %s

// CHECK: in 'host_kernel'
// CHECK: pipeline: "builtin.module(test-fail{
func.func @host(%n: index, %x: vector<4xf32>) {
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n)
             threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
    %0 = math.exp %x : vector<4xf32>
    gpu.terminator
  }
  return
}
