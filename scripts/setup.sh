#!/usr/bin/env bash
# Installs whatever the build, the tests and the linters need and is missing:
# Debian packages, and Python packages into .venv.
set -euo pipefail
cd "$(dirname "$0")/.."

missing=()
while read -r package _; do
  [[ -z $package || $package == \#* ]] && continue
  status=$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null || true)
  [[ $status == installed ]] || missing+=("$package")
done <scripts/debian-packages.txt

if ((${#missing[@]})); then
  echo "installing ${missing[*]}"
  as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
fi

requirements=(requirements.txt)
toolkit=${CUDA_HOME:-/usr/local/cuda}
[[ -f $toolkit/include/cuda.h && -f $toolkit/nvvm/libdevice/libdevice.10.bc ]] ||
  requirements+=(requirements-cuda.txt)

if ! cat "${requirements[@]}" | cmp -s - .venv/installed.txt; then
  python3 -m venv .venv
  .venv/bin/pip install --quiet --disable-pip-version-check "${requirements[@]/#/--requirement=}"
  cat "${requirements[@]}" >.venv/installed.txt
fi
