"""Runs IR in the interpreter on NumPy arrays."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np


def interpret(ir, inputs, outputs, *flags):
    """Returns the first `outputs` outputs."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["cg-opt", "--interpret", *flags]
        for number, array in enumerate(inputs):
            np.save(Path(folder, f"in{number}.npy"), array)
            command.append(f"--input=@{folder}/in{number}.npy")
        files = [Path(folder, f"out{number}.npy") for number in range(outputs)]
        command += [f"--output=@{file}" for file in files]
        result = subprocess.run(command, input=ir, capture_output=True, text=True)
        if result.returncode != 0:
            sys.exit(f"{ir}\n{result.stderr}")
        return [np.load(file) for file in files]


def require_equal(name, actual, expected):
    np.testing.assert_array_equal(actual, expected, err_msg=name)
    print(f"{name}: equal")
