"""Prints the host programs of kernels.mlir around the kernels of another API.

retarget.py SOURCE [OLD NEW]...

SOURCE is SPIR-V assembly, or LLVM IR for an AMD GPU. Each OLD is replaced by NEW in it, or else in
the IR around it.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path


def assemble_spirv(text, folder):
    command = ["spirv-as", "--target-env", "vulkan1.2", "-", "-o", folder / "out"]
    subprocess.run(command, input=text, text=True, check=True)
    return "#spirv.target_env<#spirv.vce<v1.5, [Shader], []>, #spirv.resource_limits<>>"


def link_code_object(text, folder):
    command = ["llc", "-mcpu=gfx942", "-filetype=obj", "-o", folder / "object"]
    subprocess.run(command, input=text, text=True, check=True)
    subprocess.run(["ld.lld", "-shared", folder / "object", "-o", folder / "out"], check=True)
    return '#rocdl.target<chip = "gfx942">'


def main():
    source = Path(sys.argv[1])
    code = source.read_text()
    host_edits = []
    for old, new in zip(sys.argv[2::2], sys.argv[3::2], strict=True):
        if old in code:
            code = code.replace(old, new.replace(";", "\n"))
        else:
            host_edits.append((old, new))

    with tempfile.TemporaryDirectory() as folder:
        build = assemble_spirv if source.suffix == ".spvasm" else link_code_object
        target = build(code, Path(folder))
        data = "".join(f"\\{byte:02X}" for byte in Path(folder, "out").read_bytes())
    host = re.sub(
        r"(gpu.binary @\w+) \[[^]]*\]",
        lambda match: f'{match[1]} [#gpu.object<{target}, bin = "{data}">]',
        Path(__file__).with_name("kernels.mlir").read_text(),
    )
    for old, new in host_edits:
        if old not in host:
            sys.exit(f"nothing to replace: {old}")
        host = host.replace(old, new)
    print(host)


main()
