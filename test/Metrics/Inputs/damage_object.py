"""Prints a gpu.binary with a damaged copy of a gfx942 code object: FILE symbols|code."""

import struct
import sys
from pathlib import Path

SYMBOL_TABLE, EXECUTABLE, HEADER_BYTES = 2, 4, 64
data = bytearray(Path(sys.argv[1]).read_bytes())
(table,), (count,) = struct.unpack_from("<Q", data, 40), struct.unpack_from("<H", data, 60)
for header in range(table, table + count * HEADER_BYTES, HEADER_BYTES):
    kind, flags, _, offset = struct.unpack_from("<IQQQ", data, header + 4)
    if sys.argv[2] == "symbols" and kind == SYMBOL_TABLE:
        struct.pack_into("<Q", data, header + 56, 7)  # The size of an entry.
    if sys.argv[2] == "code" and flags & EXECUTABLE:
        struct.pack_into("<3I", data, offset, 0xD0CA0012, 0x0002E8FF, 0x86900810)
text = "".join(f"\\{byte:02X}" for byte in data)
print(f'gpu.binary @b [#gpu.object<#rocdl.target<chip = "gfx942">, bin = "{text}">]')
