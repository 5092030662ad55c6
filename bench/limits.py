"""Times each refusal of docs/limits.md, under a cap of 1.5 GB on the address space.

python3 bench/limits.py build
"""

import argparse
import os
import resource
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CAP_BYTES = 1_500_000_000
BYTECODE_KINDS = ["regions", "arrays", "types", "locations"]
HUGE = "100000x100000x100xf32"


def write_inputs(build: Path) -> None:
    extreme = [sys.executable, str(ROOT / "test" / "Fuzz" / "Inputs" / "extreme.py")]
    for kind in ["regions", "arrays", "types", "locations", "aliases", "sums", "pipeline"]:
        Path(kind).write_bytes(subprocess.check_output([*extreme, kind, "50000"]))
    for kind in BYTECODE_KINDS:
        # mlir-opt needs a large stack to write these.
        write = 'ulimit -s unlimited; mlir-opt-22 --mlir-disable-threading --emit-bytecode -o "$0"'
        text = subprocess.check_output([*extreme, kind, "20000"])
        subprocess.run(["sh", "-c", write, f"{kind}.bytecode"], input=text, check=True)
    Path("doubling").write_bytes(subprocess.check_output([*extreme, "doubling", "80"]))
    with open("large", "wb") as file:
        file.truncate(3 << 30)
    manifest = b"[" * 1_000_000
    header = struct.pack("<8sIIQQ", b"CGBUNDLE", 1, zlib.crc32(manifest), len(manifest), 0)
    Path("nested.bundle").write_bytes(header + manifest)
    text = b"{'descr': '<f4', 'fortran_order': False, 'shape': (1000000000000,)}\n"
    Path("huge.npy").write_bytes(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text)
    Path("copy").write_text(
        "func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }"
    )
    Path("tensor").write_text(f"func.func @f(%x: tensor<{HUGE}>) {{ return }}")
    Path("counted").write_text("""func.func @f() {
      %0 = arith.constant 0 : index  %1 = arith.constant 1 : index
      %n = arith.constant 1000000000000 : index
      scf.for %i = %0 to %n step %1 { %j = arith.addi %i, %1 : index }
      return }""")
    Path("endless").write_text("func.func @f() { cf.br ^a\n^a: cf.br ^a }")
    compile_copy = ["copy", "-p", "cg-vulkan{arch=generic}", "--emit=bundle", "-o", "copy.bundle"]
    subprocess.run([build / "bin" / "cg-opt", *compile_copy], check=True)


def list_cases(build: Path) -> dict[str, list[str]]:
    hang = (
        f"--load-pass-plugin={build}/lib/libCgTestPlugin.so -p test-fail{{how=hang,on=func.func}}"
    )
    nested = ["regions", "arrays", "types", "locations", "aliases", "sums", "doubling"]
    cases = {
        "file": ["cg-opt large", "cg-reduce --check large", "cg-run large", "cg-opt /dev/zero"],
        "nesting": [f"{tool} {kind} -p cse" for kind in nested for tool in ["cg-opt", "cg-reduce"]],
        "bytecode": [f"cg-opt {kind}.bytecode" for kind in BYTECODE_KINDS],
        "pipeline": ["cg-opt copy --pipeline-file=pipeline", "cg-opt copy --pipeline-file=large"],
        "manifest": ["cg-run nested.bundle"],
        "tensor": ["cg-opt tensor --interpret"],
        "counted loop": ["cg-opt counted --interpret"],
        "endless loop": ["cg-opt endless --interpret"],
        "step, --timeout=0.5": [f"cg-opt copy {hang} --timeout=0.5"],
    }
    for tool in ["cg-opt copy --interpret", "cg-run copy.bundle"]:
        cases["tensor"] += [f"{tool} --input={x}" for x in ["@huge.npy", "1000000000000xf32"]]
    return cases


def measure(build: Path, command: str) -> tuple[float, int]:
    """The CPU seconds and the peak megabytes of a command, which has to refuse its input."""
    tool, *arguments = (word.replace(",", " ") for word in command.split())
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [build / "bin" / tool, *arguments],
            stdout=subprocess.DEVNULL,
            stderr=log,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES)),
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        message = log.readline().decode(errors="replace")
    if process.returncode <= 0 or "error: " not in message:
        sys.exit(f"{command} ended with {process.returncode}: {message}")
    print(f"  {command}: {message[:130].strip()}", file=sys.stderr)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    build = parser.parse_args().build.resolve()
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        write_inputs(build)
        for name, commands in list_cases(build).items():
            seconds, megabytes = zip(*(measure(build, c) for c in commands), strict=True)
            print(f"{name}: at most {max(seconds):.2f} s and {max(megabytes)} MB")


if __name__ == "__main__":
    main()
