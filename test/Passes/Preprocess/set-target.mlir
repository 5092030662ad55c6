// RUN: cg-opt %s --split-input-file --mlir-print-local-scope \
// RUN:   -p 'cg-set-target{arch=sm_86}' | FileCheck %s
// RUN: not cg-opt %s -p 'cg-set-target{arch=sm_1}' 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// UNKNOWN: error: unknown arch 'sm_1'; expected one of sm_80, sm_86, sm_89, sm_90

// CHECK: module attributes {cg.target = #cg.target<"sm_86">} {
// CHECK-NEXT: func.func private @nested()
module attributes {cg.target = #cg.target<"sm_90">} {
  module @inner {
    func.func private @nested()
  }
}
