#!/usr/bin/env bash
# Reads the lines of report_data.py, and checks each report against its reference.
# usage: check_reports.sh interpret | compile SCRATCH | run SCRATCH [WRAPPER...]
set -uo pipefail
pipeline=${CG_PIPELINE:-"cg-cuda{arch=${CG_ARCH:-sm_80}}"}
status=0
while IFS='|' read -r report compile_flags data_flags; do
  echo "$report"
  # shellcheck disable=SC2086 # The flags are lists of words.
  if [[ $1 == interpret ]]; then
    cg-opt "$report" $compile_flags --interpret $data_flags
  else
    cg-opt "$report" $compile_flags -p "$pipeline" --emit=bundle -o "$2" &&
      { [[ $1 == compile ]] || "${@:3}" cg-run "$2" $data_flags; }
  fi || status=1
done < <(tr '\t' '|')
exit $status
