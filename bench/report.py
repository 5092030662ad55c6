#!/usr/bin/env python3
"""Measures a report: its size, the time to write it, and the time to open it.

Arguments are those of cg-opt: an input and a pipeline.
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def cpu_seconds_of(*flags: str) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = spent()
    subprocess.run([str(ROOT / "build" / "bin" / "cg-opt"), *sys.argv[1:], *flags], check=True)
    return spent() - start


def describe_opening(page: Path) -> str:
    command = [sys.executable, str(ROOT / "test" / "Report" / "Inputs" / "browser.py"), str(page)]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(3)]
    wall, cpu = (sorted(run[key] for run in runs)[1] for key in ("seconds", "cpu_seconds"))
    return f"{wall:.2f} s ({cpu:.2f} CPU-seconds in the renderer), the median of three"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        plain = cpu_seconds_of("-o", "/dev/null")
        reported = cpu_seconds_of(f"--report={page}")
        print(f"size:    {page.stat().st_size / 1e6:.1f} MB")
        print(f"writing: {reported:.1f} CPU-seconds, {reported / plain:.1f} times a plain compile")
        print(f"opening: {describe_opening(page)}")


if __name__ == "__main__":
    main()
