#!/usr/bin/env bash
# Builds, then runs the tests. Arguments go to lit, as in --filter=Reduce.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/build.sh
.venv/bin/lit --succinct --verbose build/test "$@"
