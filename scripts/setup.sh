#!/usr/bin/env bash
# Installs whatever the build, the tests and the linters need and is missing:
# Debian packages, Python packages into .venv, and Vulkan's packages.
#
# Those come from conda-forge, into .vulkan, if a conda client is on PATH, and
# otherwise from Debian. CG_VULKAN=conda or CG_VULKAN=debian forces the choice.
set -euo pipefail
cd "$(dirname "$0")/.."

install_debian_packages() {
  local missing=() as_root=() package status
  for package; do
    status=$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null || true)
    [[ $status == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

install_python_packages() {
  local requirements=(requirements.txt) toolkit=${CUDA_HOME:-/usr/local/cuda}
  [[ -f $toolkit/include/cuda.h && -f $toolkit/nvvm/libdevice/libdevice.10.bc ]] ||
    requirements+=(requirements-cuda.txt)
  cat "${requirements[@]}" | cmp -s - .venv/installed.txt && return
  python3 -m venv .venv
  .venv/bin/pip install --quiet --disable-pip-version-check "${requirements[@]/#/--requirement=}"
  cat "${requirements[@]}" >.venv/installed.txt
}

install_vulkan_from_conda() {
  local packages=(libvulkan-headers libvulkan-loader spirv-tools mesa-lavapipe
    vulkan-validation-layers)
  local package client complete=true action=create
  for package in "${packages[@]}"; do
    compgen -G ".vulkan/conda-meta/$package-[0-9]*.json" >/dev/null || complete=false
  done
  $complete && return
  client=$(type -P micromamba || type -P mamba || type -P conda) || {
    echo "no conda client (micromamba, mamba or conda) is on PATH" >&2
    return 1
  }
  [[ -d .vulkan/conda-meta ]] && action=install
  echo "installing ${packages[*]} from conda-forge"
  "$client" $action --quiet --yes --prefix "$PWD/.vulkan" \
    --override-channels --channel conda-forge "${packages[@]}"
}

install_vulkan_from_debian() {
  echo "using Debian's Vulkan packages: cooperative matrices are off, as these predate them"
  install_debian_packages libvulkan-dev mesa-vulkan-drivers spirv-tools vulkan-validationlayers
}

mapfile -t packages < <(grep -Eo '^[^# ]+' scripts/debian-packages.txt)
install_debian_packages "${packages[@]}"
install_python_packages
case ${CG_VULKAN:-auto} in
auto) install_vulkan_from_conda || install_vulkan_from_debian ;;
conda) install_vulkan_from_conda ;;
debian) install_vulkan_from_debian ;;
*)
  echo "CG_VULKAN is '$CG_VULKAN'; write auto, conda or debian" >&2
  exit 1
  ;;
esac
