"""Stops cg-reduce in each way, while a test script with a child of its own is stuck."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

source, folder = sys.argv[1], Path(sys.argv[2])

# Accepts the loss of @before, and then gets stuck on the first loss of scf.if.
SCRIPT = """#!/bin/sh
grep -q math.exp "$1" || exit 1
grep -q scf.if "$1" && exit 0
touch "$TMPDIR/litter"
setsid sleep 1000 &
echo $! >> "{folder}/stuck"
wait
"""


def wait_until(condition, what):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def check(stop, status):
    shutil.rmtree(folder, ignore_errors=True)
    scratch, script, stuck, result = (folder / name for name in ["tmp", "test", "stuck", "out"])
    scratch.mkdir(parents=True)
    script.write_text(SCRIPT.format(folder=folder))
    script.chmod(0o755)
    reducer = subprocess.Popen(
        ["cg-reduce", source, f"--test={script}", "--timeout=1000", "-j1", "-o", result],
        env={**os.environ, "TMPDIR": str(scratch)},
    )
    wait_until(lambda: stuck.exists() and stuck.read_text(), "the script is stuck")
    reducer.send_signal(stop)
    assert reducer.wait() == status, (stop, reducer.returncode)

    text = result.read_text()
    assert "math.exp" in text and "@before" not in text, text
    pids = [int(word) for word in stuck.read_text().split()]
    wait_until(lambda: all(map(is_gone, pids)), "the script's children are gone")
    wait_until(lambda: not any(scratch.iterdir()), "the temporary files are gone")


check(signal.SIGINT, 130)
check(signal.SIGTERM, 143)
check(signal.SIGKILL, -signal.SIGKILL)
# This is what --time-limit sends, at a moment that a test cannot choose.
check(signal.SIGALRM, 0)
