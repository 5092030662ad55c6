// RUN: split-file --leading-lines %s %t
// RUN: for f in %t/*.mlir; do cg-opt $f -o %t.printed && cg-opt %t.printed | diff - %t.printed || exit 1; done

//--- unstated.mlir
// RUN: not cg-opt %t/unstated.mlir --cg-import-iree 2>&1 | FileCheck %s --check-prefix=BOTH
// BOTH: error: @ids depends on the size of its launch, which the IR does not state; give --workgroup-size=X,Y,Z and --workgroup-count=X,Y,Z
// RUN: not cg-opt %t/unstated.mlir --workgroup-size=0 2>&1 | FileCheck %s --check-prefix=FLAG
// FLAG: --workgroup-size=0: expected up to three positive numbers
// RUN: echo 'func.func @f() { return }' | cg-opt --workgroup-count=2 2>&1 | FileCheck %s --check-prefix=UNUSED
// UNUSED: warning: --workgroup-count has no effect
// The flags are written into the IR, so a later run needs none.
// RUN: cg-opt %t/unstated.mlir --workgroup-size=3 --workgroup-count=1,2,1 \
// RUN:   | cg-opt --interpret --input=2x3xindex=9 --expected-output=2x3xindex=0,1,2,1,2,3
// RUN: %{python} %{inputs}/check_resume.py %t/unstated.mlir --workgroup-size=3 --workgroup-count=1,2 \
// RUN:   -p 'cg-stage-import,cse'
func.func @ids() {
  %out = hal.interface.binding.subspan set(0) binding(0) type(storage_buffer) : memref<2x3xindex>
  %y = hal.interface.workgroup.id[1] upper_bound 2 : index
  %x = gpu.thread_id x
  %sum = arith.addi %x, %y : index
  memref.store %sum, %out[%y, %x] : memref<2x3xindex>
  return
}

//--- exported.mlir
// The export gives the workgroup size, and the grid from the workload.
// RUN: cg-opt %t/exported.mlir --interpret --constants=2 --input=2x3xindex=9 \
// RUN:   --expected-output=2x3xindex=2 2>&1 | FileCheck %s --check-prefix=VARIANT
// VARIANT: remark: of 2 variants, only @cuda is taken
hal.executable private @e {
  hal.executable.variant @vulkan, target = <"vulkan", "vulkan-spirv-fb"> {
    hal.executable.entry_point public @k layout(#hal.executable.layout<push_constants = 1, sets = []>) {workgroup_size = [1 : index]} {
    ^bb0(%w: index):
      hal.return %w, %w, %w : index, index, index
    }
    builtin.module { func.func @k() { return } }
  }
  hal.executable.variant public @cuda target(<"cuda", "cuda-nvptx-fb">) {
    hal.executable.export public @k ordinal(0) layout(#hal.pipeline.layout<constants = 1, bindings = []>)
        count(%device: !hal.device, %w: index) -> (index, index, index) {
      %c1 = arith.constant 1 : index
      hal.return %w, %c1, %c1 : index, index, index
    } attributes {workgroup_size = [3 : index, 1 : index, 1 : index]}
    builtin.module {
      func.func @k() {
        %0 = hal.interface.constant.load[0] : index
        %n = flow.dispatch.workload.ordinal %0, 0 : index
        %out = hal.interface.binding.subspan set(0) binding(0) type(storage_buffer) : memref<?x3xindex>{%n}
        %group = hal.interface.workgroup.id[0] : index
        %count = hal.interface.workgroup.count[0] : index
        %thread = gpu.thread_id x
        memref.store %count, %out[%group, %thread] : memref<?x3xindex>
        return
      }
    }
  }
}

//--- configured.mlir
// Without thread ids, the body runs once a workgroup.
// RUN: cg-opt %t/configured.mlir --interpret --input=2xindex=1 --expected-output=2xindex=65
func.func @k() {
  %out = hal.interface.binding.subspan set(0) binding(0) type(storage_buffer) : memref<2xindex>
  %group = hal.interface.workgroup.id[0] : index
  %size = hal.interface.workgroup.size[0] : index
  %old = memref.load %out[%group] : memref<2xindex>
  %new = arith.addi %old, %size : index
  memref.store %new, %out[%group] : memref<2xindex>
  return
}
iree_codegen.dispatch_config @k workgroup_size = [64, 1, 1] subgroup_size = 32 {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  iree_codegen.yield %c2, %c1, %c1 : index, index, index
}

//--- forall.mlir
// A loop over workgroups is right on any grid, and gets one tile for each.
// RUN: cg-opt %t/forall.mlir --cg-import-iree --canonicalize | FileCheck %s --check-prefix=FORALL
// FORALL: gpu.launch blocks({{.*}}) in (%{{.+}} = %c3{{.*}}, %{{.+}} = %c1
// RUN: cg-opt %t/forall.mlir --interpret --input=6xf32=1,2,3,4,5,6 --expected-output=6xf32=2,4,6,8,10,12
// RUN: cg-opt %t/forall.mlir --workgroup-count=2 -p cg-cuda --stop-after=cg-mark-noalias --interpret \
// RUN:   --input=6xf32=1,2,3,4,5,6 --expected-output=6xf32=2,4,6,8,10,12
func.func @k() {
  %in = hal.interface.binding.subspan set(0) binding(0) type(storage_buffer) : !flow.dispatch.tensor<readonly:6xf32>
  %out = hal.interface.binding.subspan set(0) binding(1) type(storage_buffer) : !flow.dispatch.tensor<writeonly:6xf32>
  %t = flow.dispatch.tensor.load %in, offsets = [0], sizes = [6], strides = [1] : !flow.dispatch.tensor<readonly:6xf32> -> tensor<6xf32>
  %e = tensor.empty() : tensor<6xf32>
  %r = scf.forall (%i) = (0) to (6) step (2) shared_outs(%o = %e) -> tensor<6xf32> {
    %a = tensor.extract_slice %t[%i] [2] [1] : tensor<6xf32> to tensor<2xf32>
    %b = tensor.extract_slice %o[%i] [2] [1] : tensor<6xf32> to tensor<2xf32>
    %c = linalg.add ins(%a, %a : tensor<2xf32>, tensor<2xf32>) outs(%b : tensor<2xf32>) -> tensor<2xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %c into %o[%i] [2] [1] : tensor<2xf32> into tensor<6xf32>
    }
  } {mapping = [#iree_codegen.workgroup_mapping<x>]}
  flow.dispatch.tensor.store %r, %out, offsets = [0], sizes = [6], strides = [1] : tensor<6xf32> -> !flow.dispatch.tensor<writeonly:6xf32>
  return
}
