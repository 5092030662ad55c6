// A diagnostic stays the same failure while its names, numbers and shapes change.
// RUN: cg-reduce %s %{test-plugin} -p 'test-fail{how=wordy-error on=math.exp}' -o - \
// RUN:   --exclude=drop-options | FileCheck %s

// It is another failure if it is about another op.
// RUN: cg-reduce %s %{test-plugin} -o - --include=drop-ops \
// RUN:   -p 'test-fail{how=wordy-error on=math.exp otherwise=wordy-error otherwise-on=math.log}' \
// RUN:   | grep '= math.exp %'

// CHECK: error in test-fail: cannot handle 'tensor<1x1xf32>' with 1 elements in 'f' (@f) at loc(
func.func @a_long_name(%x: tensor<20x30xf32>) -> tensor<20x30xf32> {
  %0 = math.log %x : tensor<20x30xf32>
  %1 = math.exp %0 : tensor<20x30xf32>
  return %1 : tensor<20x30xf32>
}
