// RUN: cg-opt %s --interpret --function=one_kernel --sample=2 | FileCheck %s --check-prefix=ENDS
// ENDS: sampled: 2 of 20 workgroups ran, and decide 2 of 20 output elements
// ENDS: output 0: 4x5xindex=[1 ? ? ? ?][? ? ? ? ?][? ? ? ? ?][? ? ? ? 1]

// The corners come first, and the seed picks the rest.
// RUN: cg-opt %s --interpret --function=one_kernel --sample --seed=1 > %t.1
// RUN: cg-opt %s --interpret --function=one_kernel --sample --seed=2 > %t.2
// RUN: cg-opt %s --interpret --function=one_kernel --sample --seed=1 --interpret-jobs=1 | cmp - %t.1
// RUN: not cmp -s %t.1 %t.2
// RUN: FileCheck %s --check-prefix=CORNERS < %t.1
// CORNERS: sampled: 8 of 20
// CORNERS: [1 {{. . .}} 1][{{.*}}][1 {{. . .}} 1]

// Only what the sample wrote is compared.
// RUN: cg-opt %s --interpret --function=one_kernel --sample --expected-output=4x5xindex=1 | FileCheck %s --check-prefix=MATCH
// MATCH: output 0 matches
// RUN: not cg-opt %s --interpret --function=one_kernel --sample --expected-output=4x5xindex=2 2>&1 | FileCheck %s --check-prefix=MISMATCH
// MISMATCH: output 0 does not match: 8 of

// A sample that is the whole grid is not called one.
// RUN: cg-opt %s --interpret --function=one_kernel --sample=20 | FileCheck %s --check-prefix=WHOLE --implicit-check-not=sampled
// WHOLE: [1 1 1 1 1][1 1 1 1 1]

// Where a kernel needs more than an earlier one's sample, the earlier one runs whole.
// RUN: cg-opt %s --interpret --function=two_kernels --sample=2 | FileCheck %s --check-prefix=CHAIN
// CHAIN: sampled: 22 of 24 workgroups ran
// CHAIN: output 0: 4xindex=5 ? ? 5

// RUN: not cg-opt %s --interpret --sample=0 2>&1 | FileCheck %s --check-prefix=ZERO
// ZERO: error: --sample takes a positive number of workgroups
// RUN: not cg-opt %s --interpret --sample --unchecked 2>&1 | FileCheck %s --check-prefix=UNCHECKED
// UNCHECKED: error: --sample needs the checks

func.func @one_kernel() -> memref<4x5xindex> {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %ones = memref.alloc() : memref<4x5xindex>
  gpu.launch blocks(%x, %y, %z) in (%gx = %c5, %gy = %c4, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %c1, %ones[%y, %x] : memref<4x5xindex>
    gpu.terminator
  }
  return %ones : memref<4x5xindex>
}

func.func @two_kernels() -> memref<4xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %ones = call @one_kernel() : () -> memref<4x5xindex>
  %sums = memref.alloc() : memref<4xindex>
  gpu.launch blocks(%x, %y, %z) in (%gx = %c4, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %row = vector.load %ones[%x, %c0] : memref<4x5xindex>, vector<5xindex>
    %sum = vector.reduction <add>, %row : vector<5xindex> into index
    memref.store %sum, %sums[%x] : memref<4xindex>
    gpu.terminator
  }
  return %sums : memref<4xindex>
}
