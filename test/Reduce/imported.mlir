// Input that only the importer reads is reduced at its own level too.
// RUN: cg-reduce %s %{test-plugin} -p 'test-fail{on=hal.interface.workgroup.id}' -o - \
// RUN:   --exclude=drop-options | FileCheck %s

// CHECK: func.func @f() {
// CHECK-NEXT: hal.interface.workgroup.id
// CHECK-NEXT: return
func.func @dispatch() {
  %id = hal.interface.workgroup.id[0] : index
  %count = hal.interface.workgroup.count[0] : index
  %0 = arith.muli %id, %count : index
  return
}
