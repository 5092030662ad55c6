"""Times our kernels beside PyTorch's (cuBLAS, cuDNN) and Triton's, on the same data in one run.

    kernels.py compile DIR [--filter REGEX] [--pipeline 'cg-cuda{arch=sm_90 tile=...}']...
    kernels.py run DIR [--no-triton]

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
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from workloads import GROUPS, Workload

if TYPE_CHECKING:
    from torch import Tensor

BIN = Path(__file__).resolve().parent.parent / "build" / "bin"
RTOL = 2e-3


def compile_all(folder: Path, pattern: str, pipelines: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    listing = folder / "index.json"
    index: dict[str, dict[str, str]] = json.loads(listing.read_text()) if listing.exists() else {}
    for group, workload in [(key, each) for key in GROUPS for each in GROUPS[key]]:
        for pipeline in pipelines if re.search(pattern, f"{group}/{workload.name}") else []:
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


def save_data(inputs: Sequence["Tensor"], outputs: Sequence["Tensor"], scratch: Path) -> list[str]:
    """Gives cg-run's flags for them."""
    import torch

    flags = []
    for flag, tensors in [("input", inputs), ("expected-output", outputs)]:
        for number, tensor in enumerate(tensors):
            path = scratch / f"{flag}-{number}.npy"
            # NumPy has no bf16; cg-run takes it as f32.
            plain = tensor.float() if tensor.dtype == torch.bfloat16 else tensor
            np.save(path, plain.contiguous().cpu().numpy())
            flags.append(f"--{flag}=@{path}")
    return flags


def time_triton(workload: Workload, inputs: Sequence["Tensor"]) -> float:
    import torch
    import triton_peers

    work = partial(getattr(triton_peers, workload.triton), *inputs, **workload.triton_options)
    for actual, expected in zip(work(), workload.peer(*inputs), strict=True):
        torch.testing.assert_close(actual, expected, rtol=RTOL, atol=workload.tolerance)
    return time_peer(work)


def run_workload(
    workload: Workload, bundles: dict[str, Path], scratch: Path, with_triton: bool
) -> dict[str, float | None]:
    """Prints a row for each bundle. Gives its speed over PyTorch's, or None if it is wrong."""
    import torch

    dtypes = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}
    torch.manual_seed(0)
    inputs = [torch.randn(shape, device="cuda").to(dtypes[name]) for shape, name in workload.inputs]
    report = scratch / "report.json"
    flags = [f"--rtol={RTOL}", f"--atol={workload.tolerance}", "--benchmark", f"--json={report}"]
    flags += save_data(inputs, workload.peer(*inputs), scratch)
    peers = [time_peer(lambda: workload.peer(*inputs))]
    if with_triton and workload.triton:
        peers.append(time_triton(workload, inputs))

    ratios: dict[str, float | None] = {}
    for pipeline, bundle in bundles.items():
        run = subprocess.run([BIN / "cg-run", bundle, *flags], stdout=subprocess.PIPE, text=True)
        if run.returncode:
            print(run.stdout, file=sys.stderr)
            ratios[pipeline], cells = None, ["failed"]
        else:
            ours = json.loads(report.read_text())["functions"][0]["time"]["median_us"]
            ratios[pipeline] = peers[0] / ours
            cells = [f"{ours:.1f}", *(f"{time:.1f} | {time / ours:.2f}" for time in peers)]
        print(f"| {' | '.join([workload.name, pipeline, *cells])} |", flush=True)
    return ratios


def run_all(folder: Path, with_triton: bool) -> bool:
    import torch

    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print("A ratio is our speed over the peer's.\n")
    print("| Workload | Pipeline | Ours, us | PyTorch, us | Ratio | Triton, us | Ratio |")
    print("|---|---|---|---|---|---|---|")
    index = json.loads((folder / "index.json").read_text())
    ratios: dict[tuple[str, str], list[float | None]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for group, workloads in GROUPS.items():
            for workload in (each for each in workloads if each.name in index):
                bundles = {key: folder / name for key, name in index[workload.name].items()}
                results = run_workload(workload, bundles, Path(scratch), with_triton)
                for pipeline, ratio in results.items():
                    ratios.setdefault((group, pipeline), []).append(ratio)
    for (group, pipeline), all_ratios in ratios.items():
        right = [ratio for ratio in all_ratios if ratio is not None]
        if len(right) == len(GROUPS[group]):
            mean = statistics.geometric_mean(right)
            print(f"\nGeometric mean of the {group} under {pipeline}: {mean:.2f} of PyTorch")
    return not any(None in all_ratios for all_ratios in ratios.values())


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["compile", "run"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--filter", default="", help="a regular expression on GROUP/NAME")
    parser.add_argument("--no-triton", action="store_true", help="saves its tuning in a sweep")
    parser.add_argument("--pipeline", action="append", help="repeat it to compare")
    args = parser.parse_args()
    if args.mode == "run":
        return 0 if run_all(args.folder, not args.no_triton) else 1
    compile_all(args.folder, args.filter, args.pipeline or ["cg-cuda{arch=sm_90}"])
    return 0


if __name__ == "__main__":
    sys.exit(main())
