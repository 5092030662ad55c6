func.func private @log(f32)

func.func @before(%data: memref<128x64xf32>, %x: f32) {
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 64 {
      %0 = affine.load %data[%i, %j] : memref<128x64xf32>
      %1 = arith.addf %0, %x : f32
      affine.store %1, %data[%i, %j] : memref<128x64xf32>
    }
  }
  return
}

func.func @culprit(%data: memref<256xf32>, %x: f32, %p: i1) -> f32 {
  %sum = affine.for %i = 0 to 256 iter_args(%partial = %x) -> f32 {
    %0 = affine.load %data[%i] : memref<256xf32>
    %1 = scf.if %p -> f32 {
      %2 = math.exp %0 : f32
      scf.yield %2 : f32
    } else {
      func.call @log(%0) : (f32) -> ()
      scf.yield %x : f32
    }
    %3 = arith.mulf %1, %partial : f32
    affine.yield %3 : f32
  }
  return %sum : f32
}
