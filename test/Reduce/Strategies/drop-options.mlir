// RUN: cg-reduce %s -o - %{test-plugin} --include=drop-options \
// RUN:   -p 'canonicalize{top-down=false},test-fail{how=abort needs=func.return on=func.func}' \
// RUN:   | FileCheck %s

// CHECK: pipeline: "builtin.module(canonicalize,test-fail{how=abort})"
func.func @f() { return }
