"""Prints a kernel for each float type that applies every op of the math dialect."""

UNARY = """absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor
log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc""".split()
BINARY = ["math.atan2", "math.copysign", "math.powf", "arith.divf", "arith.maximumf", "arith.remf"]

for element in ["f16", "bf16", "f32", "f64"]:
    ops = [f"math.{name} %x : {element}" for name in UNARY]
    ops += [f"{name} %x, %y : {element}" for name in BINARY]
    ops += [f"math.fpowi %x, %n : {element}, i32", f"math.fma %x, %y, %y : {element}"]
    buffer = f"memref<{len(ops)}x{element}>"
    print(f"""func.func @{element}(%out: {buffer}, %x: {element}, %y: {element}, %n: i32) {{
      %one = arith.constant 1 : index
      gpu.launch blocks(%a, %b, %c) in (%d = %one, %e = %one, %f = %one)
                 threads(%g, %h, %i) in (%j = %one, %k = %one, %l = %one) {{""")
    for index, op in enumerate(ops):
        print(f"%r{index} = {op}\naffine.store %r{index}, %out[{index}] : {buffer}")
    print("gpu.terminator } return }")
