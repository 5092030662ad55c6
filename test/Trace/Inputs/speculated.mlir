// Only thread 0 touches the first element of %shared, but LLVM has all threads load it.
!shared = memref<32xi32, #gpu.address_space<workgroup>>
func.func @speculated(%a: memref<32xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1)
      workgroup(%shared : !shared) {
    %x = memref.load %a[%tx] : memref<32xi32>
    memref.store %x, %shared[%tx] : !shared
    %first = arith.cmpi eq, %tx, %c0 : index
    %y = scf.if %first -> i32 {
      %own = memref.load %shared[%c0] : !shared
      scf.yield %own : i32
    } else {
      %seven = arith.constant 7 : i32
      scf.yield %seven : i32
    }
    memref.store %y, %a[%tx] : memref<32xi32>
    gpu.terminator
  }
  return
}
