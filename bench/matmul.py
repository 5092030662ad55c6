"""Times cg-cuda's matmuls beside cuBLAS, on the same data and in the same run.

    matmul.py compile DIR [--arch A] [--shape MxNxKxTYPE]... [--options 'tile=...']...
    matmul.py run DIR

`compile` needs cg-opt; it also times the compilation to PTX. `run` needs cg-run, a CUDA device and
PyTorch, so the two may be on different machines.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

BIN = Path(__file__).resolve().parent.parent / "build" / "bin"
SHAPES = [
    "4096x4096x4096xf16",
    "4096x4096x4096xbf16",
    "4095x4097x4096xf16",
    "1024x1024x1024xf16",
    "80x1280x1280xf16",
    "4096x4096x4096xf32",
]
PROGRAM = """func.func @matmul(%a: {a}, %b: {b}) -> {c} {{
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : {c}
  %init = linalg.fill ins(%zero : f32) outs(%empty : {c}) -> {c}
  %c = linalg.matmul ins(%a, %b : {a}, {b}) outs(%init : {c}) -> {c}
  return %c : {c}
}}
"""


def parse_shape(shape: str) -> tuple[int, int, int, str]:
    m, n, k, element = shape.split("x")
    return int(m), int(n), int(k), element


def compile_variant(shape: str, options: str, bundle: Path) -> float:
    """Writes the bundle, and returns the median seconds that compiling to PTX takes."""
    m, n, k, element = parse_shape(shape)
    program = PROGRAM.format(
        a=f"tensor<{m}x{k}x{element}>", b=f"tensor<{k}x{n}x{element}>", c=f"tensor<{m}x{n}xf32>"
    )

    def cg_opt(*flags: str) -> float:
        start = time.perf_counter()
        command = [str(BIN / "cg-opt"), f"--pass-pipeline=builtin.module(cg-cuda{{{options}}})"]
        subprocess.run([*command, *flags], input=program.encode(), check=True)
        return time.perf_counter() - start

    cg_opt("--emit=bundle", "-o", str(bundle))
    return statistics.median(cg_opt("--emit=ptx", "-o", "/dev/null") for _ in range(3))


def compile_all(folder: Path, arch: str, shapes: list[str], variants: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    index: dict[str, dict[str, str]] = {}
    for shape in shapes:
        for number, options in enumerate(variants):
            bundle = folder / f"{shape}-{number}.bundle"
            seconds = compile_variant(shape, f"arch={arch} {options}", bundle)
            index.setdefault(shape, {})[options] = bundle.name
            print(f"{shape} {options}: {seconds:.2f} s to PTX", flush=True)
    (folder / "index.json").write_text(json.dumps(index))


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


def run_shape(shape: str, bundles: dict[str, Path], scratch: Path) -> None:
    import torch

    m, n, k, element = parse_shape(shape)
    dtype = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}[element]
    torch.manual_seed(0)
    torch.backends.cuda.matmul.allow_tf32 = False
    a, b = (torch.randn(size, device="cuda").to(dtype) for size in [(m, k), (k, n)])

    def peer() -> "torch.Tensor":
        return torch.mm(a, b) if element == "f32" else torch.mm(a, b, out_dtype=torch.float32)

    flags = []
    for flag, name, tensor in [
        ("input", "a", a),
        ("input", "b", b),
        ("expected-output", "c", peer()),
    ]:
        # NumPy has no bf16; cg-run takes it as f32.
        array = (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).cpu().numpy()
        np.save(scratch / f"{name}.npy", array)
        flags.append(f"--{flag}=@{scratch / name}.npy")
    report = scratch / "report.json"
    flags += ["--rtol=1e-3", "--atol=1e-2", "--benchmark", f"--json={report}"]

    for options, bundle in bundles.items():
        subprocess.run([BIN / "cg-run", bundle, *flags], check=True, stdout=subprocess.DEVNULL)
        function = json.loads(report.read_text())["functions"][0]
        ours, theirs = function["time"]["median_us"], time_peer(peer)
        kernel = function["launches"][0]
        print(
            f"| {shape} {options} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.2f} "
            f"| {2e-6 * m * n * k / ours:.0f} "
            f"| {kernel['registers']} | {kernel['private_bytes']} |",
            flush=True,
        )


def run_all(folder: Path) -> None:
    import torch

    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print("| MxNxK | ours, us | cuBLAS, us | ratio | TFLOP/s | registers | local bytes |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for shape, names in json.loads((folder / "index.json").read_text()).items():
            bundles = {options: folder / name for options, name in names.items()}
            run_shape(shape, bundles, Path(scratch))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["compile", "run"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--shape", action="append", help="as in 512x512x512xf16")
    parser.add_argument("--options", action="append", help="more options of cg-cuda, to compare")
    args = parser.parse_args()
    if args.mode == "compile":
        compile_all(args.folder, args.arch, args.shape or SHAPES, args.options or [""])
    else:
        run_all(args.folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
