// A recurrence through memory that both the interpreter and mlir-runner can run.
func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = arith.constant 4096 : index
  %half = arith.constant 0.5 : f32
  %data = memref.alloc() : memref<4096xf32>
  scf.for %i = %c0 to %size step %c1 {
    memref.store %half, %data[%i] : memref<4096xf32>
  }
  scf.for %round = %c0 to %size step %c1 {
    %last = scf.for %i = %c0 to %size step %c1 iter_args(%carry = %half) -> f32 {
      %x = memref.load %data[%i] : memref<4096xf32>
      %sum = arith.addf %x, %carry : f32
      %mean = arith.mulf %sum, %half : f32
      memref.store %mean, %data[%i] : memref<4096xf32>
      scf.yield %mean : f32
    }
  }
  %result = memref.load %data[%c1] : memref<4096xf32>
  return %result : f32
}
