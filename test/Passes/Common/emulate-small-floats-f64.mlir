// An f64 is rounded once: the first four would be ties as f32, and the fifth is one.
// RUN: cg-opt %s -p cg-emulate-small-floats --interpret --rtol=0 --atol=0 \
// RUN:   --input=7xf64=1.0625000001,-1.0625000001,1.1874999999,-1.1874999999,1.0625,1e300,1e-300 \
// RUN:   --expected-output=7xf8E4M3=1.125,-1.125,1.125,-1.125,1,inf,0
// RUN: cg-opt %s -p cg-emulate-small-floats | not grep 'truncf.*f8'
func.func @main(%wide: vector<7xf64>) -> vector<7xf8E4M3> {
  %narrow = arith.truncf %wide : vector<7xf64> to vector<7xf8E4M3>
  return %narrow : vector<7xf8E4M3>
}
