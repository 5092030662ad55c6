"""Runs clang-tidy on the given sources, one translation unit for each folder.

clang-tidy spends about 20 s on MLIR's headers whatever includes them, so the sources of a folder
are checked together. Names local to a file must therefore be unique within its folder.
"""

import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"


def compiler_flags(command: str) -> tuple[str, ...]:
    """The flags of a compile command: without the compiler, its output and its source."""
    words = shlex.split(command)
    return tuple(words[1 : words.index("-o")])


def check(number: int, sources: list[Path], flags: tuple[str, ...]) -> bool:
    unit = BUILD / "tidy" / f"{number}.cpp"
    unit.parent.mkdir(exist_ok=True)
    unit.write_text(
        "".join(f'#include "{path}" // NOLINT(bugprone-suspicious-include)\n' for path in sources)
    )
    command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(unit)]
    result = subprocess.run([*command, "--", *flags], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    database = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in database}
    units: dict[tuple[Path, tuple[str, ...]], list[Path]] = defaultdict(list)
    for source in (Path(name).resolve() for name in sys.argv[1:]):
        if source not in commands:
            print(f"{source} is not part of the build", file=sys.stderr)
            return 1
        units[source.parent, compiler_flags(commands[source])].append(source)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [
            pool.submit(check, number, sources, flags)
            for number, ((_, flags), sources) in enumerate(units.items())
        ]
    return 0 if all(job.result() for job in jobs) else 1


if __name__ == "__main__":
    sys.exit(main())
