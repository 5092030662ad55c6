// No flag is passed over in silence because of another.

// RUN: rm -rf %t && mkdir %t && cd %t

// RUN: not cg-opt %s --expected-output=index=7 2> log
// RUN: not cg-opt %s --emit=bundle --output=@out.npy 2>> log
// RUN: not cg-opt %s --interpret --device=cuda 2>> log
// RUN: not cg-opt %s --tool=mlir-opt --emit-bytecode 2>> log
// RUN: FileCheck %s --check-prefix=IDLE < log
// IDLE:      error: --expected-output needs --interpret
// IDLE-NEXT: error: --output needs --interpret
// IDLE-NEXT: error: --device needs --blame
// IDLE-NEXT: error: --tool and --emit-bytecode exclude each other

// RUN: cg-opt %s --lower-affine --interpret --metrics=ops --json=both.json
// RUN: FileCheck %s --check-prefix=BOTH < both.json
// BOTH: "functions": [
// BOTH: "metrics": {
// RUN: cg-opt %s --json=both.json -o /dev/null && not grep functions both.json

// RUN: cg-opt %s --tool=mlir-opt --lower-affine --mlir-print-op-generic | grep '"arith.muli"'

// RUN: printf '\357\273\277lower-affine\r\n' > pasted
// RUN: cg-opt %s --pipeline-file=pasted --baseline-pipeline=@pasted | grep 'the baseline has the same steps'

// The commands that an observed run offers work where its input and its
// pipeline came from pipes, or from a reproducer.
// DEFINE: %{opt} = env TMPDIR=%t cg-opt %{test-plugin}
// RUN: cat %s | not %{opt} --pipeline-file=<(echo 'lower-affine,test-fail{on=arith.muli}') --metrics 2> log
// RUN: tail -1 log > resume && not sh resume < /dev/null 2>&1 | grep 'step 1 (test-fail,0) failed'
// RUN: cat input.before-2.mlir | %{opt} --blame --report=run.html
// RUN: grep -o '"resume":"[^"]*' run.html | cut -d '"' -f 4 > resume
// RUN: not sh resume < /dev/null 2>&1 | grep 'step 1 (test-fail,0) failed'

// RUN: cg-reduce %{test-plugin} --check input.before-2.mlir --json=check.json
// RUN: grep '"shows": true' check.json

func.func @scale(%i: index) -> index {
  %0 = affine.apply affine_map<(d0) -> (d0 * 3)>(%i)
  return %0 : index
}
