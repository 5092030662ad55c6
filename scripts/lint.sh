#!/usr/bin/env bash
# Runs the formatters, linters and the type checker; needs a finished build.
# With arguments, checks only the files under those paths.
set -euo pipefail
cd "$(dirname "$0")/.."

paths=("${@:-.}")
files() { git ls-files --cached --others --exclude-standard -- "${paths[@]}" | { grep -E "$1" || true; }; }

files '\.(h|cpp)$' | xargs -r clang-format-22 --dry-run --Werror
files '\.py$' | xargs -r .venv/bin/ruff check --quiet
files '\.py$' | xargs -r .venv/bin/ruff format --check --quiet
files '\.py$' | sed '/^test\//d' | xargs -r .venv/bin/mypy
files '\.cpp$' | xargs -r .venv/bin/python3 scripts/tidy.py
echo "lint: clean"
