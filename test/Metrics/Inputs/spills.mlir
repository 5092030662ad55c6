// A loop carries more values than each of 1024 threads has registers.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @hungry(%data: memref<?x272xf32>, %n: index) kernel
        attributes {known_block_size = array<i32: 1024, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %thread = gpu.thread_id x
      %first = vector.load %data[%thread, %c0] : memref<?x272xf32>, vector<272xf32>
      cf.br ^loop(%c0, %first : index, vector<272xf32>)
    ^loop(%i: index, %values: vector<272xf32>):
      %square = arith.mulf %values, %values : vector<272xf32>
      %next = arith.addi %i, %c1 : index
      %goes_on = arith.cmpi slt, %next, %n : index
      cf.cond_br %goes_on, ^loop(%next, %square : index, vector<272xf32>), ^end
    ^end:
      vector.store %square, %data[%thread, %c0] : memref<?x272xf32>, vector<272xf32>
      gpu.return
    }
  }
}
