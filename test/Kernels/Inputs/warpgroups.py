"""Contractions on Hopper's warpgroups, which small sizes get only by asking."""

import dataclasses

from contractions import convolution, einsum, matmul


def tile(m, n, stages, leading=""):
    return f"tile={leading}{m},{n},64 threads={2 * m} stages={stages}"


CASES = [
    matmul(64, 64, 64, options=tile(64, 64, 1)),
    matmul(130, 264, 200, options=tile(128, 256, 2)),
    matmul(70, 72, 328, "bf16", options=tile(64, 128, 3)),
    einsum("mk,nk->mn", "f16", options=tile(128, 128, 3), m=100, n=130, k=136),
    einsum("km,kn->mn", "f16", options=tile(128, 64, 2), m=136, n=40, k=70),
    einsum("bmk,bkn->bmn", "f16", "f16", tile(64, 64, 4, "1,"), b=2, m=33, n=24, k=128),
    dataclasses.replace(convolution("f16", 32, 1, 2), options="tile=1,1,64,64,1,1,64 threads=128"),
    matmul(70, 200, 128, options=tile(64, 192, 2)),
    # Blocks that take several images, rows and columns, with and without gaps.
    dataclasses.replace(convolution("f16", 8, 1, 1), options="tile=2,8,8,64,1,1,64 threads=256"),
    dataclasses.replace(convolution("f16", 8, 2, 2), options="tile=2,16,4,64,1,1,64 threads=256"),
]
DEVICE_CASES = [
    matmul(3000, 4104, 1000),
    einsum("mk,nk->mn", "bf16", m=2048, n=2048, k=4096),
    einsum("bkm,bnk->bmn", "f16", b=5, m=1024, n=333, k=320),
]
