"""Runs a command on a file as different programs would save it; every result must be the same.

save_as.py FILE SCRATCH COMMAND..., where {} in the command stands for the file.
"""

import subprocess
import sys
from pathlib import Path

text, scratch = Path(sys.argv[1]).read_text(), Path(sys.argv[2])
windows = text.replace("\n", "\r\n")
forms = {
    "clean": text.encode(),
    "CRLF": windows.encode(),
    "BOM": text.encode("utf-8-sig"),
    "UTF-16": windows.encode("utf-16"),
    "UTF-16 BE": ("\ufeff" + text).encode("utf-16-be"),
    "non-breaking spaces": text.replace(" ", "\u00a0").encode(),
    "fence": f"It fails on:\n```mlir\n{text}```\nwith\n```\nerror: x\n```\n".encode(),
    "colours": "".join(f"\x1b[1;31m{line}\x1b[0m\n" for line in text.splitlines()).encode(),
}
results = {}
for name, data in forms.items():
    scratch.write_bytes(data)
    command = [word.replace("{}", str(scratch)) for word in sys.argv[3:]]
    results[name] = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    assert results[name] and results[name] == results["clean"], name
