func.func @collectives(%a: memref<64xi32>, %parity: memref<i32>) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %x = memref.load %a[%tx] : memref<64xi32>
    %sum = gpu.all_reduce add %x uniform {} : (i32) -> i32
    memref.store %sum, %a[%tx] : memref<64xi32>
    %old = memref.generic_atomic_rmw %parity[] : memref<i32> {
    ^bb0(%current: i32):
      %next = arith.xori %current, %x : i32
      memref.atomic_yield %next : i32
    }
    gpu.terminator
  }
  return
}
