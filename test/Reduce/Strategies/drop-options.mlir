// RUN: cg-reduce %s -o - --repeat=1 %{test-plugin} --include=drop-options \
// RUN:   -p 'canonicalize{top-down=false},test-fail{how=abort needs=func.return on=func.func}' \
// RUN:   | FileCheck %s

// CHECK: pipeline: "builtin.module(canonicalize,test-fail{how=abort})"
func.func @f() { return }
