"""Runs the commands in a page's `console` blocks, and checks the output that the page shows.

A command starts with `$ `. Each line after it has to be in the output, in order. Numbers may
differ, and `...` stands for any text. The commands run in a new folder that has `examples/`.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path


def read_commands(page):
    for block in re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, shown = entry.replace("\\\n", " ").partition("\n")
            yield command, shown.splitlines()


def to_pattern(line):
    parts = [re.escape(" ".join(part.split())) for part in line.split("...")]
    return re.sub(r"\d+", r"\\d+", ".*".join(parts))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--build", type=Path, help="appears as build/ in the folder")
    options = parser.parse_args()
    shutil.rmtree(options.work, ignore_errors=True)
    options.work.mkdir(parents=True)
    (options.work / "examples").symlink_to(Path(__file__).resolve().parents[2] / "examples")
    if options.build:
        (options.work / "build").symlink_to(options.build)
    environment = dict(os.environ)
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    commands = list(read_commands(options.page.read_text()))
    assert any(shown for _, shown in commands), "the page shows no output"
    assignments = ""
    for command, shown in commands:
        if re.match(r"\w+=", command):
            assignments += command + "\n"
            continue
        result = subprocess.run(
            ["bash", "-o", "pipefail", "-c", assignments + command],
            cwd=options.work,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        print(f"$ {command}\n{result.stdout}")
        assert shown or result.returncode == 0, "the command failed"
        lines = iter(" ".join(line.split()) for line in result.stdout.splitlines())
        for line in shown:
            pattern = to_pattern(line)
            if pattern not in ("", ".*"):
                assert any(re.fullmatch(pattern, got) for got in lines), f"missing: {line}"


if __name__ == "__main__":
    main()
