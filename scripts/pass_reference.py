#!/usr/bin/env python3
"""Writes docs/passes.md from the Passes.td files. With --check, only says whether it is current."""

import argparse
import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "passes.md"
# In the order in which pipelines use them. Any other folder follows.
FOLDERS = ["Foreign", "Preprocess", "Dispatch", "Common"]
OP_NAMES = {
    "ModuleOp": "builtin.module",
    "func::FuncOp": "func.func",
    "gpu::GPUModuleOp": "gpu.module",
    "spirv::ModuleOp": "spirv.module",
}
HEADING = """\
# Passes

`cg-opt` has these beside all of upstream's. `scripts/pass_reference.py` writes this page from the
`Passes.td` files under [lib](../lib).
"""

Record = dict[str, Any]


def describe_option(option: Record) -> str:
    default = option["defaultValue"].strip('"')
    words = " ".join(option["description"].split()).replace("|", "\\|")
    return f"| `{option['argument']}` | {f'`{default}`' if default else ''} | {words} |"


def describe_pass(record: Record, records: dict[str, Record]) -> str:
    anchor = re.search(r"OperationPass<(?:::)?(?:mlir::)?(.+)>", record["baseClass"])
    where = f" Runs on `{OP_NAMES.get(anchor[1], anchor[1])}`." if anchor else ""
    parts = [f"### {record['argument']}", f"{record['summary']}.{where}"]
    if description := textwrap.dedent(record["description"]).strip():
        parts.append(description)
    if options := [describe_option(records[option["def"]]) for option in record["options"]]:
        parts.append("\n".join(["| Option | Default | Meaning |", "|---|---|---|", *options]))
    return "\n\n".join(parts) + "\n"


def describe_folder(source: Path, llvm: Path) -> str:
    includes = [f"-I{llvm / 'include'}", f"-I{ROOT / 'lib'}"]
    command = [str(llvm / "bin" / "llvm-tblgen"), "--dump-json", *includes, str(source)]
    records = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    passes = [records[name] for name in records["!instanceof"]["PassBase"]]
    passes.sort(key=lambda record: record["argument"])
    return "\n".join([f"## {source.parent.name}\n", *(describe_pass(p, records) for p in passes)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--llvm", type=Path, default=Path("/usr/lib/llvm-22"), metavar="PREFIX")
    arguments = parser.parse_args()

    sources = {path.parent.name: path for path in sorted(ROOT.glob("lib/**/Passes.td"))}
    folders = dict.fromkeys([*FOLDERS, *sources])
    text = "\n".join([HEADING, *(describe_folder(sources[f], arguments.llvm) for f in folders)])
    if not arguments.check:
        PAGE.write_text(text)
    elif PAGE.read_text() != text:
        print("docs/passes.md is out of date; run scripts/pass_reference.py", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
