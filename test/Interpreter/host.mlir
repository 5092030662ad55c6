// RUN: cg-opt %s --split-input-file --interpret | FileCheck %s

// Undefined values do no harm while nothing depends on them.
// CHECK: output 0: 3xi32=6 4 3{{$}}
// CHECK: output 1: i1=0{{$}}
func.func @dropped_padding() -> (tensor<3xi32>, i1) {
  %c0 = arith.constant 0 : index
  %divisors = arith.constant dense<[2, 3, 4]> : tensor<3xi32>
  %twelve = arith.constant dense<12> : vector<4xi32>
  %zero = arith.constant 0 : i32
  %padded = vector.transfer_read %divisors[%c0], %zero : tensor<3xi32>, vector<4xi32>
  %quotients = arith.divsi %twelve, %padded : vector<4xi32>
  %empty = tensor.empty() : tensor<3xi32>
  %result = vector.transfer_write %quotients, %empty[%c0] : vector<4xi32>, tensor<3xi32>
  %unset = ub.poison : i1
  %false = arith.constant false
  %guarded = arith.andi %false, %unset : i1
  return %result, %guarded : tensor<3xi32>, i1
}

// -----

// CHECK: output 0: 2xf32=7 7{{$}}
func.func @empty_slice_past_the_end(%t: tensor<4xf32>) -> vector<2xf32> {
  %c0 = arith.constant 0 : index
  %c9 = arith.constant 9 : index
  %pad = arith.constant 7.0 : f32
  %none = tensor.extract_slice %t[%c9] [%c0] [1] : tensor<4xf32> to tensor<?xf32>
  %v = vector.transfer_read %none[%c0], %pad : tensor<?xf32>, vector<2xf32>
  return %v : vector<2xf32>
}

// -----

// A tensor keeps the value that its buffer had.
// CHECK: output 0: 2xi32=1 1{{$}}
// CHECK: output 1: 2xi32=2 2{{$}}
func.func @snapshot() -> (tensor<2xi32>, memref<2xi32>) {
  %one = arith.constant 1 : i32
  %m = memref.alloc() : memref<2xi32>
  linalg.fill ins(%one : i32) outs(%m : memref<2xi32>)
  %before = bufferization.to_tensor %m restrict : memref<2xi32> to tensor<2xi32>
  %twice = arith.addi %before, %before : tensor<2xi32>
  bufferization.materialize_in_destination %twice in writable %m : (tensor<2xi32>, memref<2xi32>) -> ()
  return %before, %m : tensor<2xi32>, memref<2xi32>
}

// -----

// Views that overlap in a binding share memory.
// CHECK: output 0: 2xi32=5 5{{$}}
// CHECK: output 1: 2xi32=5 9{{$}}
func.func @overlapping_bindings(%a: memref<2xi32> {cg.access = #cg.access<write>}, %b: memref<2xi32> {cg.access = #cg.access<write>}) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  cg.binding %a set(0) binding(0) offset(%c0) alignment(4) : memref<2xi32>
  cg.binding %b set(0) binding(0) offset(%c4) alignment(4) : memref<2xi32>
  %five = arith.constant 5 : i32
  %nine = arith.constant 9 : i32
  linalg.fill ins(%nine : i32) outs(%b : memref<2xi32>)
  linalg.fill ins(%five : i32) outs(%a : memref<2xi32>)
  return
}

// -----

// CHECK: output 0: index=3{{$}}
// CHECK: output 1: 2x2xindex=[0 1][2 3]{{$}}
func.func @strided_argument(%m: memref<2x2xindex, strided<[1, 5], offset: 3>> {cg.access = #cg.access<write>}) -> index {
  affine.parallel (%i, %j) = (0, 0) to (2, 2) {
    %value = affine.linearize_index [%i, %j] by (2, 2) : index
    affine.store %value, %m[%i, %j] : memref<2x2xindex, strided<[1, 5], offset: 3>>
  }
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %m
      : memref<2x2xindex, strided<[1, 5], offset: 3>> -> memref<index>, index, index, index, index, index
  return %offset : index
}

// -----

// CHECK: output 0: index=10{{$}}
// CHECK: output 1: index=2{{$}}
// CHECK: output 2: index=1{{$}}
func.func @reductions_and_switches() -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %sum = scf.parallel (%i) = (%c0) to (%c5) step (%c1) init (%c0) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %total = arith.addi %a, %b : index
      scf.reduce.return %total : index
    }
  }
  %late = affine.parallel (%i) = (0) to (5) reduce ("addi") -> i32 {
    %isLate = affine.if affine_set<(i) : (i - 3 >= 0)>(%i) -> index {
      affine.yield %c1 : index
    } else {
      affine.yield %c0 : index
    }
    %term = arith.index_cast %isLate : index to i32
    affine.yield %term : i32
  }
  %count = arith.index_cast %late : i32 to index
  %chosen = scf.index_switch %count -> index
  case 5 { scf.yield %c5 : index }
  case 2 { scf.yield %c1 : index }
  default { scf.yield %c0 : index }
  return %sum, %count, %chosen : index, index, index
}

// -----

// CHECK: output 0: i32=120{{$}}
func.func private @factorial(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  cf.switch %n : i32, [default: ^recurse, 0: ^done(%one : i32)]
^done(%result: i32):
  return %result : i32
^recurse:
  %less = arith.subi %n, %one : i32
  %rest = call @factorial(%less) : (i32) -> i32
  %product = arith.muli %n, %rest : i32
  cf.br ^done(%product : i32)
}
func.func @recursion() -> i32 {
  %five = arith.constant 5 : i32
  %result = call @factorial(%five) : (i32) -> i32
  return %result : i32
}

// -----

// CHECK: output 0: 3x2xindex=[0 1][4 9][16 25]{{$}}
func.func @dynamic_shapes() -> tensor<?x?xindex> {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %squares = tensor.generate %c6 {
  ^bb0(%i: index):
    %square = arith.muli %i, %i : index
    tensor.yield %square : index
  } : tensor<?xindex>
  %shape = tensor.from_elements %c3, %c2 : tensor<2xindex>
  %result = tensor.reshape %squares(%shape) : (tensor<?xindex>, tensor<2xindex>) -> tensor<?x?xindex>
  return %result : tensor<?x?xindex>
}

// -----

// Converting by way of f64 would round the first to a tie, and then down.
// CHECK: output 0: i32=1585446913{{$}}
// CHECK: output 1: i16=15361{{$}}
func.func @rounding() -> (i32, i16) {
  %wide = arith.constant 0x4000004000000001 : i64
  %single = arith.sitofp %wide : i64 to f32
  %singleBits = arith.bitcast %single : f32 to i32
  %x = arith.constant 1.0001 : f32
  %half = arith.truncf %x upward : f32 to f16
  %halfBits = arith.bitcast %half : f16 to i16
  return %singleBits, %halfBits : i32, i16
}

// -----

// CHECK: output 0: 2x2xi32=[3 6][1 4]{{$}}
// CHECK: output 1: 2x3xi32=[3 2 1][6 5 4]{{$}}
func.func @gather_and_scatter() -> (tensor<2x2xi32>, tensor<2x3xi32>) {
  %all = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %from = arith.constant dense<[[2], [0]]> : tensor<2x1xindex>
  %to = arith.constant dense<[[0], [2]]> : tensor<2x1xindex>
  %columns = tensor.gather %all[%from] gather_dims([1]) : (tensor<2x3xi32>, tensor<2x1xindex>) -> tensor<2x2xi32>
  %swapped = tensor.scatter %columns into %all[%to] scatter_dims([1]) unique
      : (tensor<2x2xi32>, tensor<2x3xi32>, tensor<2x1xindex>) -> tensor<2x3xi32>
  return %columns, %swapped : tensor<2x2xi32>, tensor<2x3xi32>
}

// -----

// Every iteration needs the tensor from outside the loop.
// CHECK: output 0: 2xi32=4 7{{$}}
func.func @invariant_term() -> tensor<2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %start = arith.constant dense<1> : tensor<2xi32>
  %term = arith.constant dense<[1, 2]> : tensor<2xi32>
  %sum = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%start) -> tensor<2xi32> {
    scf.reduce(%term : tensor<2xi32>) {
    ^bb0(%a: tensor<2xi32>, %b: tensor<2xi32>):
      %both = arith.addi %a, %b : tensor<2xi32>
      scf.reduce.return %both : tensor<2xi32>
    }
  }
  return %sum : tensor<2xi32>
}
