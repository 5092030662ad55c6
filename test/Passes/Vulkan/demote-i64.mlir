// RUN: cg-opt %s -p 'cg-set-target{arch=nvidia},func.func(cg-vulkan-demote-i64)' | FileCheck %s
// RUN: not cg-opt %s -p 'cg-set-target{arch=generic},func.func(cg-vulkan-demote-i64)' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=GENERIC

// CHECK-LABEL: @main
func.func @main(%small: i32, %wide: i64, %words: memref<i32>, %longs: memref<i64>, %index: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %other = memref.load %words[] : memref<i32>
    %id = arith.extsi %other : i32 to i64
    %extended = arith.extsi %small : i32 to i64
    // CHECK: %[[MOST:.*]] = arith.maxsi %{{.*}}, %arg0 : i32
    // CHECK: %[[WIDE:.*]] = arith.extsi %[[MOST]] : i32 to i64
    %most = arith.maxsi %id, %extended : i64
    // Only the low half of this product is used.
    // CHECK: %[[LOW:.*]] = arith.muli %[[MOST]], %{{.*}} : i32
    // CHECK: memref.store %[[LOW]]
    %product = arith.muli %most, %wide overflow<nsw> : i64
    %low = arith.trunci %product : i64 to i32
    memref.store %low, %words[] : memref<i32>
    // This one may need all its bits.
    // CHECK: %[[SQUARE:.*]] = arith.muli %[[WIDE]], %[[WIDE]] : i64
    %square = arith.muli %most, %most : i64
    memref.store %square, %longs[] : memref<i64>
    // GENERIC: [[@LINE+1]]:{{[0-9]+}}: error: cannot demote the i64 constant 5000000000: it does not fit in i32
    %large = arith.constant 5000000000 : i64
    // CHECK: arith.minsi %[[WIDE]], %c5000000000_i64 : i64
    // GENERIC: [[@LINE+1]]:{{[0-9]+}}: note: used here by 'arith.minsi'
    %least = arith.minsi %most, %large : i64
    memref.store %least, %longs[] : memref<i64>
    // An index may need them too.
    // CHECK: arith.maxsi %{{.*}} : i64
    %position = arith.index_cast %index : index to i64
    %later = arith.maxsi %position, %extended : i64
    memref.store %later, %longs[] : memref<i64>
    gpu.terminator
  }
  return
}
