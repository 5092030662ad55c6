"""Kernels as people write them by hand, with gpu.launch and gpu.func."""

import numpy as np
from case import Case

SHARED = "#gpu.address_space<workgroup>"
INDICES = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 4, 8, 64))


def launch(kernel, blocks, threads, operands, more=""):
    return f"""gpu.launch_func @kernels::@{kernel} blocks in ({blocks}, %c1, %c1)
        threads in ({threads}, %c1, %c1) {more} args({operands})"""


def module(kernels, arguments, host):
    return f"""module attributes {{gpu.container_module}} {{
  gpu.module @kernels {{ {kernels} }}
  func.func @main({arguments}) {{
    {INDICES}
    {host}
    return
  }}\n}}"""


def reversal(buffer, start=""):
    """Reverses each row of %x through %tile, which `start` may define."""
    return f"""{start}
    %row = gpu.block_id x
    %i = gpu.thread_id x
    %v = memref.load %x[%row, %i] : memref<4x64xf32>
    memref.store %v, %tile[%i] : {buffer}
    gpu.barrier
    %j = affine.apply affine_map<(i) -> (63 - i)>(%i)
    %w = memref.load %tile[%j] : {buffer}
    memref.store %w, %x[%row, %i] : memref<4x64xf32>"""


def reverse_rows(name, attributions="", start="", helpers="", more=""):
    x = "%x: memref<4x64xf32>"
    body = reversal(f"memref<64xf32, {SHARED}>", start)
    kernels = f"{helpers} gpu.func @reverse({x}) {attributions} kernel {{ {body} gpu.return }}"
    host = "%bytes = arith.constant 256 : i32\n" + launch("reverse", "%c4", "%c64", x, more)
    return Case(name, module(kernels, x, host), ["4x64xf32"], lambda x: x[:, ::-1], [])


def on_launch(name, arguments, body, inputs, reference, attributions=""):
    text = f"""func.func @main({arguments}) {{
    {INDICES}
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c4, %gy = %c1, %gz = %c1)
        threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {attributions} {{
      {body}
      gpu.terminator
    }}
    return\n}}"""
    return Case(name, text, inputs, reference, [])


SAXPY = """func.func @scale(%a: f32, %v: f32) -> f32 {
    %p = arith.mulf %a, %v : f32
    return %p : f32
  }
  gpu.func @saxpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %n = memref.dim %x, %c0 : memref<?xf32>
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %n : index
    cf.cond_br %inside, ^work, ^done
  ^work:
    %v = memref.load %x[%i] : memref<?xf32>
    %w = memref.load %y[%i] : memref<?xf32>
    %p = func.call @scale(%a, %v) : (f32, f32) -> f32
    %s = arith.addf %p, %w : f32
    memref.store %s, %y[%i] : memref<?xf32>
    cf.br ^done
  ^done:
    gpu.return
  }"""
VECTORS = "%x: memref<?xf32>, %y: memref<?xf32>"

LOOK_UP = """memref.global "private" constant @main : memref<4xi32> = dense<[7, -1, 0, 12]>
  gpu.func @look_up(%x: memref<64xi32>) kernel {
    %c3 = arith.constant 3 : i32
    %table = memref.get_global @main : memref<4xi32>
    %i = gpu.thread_id x
    %v = memref.load %x[%i] : memref<64xi32>
    %low = arith.andi %v, %c3 : i32
    %at = arith.index_cast %low : i32 to index
    %w = memref.load %table[%at] : memref<4xi32>
    memref.store %w, %x[%i] : memref<64xi32>
    gpu.return
  }"""

ROWS = "%x: memref<4x64xf32>"
PRIVATE = "memref<2xf32, #gpu.address_space<private>>"

CASES = [
    reverse_rows("attribution", attributions=f"workgroup(%tile: memref<64xf32, {SHARED}>)"),
    reverse_rows("allocation", start=f"%tile = memref.alloc() : memref<64xf32, {SHARED}>"),
    reverse_rows(
        "shared_global",
        start=f"%tile = memref.get_global @tile : memref<64xf32, {SHARED}>",
        helpers=f'memref.global "private" @tile : memref<64xf32, {SHARED}> = uninitialized',
    ),
    reverse_rows(
        "dynamic_shared",
        start=f"""%c0 = arith.constant 0 : index
    %all = gpu.dynamic_shared_memory : memref<?xi8, {SHARED}>
    %tile = memref.view %all[%c0][] : memref<?xi8, {SHARED}> to memref<64xf32, {SHARED}>""",
        more="dynamic_shared_memory_size %bytes",
    ),
    Case(
        "branches_and_calls",
        module(
            SAXPY,
            VECTORS,
            f"""%a = arith.constant 3.0 : f32
    %n = memref.dim %x, %c0 : memref<?xf32>
    %blocks = arith.ceildivui %n, %c64 : index
    {launch("saxpy", "%blocks", "%c64", f"%a: f32, {VECTORS}")}
    {launch("saxpy", "%n", "%c1", "%a: f32, %y: memref<?xf32>, %x: memref<?xf32>")}""",
        ),
        ["150xf32"] * 2,
        lambda x, y: (3 * (3 * x + y) + x, 3 * x + y),
        [],
    ),
    Case(
        "constant_table",
        module(
            LOOK_UP, "%x: memref<64xi32>", launch("look_up", "%c1", "%c64", "%x: memref<64xi32>")
        ),
        ["64xi32"],
        lambda x: np.array([7, -1, 0, 12])[x & 3],
        [],
    ),
    Case(
        "not_launched",
        f"""gpu.module @kernels {{
  gpu.func @reverse({ROWS}) workgroup(%tile: memref<64xf32, {SHARED}>) kernel attributes {{
      known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 4, 1, 1>}} {{
    {reversal(f"memref<64xf32, {SHARED}>")}
    gpu.return
  }}\n}}""",
        ["4x64xf32"],
        lambda x: x[:, ::-1],
        [],
    ),
    on_launch(
        "numbered_space",
        ROWS,
        reversal("memref<64xf32, 3>"),
        ["4x64xf32"],
        lambda x: x[:, ::-1],
        "workgroup(%tile: memref<64xf32, 3>)",
    ),
    on_launch(
        "all_reduce",
        ROWS,
        """%v = memref.load %x[%bx, %tx] : memref<4x64xf32>
      %sum = gpu.all_reduce add %v uniform {} : (f32) -> f32
      memref.store %sum, %x[%bx, %tx] : memref<4x64xf32>""",
        ["4x64xf32"],
        lambda x: x * 0 + x.sum(1, keepdims=True),
    ),
    on_launch(
        "atomics",
        "%x: memref<4x64xi32>, %sums: memref<64xi32>",
        """%v = memref.load %x[%bx, %tx] : memref<4x64xi32>
      %old = memref.atomic_rmw addi %v, %sums[%tx] : (i32, memref<64xi32>) -> i32""",
        ["4x64xi32", "64xi32"],
        lambda x, sums: (x, sums + x.sum(0)),
    ),
    on_launch(
        "private_attribution",
        ROWS,
        f"""%v = memref.load %x[%bx, %tx] : memref<4x64xf32>
      %n = arith.negf %v : f32
      memref.store %v, %both[%c0] : {PRIVATE}
      memref.store %n, %both[%c1] : {PRIVATE}
      %odd = arith.remui %tx, %c2 : index
      %w = memref.load %both[%odd] : {PRIVATE}
      memref.store %w, %x[%bx, %tx] : memref<4x64xf32>""",
        ["4x64xf32"],
        lambda x: x * (-1) ** np.arange(64),
        f"private(%both: {PRIVATE})",
    ),
    on_launch(
        "views_and_transfers",
        "%x: memref<4x256xf16>, %y: memref<4x250xf16>",
        """%at = arith.muli %tx, %c4 : index
      %zero = arith.constant 0.0 : f16
      %part = memref.subview %x[%bx, %at] [1, 4] [1, 1]
          : memref<4x256xf16> to memref<4xf16, strided<[1], offset: ?>>
      linalg.add ins(%part, %part : memref<4xf16, strided<[1], offset: ?>>,
          memref<4xf16, strided<[1], offset: ?>>)
          outs(%part : memref<4xf16, strided<[1], offset: ?>>)
      %v = vector.transfer_read %x[%bx, %at], %zero : memref<4x256xf16>, vector<4xf16>
      vector.transfer_write %v, %y[%bx, %at] : vector<4xf16>, memref<4x250xf16>""",
        ["4x256xf16", "4x250xf16"],
        lambda x, y: (2 * x, 2 * x[:, :250]),
    ),
]

DEVICE_CASES = []
