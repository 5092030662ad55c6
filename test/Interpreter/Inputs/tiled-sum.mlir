// Each workgroup sums 100 numbers: strided partial sums, then a tree in shared memory.
func.func @sum(%in: memref<3x100xf32> {cg.access = #cg.access<read>},
               %out: memref<3xf32> {cg.access = #cg.access<write>}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c64 = arith.constant 64 : index
  %length = arith.constant 100 : index
  %zero = arith.constant 0.0 : f32
  gpu.launch blocks(%row, %by, %bz) in (%gx = %c3, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %partial = memref.alloc() : memref<64xf32, #gpu.address_space<workgroup>>
    memref.store %zero, %partial[%t] : memref<64xf32, #gpu.address_space<workgroup>> // FILL
    scf.for %i = %t to %length step %c64 {
      %x = memref.load %in[%row, %i] : memref<3x100xf32>
      %before = memref.load %partial[%t] : memref<64xf32, #gpu.address_space<workgroup>>
      %after = arith.addf %before, %x : f32
      memref.store %after, %partial[%t] : memref<64xf32, #gpu.address_space<workgroup>>
    }
    %c6 = arith.constant 6 : index
    scf.for %level = %c0 to %c6 step %c1 {
      %width = arith.shrui %c64, %level : index
      %half = arith.shrui %width, %c1 : index
      %isActive = arith.cmpi ult, %t, %half : index
      gpu.barrier // BARRIER
      scf.if %isActive { // ACTIVE
        %other = arith.addi %t, %half : index
        %a = memref.load %partial[%t] : memref<64xf32, #gpu.address_space<workgroup>>
        %b = memref.load %partial[%other] : memref<64xf32, #gpu.address_space<workgroup>>
        %sum = arith.addf %a, %b : f32
        memref.store %sum, %partial[%t] : memref<64xf32, #gpu.address_space<workgroup>>
      }
    }
    %isFirst = arith.cmpi eq, %t, %c0 : index
    scf.if %isFirst {
      %total = memref.load %partial[%c0] : memref<64xf32, #gpu.address_space<workgroup>>
      memref.store %total, %out[%row] : memref<3xf32>
    }
    gpu.terminator
  }
  return
}
