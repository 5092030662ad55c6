func.func @first(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %a = arith.addi %x, %zero : i32
  %b = arith.addi %x, %zero : i32
  %c = arith.subi %a, %b : i32
  return %c : i32
}

func.func @second(%out: memref<8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    %y = arith.mulf %x, %x : f32
    affine.store %y, %out[%i] : memref<8xf32>
  }
  return
}
