// Folding drops the round trip, and with it a rounding that matters.
func.func @round_trip(%x: tensor<64xf32>) -> tensor<64xf32> {
  %narrow = arith.truncf %x fastmath<contract> : tensor<64xf32> to tensor<64xf8E5M2>
  %wide = arith.extf %narrow fastmath<contract> : tensor<64xf8E5M2> to tensor<64xf32>
  return %wide : tensor<64xf32>
}
