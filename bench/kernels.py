"""Times our kernels beside PyTorch's (cuBLAS, cuDNN), on the same data and in the same run.

    kernels.py compile DIR [--filter REGEX] [--pipeline 'cg-cuda{arch=sm_90 tile=...}']...
    kernels.py run DIR

`compile` needs cg-opt, and adds to what DIR holds. `run` needs cg-run, an NVIDIA GPU and PyTorch,
so the two may be on different machines. Each result is checked before it is timed.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from workloads import WORKLOADS, Workload

BIN = Path(__file__).resolve().parent.parent / "build" / "bin"


def compile_all(folder: Path, pattern: str, pipelines: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    listing = folder / "index.json"
    index: dict[str, dict[str, str]] = json.loads(listing.read_text()) if listing.exists() else {}
    for workload in WORKLOADS:
        for pipeline in pipelines if re.search(pattern, workload.name) else []:
            bundles = index.setdefault(workload.name, {})
            name = bundles.setdefault(pipeline, f"{workload.name}-{len(bundles)}.bundle")
            command = [
                str(BIN / "cg-opt"),
                "-p",
                pipeline,
                "--emit=bundle",
                "-o",
                str(folder / name),
            ]
            subprocess.run(command, input=workload.program.encode(), check=True)
    listing.write_text(json.dumps(index))


def time_peer(work: Callable[[], object]) -> float:
    """Microseconds for one call, by cg-run's method: the median of 25 graph replays of 2 ms."""
    import torch

    def replay(repeats: int, samples: int) -> float:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for _ in range(repeats):
                work()
        graph.replay()
        events = [torch.cuda.Event(enable_timing=True) for _ in range(samples + 1)]
        events[0].record()
        for event in events[1:]:
            graph.replay()
            event.record()
        torch.cuda.synchronize()
        spans = [a.elapsed_time(b) for a, b in zip(events, events[1:], strict=False)]
        return float(statistics.median(spans)) * 1000 / repeats

    work()
    return replay(max(1, min(1000, int(2000 / replay(1, 1)))), 25)


def run_workload(workload: Workload, bundles: dict[str, Path], scratch: Path) -> bool:
    """Prints a row for each bundle; false if one gives a wrong result."""
    import torch

    dtypes = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}
    torch.manual_seed(0)
    inputs = [torch.randn(shape, device="cuda").to(dtypes[name]) for shape, name in workload.inputs]
    report = scratch / "report.json"
    flags = ["--rtol=2e-3", f"--atol={workload.tolerance}", "--benchmark", f"--json={report}"]
    for flag, tensors in [("input", inputs), ("expected-output", workload.peer(*inputs))]:
        for number, tensor in enumerate(tensors):
            path = scratch / f"{flag}-{number}.npy"
            # NumPy has no bf16; cg-run takes it as f32.
            np.save(
                path,
                (tensor.float() if tensor.dtype == torch.bfloat16 else tensor)
                .contiguous()
                .cpu()
                .numpy(),
            )
            flags.append(f"--{flag}=@{path}")

    all_right = True
    for pipeline, bundle in bundles.items():
        if subprocess.run([BIN / "cg-run", bundle, *flags], stdout=subprocess.DEVNULL).returncode:
            print(f"| {workload.name} | {pipeline} | failed |", flush=True)
            all_right = False
            continue
        function = json.loads(report.read_text())["functions"][0]
        ours, theirs = function["time"]["median_us"], time_peer(lambda: workload.peer(*inputs))
        print(
            f"| {workload.name} | {pipeline} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.2f} |",
            flush=True,
        )
    return all_right


def run_all(folder: Path) -> bool:
    import torch

    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print("| Workload | Pipeline | Ours, us | Peer, us | Our rate over the peer's |")
    print("|---|---|---|---|---|")
    index = json.loads((folder / "index.json").read_text())
    all_right = True
    with tempfile.TemporaryDirectory() as scratch:
        for workload in WORKLOADS:
            bundles = {key: folder / name for key, name in index.get(workload.name, {}).items()}
            if bundles:
                all_right &= run_workload(workload, bundles, Path(scratch))
    return all_right


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["compile", "run"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--filter", default="", help="a regular expression on workload names")
    parser.add_argument("--pipeline", action="append", help="repeat it to compare")
    args = parser.parse_args()
    if args.mode == "run":
        return 0 if run_all(args.folder) else 1
    compile_all(args.folder, args.filter, args.pipeline or ["cg-cuda{arch=sm_90}"])
    return 0


if __name__ == "__main__":
    sys.exit(main())
