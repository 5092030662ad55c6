// RUN: cg-opt %s -p 'func.func(cg-prevent-unsound-folds,canonicalize)' | FileCheck %s

// A position past 2^31 changes on its way through an i32.
// CHECK-LABEL: @positions
// CHECK: linalg.generic
// CHECK: arith.trunci {{.+}} to i32
// CHECK: linalg.generic
// CHECK: %[[SMALL:.+]] = linalg.index
// CHECK-NEXT: linalg.yield %[[SMALL]]
#all = {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
func.func @positions(%any: memref<?xindex>, %small: memref<8xindex>) {
  linalg.generic #all outs(%any : memref<?xindex>) {
  ^bb0(%old: index):
    %i = linalg.index 0 : index
    %narrow = arith.index_cast %i : index to i32
    %back = arith.index_cast %narrow : i32 to index
    linalg.yield %back : index
  }
  linalg.generic #all outs(%small : memref<8xindex>) {
  ^bb0(%old: index):
    %i = linalg.index 0 : index
    %narrow = arith.index_cast %i : index to i32
    %back = arith.index_cast %narrow : i32 to index
    linalg.yield %back : index
  }
  return
}
