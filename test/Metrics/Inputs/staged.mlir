// Plain upstream IR. Each thread stages 16 bytes in shared memory, and sums
// elements of it in a loop.
module attributes {gpu.container_module} {
  func.func @staged(%in: memref<256xf32>, %out: memref<64xf32>, %n: index) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c64 = arith.constant 64 : index
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1)
               workgroup(%tile: memref<256xf32, #gpu.address_space<workgroup>>) {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %zero = arith.constant 0.0 : f32
      %start = arith.muli %tx, %c4 : index
      %piece = vector.load %in[%start] {alignment = 16} : memref<256xf32>, vector<4xf32>
      vector.store %piece, %tile[%start] : memref<256xf32, #gpu.address_space<workgroup>>, vector<4xf32>
      gpu.barrier
      %sum = scf.for %i = %c0 to %n step %c4 iter_args(%partial = %zero) -> f32 {
        %at = arith.xori %i, %tx : index
        %x = memref.load %tile[%at] : memref<256xf32, #gpu.address_space<workgroup>>
        %next = arith.addf %partial, %x : f32
        scf.yield %next : f32
      }
      memref.store %sum, %out[%tx] : memref<64xf32>
      gpu.terminator
    }
    return
  }
}
