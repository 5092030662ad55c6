// Mixes an i32 key into 64 bits, and keeps the high half. No constant here is over 32 bits wide.
func.func @hash(%keys: tensor<256xi32>) -> tensor<256xi32> {
  %prime = arith.constant 1000003 : i64
  %c32 = arith.constant 32 : i64
  %empty = tensor.empty() : tensor<256xi32>
  %hashes = linalg.map ins(%keys : tensor<256xi32>) outs(%empty : tensor<256xi32>) (%key: i32, %old: i32) {
    %wide = arith.extsi %key : i32 to i64
    %square = arith.muli %prime, %prime : i64
    %mixed = arith.muli %wide, %square : i64
    %high = arith.shrui %mixed, %c32 : i64
    %hash = arith.trunci %high : i64 to i32
    linalg.yield %hash : i32
  }
  return %hashes : tensor<256xi32>
}
