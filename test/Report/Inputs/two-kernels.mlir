// The first function has a dead op, whose removal renumbers the rest, and an
// addition of zero, whose removal changes an operand. No pass changes the second.
func.func @edited(%x: i32, %y: i32, %out: memref<i32>) -> i32 {
  %zero = arith.constant 0 : i32
  %dead = arith.divui %x, %y : i32
  %a = arith.muli %x, %y : i32
  %b = arith.xori %a, %x : i32
  %c = arith.andi %b, %a : i32
  %d = arith.ori %c, %b : i32
  %same = arith.addi %d, %zero : i32
  memref.store %same, %out[] : memref<i32>
  return %d : i32
}

func.func @untouched(%x: f32) -> f32 {
  %y = math.exp %x : f32
  return %y : f32
}
