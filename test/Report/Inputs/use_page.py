"""Uses the reports that page.test has written into the current folder, as a person would."""

import re
import subprocess
from pathlib import Path

from browser import Browser


def expect(actual, expected):
    assert actual == expected, f"{actual!r} is not {expected!r}"


def stripped(page, selector):
    return [text.strip() for text in page.texts(selector)]


def test_steps_and_keys(page):
    page.open("small.html")
    expect(page.texts("#steps .clip"), ["input", "symbol-dce", "cse", "canonicalize", "cse"])
    expect(page.texts("#steps .unchanged .number"), ["1", "4"])
    for key, heading in [
        ("ArrowDown", "1 symbol-dce,0"),
        ("ArrowRight", "2 cse,0"),
        ("ArrowLeft", "input"),
        ("ArrowRight", "2 cse,0"),
        ("ArrowUp", "1 symbol-dce,0"),
    ]:
        page.press(key)
        expect(stripped(page, "h2"), [heading])
    expect(page.texts("#view"), ["Nothing changed."])


def test_diff(page):
    page.open("small.html", "step=2")
    expect(page.texts("summary b"), ["edited"])
    expect(stripped(page, ".removed, .added"), ["%0 = arith.divui %arg0, %arg1 : i32"])
    assert page.texts(".op"), "nothing is highlighted"
    page.press("ArrowDown")
    expect(stripped(page, ".added"), ["memref.store %3, %arg2[] : memref<i32>"])
    expect(page.texts("#view .differs"), ["%4", "%3"])
    page.press("s")
    expect(len(page.texts(".pair:has(.removed):has(.added)")), 1)
    page.press("ArrowUp", "s")
    page.press("ArrowDown", shift=True)
    expect(page.texts("h2"), ["Steps 2 to 3"])
    expect(len(page.texts(".removed")), 4)
    expect(page.evaluate("location.hash"), "#step=3&tab=diff&from=2")


def test_filter_and_search(page):
    page.open("small.html")
    page.press("/")
    page.type("arith.addi %3")
    page.press("Enter")
    expect(page.texts("#steps .item:has(.hits) .clip"), ["cse"])
    expect(stripped(page, "h2"), ["2 cse,0"])
    expect("".join(page.texts(".current mark")), "arith.addi %3")
    page.press("Escape", "f")
    page.type("^unt")
    expect(page.texts("#kernels .clip"), ["All that match (1)", "untouched"])
    expect(page.texts("#steps .unchanged .number"), ["1", "2", "3", "4"])
    expect(page.texts(".hits"), [])


def test_resume_command(page):
    page.open("small.html", "step=3")
    page.call("Browser.grantPermissions", permissions=["clipboardReadWrite"])
    page.click("#copy")
    command = page.evaluate("navigator.clipboard.readText()")
    assert "before=3" in command, command
    resumed = subprocess.run(command, shell=True, check=True, capture_output=True, text=True)
    expect(resumed.stdout, Path("small.mlir").read_text())


def test_compile(page):
    page.open("cuda.html", "step=cg-promote-to-shared-memory,0")
    expect(page.texts("[data-metric=shared-bytes] .row span")[1][:4], "0 → ")
    page.press("3")
    assert "shared-bytes" in page.texts("th") and len(page.texts("#view tbody tr")) == 1
    page.press("4")
    times = [float(t.split()[0]) for t in page.texts("td:nth-child(3)") if t.endswith("ms")]
    assert len(times) > 50 and times[0] > 0 and times == sorted(times, reverse=True), times
    page.press("5")
    assert any("not asynchronous" in text for text in page.texts(".messages .message"))
    page.press("6")
    expect(stripped(page, ".line"), [s.strip() for s in Path("cuda.ptx").read_text().splitlines()])
    page.click("[data-metric=ops] svg")
    expect(stripped(page, "h2"), ["input"])


def test_text_is_exact(page):
    page.open("cuda.html", "step=convert-gpu-to-nvvm,0&tab=ir")
    page.press("]", "]")
    printed = Path("nvvm.mlir").read_text().splitlines()
    shown = stripped(page, ".line")
    assert len(shown) > 500 and set(shown) <= {line.strip() for line in printed}
    expect(*(len([s for s in lines if "= llvm." in s]) for lines in (shown, printed)))


def test_blame(page):
    page.open("blame.html")
    expect(page.texts("#steps .item:has(.blamed) .clip"), ["example-sink-transposes"])
    expect(page.texts("#steps .not-run .clip"), ["canonicalize"])
    expect(page.texts("h2"), ["2 example-sink-transposes,0"])
    expect(page.texts(".verdict"), [Path("blame.txt").read_text().rstrip()])
    assert "'tensor.expand_shape' op" in page.texts("#step .message")[0]
    expect(page.texts("#kernels .chosen .clip"), ["conv_reshape_add"])


def test_log(page):
    page.open("log.html", "step=canonicalize,0")
    expect(page.texts("#kernels .clip")[:3], ["All", "edited", "untouched"])
    expect(stripped(page, ".added"), ["memref.store %3, %arg2[] : memref<i32>"])


def test_unknown_metrics(page):
    page.open("novel.html")
    expect(page.texts("[data-metric=matrix-ops] .row span")[1], "unknown")
    assert "nothing is known of 'toy.novel'" in page.texts("#plots .warning")[0]
    page.press("3")
    expect(dict(zip(page.texts("th"), page.texts("#view td"), strict=True))["barriers"], "unknown")


def test_markup_stays_text(page):
    page.open("markup.html")
    shown = "\n".join(page.texts(".line"))
    for text in re.findall(r'"(<[^"]*)"', Path("<img src=x>.mlir").read_text()):
        assert text in shown, text
    expect(page.texts("h1"), ["<img src=x>.mlir"])
    for key in ["ArrowDown", "2", "3", "4", "5", "6"]:
        page.press(key)
        expect(page.evaluate("document.querySelectorAll('img, script').length"), 2)


def test_alignment_is_longest(page):
    expect(page.evaluate(Path(__file__).with_name("alignment.js").read_text()), [])


with Browser() as browser:
    for name, test in list(globals().items()):
        if name.startswith("test_"):
            test(browser)
