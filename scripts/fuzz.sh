#!/usr/bin/env bash
# Fuzzes one parser under ASan and UBSan: fuzz.sh TARGET [SECONDS [LIBFUZZER-FLAG...]].
# The corpus, and any input that fails, stay in build/sanitized/corpus.
set -euo pipefail
cd "$(dirname "$0")/.."

target=${1:?name a target of fuzz/CMakeLists.txt}
build=build/sanitized
corpus=$build/corpus/$target

scripts/build.sh cg-opt
[[ -f $build/build.ninja ]] ||
  cmake -S . -B $build -G Ninja -DCG_FUZZ=ON \
    -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
    -DPython3_EXECUTABLE="$PWD/.venv/bin/python3"
cmake --build $build --target "fuzz-$target"
PATH=$PWD/build/bin:$PWD/build/vulkan/bin:$PATH .venv/bin/python3 fuzz/make_seeds.py "$target" "$corpus"
TIMEFORMAT='%0R s, of which %0U s of user time and %0S s of system time'
time "$build/fuzz/fuzz-$target" -max_total_time="${2:-600}" -timeout=20 -print_final_stats=1 \
  -artifact_prefix="$corpus-" "${@:3}" "$corpus"
