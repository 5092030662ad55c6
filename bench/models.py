"""Times the compilation of examples/unet.py for each target, and how that grows with the model.

usage: models.py CG_OPT [PIPELINE...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from dump_log import measure

GENERATOR = Path(__file__).parents[1] / "examples" / "unet.py"
PIPELINES = ["cg-cuda{arch=sm_90}", "cg-rocm{arch=gfx942}", "cg-vulkan{arch=rdna2}"]
PREPROCESS = "cg-convert-conv2d-to-img2col,cg-pad-linalg-ops{pad-size=32},"
# Identical kernels would hide the growth of every step after they are merged.
EVERY_KERNEL = "--skip=cg-deduplicate-kernels"


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def compile_model(cg_opt: str, model: Path, passes: str, *flags: str) -> tuple[float, str]:
    """CPU seconds for each dispatch, and a line with all figures."""
    command = [cg_opt, str(model), "-p", passes, *flags]
    host = output_of(*command, "--stop-before=cg-collapse-loops")
    dispatches, kernels = host.count(" call @"), host.count("func.func private")
    seconds, peak = measure(*command, "--emit=bundle")
    figures = f"{dispatches} dispatches, {kernels} kernels, {seconds:.1f} CPU s, {peak} MB"
    return seconds / dispatches, figures


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    cg_opt = sys.argv[1]
    with tempfile.TemporaryDirectory() as folder:
        models = {blocks: Path(folder, f"unet{blocks}.mlir") for blocks in (1, 3, 8)}
        for blocks, path in models.items():
            path.write_text(output_of(sys.executable, str(GENERATOR), f"--blocks={blocks}"))
        for pipeline in sys.argv[2:] or PIPELINES:
            print(pipeline)
            for title, before in [("as it is", ""), ("img2col and padding", PREPROCESS)]:
                print(f"  {title}: {compile_model(cg_opt, models[1], before + pipeline)[1]}")
            first = None
            for path in models.values():
                each, figures = compile_model(cg_opt, path, pipeline, EVERY_KERNEL)
                first = first or each
                print(f"  unmerged: {figures}; each takes {each / first:.2f} of the first model's")


if __name__ == "__main__":
    main()
