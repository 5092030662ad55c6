"""Checks the includes of lib/ and include/cg/ against the table of folders in the manual."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
table = (root / "docs" / "architecture.md").read_text().split("## Folders")[1].split("\n## ")[0]
order = re.findall(r"^\| `([\w/]+)` \|", table, re.MULTILINE)
assert {path.name for path in (root / "lib").iterdir() if path.is_dir()} <= set(order)


def rank(path):
    return order.index(max((f for f in order if path.startswith(f + "/")), key=len))


upward = []
for base in (root / "lib", root / "include" / "cg"):
    for source in [*base.rglob("*.h"), *base.rglob("*.cpp")]:
        own = str(source.relative_to(base)).replace("Workbench/", "Driver/")
        for header in re.findall(r'#include "(?:cg/)?([^"]+)"', source.read_text()):
            if header.split("/")[0] in order and rank(header) > rank(own):
                upward.append(f"{own} includes {header}")
sys.exit("\n".join(upward) or None)
