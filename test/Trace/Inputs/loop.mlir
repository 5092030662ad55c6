func.func @fill(%buffer: memref<8xf32>, %value: f32) {
  affine.for %i = 0 to 8 {
    affine.store %value, %buffer[%i] : memref<8xf32>
  }
  return
}
