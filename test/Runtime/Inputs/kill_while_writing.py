"""Kills cg-run as soon as it touches its output's folder, and checks that the file is whole."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

bundle, output = sys.argv[1], Path(sys.argv[2])
before = output.read_bytes()


def look():
    return sorted(os.listdir()), output.stat().st_size


untouched = look()
command = ["cg-run", bundle, "--function=f32", "--input=64x256x256xf32=1", f"--output=@{output}"]
with subprocess.Popen(command) as process:
    while look() == untouched and process.poll() is None:
        pass
    process.kill()
assert look() != untouched, "cg-run wrote nothing"
assert output.read_bytes() == before or np.load(output).sum() == 64 * 256 * 256
