"""Several cases as one, which saves starting the tools and a device for each."""

import re

import numpy as np
from case import Case

SIGNATURE = re.compile(r"func\.func @main\((.*?)\)(?: -> \((.*?)\))? \{")


def merge(name, cases):
    """The cases have one pipeline. Each has either results, or buffers as its arguments."""
    if len(cases) == 1:
        return cases[0]
    # A function's outputs are its results, and then its buffers.
    cases = sorted(cases, key=lambda case: not SIGNATURE.search(case.program)[2])
    functions, calls, arguments, results, tolerances, labels = [], [], {}, {}, [], []
    for case in cases:
        taken, given = (
            re.findall(r"\w+<.*?>", part or "") for part in SIGNATURE.search(case.program).groups()
        )
        operands = {f"%{case.name}_in{i}": type for i, type in enumerate(taken)}
        values = {f"%{case.name}_out{i}": type for i, type in enumerate(given)}
        call = f"call @{case.name}({', '.join(operands)})"
        call += f" : ({', '.join(taken)}) -> ({', '.join(given)})"
        calls.append(f"{', '.join(values)} = {call}" if values else call)
        functions.append(case.program.replace("@main", f"private @{case.name}"))
        arguments |= operands
        results |= values
        count = len(given or taken)
        tolerances += list(np.broadcast_to(case.tolerance, count))
        labels += [f"{case.name}, output {i}" for i in range(count)]

    signature = ", ".join(f"{value}: {type}" for value, type in arguments.items())
    types, body = ", ".join(results.values()), "\n    ".join(calls)
    main = f"""func.func @main({signature}) -> ({types}) {{
    {body}
    return {f"{', '.join(results)} : {types}" if results else ""}\n}}\n"""

    def reference(*_, lanes):
        return tuple(x for case in cases for x in case.make_outputs(case.make_inputs(), lanes))

    return Case(
        name,
        "".join(functions) + main,
        [array for case in cases for array in case.make_inputs()],
        reference,
        None,
        cases[0].options,
        tolerances,
        tuned_for="",
        before=cases[0].before,
        labels=labels,
        takes_lanes=True,
    )
