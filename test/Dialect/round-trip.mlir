// RUN: cg-opt %s | cg-opt --canonicalize --cse | FileCheck %s

// CHECK: module attributes {cg.target = #cg.target<"sm_90">}
module attributes {cg.target = #cg.target<"sm_90">} {
  // A binding has no users, and still survives clean-ups.
  // CHECK-LABEL: func @binding
  // CHECK-SAME: {cg.access = #cg.access<read>}
  // CHECK: cg.binding %arg0 set(0) binding(1) offset(%c128) alignment(64) sizes(%arg1) : memref<?x17xf32>
  func.func @binding(%view: memref<?x17xf32> {cg.access = #cg.access<read>}, %n: index {cg.constant = 0}) {
    %c128 = arith.constant 128 : index
    cg.binding %view set(0) binding(1) offset(%c128) alignment(64) sizes(%n) : memref<?x17xf32>
    return
  }

  // CHECK-LABEL: func private @strategies
  // CHECK-SAME: #cg.strategy<tensor_core, tile = [128, 128, 64], threads = 128, stages = 3>
  // CHECK-SAME: #cg.strategy<general, tile = [], threads = 1>
  func.func private @strategies() attributes {
    a = #cg.strategy<tensor_core, tile = [128, 128, 64], threads = 128, stages = 3>,
    b = #cg.strategy<general, tile = [], threads = 1>}
}
