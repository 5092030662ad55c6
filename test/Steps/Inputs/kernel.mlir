func.func @scale(%data: memref<64xf32>, %factor: f32) {
  %one = arith.constant 1 : index
  %size = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one)
             threads(%tx, %ty, %tz) in (%sx = %size, %sy = %one, %sz = %one) {
    %old = memref.load %data[%tx] : memref<64xf32>
    %new = arith.mulf %old, %factor : f32
    memref.store %new, %data[%tx] : memref<64xf32>
    gpu.terminator
  }
  return
}
