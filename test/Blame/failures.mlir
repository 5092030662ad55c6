// Blame for the symptoms with which a step fails.

// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{blame} = cg-opt %{test-plugin} %s --blame

// The op that a step rejects is traced to the step that made it.
// RUN: %{blame} -p 'cse,lower-affine,canonicalize,func.func(test-fail{on=arith.muli}),cse' --json=out.json > out.txt
// RUN: FileCheck %s --check-prefix=ERROR < out.txt
// RUN: FileCheck %s --check-prefix=JSON < out.json
// ERROR:      error at step 4 (test-fail,0)
// ERROR-NEXT: what: 'arith.muli' op is unwelcome
// ERROR-NEXT: function: @scale
// ERROR-NEXT: op: 'arith.muli' at {{.*}}failures.mlir:[[LINE:[0-9]+]]:8
// ERROR-NEXT: origin: step 2 (lower-affine,0) created the 'arith.muli'
// ERROR-NEXT: from 'affine.apply' at {{.*}}failures.mlir:[[LINE]]:8
// ERROR-NEXT: snapshot: failures.before-4.mlir
// ERROR-NEXT: next: cg-reduce failures.before-4.mlir --load-pass-plugin={{.*}} --symptom=error
// JSON:      "function": "scale"
// JSON:      "not_judged": []
// JSON:      "origin": {
// JSON:        "pass": "lower-affine"
// JSON-NEXT:   "step": 2
// JSON:      "pass": "test-fail"
// JSON:      "step": 4
// JSON-NEXT: "symptom": "error"

// The snapshot fails at its first step, and the command that is offered works.
// RUN: not cg-opt %{test-plugin} --run-reproducer failures.before-4.mlir 2>&1 | grep 'step 1 (test-fail,0) failed'
// RUN: sed -n 's/^  next: *//p' out.txt | sh
// RUN: cg-reduce %{test-plugin} --check failures.before-4.repro.mlir

// Of two steps that fail on different functions, the earlier is named.
// RUN: %{blame} -p 'func.func(test-fail{on=affine.apply},test-fail{on=arith.addi})' | FileCheck %s --check-prefix=FIRST
// FIRST: error at step 1 (test-fail,0)

// RUN: %{blame} -p 'cse,func.func(test-fail{how=crash on=affine.apply})' | FileCheck %s --check-prefix=CRASH
// CRASH:      crash at step 2 (test-fail,0)
// CRASH-NEXT: what: SIGSEGV (cg::test::writeThroughNull
// CRASH:      function: @scale

// RUN: %{blame} -p 'cse,func.func(test-fail{how=hang on=affine.apply})' --timeout=0.3 | FileCheck %s --check-prefix=HANG
// HANG: hang at step 2 (test-fail,0)
// HANG: function: @scale
// HANG: next: {{.*}} --symptom=hang --timeout=0.3

// RUN: %{blame} -p 'cse,test-fail{how=invalid-ir on=affine.apply}' | FileCheck %s --check-prefix=INVALID
// INVALID: invalid-ir at step 2 (test-fail,0)
// INVALID: function: @scale
// INVALID: change: + {{.*}}builtin.unrealized_conversion_cast

// RUN: %{blame} -p test-stale-analysis,test-stale-analysis | FileCheck %s --check-prefix=STALE
// STALE: error at step 2 (test-stale-analysis,1)
// STALE: it does not show when each step has a pass manager of its own

// 1 where no step is named.
// RUN: sh -c '%{blame} -p cse; echo status $?' | FileCheck %s --check-prefix=CLEAN
// CLEAN:      no failure shows at any step{{$}}
// CLEAN-NEXT: status 1
// RUN: sh -c '%{blame}=error:other -p "cse,test-fail,cse"; echo status $?' | FileCheck %s --check-prefix=OTHER
// OTHER:      error:other shows at no step that could be judged
// OTHER-NEXT: note: there is another failure, error in test-fail
// OTHER-NEXT: not judged: step 2 (test-fail,0) to step 3 (cse,1): step 2 (test-fail,0) fails
// OTHER-NEXT: status 1

// 2 for all else.
// RUN: sh -c '%{blame}=frob -p cse; echo status $?; \
// RUN:   %{blame}=has -p cse; echo status $?; \
// RUN:   %{blame} -p nothing; echo status $?; \
// RUN:   %{blame}; echo status $?; \
// RUN:   %{blame} -p cse --no-such-flag; echo status $?; \
// RUN:   %{blame}=slower:2 -p cse; echo status $?; \
// RUN:   echo "not IR" | cg-opt --blame -p cse; echo status $?' 2>&1 | FileCheck %s --check-prefix=TROUBLE --implicit-check-not='status {{[01]}}'
// TROUBLE: unknown symptom 'frob'
// TROUBLE: the symptom 'has' needs an argument
// TROUBLE: 'nothing'
// TROUBLE: there are no steps to blame
// TROUBLE: Unknown command line argument
// TROUBLE: needs --baseline-pipeline and --device
// TROUBLE: the input is already invalid
// TROUBLE: status 2

func.func @sum(%a: i32, %b: i32) -> i32 {
  %0 = arith.addi %a, %b : i32
  return %0 : i32
}

func.func @scale(%i: index) -> index {
  %0 = affine.apply affine_map<(d0) -> (d0 * 3)>(%i)
  return %0 : index
}
