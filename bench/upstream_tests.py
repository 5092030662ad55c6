"""Counts the GPU integration tests of upstream MLIR that print what their CHECK lines expect.

usage: upstream_tests.py FOLDER [--way WAY]... [--filter REGEX] [--keep DIR]
       upstream_tests.py FOLDER --printed DIR

FOLDER is mlir/test/Integration/GPU of llvm-project. A test counts if mlir-opt parses it, and a RUN
line passes the output of mlir-runner to FileCheck. The ways to run it are:

  input    in the interpreter, as it is written, but with its transform schedule applied
  lowered  in the interpreter, after the passes of that RUN line, less the making of machine code
  vulkan   from a bundle of cg-vulkan, on lavapipe
  cuda     from a bundle of cg-cuda for sm_90a

For a GPU in another machine, --keep leaves the bundles in DIR. Save what cg-run prints for
NAME.bundle there as NAME.txt, and --printed counts those files.
"""

import argparse
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent / "build" / "bin"
LLVM = Path("/usr/lib/llvm-22/bin")
PIPELINES = {"vulkan": "cg-vulkan{arch=lavapipe}", "cuda": "cg-cuda{arch=sm_90a}"}
WAYS = ["input", "lowered", *PIPELINES]
SUBSTITUTIONS = {"%gpu_compilation_format": "isa", "%chip": "gfx90a"}
SERIALIZATION = re.compile(r"gpu-module-to-binary(\{[^}]*\})?")


class StageFailed(Exception):
    pass


@dataclass
class Test:
    path: Path
    name: str
    # The flags of each mlir-opt before the runner.
    stages: list[list[str]]

    def get_schedule_flags(self) -> list[str]:
        return [flag for flag in self.stages[0] if flag.endswith("transform-interpreter")]


def run(*command: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=stdin, capture_output=True, errors="replace", check=False)


def require(*command: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
    process = run(*command, stdin=stdin)
    if process.returncode:
        raise StageFailed(find_error(process.stderr))
    return process


def find_error(messages: str) -> str:
    found = re.search("error: (.*)", messages)
    return found[1] if found else messages.strip().partition("\n")[0]


def read_test(path: Path, folder: Path) -> Test | None:
    lines = "\n".join(re.findall("RUN:(.*)", path.read_text())).replace("\\\n", " ")
    for name, value in SUBSTITUTIONS.items():
        lines = lines.replace(name, value)
    for line in lines.splitlines():
        if re.search(r"mlir-runner.*\|\s*FileCheck", line):
            commands = [shlex.split(part) for part in line.split("|")]
            stages = [
                [flag for flag in flags if flag != "%s"]
                for tool, *flags in commands
                if tool == "mlir-opt"
            ]
            name = "-".join(path.relative_to(folder).with_suffix("").parts)
            return Test(path, name, [flags for flags in stages if flags])
    return None


def lower(test: Test) -> str:
    code = test.path.read_text()
    for flags in test.stages:
        dump = run(LLVM / "mlir-opt", *flags, "--dump-pass-pipeline").stderr
        found = re.search(r"builtin\.module\(.*\)", dump.partition("\n<")[0], re.DOTALL)
        if not found:
            raise StageFailed(find_error(dump))
        pipeline = re.sub(r"\n\s*", "", found[0])
        if "spirv" not in pipeline:
            pipeline = SERIALIZATION.sub("", pipeline).replace(",,", ",").replace(",)", ")")
        code = require(LLVM / "mlir-opt", f"--pass-pipeline={pipeline}", stdin=code).stdout
    return code


def execute(test: Test, way: str, folder: Path) -> subprocess.CompletedProcess[str]:
    schedule = test.get_schedule_flags()
    if way == "input":
        return run(TOOLS / "cg-opt", test.path, *schedule, "--interpret")
    if way == "lowered":
        lowered = folder / f"{test.name}.mlir"
        lowered.write_text(lower(test))
        return run(TOOLS / "cg-opt", lowered, "--interpret")
    bundle = folder / way / f"{test.name}.bundle"
    bundle.parent.mkdir(exist_ok=True)
    pipeline = ",".join([*(flag.lstrip("-") for flag in schedule), PIPELINES[way]])
    require(TOOLS / "cg-opt", test.path, "-p", pipeline, "--emit=bundle", "-o", bundle)
    return run(TOOLS / "cg-run", bundle, "--timeout=120")


def is_expected(test: Test, printed: str) -> bool:
    return run(LLVM / "FileCheck", test.path, stdin=printed).returncode == 0


def count(tests: list[Test], way: str, folder: Path) -> None:
    passed = reported = 0
    for test in tests:
        try:
            process = execute(test, way, folder)
        except StageFailed as failure:
            print(f"  {test.name}: does not compile: {failure}")
            continue
        matches = is_expected(test, process.stdout + process.stderr)
        passed += matches
        reported += matches and process.returncode != 0
        if not matches or process.returncode:
            verdict = "right output" if matches else "wrong output"
            print(f"  {test.name}: {verdict}: {find_error(process.stderr)}")
    print(f"{way}: {passed} of {len(tests)}, of which {reported} also end in an error", flush=True)


def count_printed(tests: list[Test], folder: Path) -> None:
    passed = 0
    for test in tests:
        printed = folder / f"{test.name}.txt"
        if printed.exists() and is_expected(test, printed.read_text()):
            passed += 1
        else:
            print(f"  {test.name}: {'wrong output' if printed.exists() else 'not run'}")
    print(f"{passed} of {len(tests)}")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--way", action="append", choices=WAYS)
    parser.add_argument("--filter", default="")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--printed", type=Path)
    options = parser.parse_args()

    paths = [p for p in sorted(options.folder.rglob("*.mlir")) if re.search(options.filter, str(p))]
    parsed = [path for path in paths if run(LLVM / "mlir-opt", path).returncode == 0]
    tests = [test for path in parsed if (test := read_test(path, options.folder))]
    print(f"{len(paths)} files, {len(parsed)} parse, {len(tests)} of those check a run's output")
    if not tests:
        parser.exit(1)
    if options.printed:
        count_printed(tests, options.printed)
        return
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for way in options.way or WAYS[:-1]:
            count(tests, way, folder)


if __name__ == "__main__":
    main()
