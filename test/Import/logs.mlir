// DEFINE: %{log} = cg-opt --from-log=%S/Inputs/messy.log
// RUN: %{log} --list-steps 2> %t.notes | FileCheck %s --check-prefix=LIST --match-full-lines
// LIST: 1 Inliner,0 Inliner
// LIST-NEXT: 2 cse,0 func.func(cse)
// LIST-NEXT: 3 canonicalize,0 func.func(canonicalize)
// LIST-NEXT: 4 Sweep,0 hal.executable(Sweep)
// LIST-NEXT: 5 tile,0 func.func(tile{a=1 b=true})
// LIST-NEXT: 6 lower,0 func.func(lower)
// LIST-NEXT: 7 cse,1 func.func(cse)
// RUN: FileCheck %s --check-prefix=NOTES < %t.notes
// NOTES: step 6 (lower) failed
// NOTES: the log is cut off inside its last dump

// RUN: %{log} --stop-before=2 | cg-opt --mlir-print-debuginfo | FileCheck %s --check-prefix=FIRST
// FIRST: loc("model.mlir":3:4)
// RUN: %{log} --stop-after=canonicalize | mlir-opt | FileCheck %s --check-prefix=DECLARED
// DECLARED-DAG: memref.global "private" @table : memref<4xf32>
// DECLARED-DAG: func.func private @helper()
// DECLARED-DAG: func.func @f
// DECLARED-DAG: func.func @g

// The launch size comes from the export in an earlier dump.
// RUN: %{log} --stop-after=tile | cg-opt --interpret --expected-output=2xindex=0,1

// RUN: echo kept > %t.out
// RUN: not %{log} --stop-after=7 -o %t.out 2> %t.errors
// RUN: not %{log} --stop-before=1 2>> %t.errors
// RUN: not %{log} --stop-after=tyle 2>> %t.errors
// RUN: not %{log} 2>> %t.errors
// RUN: not cg-opt --from-log=%t.out --list-steps 2>> %t.errors
// RUN: not cg-opt %S/Inputs/messy.log 2>> %t.errors
// RUN: cat %t.errors %t.out | FileCheck %s --check-prefix=ERRORS
// ERRORS: is cut off inside the IR of this step
// ERRORS: does not show the IR before step 1
// ERRORS: did you mean 'tile'?
// ERRORS: --from-log goes with {{.*}}--list-steps
// ERRORS: holds no IR dump
// ERRORS: read it with --from-log
// ERRORS: {{^}}kept

// Each kind of log that MLIR writes gives the IR that running the steps gives.
// DEFINE: %{steps} = '--pass-pipeline=builtin.module(func.func(cse,canonicalize),symbol-dce)'
// RUN: cg-opt %s %{steps} --stop-after=1 -o %t.expected
// RUN: for flags in --mlir-print-ir-after-all --mlir-print-ir-before-all \
// RUN:     '--mlir-print-ir-before-all --mlir-print-ir-after-all' \
// RUN:     '--mlir-print-ir-after-all --mlir-print-ir-module-scope --mlir-disable-threading'; do \
// RUN:   mlir-opt %s %{steps} $flags -o /dev/null 2> %t.log && \
// RUN:   cg-opt --from-log=%t.log --list-steps | count 3 && \
// RUN:   cg-opt --from-log=%t.log --stop-after=cse | mlir-opt | FileCheck %s || exit 1; done
// RUN: FileCheck %s < %t.expected

// CHECK-LABEL: @a
// CHECK-NEXT: %[[ONE:.+]] = arith.constant 1
// CHECK-NEXT: arith.addi %[[ONE]], %[[ONE]]
func.func @a() -> i32 {
  %0 = arith.constant 1 : i32
  %1 = arith.constant 1 : i32
  %2 = arith.addi %0, %1 : i32
  return %2 : i32
}

// CHECK-LABEL: @b
func.func @b() {
  return
}
