"""Adds vectors, tensors, linalg and memrefs to the random programs."""

import math

from program_builder import FLOATS, ScalarBuilder, join, shaped

ELEMENTS = ["i8", "i32", "i64", "f32", "f16"]
INTEGER_KINDS = "add mul minsi minui maxsi maxui and or xor".split()


def affine_map(rank, results):
    return f"affine_map<({join(f'd{dim}' for dim in range(rank))}) -> ({join(results)})>"


class ShapedBuilder(ScalarBuilder):
    def statements(self):
        return [
            *self.scalar_statements(),
            *[self.vector_moves, self.vector_insert, self.vector_reduce, self.vector_contract],
            *[self.vector_transfer, self.vector_masked, self.vector_lanes],
            *[self.tensor_slices, self.tensor_reshape, self.tensor_loop, self.tensor_forall],
            *[self.linalg_generic, self.linalg_named, self.memref_views],
        ]

    def shape(self, rank=None, least=1):
        return [self.random.randint(least, 4) for _ in range(rank or self.random.randint(1, 3))]

    def dense(self, kind, shape, element):
        def nest(rest):
            if not rest:
                return self.pick(["true", "false"]) if element == "i1" else self.literal(element)
            return f"[{join(nest(rest[1:]) for _ in range(rest[0]))}]"

        own = shaped(kind, shape, element)
        return self.op(f"arith.constant dense<{nest(shape)}> : {own}"), own

    def box(self, shape):
        """Offsets and sizes of a part of `shape`."""
        sizes = [self.random.randint(1, size) for size in shape]
        return [self.random.randint(0, a - b) for a, b in zip(shape, sizes, strict=True)], sizes

    def show_memory(self, name, own, shape, element):
        zeros = join([self.index(0)] * len(shape))
        vector = shaped("vector", shape, element)
        read = f"vector.transfer_read {name}[{zeros}], {self.value(element)} : {own}, {vector}"
        self.show(self.op(read), element, shape)

    def buffer(self, shape, element):
        own = shaped("memref", shape, element)
        name, (data, vector) = (
            self.op(f"memref.alloc() : {own}"),
            self.dense("vector", shape, element),
        )
        zeros = join([self.index(0)] * len(shape))
        self.lines.append(f"vector.transfer_write {data}, {name}[{zeros}] : {vector}, {own}")
        return name, own

    def vector_moves(self):
        element, shape = self.pick(ELEMENTS), self.shape()
        name, own = self.dense("vector", shape, element)
        shape = [2, *(3 if size == 1 else size for size in shape)]
        name = self.op(f"vector.broadcast {name} : {own} to {shaped('vector', shape, element)}")
        own, order = (
            shaped("vector", shape, element),
            self.random.sample(range(len(shape)), len(shape)),
        )
        shape = [shape[dim] for dim in order]
        name = self.op(
            f"vector.transpose {name}, {order} : {own} to {shaped('vector', shape, element)}"
        )
        offsets, sizes = self.box(shape)
        where = f"offsets = {offsets}, sizes = {sizes}, strides = {[1] * len(shape)}"
        types = f"{shaped('vector', shape, element)} to {shaped('vector', sizes, element)}"
        self.show(
            self.op(f"vector.extract_strided_slice {name} {{{where}}} : {types}"), element, sizes
        )

    def vector_insert(self):
        element, shape = self.pick(ELEMENTS), self.shape(2)
        name, own = self.dense("vector", shape, element)
        versions = []
        for _ in range(2):
            offsets, sizes = self.box(shape)
            part, small = self.dense("vector", sizes, element)
            where = f"{{offsets = {offsets}, strides = [1, 1]}}"
            name = self.op(
                f"vector.insert_strided_slice {part}, {name} {where} : {small} into {own}"
            )
            versions.append(name)
            at = f"{self.random.randrange(shape[0])}, {self.index(self.random.randrange(shape[1]))}"
            name = self.op(
                f"vector.insert {self.value(element)}, {name}[{at}] : {element} into {own}"
            )
        self.show(name, element, shape)
        self.keep(
            self.op(f"vector.extract {self.pick(versions)}[{at}] : {element} from {own}"), element
        )

    def vector_lanes(self):
        (a, own), (b, _) = (self.dense("vector", [4], "i16") for _ in range(2))
        both = self.op(f"vector.interleave {a}, {b} : {own} -> vector<8xi16>")
        mask = [self.random.randrange(12) for _ in range(8)]
        mixed = self.op(f"vector.shuffle {both}, {a} {mask} : vector<8xi16>, {own}")
        element, count = self.pick([("i8", 16), ("i32", 4), ("i64", 2), ("i4", 32)])
        cast = self.op(f"vector.bitcast {mixed} : vector<8xi16> to vector<{count}x{element}>")
        self.show(cast, element, [count])
        halves = self.name()
        self.lines.append(f"{halves}:2 = vector.deinterleave {mixed} : vector<8xi16> -> {own}")
        self.show(f"{halves}#{self.random.randrange(2)}", "i16", [4])

    def vector_reduce(self):
        """On integers, whose result does not depend on the order that a lowering picks."""
        element, shape, kind = self.pick(ELEMENTS[:3]), self.shape(2, 2), self.pick(INTEGER_KINDS)
        name, own = self.dense("vector", shape, element)
        dim = self.random.randrange(2)
        start, rest = self.dense("vector", [shape[1 - dim]], element)
        types = f"{own}, {rest}"
        scan = self.name()
        how = f"{{inclusive = {self.pick(['true', 'false'])}, reduction_dim = {dim} : i64}}"
        self.lines.append(f"{scan}:2 = vector.scan <{kind}>, {name}, {start} {how} : {types}")
        self.show(f"{scan}#0", element, shape)
        name = self.op(
            f"vector.multi_reduction <{kind}>, {name}, {start} [{dim}] : {own} to {rest}"
        )
        self.show(name, element, [shape[1 - dim]])
        mask, mask_type = self.dense("vector", [shape[1 - dim]], "i1")
        reduction = (
            f"vector.reduction <{kind}>, {name}, {self.value(element)} : {rest} into {element}"
        )
        masked = f"vector.mask {mask} {{ {reduction} }} : {mask_type} -> {element}"
        self.keep(self.op(self.pick([reduction, masked])), element)

    def vector_contract(self):
        element, sizes = self.pick(ELEMENTS[:3]), self.shape(3, 2)
        orders = [self.random.sample(dims, 2) for dims in [(0, 2), (1, 2)]] + [[0, 1]]
        operands = [
            self.dense("vector", [sizes[dim] for dim in order], element) for order in orders
        ]
        maps = join(affine_map(3, [f"d{dim}" for dim in order]) for order in orders)
        kinds = 'iterator_types = ["parallel", "parallel", "reduction"]'
        names, types = zip(*operands, strict=True)
        text = f"vector.contract {{indexing_maps = [{maps}], {kinds}}} {join(names)}"
        self.show(self.op(f"{text} : {join(types[:2])} into {types[2]}"), element, sizes[:2])
        (a, left), (b, right) = (self.dense("vector", [size], "f32") for size in sizes[:2])
        c, _ = self.dense("vector", sizes[:2], "f32")
        self.show(self.op(f"vector.outerproduct {a}, {b}, {c} : {left}, {right}"), "f32", sizes[:2])

    def vector_transfer(self):
        element, shape, sizes = self.pick(ELEMENTS), self.shape(3), self.shape(2)
        name, own = self.buffer(shape, element)
        dims = self.random.sample(range(3), 2)
        how = f"{{permutation_map = {affine_map(3, [f'd{dim}' for dim in dims])}}}"
        vector = shaped("vector", sizes, element)
        at = join([self.index(self.random.randrange(size)) for size in shape])
        mask = ""
        # Upstream lowers a mask properly only on the innermost dimensions.
        if 0 not in dims and self.random.random() < 0.8:
            mask = ", " + self.dense("vector", sizes if dims[0] < dims[1] else sizes[::-1], "i1")[0]
        read = f"vector.transfer_read {name}[{at}], {self.value(element)}{mask} {how}"
        self.show(self.op(f"{read} : {own}, {vector}"), element, sizes)
        data, _ = self.dense("vector", sizes, element)
        self.lines.append(
            f"vector.transfer_write {data}, {name}[{at}]{mask} {how} : {vector}, {own}"
        )
        self.show_memory(name, own, shape, element)

    def vector_masked(self):
        element = self.pick(ELEMENTS)
        name, own = self.buffer([8], element)
        (mask, bits), (data, vector) = (self.dense("vector", [4], e) for e in ["i1", element])
        at = f"{name}[{self.index(self.random.randrange(4))}]"
        offsets = self.op(
            f"arith.constant dense<{self.random.sample(range(4), 4)}> : vector<4xi32>"
        )
        indexed = f"{at}[{offsets}], {mask}, {data} : {own}, vector<4xi32>, {bits}, {vector}"
        plain = f"{at}, {mask}, {data} : {own}, {bits}, {vector}"
        read = self.pick([f"maskedload {plain}", f"expandload {plain}", f"gather {indexed}"])
        self.show(self.op(f"vector.{read} into {vector}"), element, [4])
        write = self.pick([f"maskedstore {plain}", f"compressstore {plain}", f"scatter {indexed}"])
        self.lines.append(f"vector.{write}")
        self.show_memory(name, own, [8], element)

    def tensor_slices(self):
        element, shape = self.pick(ELEMENTS), self.shape()
        (a, own), (b, _) = (self.dense("tensor", shape, element) for _ in range(2))
        name = self.op(f"arith.{'addf' if element in FLOATS else 'addi'} {a}, {b} : {own}")
        offsets, sizes = self.box(shape)
        small, ones = shaped("tensor", sizes, element), [1] * len(shape)
        part = self.op(f"tensor.extract_slice {name}{offsets} {sizes} {ones} : {own} to {small}")
        where = f"{[0] * len(shape)} {sizes} {ones}"
        updated = self.op(f"tensor.insert_slice {part} into {name}{where} : {small} into {own}")
        self.show_memory(updated, own, shape, element)
        # What is read after an update must not have changed with it.
        self.show_memory(*self.pick([(name, own, shape), (part, small, sizes)]), element)

    def tensor_reshape(self):
        element, (rows, columns) = self.pick(ELEMENTS), self.shape(2)
        name, own = self.dense("tensor", [rows, columns], element)
        low, high = self.shape(2, 0), self.shape(2, 0)
        shape = [a + b + c for a, b, c in zip([rows, columns], low, high, strict=True)]
        padded, i, j = shaped("tensor", shape, element), self.name(), self.name()
        body = f"^bb0({i}: index, {j}: index): tensor.yield {self.value(element)} : {element}"
        name = self.op(f"tensor.pad {name} low{low} high{high} {{ {body} }} : {own} to {padded}")
        flat = shaped("tensor", [math.prod(shape)], element)
        name = self.op(f"tensor.collapse_shape {name} [[0, 1]] : {padded} into {flat}")
        shape = shape[::-1]
        own = shaped("tensor", shape, element)
        name = self.op(
            f"tensor.expand_shape {name} [[0, 1]] output_shape {shape} : {flat} into {own}"
        )
        shape[1] *= 2
        twice = shaped("tensor", shape, element)
        name = self.op(f"tensor.concat dim(1) {name}, {name} : ({own}, {own}) -> {twice}")
        self.show_memory(name, twice, shape, element)

    def tensor_loop(self):
        element = self.pick(ELEMENTS)
        start, own = self.dense("tensor", [5], element)
        zero, one, four = (self.index(value) for value in [0, 1, 4])
        i, current = self.name(), self.name()
        loop = f"scf.for {i} = {zero} to {four} step {one} iter_args({current} = {start})"
        result = self.op(f"{loop} -> {own} {{")
        after = self.op(f"arith.addi {i}, {one} : index")
        with self.scope((self.op(f"tensor.extract {current}[{i}] : {own}"), element)):
            updated = self.op(
                f"tensor.insert {self.compute(element)} into {current}[{after}] : {own}"
            )
        self.lines.append(f"scf.yield {updated} : {own} }}")
        self.show_memory(result, own, [5], element)
        self.show_memory(start, own, [5], element)

    def tensor_forall(self):
        element, (rows, columns) = self.pick(ELEMENTS), self.shape(2)
        (source, own), (start, _) = (
            self.dense("tensor", [rows, columns], element) for _ in range(2)
        )
        i, out, row = self.name(), self.name(), shaped("tensor", [columns], element)
        result = self.op(
            f"scf.forall ({i}) in ({rows - 1 or 1}) shared_outs({out} = {start}) -> {own} {{"
        )
        mirror = self.op(f"affine.apply affine_map<(d0) -> ({rows - 1} - d0)>({i})")
        sizes = f"[1, {columns}] [1, 1]"
        part = self.op(f"tensor.extract_slice {source}[{mirror}, 0] {sizes} : {own} to {row}")
        insertion = (
            f"tensor.parallel_insert_slice {part} into {out}[{i}, 0] {sizes} : {row} into {own}"
        )
        self.lines.append(f"scf.forall.in_parallel {{ {insertion} }} }}")
        self.show_memory(result, own, [rows, columns], element)

    def linalg_generic(self):
        element, sizes = self.pick(ELEMENTS), self.shape()
        rank = len(sizes)
        orders = [
            self.random.sample(range(rank), n)
            for n in (rank, *self.random.choices(range(1, rank + 1), k=2))
        ]
        operands = [
            self.dense("tensor", [sizes[dim] for dim in order], element) for order in orders
        ]
        names, types = zip(*operands, strict=True)
        maps = join(affine_map(rank, [f"d{dim}" for dim in order]) for order in orders)
        kinds = join('"parallel"' if dim in orders[2] else '"reduction"' for dim in range(rank))
        arguments = [(self.name(), element) for _ in operands]
        result = self.op(
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
            f" ins({join(names[:2])} : {join(types[:2])}) outs({names[2]} : {types[2]}) {{"
            f" ^bb0({join(f'{name}: {element}' for name, _ in arguments)}):"
        )
        position = self.op(f"linalg.index {self.random.randrange(rank)} : index")
        with self.scope(
            (self.op(f"arith.index_cast {position} : index to i32"), "i32"), *arguments
        ):
            self.arithmetic(element)
            self.arithmetic(element)
            self.lines.append(f"linalg.yield {self.pool[-1][0]} : {element} }} -> {types[2]}")
        self.show_memory(result, types[2], [sizes[dim] for dim in orders[2]], element)

    def linalg_named(self):
        source, element = self.pick(
            [
                ("f16", "f16"),
                ("f16", "f32"),
                ("bf16", "bf16"),
                ("i8", "i32"),
                ("i8", "i8"),
                ("f64", "f64"),
            ]
        )
        m, n, k = self.shape(3)
        strides = "{strides = dense<2> : tensor<1xi64>, dilations = dense<1> : tensor<1xi64>}"
        name, *shapes = self.pick(
            [
                ("matmul", [m, k], [k, n], [m, n]),
                ("matvec", [m, k], [k], [m]),
                ("batch_matmul", [2, m, k], [2, k, n], [2, m, n]),
                (f"conv_1d_nwc_wcf {strides}", [1, 2 * m + 1, k], [3, k, n], [1, m, n]),
                (f"pooling_nwc_max {strides}", [1, 2 * m + 1, k], [3], [1, m, k]),
            ]
        )
        (a, left), (b, right) = (self.dense("tensor", shape, source) for shape in shapes[:2])
        c, own = self.dense("tensor", shapes[2], element)
        result = self.op(
            f"linalg.{name} ins({a}, {b} : {left}, {right}) outs({c} : {own}) -> {own}"
        )
        self.show_memory(result, own, shapes[2], element)

    def memref_views(self):
        element, (rows, columns) = self.pick(["i32", "f32"]), self.shape(2, 2)
        shape = [2 * rows, columns]
        name, own = self.buffer(shape, element)
        first = self.random.randrange(2)
        layout = f"strided<[{2 * columns}, 1], offset: {first * columns}>"
        part = shaped("memref", [rows, columns], f"{element}, {layout}")
        view = self.op(
            f"memref.subview {name}[{first}, 0] [{rows}, {columns}] [2, 1] : {own} to {part}"
        )
        other, dense = self.buffer([rows, columns], element)
        self.lines.append(f"memref.copy {other}, {view} : {dense} to {part}")
        layout = f"strided<[1, {2 * columns}], offset: {first * columns}>"
        turned = shaped("memref", [columns, rows], f"{element}, {layout}")
        view = self.op(f"memref.transpose {view} (i, j) -> (j, i) : {part} to {turned}")
        at = join([self.index(self.random.randrange(size)) for size in (columns, rows)])
        kind = "addf" if element == "f32" else self.pick("addi andi ori maxs minu assign".split())
        update = f"memref.atomic_rmw {kind} {self.value(element)}, {view}[{at}]"
        self.keep(self.op(f"{update} : ({element}, {turned}) -> {element}"), element)
        self.show_memory(name, own, shape, element)
        self.lines.append(f"memref.dealloc {name} : {own}")
