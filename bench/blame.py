"""Times cg-opt --blame against a plain compile, on a folder of failures.

Each case is a folder with input.mlir, pipeline.txt and case.json, which has `kind` and `pass`.

python3 bench/blame.py build/bin/cg-opt CASES
"""

import argparse
import json
import resource
import subprocess
import tempfile
from pathlib import Path


def measure(command: list[str], runs: int) -> float:
    """The least CPU time of the command and its children."""
    times = []
    for _ in range(runs):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, capture_output=True, check=False)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


def report(opt: str, folder: Path, work: Path) -> None:
    case = json.loads((folder / "case.json").read_text())
    plain = [opt, str(folder / "input.mlir"), f"--pipeline-file={folder}/pipeline.txt"]
    flag = "--blame=wrong-result" if case["kind"] == "miscompile" else "--blame"
    blame = [*plain, flag, f"--snapshot={work}/snapshot.mlir", f"--json={work}/blame.json"]
    has_peer = case["kind"] not in ("hang", "miscompile")
    seconds = measure(blame, 5 if has_peer else 1)
    named = json.loads((work / "blame.json").read_text())["pass"]
    verdict = "right" if named == case["pass"] else "WRONG"
    ratio = f", {seconds / measure(plain, 5):.1f} times a compile" if has_peer else ""
    print(f"{folder.name}: {named} ({verdict}), {seconds:.2f} s{ratio}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opt")
    parser.add_argument("cases", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        for description in sorted(options.cases.glob("*/case.json")):
            report(options.opt, description.parent, Path(work))


if __name__ == "__main__":
    main()
