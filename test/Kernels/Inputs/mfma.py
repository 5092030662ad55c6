"""Contractions with forced tiles, so that a wave of 64 lanes has several MFMA blocks each way."""

from dataclasses import replace

from contractions import einsum

ORDERS = ["mk,kn->mn", "mk,nk->mn", "km,kn->mn", "km,nk->nm"]
TILES = {
    "f16": "tile=128,128,64 threads=256",
    "bf16": "tile=32,128,16 threads=64",
    "f32": "tile=64,128,16 threads=128",
    "i8": "tile=128,64,64 threads=128",
}

CASES = [
    replace(einsum(order, element, options=options, m=136, n=131, k=72), tuned_for="gfx")
    for element, options in TILES.items()
    for order in ORDERS
]
DEVICE_CASES = []
