"""Extracts dispatches of a model, and checks that each compiles to the kernel that it was.

usage: check_extraction.py MODEL PIPELINE EVERY
"""

import re
import subprocess
import sys

model, pipeline, every = sys.argv[1:]
options = " ".join(re.findall(r"(?:arch|split)=\w+", pipeline))


def cg_opt(*arguments, text=None):
    command = ["cg-opt", *arguments]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def binaries(text=None):
    """Each kernel's objects. The same kernel under another name would have other bytes."""
    flags = ["-p", pipeline, "--skip=cg-deduplicate-kernels", "--mlir-print-local-scope"]
    output = cg_opt(*([] if text else [model]), *flags, text=text)
    return dict(re.findall(r"gpu\.binary @(\w+)_module +(.*)", output))


whole = binaries()
names = list(whole)[:: int(every)]
for name in names:
    alone = binaries(cg_opt(model, "-p", f"cg-extract-dispatch{{name={name} {options}}}"))
    print(name, "is the same" if alone == {name: whole[name]} else "DIFFERS")
