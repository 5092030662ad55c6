// RUN: cg-opt %s -p cg-expand-unsupported-ops --verify-diagnostics

func.func @no_infinity(%x: f32) -> f8E4M3FN {
  // expected-error @below {{cannot round upward to 'f8E4M3FN', which has no infinity}}
  %0 = arith.truncf %x upward : f32 to f8E4M3FN
  return %0 : f8E4M3FN
}
