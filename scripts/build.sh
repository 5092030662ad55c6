#!/usr/bin/env bash
# Installs what is missing, then builds the tools into build/bin.
# Arguments are Ninja targets.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh
vulkan=${CG_VULKAN:-auto}
[[ -f build/build.ninja ]] && grep -qx "CG_VULKAN:STRING=$vulkan" build/CMakeCache.txt ||
  cmake -S . -B build -G Ninja -DCG_VULKAN="$vulkan" \
    -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
    -DPython3_EXECUTABLE="$PWD/.venv/bin/python3"
cmake --build build --parallel "$(nproc)" -- "$@"
