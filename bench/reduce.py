"""Measures cg-reduce beside mlir-reduce and C-Vise, on the same cores.

usage: reduce.py [CASES [PEER_SECONDS]]

CASES is a folder of failures, each a folder with input.mlir, pipeline.txt, best.mlir, case.json
and interesting.sh. Without it, only the growth of time with the input is measured. The peers are
stopped after PEER_SECONDS (75); one that is not installed is left out.
"""

import ctypes
import json
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CG_REDUCE = Path(__file__).resolve().parent.parent / "build" / "bin" / "cg-reduce"
MLIR_OPT = "mlir-opt-22"
CORES = len(os.sched_getaffinity(0))
PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Usage:
    wall: float
    cpu: float
    peak_mib: float

    def __str__(self) -> str:
        return f"{self.wall:.1f} s ({self.cpu:.1f} s CPU)"


def find_session(session: int) -> list[int]:
    members = []
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        try:
            if os.getsid(pid) == session:
                members.append(pid)
        except OSError:
            continue
    return members


def get_proportional_mib(pid: int) -> float:
    try:
        found = re.search(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)
    except OSError:
        return 0
    return int(found[1]) / 1024 if found else 0


def measure(command: list[str | Path], folder: Path, limit: float) -> Usage:
    """Runs a command for `limit` seconds at most. All of its processes count."""
    before, start, peak = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic(), 0.0
    process = subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, "TMPDIR": str(folder)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    while process.poll() is None and time.monotonic() - start < limit:
        peak = max(peak, sum(map(get_proportional_mib, find_session(process.pid))))
        time.sleep(0.1)
    wall = time.monotonic() - start
    while members := find_session(process.pid):
        for pid in members:
            try:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
            except OSError:
                continue
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Usage(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak)


def count_ops(file: Path) -> int:
    command: list[str | Path] = [MLIR_OPT, "--mlir-print-op-generic", file]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return len(re.findall(r'"\w+\.[\w.]+"\(', text))


def run_ours(source: Path, folder: Path, *flags: str) -> tuple[Usage, dict[str, Any]]:
    command: list[str | Path] = [CG_REDUCE, source, *flags, "-o=ours.mlir", "--json=ours.json"]
    (folder / "ours.json").unlink(missing_ok=True)
    usage = measure([*command, "--time-limit=120"], folder, limit=180)
    return usage, json.loads((folder / "ours.json").read_text())


def write_script(path: Path, body: str) -> Path:
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def run_mlir_reduce(case: Path, folder: Path, limit: float) -> tuple[Usage, Path]:
    test = write_script(folder / "fails.sh", f'! {shlex.quote(str(case / "interesting.sh"))} "$1"')
    command: list[str | Path] = ["mlir-reduce-22", case / "input.mlir", "-o", "theirs.mlir"]
    for name in ["canonicalize", "cse", "symbol-dce"]:
        command.append(f"--opt-reduction-pass=opt-pass={name} test={test}")
    command.append(f"--reduction-tree=traversal-mode=0 test={test}")
    return measure(command, folder, limit), folder / "theirs.mlir"


def run_cvise(case: Path, folder: Path, limit: float) -> tuple[Usage, Path]:
    result = Path(shutil.copyfile(case / "input.mlir", folder / "c.mlir"))
    test = write_script(folder / "holds.sh", f"{shlex.quote(str(case / 'interesting.sh'))} c.mlir")
    return measure(["cvise", "--not-c", f"--n={CORES}", test, "c.mlir"], folder, limit), result


def fails_in_stock(case: dict[str, Any], repro: Path) -> bool:
    command: list[str | Path] = [MLIR_OPT, "--run-reproducer", repro]
    environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}
    try:
        run = subprocess.run(command, capture_output=True, text=True, timeout=5, env=environment)
    except subprocess.TimeoutExpired:
        return bool(case["kind"] == "hang")
    return run.returncode != 0 and re.search(case["match"], run.stderr) is not None


def compare(case: Path, folder: Path, peer_seconds: float) -> None:
    facts = json.loads((case / "case.json").read_text())
    if facts["kind"] == "miscompile":
        return
    source, pipeline = case / "input.mlir", f"--pipeline-file={case / 'pipeline.txt'}"
    print(f"{case.name}: {count_ops(source)} ops, best known {count_ops(case / 'best.mlir')}")
    usage, ours = run_ours(source, folder, pipeline)
    is_alike = fails_in_stock(facts, folder / "ours.mlir")
    print(
        f"  cg-reduce: {ours['ops_after']} ops, {ours['steps_after']} steps, {usage},"
        f" {usage.peak_mib:.0f} MiB; stock fails alike: {is_alike}"
    )
    if ours["ops_before"] <= 2000:
        usage, through_tool = run_ours(source, folder, pipeline, f"--tool={MLIR_OPT}")
        print(f"  cg-reduce --tool: {through_tool['ops_after']} ops, {usage}")

    for name, run_peer in [("mlir-reduce-22", run_mlir_reduce), ("cvise", run_cvise)]:
        if not shutil.which(name):
            continue
        usage, result = run_peer(case, folder, peer_seconds)
        if not result.exists() or not result.read_text():
            print(f"  {name}: no result, {usage}")
            continue
        ops = count_ops(result)
        passed = min((at for at, size in ours["timeline"] if size < ops), default=float("inf"))
        share = passed / usage.wall
        print(f"  {name}: {ops} ops, {usage}; passed after {passed:.1f} s, {share:.2f} of that")


def generate_input(functions: int) -> str:
    """Functions of 50 ops. In one, a loop is nested in a way that convert-scf-to-cf breaks."""
    loops = ["scf.for %i = %n to %n step %n", "affine.for %i = 0 to 8"]
    steps = "\n".join(f"%{i + 1} = arith.mulf %{i}, %x : f32" for i in range(42))
    return "\n".join(
        f"""func.func @f{k}(%m: memref<?xf32>, %n: index, %x: f32) {{
          {loops[k == functions * 2 // 3]} {{
            scf.for %j = %i to %n step %n {{
              %0 = memref.load %m[%j] : memref<?xf32>
              {steps}
              memref.store %42, %m[%j] : memref<?xf32>
          }} }}
          return
        }}"""
        for k in range(functions)
    )


def measure_growth(folder: Path) -> None:
    first: Usage | None = None
    for functions in [40, 400]:
        (folder / "grown.mlir").write_text(generate_input(functions))
        usage, ours = run_ours(folder / "grown.mlir", folder, "-p=cse,convert-scf-to-cf")
        first = first or usage
        print(
            f"{ours['ops_before']} -> {ours['ops_after']} ops: {usage},"
            f" {usage.wall / first.wall:.1f} times the first ({usage.cpu / first.cpu:.1f} in CPU)"
        )


def main() -> None:
    # Orphans come to this process, so that their time counts.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    cases = sorted(Path(sys.argv[1]).resolve().glob("*/case.json")) if sys.argv[1:] else []
    for case in cases:
        with tempfile.TemporaryDirectory() as folder:
            compare(case.parent, Path(folder), float(sys.argv[2]) if sys.argv[2:] else 75)
    with tempfile.TemporaryDirectory() as folder:
        measure_growth(Path(folder))
    print(f"{CORES} cores; load average {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    main()
