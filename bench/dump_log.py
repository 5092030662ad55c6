"""Times cg-opt --from-log on large logs, beside grep over the same file.

usage: dump_log.py CG_OPT [MEGABYTES [FAILED_LOG...]]

It lists and extracts the steps of a generated log of that size. Then it blames the error in the
log of a compile by cg-opt that fails, and in each FAILED_LOG, such as one of iree-compile.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FUNCTIONS = 8
MATMULS = 36
BODY = "".join(f"  %{i} = arith.addf %arg0, %arg0 : tensor<128x256xf32>\n" for i in range(100))


def write_log(path: Path, size: int) -> int:
    """Returns the number of steps."""
    steps = 0
    with path.open("w") as log:
        while log.tell() < size:
            steps += 1
            for number in range(FUNCTIONS):
                log.write(f"// -----// IR Dump After P (pass-{steps % 50}) //----- //\n")
                log.write(f"func.func @f{number}(%arg0: tensor<128x256xf32>) {{\n")
                log.write(BODY + "  return\n}\n\n")
    return steps


def write_failed_log(cg_opt: str, path: Path) -> None:
    """With one lowering left out, the translation to LLVM fails."""
    weights = "tensor<512x512xf16>"
    program = "".join(
        f"""func.func @m{number}(%a: {rows}, %b: {weights}, %c: {rows}) -> {rows} {{
          %r = linalg.matmul ins(%a, %b : {rows}, {weights}) outs(%c : {rows}) -> {rows}
          return %r : {rows}
        }}\n"""
        for number in range(MATMULS)
        for rows in [f"tensor<{256 + 128 * number}x512xf16>"]
    )
    path.with_suffix(".mlir").write_text(program)
    flags = ["-p", "cg-cuda", "--skip=convert-nvgpu-to-nvvm", "--mlir-print-ir-after-all"]
    command = [cg_opt, str(path.with_suffix(".mlir")), *flags]
    # Standard error has no buffer, which a pipe bears far better than a file.
    with subprocess.Popen(command, stderr=subprocess.PIPE) as run, path.open("wb") as log:
        assert run.stderr
        shutil.copyfileobj(run.stderr, log)


def measure(*command: str) -> tuple[float, int]:
    """Seconds of CPU time, and peak megabytes."""
    with tempfile.TemporaryFile() as output:
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def main() -> None:
    megabytes = int(sys.argv[2]) if len(sys.argv) > 2 else 1024
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "dumps.log")
        steps = write_log(log, megabytes << 20)
        peer, _ = measure("grep", "-c", "IR Dump", str(log))
        print(f"{megabytes} MB, {steps} steps; grep: {peer:.1f} s")
        for flag in ["--list-steps", f"--stop-after={steps}"]:
            seconds, peak = measure(sys.argv[1], f"--from-log={log}", flag)
            print(f"{flag}: {seconds:.1f} s ({seconds / peer:.1f} times grep), {peak} MB")

        write_failed_log(sys.argv[1], log)
        for failed in [log, *map(Path, sys.argv[3:])]:
            peer, _ = measure("grep", "-c", "IR Dump", str(failed))
            snapshot = f"--snapshot={folder}/snapshot.mlir"
            seconds, peak = measure(sys.argv[1], f"--from-log={failed}", "--blame", snapshot)
            print(
                f"--blame of {failed.name}, {failed.stat().st_size >> 20} MB: {seconds:.1f} s "
                f"({seconds / peer:.0f} times grep), {peak} MB"
            )


if __name__ == "__main__":
    main()
