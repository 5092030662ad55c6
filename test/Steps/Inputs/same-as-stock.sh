#!/usr/bin/env bash
# Runs mlir-opt and cg-opt with these arguments, and fails unless they agree in
# their output, their messages and their exit status.
run() { "$@" 2>&1 | od -c; echo "status ${PIPESTATUS[0]}"; }
diff <(run mlir-opt "$@") <(run cg-opt "$@")
