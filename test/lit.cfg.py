import os
import shutil
import subprocess
from pathlib import Path

import lit.formats

source = Path(config.cg_source_dir)
build = Path(config.cg_binary_dir)

config.name = "cg"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")
lit_config.maxIndividualTestTime = 600

path = os.pathsep.join([str(build / "bin"), config.llvm_tools_dir, os.environ["PATH"]])
config.environment["PATH"] = path
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["PYTHONPATH"] = str(source / "test" / "Inputs")

# Real bug reports, kept beside the checkout by those who have them.
shared_inputs = source.parent / "shared" / "inputs"

config.substitutions += [
    ("%{python}", config.python),
    ("%{cuda-toolkit}", config.cuda_toolkit_dir),
    ("%{ptxas}", str(Path(config.cuda_toolkit_dir, "bin", "ptxas"))),
    ("%{examples}", str(source / "examples")),
    ("%{fake-cuda}", f"env LD_LIBRARY_PATH={build / 'lib' / 'fake-cuda'}"),
    ("%{inputs}", str(source / "test" / "Inputs")),
    ("%{lib}", str(build / "lib")),
    ("%{llvm-lib}", config.llvm_library_dir),
    ("%{test-plugin}", f"--load-pass-plugin={build}/lib/libCgTestPlugin.so"),
    ("%{shared-inputs}", str(shared_inputs)),
]


def has_cuda_device():
    if not shutil.which("cg-run", path=path):
        return False
    listing = subprocess.run([build / "bin" / "cg-run", "--list-devices"], capture_output=True)
    return any(line.startswith(b"cuda:0") for line in listing.stdout.splitlines())


features = {
    "cuda-device": has_cuda_device(),
    "ptxas": Path(config.cuda_toolkit_dir, "bin", "ptxas").exists(),
    "shared-inputs": shared_inputs.is_dir(),
}
for tool in ["iree-compile", "iree-opt", "mlir-opt-16", "mlir-opt-19"]:
    features[tool] = shutil.which(tool, path=path)
config.available_features.update(name for name, present in features.items() if present)
