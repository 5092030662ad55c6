func.func @f(%a: f32) -> f32 {
  %z = arith.constant 1.0 : f32
  %0 = arith.mulf %a, %z : f32
  %1 = math.exp %0 : f32
  %2 = math.exp %a : f32
  %3 = arith.addf %1, %2 : f32
  return %3 : f32
}
func.func @g(%a: f32) -> f32 {
  %0 = call @f(%a) : (f32) -> f32
  %1 = arith.subf %0, %a : f32
  return %1 : f32
}
