set -euo pipefail
python=$1 programs=$2 scratch=$3 target=$4 runs=$5

rm -rf "$scratch.$target"
"$python" "$(dirname "$0")/../../../fuzz/make_seeds.py" "$target" "$scratch.$target"
"$programs/fuzz-$target" "$scratch.$target" "$runs" 1 "$scratch.last" |
  grep -E '^[1-9][0-9]* accepted, [1-9][0-9]* refused$'
