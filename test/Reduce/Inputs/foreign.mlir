#bank = #vendor.bank<8>
#space = #vendor.space<#bank>
!tile = memref<64x!vendor.word, #space>
"builtin.module"() ({
  "func.func"() <{function_type = (i32) -> (), sym_name = "kernel"}> ({
  ^bb0(%x: i32):
    %0 = "arith.future"(%x) : (i32) -> i32
    %1 = "vendor.alloc"(%0) : (i32) -> !tile
    "vendor.loop"(%x) ({
    ^bb0(%i: index):
      "vendor.mma"(%1) : (!tile) -> ()
      "vendor.yield"() : () -> ()
    }) : (i32) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()
