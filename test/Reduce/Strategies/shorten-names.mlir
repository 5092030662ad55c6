// DEFINE: %{reduce} = cg-reduce %s -o - --repeat=1 --include=shorten-names --test="grep -qE '^[^/]*(@important)'"
// RUN: %{reduce} | FileCheck %s
// RUN: %if mlir-opt-16 %{ %{reduce} --tool=mlir-opt-16 | FileCheck %s %}

// CHECK: gpu.module @m
// CHECK: gpu.func @f
// CHECK: func.func @important
// CHECK: gpu.launch_func @m::@f
module attributes {gpu.container_module} {
  gpu.module @dispatch_module {
    gpu.func @dispatch_kernel() kernel { gpu.return }
  }
  func.func @important(%n: index) {
    gpu.launch_func @dispatch_module::@dispatch_kernel blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
}
