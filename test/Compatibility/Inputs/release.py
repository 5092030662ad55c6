"""Records what a release has and writes, and checks today's tools against each such record.

usage: release.py record RELEASE
       release.py names|snapshots|repros|bundles API...
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
PIPELINES = {
    "cuda": "cg-cuda{arch=sm_90 tile=1,8,8,64,1,1,64 threads=128 stages=2}",
    "hip": "cg-rocm{arch=gfx942}",
    "vulkan": "cg-vulkan{arch=generic}",
}
# Between them, these hold most ops and attributes of our dialects.
CUTS = [
    ("cuda", "cg-form-dispatches"),
    ("cuda", "cg-cuda-specialize-warps"),
    ("hip", "cg-select-strategy"),
    ("vulkan", "cg-vectorize"),
]
LAST_INTERPRETABLE = "cg-mark-noalias"
DATA = ["--input=@image.npy", "--input=@filter.npy"]
ANSWER = [*DATA, "--expected-output=@answer.npy", "--rtol=0", "--atol=0"]


def run(*command, cwd=None, check=True):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
    if check and result.returncode != 0:
        sys.exit(f"in {cwd}: {' '.join(map(str, command))}\n{result.stdout}{result.stderr}")
    return result.stdout + result.stderr


def list_choices(*arguments):
    """The names with which an error about an unknown one ends."""
    error = run("cg-opt", "/dev/null", *arguments, check=False)
    choices = re.search("(?:there are|expected one of) (.*)", error)[1]
    return [re.match(r"[\w-]+", choice)[0] for choice in choices.split(", ")]


def list_names():
    names = set()
    for tool in ["cg-opt", "cg-reduce", "cg-run"]:
        sections = re.findall(r"^(\S.*) options:\n\n((?: .*\n)+)", run(tool, "--help"), re.M)
        for title, text in sections:
            for word in re.findall(r"^ +(?:--?|(?==))(=?[\w-]+)", text, re.M):
                if title != "General":
                    names.add(f"{tool} {word}")
    passes = re.findall(
        r"^ {6}--(cg-\S+).*\n((?: {8}-.*\n| {4}=.*\n)*)", run("cg-opt", "--help"), re.M
    )
    for name, options in passes:
        names.add(f"pass {name}")
        names.update(f"pass {name} {word}" for word in re.findall(r"^ +--([\w-]+)", options, re.M))
    for line in run("cg-reduce", "--list-strategies").splitlines():
        names.add(f"strategy {line.split()[0]}")
    names.update(f"symptom {name}" for name in list_choices("-p", "cse", "--blame=?"))
    names.update(f"metric {name}" for name in list_choices("-p", "cse", "--blame=metric:?>0"))
    for pipeline in ["cg-cuda", "cg-rocm", "cg-vulkan"]:
        names.update(f"arch {name}" for name in list_choices("-p", pipeline + "{arch=?}"))
    return names


def record(folder):
    folder.mkdir()
    (folder / "names.txt").write_text("".join(f"{name}\n" for name in sorted(list_names())))
    random = np.random.default_rng(0)
    image = random.integers(-4, 5, (1, 4, 4, 16)).astype(np.float16)
    weights = random.integers(-4, 5, (3, 3, 16, 8)).astype(np.float16)
    padded = np.pad(image.astype(np.float32), [(0, 0), (1, 1), (1, 1), (0, 0)])
    answer = sum(padded[:, y : y + 4, x : x + 4] @ weights[y, x] for y, x in np.ndindex(3, 3))
    for name, array in [("image", image), ("filter", weights), ("answer", answer)]:
        np.save(folder / f"{name}.npy", array)

    def compile(api, *flags):
        run("cg-opt", "../conv.mlir", "-p", PIPELINES[api], *flags, cwd=folder)

    for api in PIPELINES:
        skip = ["--skip=cg-cuda-assemble-cubin"] * (api == "cuda")
        compile(api, *skip, "--emit=bundle", "-o", f"{api}.bundle")
    for api, step in CUTS:
        compile(api, f"--stop-after={step}", f"--snapshot={api}-{step}.snapshot.mlir")
    reduce = ["cg-reduce", "../conv.mlir", "-p"]
    run(*reduce, "cg-rocm{tile=1,4,4,256,1,1,1024}", "-o", "error.repro.mlir", cwd=folder)
    lacks = ["--symptom=lacks:amdgpu.mfma", "--stop-after=cg-distribute-to-threads"]
    run(
        *reduce,
        "cg-rocm{kind=general}",
        "--baseline-pipeline=cg-rocm",
        *lacks,
        "-o",
        "lacks.repro.mlir",
        cwd=folder,
    )


def find(folder, pattern):
    paths = sorted(folder.glob(pattern))
    assert paths, f"{folder} has no {pattern}"
    return paths


def check_names(folder):
    if missing := set((folder / "names.txt").read_text().splitlines()) - list_names():
        sys.exit(f"release {folder.name} had {', '.join(sorted(missing))}")


def check_snapshots(folder):
    for path in find(folder, "*.snapshot.mlir"):
        resume = ["cg-opt", "--run-reproducer", path]
        run(*resume, f"--stop-after={LAST_INTERPRETABLE}", "--interpret", *ANSWER, cwd=folder)
        with tempfile.NamedTemporaryFile() as bundle:
            run(*resume, "--emit=bundle", "-o", bundle.name)


def check_repros(folder):
    for path in find(folder, "*.repro.mlir"):
        run("cg-reduce", "--check", path)


def check_bundles(folder, *apis):
    """`fake-API` is a driver that takes the launches and computes nothing."""
    for api in apis:
        flags = DATA if api.startswith("fake-") else ANSWER
        run("cg-run", f"{api.removeprefix('fake-')}.bundle", *flags, cwd=folder)


if __name__ == "__main__":
    mode, *arguments = sys.argv[1:]
    if mode == "record":
        record(HERE / arguments[0])
    else:
        for names in find(HERE, "*/names.txt"):
            globals()[f"check_{mode}"](names.parent, *arguments)
