// A workgroup of 5x3 threads gets idle ones, which follow the others to each barrier and do nothing else.

// RUN: cg-opt %s -p 'cg-vulkan{arch=nvidia}' --stop-after=cg-vulkan-convert-to-spirv \
// RUN:   | FileCheck %s --implicit-check-not='"LocalInvocationId"'
// CHECK-DAG: built_in("SubgroupId")
// CHECK-DAG: built_in("SubgroupLocalInvocationId")
// CHECK: "LocalSize", 32, 1, 1

// Each round adds the next thread's value, and then sums over clusters of four.
// DEFINE: %{data} = --input=1xindex=2 --input=3x5xi32=0,1,2,3,4,5,6,7,8,9,10,11,12,13,14 --input=1xi32=0 \
// DEFINE:   --expected-output=1xindex=2 \
// DEFINE:   --expected-output=3x5xi32=160,160,160,160,416,416,416,416,626,626,626,626,346,346,346 \
// DEFINE:   --expected-output=1xi32=30
// RUN: cg-opt %s -p 'cg-vulkan{arch=rdna2}' --stop-after=cg-vulkan-emulate-i64 --interpret %{data}
// RUN: %if vulkan-device %{ for arch in generic lavapipe; do \
// RUN:   cg-opt %s -p "cg-vulkan{arch=$arch}" --emit=bundle -o %t.bundle && cg-run %t.bundle %{data} || exit 1; done %}

func.func @main(%rounds: memref<1xindex>, %values: memref<3x5xi32>, %visits: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %c15 = arith.constant 15 : index
  %one = arith.constant 1 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c5, %sy = %c3, %sz = %c1)
             workgroup(%shared: memref<15xi32, #gpu.address_space<workgroup>>) {
    %start = arith.muli %ty, %sx : index
    %own = arith.addi %start, %tx : index
    %after = arith.addi %own, %c1 : index
    %next = arith.remui %after, %c15 : index
    %count = memref.load %rounds[%c0] : memref<1xindex>
    %first = memref.load %values[%ty, %tx] : memref<3x5xi32>
    %last = scf.for %round = %c0 to %count step %c1 iter_args(%value = %first) -> i32 {
      memref.store %value, %shared[%own] : memref<15xi32, #gpu.address_space<workgroup>>
      gpu.barrier
      %theirs = memref.load %shared[%next] : memref<15xi32, #gpu.address_space<workgroup>>
      gpu.barrier
      %both = arith.addi %value, %theirs : i32
      %sum = gpu.subgroup_reduce add %both cluster(size = 4) : (i32) -> i32
      %old = memref.atomic_rmw addi %one, %visits[%c0] : (i32, memref<1xi32>) -> i32
      scf.yield %sum : i32
    }
    memref.store %last, %values[%ty, %tx] : memref<3x5xi32>
    gpu.terminator
  }
  return
}
