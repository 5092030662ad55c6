// cg-opt runs the steps in another tool.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: cg-opt %s --tool=mlir-opt -p lower-affine,canonicalize --stop-after=1 --snapshot=cut.mlir | FileCheck %s
// RUN: cg-opt --tool=mlir-opt --run-reproducer cut.mlir --interpret --input=index=2 | grep 'index=6'
// CHECK: arith.muli

// RUN: cg-opt --tool=mlir-opt -p 'foreign-pass{a=1},func.func(other)' --list-steps | grep 'func.func(other)'

// DEFINE: %{failing} = %s '--tool=cg-opt %{test-plugin}' -p 'cse,lower-affine,test-fail{on=arith.muli}'
// RUN: not cg-opt %{failing} 2>&1 | grep 'step 3 (test-fail,0) failed; to save the IR'
// RUN: cg-opt %{failing} --blame | FileCheck %s --check-prefix=BLAME
// BLAME: error at step 3 (test-fail,0)
// BLAME: function: @scale
// BLAME: origin: step 2 (lower-affine,0) created the 'arith.muli'
// BLAME-NEXT: from 'affine.apply' at {{.*}}tool.mlir:[[@LINE+11]]:8
// BLAME: next: cg-reduce tool.before-3.mlir '--tool=cg-opt

// A log of the same failure tells as much, but for the source.
// RUN: not cg-opt %s %{test-plugin} -p 'cse,lower-affine,test-fail{on=arith.muli}' --mlir-print-ir-after-all 2> log
// RUN: cg-opt --from-log=log --blame | FileCheck %s --check-prefix=LOG
// LOG:      error at step 3 (test-fail,0)
// LOG-NEXT: 'arith.muli' op is unwelcome
// LOG:      origin: step 2 (lower-affine,0)

func.func @scale(%i: index) -> index {
  %0 = affine.apply affine_map<(d0) -> (d0 * 3)>(%i)
  return %0 : index
}
