"""Programs whose course or layout depends on their data."""

import numpy as np
from case import Case


def branch(flag):
    program = """func.func @main(%c: tensor<i1>, %x: tensor<5x7xi32>) -> tensor<5x7xi32> {
      %r = tosa.cond_if %c : tensor<i1> -> tensor<5x7xi32> {
        %twice = tosa.add %x, %x : (tensor<5x7xi32>, tensor<5x7xi32>) -> tensor<5x7xi32>
        tosa.yield %twice : tensor<5x7xi32>
      } else {
        tosa.yield %x : tensor<5x7xi32>
      }
      return %r : tensor<5x7xi32>
    }"""
    return Case(
        f"branch_{flag}", program, [np.array(flag), "5x7xi32"], lambda c, x: x * (1 + c), None
    )


def fibonacci():
    program = """func.func @main(%end: tensor<i32>, %x: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
      %r:2 = scf.while (%a = %x, %b = %x)
          : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>) {
        %below = arith.cmpi slt, %b, %end : tensor<i32>
        %more = tensor.extract %below[] : tensor<i1>
        scf.condition(%more) %b, %a : tensor<i32>, tensor<i32>
      } do {
      ^bb0(%b: tensor<i32>, %a: tensor<i32>):
        %sum = arith.addi %a, %b : tensor<i32>
        scf.yield %b, %sum : tensor<i32>, tensor<i32>
      }
      return %r#0, %r#1 : tensor<i32>, tensor<i32>
    }"""

    def reference(end, a):
        b = a
        while b < end:
            a, b = b, a + b
        return b, a

    return Case("fibonacci", program, [np.int32(100), np.int32(2)], reference, None)


def dynamic_tiles():
    program = """func.func @main(%x: tensor<5x7xi32>, %model: tensor<?xi32>)
        -> (tensor<?x5x?xi32>, tensor<5x7xi32>) {
      %c0 = arith.constant 0 : index
      %c7 = arith.constant 7 : index
      %pad = arith.constant -9 : i32
      %tile = tensor.dim %model, %c0 : tensor<?xi32>
      %count = arith.ceildivui %c7, %tile : index
      %e = tensor.empty(%count, %tile) : tensor<?x5x?xi32>
      %p = linalg.pack %x padding_value(%pad : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1]
          inner_tiles = [%tile] into %e : tensor<5x7xi32> -> tensor<?x5x?xi32>
      %f = tensor.empty() : tensor<5x7xi32>
      %u = linalg.unpack %p outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [%tile]
          into %f : tensor<?x5x?xi32> -> tensor<5x7xi32>
      return %p, %u : tensor<?x5x?xi32>, tensor<5x7xi32>
    }"""

    def reference(x, _):
        padded = np.pad(x, ((0, 0), (0, 2)), constant_values=-9)
        return padded.reshape(5, 3, 3).transpose(1, 0, 2), x

    return Case("dynamic_tiles", program, ["5x7xi32", "3xi32"], reference, None)


CASES = [branch(True), branch(False), fibonacci(), dynamic_tiles()]
DEVICE_CASES = []
