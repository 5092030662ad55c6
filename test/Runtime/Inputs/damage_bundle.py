"""Runs damaged copies of a bundle, taken apart as docs/bundles.md describes the format."""

import struct
import subprocess
import sys
import zlib
from pathlib import Path

HEADER = struct.Struct("<8sIIQQ")
whole = Path(sys.argv[1]).read_bytes()
manifest_bytes = HEADER.unpack_from(whole)[3]
MANIFEST = whole[HEADER.size :][:manifest_bytes]
PAYLOAD = whole[HEADER.size + manifest_bytes :]


def pack(manifest=MANIFEST, payload=PAYLOAD, version=1):
    body = manifest + payload
    return HEADER.pack(b"CGBUNDLE", version, zlib.crc32(body), len(manifest), len(payload)) + body


cases = {
    "rebuilt": pack(),
    "empty": b"",
    "header": whole[:20],
    "tail": whole[:-1],
    "flipped": whole[:-1] + b"?",
    "newer": pack(version=2),
    "unknown command": pack(MANIFEST.replace(b'"launch"', b'"teleport"')),
    "missing field": pack(MANIFEST.replace(b'"grid"', b'"grit"')),
    "no payload": pack(payload=b""),
    "wrong module": pack(MANIFEST.replace(b'"module":1', b'"module":7')),
    "nested": pack(b'{"name":"\\"]]","x":' + b"[" * 1_000_000),
    "negative slot": pack(MANIFEST.replace(b'"constant":1', b'"constant":-1')),
    "wide scalar": pack(MANIFEST.replace(b'"bytes":4', b'"bytes":400')),
    "no strides": pack(MANIFEST.replace(b'"strides":[1]', b'"strides":[]')),
    "backward layout": pack(
        MANIFEST.replace(b'"input":', b'"layout":{"sizes":[4],"strides":[-1]},"input":')
    ),
}
for name, data in cases.items():
    Path(sys.argv[2]).write_bytes(data)
    command = ["cg-run", sys.argv[2], "--function=fallback"]
    result = subprocess.run(command, capture_output=True, text=True)
    print(f"{name}: {result.returncode} {result.stderr.strip()}")
