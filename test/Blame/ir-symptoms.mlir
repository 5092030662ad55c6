// The symptoms that need only the IR: from our runs, a tool's and a log alike.

// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{steps} = 'builtin.module(cse,func.func(math-uplift-to-fma,lower-affine),canonicalize,convert-scf-to-cf,math-expand-ops{ops=fma},cse)'

// The first step is named, though the op is gone again by the end.
// RUN: cg-opt %s -p %{steps} --blame=has:math.fma | FileCheck %s --check-prefixes=HAS,SOURCE
// RUN: cg-opt %s -p %{steps} --blame=has:math.fma --tool=mlir-opt | FileCheck %s --check-prefixes=HAS,SOURCE
// RUN: mlir-opt %s --pass-pipeline=%{steps} --mlir-print-ir-after-all -o /dev/null 2> log
// RUN: cg-opt --from-log=log --blame=has:math.fma | FileCheck %s --check-prefix=HAS
// HAS:    has:math.fma at step 2 (math-uplift-to-fma,0)
// SOURCE: it comes from 'arith.addf' at {{.*}}ir-symptoms.mlir
// HAS:    function: @axpy
// SOURCE: rewrite: UpliftFma, on 'arith.addf'
// HAS:    - %{{.*}} = arith.addf
// HAS:    + %{{.*}} = math.fma

// RUN: cg-opt %s -p %{steps} --blame=lacks:math.fma | FileCheck %s --check-prefix=UNDONE
// RUN: cg-opt --from-log=log --blame=lacks:math.fma | FileCheck %s --check-prefix=UNDONE
// UNDONE:      lacks:math.fma at step 6 (math-expand-ops,0)
// UNDONE-NEXT: before this step, and never again

// RUN: not cg-opt %s -p %{steps} --blame=has:affine.for --json=out.json | FileCheck %s --check-prefix=INPUT
// RUN: grep '"in_input": true' out.json
// INPUT: has:affine.for: the input already has it
// RUN: not cg-opt %s -p %{steps} --blame=has:math.fma --function=fill | grep 'shows at no step'

// RUN: echo 'grep -q cf.cond_br "$1"' > branches.sh
// RUN: cg-opt %s -p %{steps} '--blame=script:sh branches.sh' | grep 'at step 5 (convert-scf-to-cf,0)'
// RUN: cg-opt --from-log=log '--blame=script:sh branches.sh' | grep 'at step 5 (convert-scf-to-cf,0)'
// RUN: cg-opt %s -p %{steps} '--blame=metric:loop-index-ops>0' | grep 'at step 5 (convert-scf-to-cf,0)'

// Each symptom drives the reducer and --check too.
// RUN: cg-reduce %s -p %{steps} --symptom=has:math.fma -o has.mlir
// RUN: FileCheck %s --check-prefix=REDUCED --implicit-check-not=affine < has.mlir
// REDUCED: arith.mulf
// REDUCED: pipeline: "builtin.module({{(func.func\()?}}math-uplift-to-fma)
// RUN: cg-reduce --check has.mlir | grep 'still shows: has in math-uplift-to-fma'
// RUN: sed 's/fastmath<contract>//' has.mlir > strict.mlir
// RUN: not cg-reduce --check strict.mlir | grep 'does not show'

// RUN: not cg-reduce %s -p %{steps} --symptom=lacks:math.fma 2>&1 | grep 'give a --baseline-pipeline'
// RUN: cg-reduce %s -p %{steps} --baseline-pipeline=math-uplift-to-fma --symptom=lacks:math.fma -o lacks.mlir
// RUN: grep arith.mulf lacks.mlir && not grep 'affine.for' lacks.mlir
// RUN: cg-reduce --check lacks.mlir

func.func @axpy(%a: f32, %x: f32, %y: f32) -> f32 {
  %0 = arith.mulf %a, %x fastmath<contract> : f32
  %1 = arith.addf %0, %y fastmath<contract> : f32
  return %1 : f32
}

func.func @fill(%buffer: memref<8xf32>, %value: f32) {
  affine.for %i = 0 to 8 {
    affine.store %value, %buffer[%i] : memref<8xf32>
  }
  return
}
