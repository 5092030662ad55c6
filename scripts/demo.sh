#!/usr/bin/env bash
# Builds the tools, then does the main job on examples/matmul.mlir: compile, stop,
# edit, resume, run, and reduce a failure. Where IREE is installed, it first
# looks into iree-compile. The files stay in build/demo.
# With --no-build, uses the tools on PATH and writes to the current folder.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

if [[ ${1-} != --no-build ]]; then
  "$root/scripts/build.sh" cg-opt cg-reduce cg-run
  PATH=$root/build/bin:$PATH:$root/.venv/bin
  mkdir -p "$root/build/demo"
  cd "$root/build/demo"
fi
cp "$root"/examples/{matmul,large-tiles,row-sums}.mlir .

say() { printf '\n== %s\n' "$*"; }
show() {
  local word line='$'
  for word; do
    [[ $word =~ ^[[:alnum:]_./=@,-]+$ ]] && line+=" $word" || line+=" '$word'"
  done
  echo "$line"
  "$@"
}
pipeline='--pass-pipeline=builtin.module(cg-cuda{arch=sm_80})'

if command -v iree-compile >/dev/null; then
  target=(--iree-hal-target-device=hip --iree-rocm-target=gfx942)
  say "Name the pass of IREE that overflows shared memory"
  show cg-opt --blame=over-limit -- iree-compile large-tiles.mlir "${target[@]}" -o m.vmfb

  say "Stop inside IREE's lowering, and resume"
  compile=(iree-compile row-sums.mlir "${target[@]}" -o)
  step=iree-codegen-generic-vectorization,0
  show "${compile[@]}" straight.vmfb
  show cg-opt "--stop-before=$step" -o dispatch.mlir -- "${compile[@]}" resumed.vmfb
  show cg-opt dispatch.mlir "--start-before=$step" -- "${compile[@]}" resumed.vmfb
  show cmp straight.vmfb resumed.vmfb
  echo "the same module"
fi

say "Compile to PTX"
show cg-opt matmul.mlir "$pipeline" --emit=ptx -o straight.ptx
echo "$(cg-opt "$pipeline" --list-steps | wc -l) steps; $(grep -c mma.sync straight.ptx) mma.sync instructions"

say "Stop before a pass, and resume"
show cg-opt matmul.mlir "$pipeline" --stop-before=cg-tile-to-workgroups -o cut.mlir
show cg-opt cut.mlir "$pipeline" --start-before=cg-tile-to-workgroups --emit=ptx -o resumed.ptx
show cmp straight.ptx resumed.ptx
echo "the same bytes"

say "Edit the strategy in the IR, and resume from that"
grep -o '#cg.strategy<.*>' cut.mlir
sed 's/tile = \[[0-9, ]*\]/tile = [64, 64, 32]/' cut.mlir >edited.mlir
grep -o '#cg.strategy<.*>' edited.mlir
show cg-opt edited.mlir "$pipeline" --start-before=cg-tile-to-workgroups --emit=bundle -o matmul.bundle

say "Execute the input, then the edited kernel's per-thread code, in the interpreter"
show cg-opt matmul.mlir --interpret --output=@expected.npy
show cg-opt edited.mlir "$pipeline" --start-before=cg-tile-to-workgroups \
  --stop-after=cg-mark-noalias --interpret --expected-output=@expected.npy

say "Run it on a GPU"
status=0
show cg-run matmul.bundle --device=cuda --expected-output=@expected.npy --benchmark || status=$?
case $status in
0) ;;
2) echo "skipped: no CUDA device here; build/demo/matmul.bundle runs wherever there is one" ;;
*) exit "$status" ;;
esac

say "Reduce a failure: a tile that overflows shared memory"
show cg-reduce matmul.mlir '--pass-pipeline=builtin.module(cg-cuda{arch=sm_86 tile=128,128,128 stages=3})' \
  -o repro.mlir
cat repro.mlir
show cg-reduce --check repro.mlir
