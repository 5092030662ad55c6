func.func @difference(%a: memref<40xf32>, %b: memref<40xf32>) {
  %c1 = arith.constant 1 : index
  %c40 = arith.constant 40 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %inside = arith.cmpi ult, %tx, %c40 : index
    scf.if %inside {
      %x = memref.load %a[%tx] : memref<40xf32>
      %y = memref.load %b[%tx] : memref<40xf32>
      %scale = arith.constant 0.3 : f32
      %scaled = arith.mulf %x, %scale : f32
      %d = arith.subf %scaled, %y : f32
      memref.store %d, %b[%tx] : memref<40xf32>
    }
    gpu.terminator
  }
  return
}
