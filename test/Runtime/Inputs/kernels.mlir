// Host programs around the kernels of the driver's test double.
module attributes {gpu.container_module} {
  gpu.binary @m [
    #gpu.object<#nvvm.target<chip = "sm_80">, assembly = ".entry scale(.param a, .param b, .param n, .param f) .entry idle()">,
    #gpu.object<#nvvm.target<chip = "sm_80">, bin = "cubin">]
  gpu.binary @foreign [
    #gpu.object<#nvvm.target<chip = "sm_80">, assembly = ".entry idle()">,
    #gpu.object<#nvvm.target<chip = "sm_80">, bin = "cubin for another GPU">]
  gpu.binary @broken [
    #gpu.object<#nvvm.target<chip = "sm_80">, assembly = ".entry idle() bad instruction">,
    #gpu.object<#nvvm.target<chip = "sm_80">, bin = "cubin for another GPU">]

  func.func private @scale(%in: memref<?xf32>, %out: memref<?xf32>, %n: index, %by: f32) {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %grid = affine.apply affine_map<()[s0] -> (s0 ceildiv 32)>()[%n]
    gpu.launch_func @m::@scale blocks in (%grid, %c1, %c1) threads in (%c32, %c1, %c1)
        args(%in : memref<?xf32>, %out : memref<?xf32>, %n : index, %by : f32)
    return
  }

  // 2 * by * in, through a temporary.
  func.func @twice(%in: memref<?xf32> {cg.access = #cg.access<read>}, %by: f32) -> memref<?xf32> {
    %c0 = arith.constant 0 : index
    %two = arith.constant 2.0 : f32
    %n = memref.dim %in, %c0 : memref<?xf32>
    %temporary = memref.alloc(%n) : memref<?xf32>
    %out = memref.alloc(%n) : memref<?xf32>
    call @scale(%in, %temporary, %n, %two) : (memref<?xf32>, memref<?xf32>, index, f32) -> ()
    call @scale(%temporary, %out, %n, %by) : (memref<?xf32>, memref<?xf32>, index, f32) -> ()
    memref.dealloc %temporary : memref<?xf32>
    return %out : memref<?xf32>
  }

  // Triples `count` elements between two views of `size` elements of a binding.
  func.func @views(%in: memref<?xf32> {cg.access = #cg.access<read>},
                   %out: memref<?xf32> {cg.access = #cg.access<write>},
                   %from: index {cg.constant = 0}, %to: index {cg.constant = 1},
                   %size: i32 {cg.constant = 2}, %count: index {cg.constant = 3}) {
    %three = arith.constant 3.0 : f32
    %limit = arith.constant 100 : i32
    %small = arith.cmpi ule, %size, %limit : i32
    cf.assert %small, "the size is at most 100"
    %n = arith.index_castui %size : i32 to index
    cg.binding %in set(0) binding(0) offset(%from) alignment(64) sizes(%n) : memref<?xf32>
    cg.binding %out set(0) binding(0) offset(%to) alignment(64) sizes(%n) : memref<?xf32>
    call @scale(%in, %out, %count, %three) : (memref<?xf32>, memref<?xf32>, index, f32) -> ()
    return
  }

  func.func @sized(%groups: index, %x: index, %y: index, %shared: i32) {
    %c1 = arith.constant 1 : index
    gpu.launch_func @m::@idle blocks in (%c1, %groups, %c1) threads in (%x, %y, %c1)
        dynamic_shared_memory_size %shared
    return
  }

  func.func @fallback() {
    %c1 = arith.constant 1 : index
    gpu.launch_func @foreign::@idle blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    return
  }

  func.func @unloadable() {
    %c1 = arith.constant 1 : index
    gpu.launch_func @broken::@idle blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    return
  }
}
