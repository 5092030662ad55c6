// RUN: %S/Inputs/same-as-stock.sh %s --split-input-file --verify-diagnostics --canonicalize
// RUN: %S/Inputs/same-as-stock.sh %s --split-input-file --verify-diagnostics --output-split-marker='// cut'
// RUN: cg-opt %s --split-input-file --verify-diagnostics | FileCheck %s

// RUN: not cg-opt %s --split-input-file | FileCheck %s

// An error that is expected and does not come, and one that comes unexpected.
// RUN: sed 's/%%nothing/%%x/' %s | not cg-opt --split-input-file --verify-diagnostics
// RUN: sed '/@below/d' %s | not cg-opt --split-input-file --verify-diagnostics

// A bad command line is reported once, and is no expected diagnostic.
// RUN: not cg-opt %s --split-input-file --verify-diagnostics -p nonsense 2>&1 | grep 'does not refer' | count 1

// CHECK: @before
func.func @before() { return }

// -----

func.func @broken(%x: i32) -> i32 {
  // expected-error @below {{use of undeclared SSA value name}}
  return %nothing : i32
}

// -----

// CHECK: @after
func.func @after() { return }
