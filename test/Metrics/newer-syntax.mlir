// cg_unread: nvvm.mma.sync
// As in an IREE log: an op of a newer syntax still counts as what it is, and
// shared memory whose size the IR does not state is not taken for none.

// RUN: cg-opt %s --metrics=matrix-ops,shared-bytes --json=%t.json
// RUN: %{python} -m json.tool --compact --sort-keys %t.json | FileCheck %s
// CHECK: "final":{"dispatch":{"matrix-ops":1,"shared-bytes":null}}
module {
  llvm.mlir.global external @dynamic() {addr_space = 3 : i32} : !llvm.array<0 x i8>
  llvm.func @dispatch(%arg0: f32) {
    %0 = llvm.mlir.addressof @dynamic : !llvm.ptr<3>
    %1 = nvvm.mma.sync in_a_new_way[%arg0] : f32
    llvm.return
  }
}
