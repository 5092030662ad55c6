"""Ops of random programs that write only part of their destination, and keep the rest."""

from dataclasses import dataclass, replace

import numpy as np
from case import filled, generic
from random_builder import LETTERS, Builder, Tensor, grain, letters, sizes_of, sums_exactly


@dataclass
class Subscript:
    """Of an axis of the destination: `offset`, plus `stride` times a loop if there is one."""

    loop: int | None
    stride: int = 1
    offset: int = 0

    def __str__(self):
        if self.loop is None:
            return str(self.offset)
        return f"{LETTERS[self.loop]}*{self.stride}+{self.offset}"

    def at(self, indices):
        return self.offset + (0 if self.loop is None else self.stride * indices[self.loop])


class Writes(Builder):
    def subscript(self, loop, extent, size):
        """One by which `extent` iterations fit an axis of `size`."""
        if extent == size and self.random.random() < 0.8:
            return Subscript(loop)
        strides = [s for s in (1, 1, 2, 3, -1) if abs(s) * (extent - 1) < size]
        stride = self.random.choice(strides)
        slack = size - abs(stride) * (extent - 1) - 1
        # A bare loop would have to span its axis.
        offset = self.random.randint(stride == 1 and slack > 0, slack)
        return Subscript(loop, stride, offset + (extent - 1) * (stride < 0))

    def overwrite(self, x):
        """A row, a diagonal, a window or every few elements of `x`."""
        if x.data.ndim > 4:
            return
        extents, dynamic, subscripts = [], [], []
        for size, is_dynamic in zip(x.data.shape, x.dynamic, strict=True):
            choice = self.random.random()
            fitting = [i for i, n in enumerate(extents) if 0 < n <= size and not dynamic[i]]
            if size and choice < 0.25:
                subscripts.append(Subscript(None, offset=self.random.randrange(size)))
            elif fitting and choice < 0.55:
                loop = self.random.choice(fitting)
                subscripts.append(self.subscript(loop, extents[loop], size))
            else:
                extents.append(self.random.choice([size, -(-size // 2), -(-size // 3)]))
                dynamic.append(is_dynamic)
                loop = len(extents) - 1
                subscripts.append(
                    self.subscript(loop, extents[-1], size) if size else Subscript(loop)
                )
        if 0 not in extents and self.random.random() < 0.3:
            extents.append(self.extent([1, 3, 40]))
            dynamic.append(self.random.random() < self.dynamic_share)
        self.write(self.argument(extents, x.element, dynamic), x, subscripts)

    def embed(self, x):
        """`x` in a larger tensor, permuted, and perhaps summed along its last axis."""
        if not 0 < x.data.size < 3000 or x.data.ndim > 3:
            return
        loops = x.axes[: -1 if x.data.ndim > 1 and self.random.random() < 0.3 else None]
        loops += self.random.choice([[], [None], [int(np.argmin(x.data.shape[: len(loops)]))]])
        self.random.shuffle(loops)
        extents = [1 if loop is None else x.data.shape[loop] for loop in loops]
        shape = [self.random.choice([n, n, n + 3, 2 * n]) for n in extents]
        if np.prod(shape) > 30000:
            return
        subscripts = [
            Subscript(None, offset=size - 1) if loop is None else self.subscript(loop, extent, size)
            for loop, extent, size in zip(loops, extents, shape, strict=True)
        ]
        if self.random.random() < 0.5:
            out = self.argument(shape, x.element)
        else:
            ones = np.ones(shape, x.data.dtype)
            out = Tensor(self.fresh(), ones, x.element, [False] * len(shape))
            self.lines.append(filled(out.name, out.type, "1" + ".0" * (x.kind == "f")))
        self.write(x, out, subscripts)

    def write(self, source, out, subscripts):
        """The last axis of `source` is summed if no subscript has it."""
        reduced = [a for a in source.axes if all(each.loop != a for each in subscripts)]
        adds = bool(reduced) or self.random.random() < 0.4
        terms = source.data if reduced else source.data[..., None]
        sums = terms.sum(-1, initial=-0.0 if source.kind == "f" else 0)
        place = tuple(each.at(np.indices(sums.shape)) for each in subscripts)
        data, bound = out.data.copy(), sizes_of(terms).sum(-1) + sizes_of(out.data[place])
        data[place] = data[place] + sums if adds else sums
        body = f"%s = arith.add{out.kind} %x1, %x0 : {out.element}\n" * adds
        body += f"linalg.yield {'%s' if adds else '%x0'} : {out.element}"
        op = generic(
            f"{letters(source.axes)} -> {' '.join(map(str, subscripts))}",
            {source.name: source.type},
            {out.name: out.type},
            body,
            letters(reduced),
            loops=letters(source.axes),
        )
        is_exact = not reduced or sums_exactly(out.element, bound, grain(terms), grain(out.data))
        self.compute(op, [source, out], replace(out, data=data), is_exact, bound)

    def insert(self, x):
        """A slice, into `x`."""
        steps = [self.random.choice([1, 1, 2]) for _ in x.axes]
        starts = [self.random.randrange(1 + size // 3) for size in x.data.shape]
        place = tuple(slice(a, None, b) for a, b in zip(starts, steps, strict=True))
        if any(x.dynamic) or not x.data.size:
            return
        y, data = self.argument(x.data[place].shape, x.element, x.dynamic), x.data.copy()
        data[place] = y.data
        text = f"""tensor.insert_slice {y.name} into {x.name}{starts} {list(y.data.shape)} {steps}
        : tensor<{y.type}> into tensor<{x.type}>"""
        self.define(text, data, x.element, x.dynamic, x.is_exact)
