// RUN: cg-reduce %s -o - --repeat=1 %{test-plugin} --include=unnest \
// RUN:   -p 'builtin.module(builtin.module(gpu.module(func.func(test-fail{on=func.return}))))' \
// RUN:   | FileCheck %s

// CHECK: module {
// CHECK-NEXT: func.func @f
// CHECK: pipeline: "builtin.module(test-fail{on=func.return})"
module {
  module @outer {
    gpu.module @inner {
      func.func @f() { return }
    }
  }
}
