"""Checks that a compiled program gives on a device what the interpreter gives for its input.

usage: check_device.py INPUT PIPELINE DEVICE [DATA_FLAG...]
"""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path


def run(*command):
    command = [str(word) for word in command]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{shlex.join(command)}\n{result.stdout[-2000:]}{result.stderr[-4000:]}")
    return result.stdout


def main(source, pipeline, device, *flags):
    with tempfile.TemporaryDirectory() as folder:
        bundle = Path(folder, "bundle")
        run("cg-opt", source, "-p", pipeline, "--emit=bundle", "-o", bundle)
        printed = run("cg-run", bundle, f"--device={device}", *flags)
        count = len(re.findall(r"^output \d+:", printed, re.MULTILINE))
        assert count > 0, "there is nothing to compare"
        files = [Path(folder, f"{number}.npy") for number in range(count)]
        run("cg-opt", source, "--interpret", *flags, *(f"--output=@{file}" for file in files))
        expected = (f"--expected-output=@{file}" for file in files)
        run("cg-run", bundle, f"--device={device}", *flags, *expected)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
