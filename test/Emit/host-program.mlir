// RUN: cg-opt %s --emit=bundle -o %t.bundle
// DEFINE: %{run} = %{fake-cuda} cg-run %t.bundle

memref.global "private" constant @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
memref.global "private" constant @nibbles : memref<3xi4> = dense<[1, -2, 3]>
memref.global "private" constant @flags : memref<9xi1> = dense<true>
memref.global "private" constant @halves : memref<3xf16> = dense<0.5>
memref.global "private" constant @blob : memref<2xi16> = dense_resource<blob>

// RUN: %{run} --function=constants | FileCheck %s --check-prefix=CONSTANTS
// CONSTANTS: 3xi4=1 -2 3
// CONSTANTS: 9xi1=1 1 1 1 1 1 1 1 1
// CONSTANTS: 3xf16=0.5 0.5 0.5
// CONSTANTS: 2xi16=1 258
func.func @constants() -> (memref<3xi4>, memref<9xi1>, memref<3xf16>, memref<2xi16>) {
  %0 = memref.get_global @nibbles : memref<3xi4>
  %1 = memref.get_global @flags : memref<9xi1>
  %2 = memref.get_global @halves : memref<3xf16>
  %3 = memref.get_global @blob : memref<2xi16>
  return %0, %1, %2, %3 : memref<3xi4>, memref<9xi1>, memref<3xf16>, memref<2xi16>
}

// RUN: %{run} --function=views --input=2 | FileCheck %s --check-prefix=VIEWS
// VIEWS: 2xi32=3 6
// VIEWS: 2x3xi32=[1 3 5][2 4 6]
// VIEWS: 3xi32=4 5 6
// RUN: not %{run} --function=views --input=3 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// OUTSIDE: error: a view of 2xi32 reaches elements 3 to 6 of a buffer of 24 bytes
func.func @views(%column: index) -> (memref<2xi32, strided<[3], offset: ?>>,
                                     memref<2x3xi32, strided<[1, 2]>>, memref<3xi32>) {
  %table = memref.get_global @table : memref<2x3xi32>
  %0 = memref.subview %table[0, %column] [2, 1] [1, 1]
      : memref<2x3xi32> to memref<2xi32, strided<[3], offset: ?>>
  %flat = memref.collapse_shape %table [[0, 1]] : memref<2x3xi32> into memref<6xi32>
  %tall = memref.expand_shape %flat [[0, 1]] output_shape [3, 2]
      : memref<6xi32> into memref<3x2xi32>
  %1 = memref.transpose %tall (i, j) -> (j, i)
      : memref<3x2xi32> to memref<2x3xi32, strided<[1, 2]>>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %table
      : memref<2x3xi32> -> memref<i32>, index, index, index, index, index
  %row = memref.reinterpret_cast %base to offset: [%strides#0], sizes: [3], strides: [1]
      : memref<i32> to memref<3xi32, strided<[1], offset: ?>>
  %2 = memref.alloc() : memref<3xi32>
  memref.copy %row, %2 : memref<3xi32, strided<[1], offset: ?>> to memref<3xi32>
  return %0, %1, %2 : memref<2xi32, strided<[3], offset: ?>>,
                      memref<2x3xi32, strided<[1, 2]>>, memref<3xi32>
}

// RUN: %{run} --function=integers --input=-7 --input=100 --expected-output=-88 \
// RUN:   --expected-output=2 --expected-output=249 --expected-output=100 \
// RUN:   --expected-output=false --expected-output=3
func.func @integers(%a: i8, %b: i8) -> (i8, i8, index, i8, i1, index) {
  %product = arith.muli %a, %b : i8
  %0 = arith.addi %product, %b : i8
  %1 = arith.divui %a, %b : i8
  %2 = arith.index_castui %a : i8 to index
  %3 = arith.minui %a, %b : i8
  %4 = arith.cmpi sge, %a, %b : i8
  %signed = arith.index_cast %a : i8 to index
  %5 = affine.apply affine_map<(d0) -> (d0 mod 5)>(%signed)
  return %0, %1, %2, %3, %4, %5 : i8, i8, index, i8, i1, index
}

// RUN: %{run} --function=control --input=3xi32=4,-1,5 | FileCheck %s --check-prefix=CONTROL
// CONTROL: output 0: i32=9
// CONTROL: output 1: 3xi32=4 0 5
func.func @control(%data: memref<3xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %total = scf.for %i = %c0 to %c3 step %c1 iter_args(%sum = %zero) -> i32 {
    %value = memref.load %data[%i] : memref<3xi32>
    %negative = arith.cmpi slt, %value, %zero : i32
    %next = scf.if %negative -> i32 {
      memref.store %zero, %data[%i] : memref<3xi32>
      scf.yield %sum : i32
    } else {
      %more = arith.addi %sum, %value : i32
      scf.yield %more : i32
    }
    scf.yield %next : i32
  }
  return %total : i32
}

// The last of an odd number of packed elements shares its byte with one that stays.
// RUN: %{run} --function=odd_copy --input=6xi4=7 --expected-output=6xi4=1,-2,3,7,7,7
func.func @odd_copy(%data: memref<6xi4>) {
  %source = memref.get_global @nibbles : memref<3xi4>
  %target = memref.subview %data[0] [3] [1] : memref<6xi4> to memref<3xi4, strided<[1]>>
  memref.copy %source, %target : memref<3xi4> to memref<3xi4, strided<[1]>>
  return
}

// RUN: %{run} --function=unsigned --input=-1 --input=0x8000000000000000 \
// RUN:   --expected-output=2 --expected-output=0 --expected-output=450
func.func @unsigned(%max: i64, %half: i64) -> (i64, i64, i32) {
  %0 = arith.ceildivui %max, %half : i64
  %1 = arith.divui %half, %max : i64
  %low = arith.constant 100 : i8
  %high = arith.constant 250 : i8
  %step = arith.constant 50 : i8
  %zero = arith.constant 0 : i32
  %2 = scf.for unsigned %i = %low to %high step %step iter_args(%sum = %zero) -> i32 : i8 {
    %wide = arith.extui %i : i8 to i32
    %next = arith.addi %sum, %wide : i32
    scf.yield %next : i32
  }
  return %0, %1, %2 : i64, i64, i32
}

{-# dialect_resources: {builtin: {blob: "0x0200000001000201"}} #-}
