#!/usr/bin/env bash
# Installs what is missing, then builds the tools into build/bin.
# Arguments are Ninja targets.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh
vulkan=${CG_VULKAN:-auto}
[[ -f build/build.ninja ]] ||
  cmake -S . -B build -G Ninja -DCG_VULKAN="$vulkan" \
    -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
    -DPython3_EXECUTABLE="$PWD/.venv/bin/python3"
# Naming the compilers again could make CMake drop its cache.
grep -qx "CG_VULKAN:STRING=$vulkan" build/CMakeCache.txt || cmake -B build -DCG_VULKAN="$vulkan"
cmake --build build --parallel "$(nproc)" -- "$@"
