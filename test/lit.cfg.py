import os
import re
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

tool_dirs = [str(build / "bin"), config.llvm_tools_dir, config.spirv_tools_dir]
# The Python environment has IREE.
path = os.pathsep.join([*tool_dirs, os.environ["PATH"], str(Path(config.python).parent)])
config.environment["PATH"] = path
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["PYTHONPATH"] = str(source / "test" / "Inputs")
if "update-pages" in lit_config.params:
    config.environment["CG_UPDATE_PAGES"] = "1"
if seeds := lit_config.params.get("seeds"):
    config.environment["CG_SEEDS"] = seeds
    lit_config.maxIndividualTestTime = 0

# Real bug reports, kept beside the checkout by those who have them.
shared_inputs = source.parent / "shared" / "inputs"

config.substitutions += [
    ("%{python}", config.python),
    ("%{build}", str(build)),
    ("%{source}", str(source)),
    ("%{cc}", config.c_compiler),
    ("%{cxx}", config.cxx_compiler),
    ("%{cmake}", config.cmake),
    ("%{cpack}", str(Path(config.cmake).with_name("cpack"))),
    ("%{cuda-toolkit}", config.cuda_toolkit_dir),
    ("%{ptxas}", str(Path(config.cuda_toolkit_dir, "bin", "ptxas"))),
    ("%{examples}", str(source / "examples")),
    ("%{example-plugin}", f"--load-pass-plugin={build}/lib/libExamplePlugin.so"),
    ("%{fake-cuda}", f"env LD_LIBRARY_PATH={build / 'lib' / 'fake-cuda'}"),
    ("%{inputs}", str(source / "test" / "Inputs")),
    ("%{lib}", str(build / "lib")),
    ("%{llvm-lib}", config.llvm_library_dir),
    ("%{test-plugin}", f"--load-pass-plugin={build}/lib/libCgTestPlugin.so"),
    ("%{shared-inputs}", str(shared_inputs)),
]


def use_lavapipe():
    """Makes lavapipe the only Vulkan device, under validation layers that trap on any message."""
    manifests = Path(config.vulkan_prefix, "share", "vulkan")
    drivers = sorted(manifests.glob("icd.d/lvp_icd*.json"))
    if not drivers:
        return
    config.environment.update(
        VK_ICD_FILENAMES=os.pathsep.join(map(str, drivers)),
        VK_LAYER_PATH=config.vulkan_layer_dir,
        VK_INSTANCE_LAYERS="VK_LAYER_KHRONOS_validation",
        VK_LAYER_SETTINGS_PATH=str(source / "test" / "Inputs" / "vk_layer_settings.txt"),
        MESA_SHADER_CACHE_DISABLE="true",
    )
    for loader in Path(config.vulkan_prefix, "lib").glob("libvulkan.so.1"):
        config.environment["IREE_HAL_VULKAN_LIBVULKAN_PATH"] = str(loader.parent)


def list_devices():
    if not shutil.which("cg-run", path=path):
        return ""
    command = [build / "bin" / "cg-run", "--list-devices"]
    return subprocess.run(command, capture_output=True, text=True, env=config.environment).stdout


use_lavapipe()
listing = list_devices()
devices = {line.split(":")[0] for line in listing.splitlines()}
features = {
    "cooperative-matrix": config.has_cooperative_matrix,
    "cuda-device": "cuda" in devices,
    "hopper-device": re.search(r"^cuda:0\t.*\bsm_90\b", listing, re.MULTILINE),
    "vulkan-device": "vulkan" in devices,
    "ptxas": Path(config.cuda_toolkit_dir, "bin", "ptxas").exists(),
    "shared-inputs": shared_inputs.is_dir(),
}
if torch_python := os.getenv("CG_TORCH_PYTHON"):
    features["torch-mlir"] = True
    config.substitutions.append(("%{torch-python}", torch_python))
for tool in ["chromium-headless-shell", "iree-compile", "iree-opt", "mlir-opt-16", "mlir-opt-19"]:
    features[tool] = shutil.which(tool, path=path)
config.available_features.update(name for name, present in features.items() if present)
