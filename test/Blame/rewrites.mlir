// Within a step that applies patterns greedily, blame names the one rewrite.

// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{blame} = cg-opt %{test-plugin} -p cse,test-rewrite --blame

// RUN: %{blame}=wrong-result %s | FileCheck %s --check-prefixes=CHECK,WRONG
// RUN: %{blame}=has:arith.muli %s | FileCheck %s --check-prefixes=CHECK,WRONG
// RUN: sed 's/"wrong"/"invalid-ir"/' %s | %{blame} | FileCheck %s
// RUN: sed 's/"wrong"/"crash"/' %s | %{blame} | FileCheck %s
// CHECK: at step 2 (test-rewrite,0)
// CHECK: function: @mix
// CHECK: rewrite: SpoilSubtraction, on 'arith.subi' at {{.*}}:[[@LINE+14]]:8

// Only that rewrite's change is shown.
// WRONG-NEXT: change: - %{{.*}} = arith.subi
// WRONG-NEXT: + %{{.*}} = arith.muli
// WRONG-NEXT: snapshot:

// A conversion cannot be bisected.
// RUN: cg-opt %s -p convert-arith-to-llvm --blame=has:llvm.sub | FileCheck %s --check-prefix=CONVERSION
// CONVERSION: last tried: {{.*}}SubIOp{{.*}}, on 'arith.subi'

func.func @mix(%a: i32, %b: i32) -> i32 {
  %0 = arith.ori %a, %b : i32
  %1 = arith.subi %0, %b : i32
  %2 = arith.subi %1, %a {test.fault = "wrong"} : i32
  %3 = arith.ori %2, %b : i32
  %4 = arith.addi %2, %3 : i32
  return %4 : i32
}

// The last pattern is left out where an error is about another op.
// RUN: cg-opt %{examples}/argmax.mlir -p 'cg-vulkan{kind=general}' --skip=cg-privatize-allocations --blame \
// RUN:   --snapshot=%t.mlir | FileCheck %s --check-prefix=OTHER
// OTHER: op: 'memref.alloc'
// OTHER-NEXT: origin:
