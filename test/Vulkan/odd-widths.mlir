// The host, the interpreter and SPIR-V agree on where integers of odd widths lie.
// REQUIRES: vulkan-device
// DEFINE: %{data} = --input=5xi3=0,1,-2,3,-4 --input=5xi24=1,2,3,-4,5000000 \
// DEFINE:   --expected-output=5xi3=0,2,-4,-2,0 --expected-output=5xi24=2,4,6,-8,10000000
// RUN: cg-opt %s --interpret %{data}
// RUN: cg-opt %s -p cg-vulkan --emit=bundle -o %t.bundle
// RUN: cg-run %t.bundle %{data}

func.func @main(%a: tensor<5xi3>, %b: tensor<5xi24>) -> (tensor<5xi3>, tensor<5xi24>) {
  %0 = arith.addi %a, %a : tensor<5xi3>
  %1 = arith.addi %b, %b : tensor<5xi24>
  return %0, %1 : tensor<5xi3>, tensor<5xi24>
}
