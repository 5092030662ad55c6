"""Runs the commands in a page's `console` blocks, and checks the output that the page shows.

A command starts with `$ `. Each line after it has to be in the output, in order, and `...` stands
for any text. The commands run in a new folder that has `examples/`. With CG_UPDATE_PAGES in the
environment, numbers that differ are written into the page.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

NUMBER = re.compile(r"\d+")
HOW_TO_UPDATE = "scripts/test.sh --filter='investigation|manual|readme' --param update-pages"


def read_commands(lines):
    """Gives each command, with the indices of the lines that show its output."""
    commands, in_block = [], False
    for index, line in enumerate(lines):
        if line.startswith("```"):
            in_block = line == "```console"
        elif in_block and line.startswith("$ "):
            commands.append([line[2:], []])
        elif in_block and commands[-1][0].endswith("\\"):
            commands[-1][0] += "\n" + line
        elif in_block and line.strip() not in ("", "..."):
            commands[-1][1].append(index)
    return commands


def refresh(line, output):
    """`line` with the numbers of the next line of `output` that is otherwise like it."""
    parts = [re.escape(" ".join(part.split())) for part in line.split("...")]
    pattern = NUMBER.sub(r"(?<!\\d)(\\d+)", ".*".join(parts))
    for got in output:
        if match := re.fullmatch(pattern, " ".join(got.split())):
            numbers = list(match.groups())
            if numbers == NUMBER.findall(line):
                return line
            return NUMBER.sub(lambda _, n=numbers: n.pop(0), line) if "..." in line else got
    sys.exit(f"missing: {line}")


def run(script, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", script],
        cwd=folder,
        env={**os.environ, "PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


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

    lines = options.page.read_text().splitlines()
    commands = read_commands(lines)
    assert any(shown for _, shown in commands), "the page shows no output"
    assignments, current = "", list(lines)
    for command, shown in commands:
        if re.match(r"\w+=", command):
            assignments += command + "\n"
            continue
        result = run(assignments + command, options.work)
        print(f"$ {command}\n{result.stdout}")
        assert shown or result.returncode == 0, "the command failed"
        output = iter(result.stdout.splitlines())
        for index in shown:
            current[index] = refresh(lines[index], output)

    if current != lines and os.getenv("CG_UPDATE_PAGES"):
        options.page.write_text("\n".join(current) + "\n")
    elif current != lines:
        stale = [f"-{old}\n+{new}\n" for old, new in zip(lines, current, strict=True) if old != new]
        sys.exit(f"{''.join(stale)}numbers have changed; to take them over, run {HOW_TO_UPDATE}")


if __name__ == "__main__":
    main()
