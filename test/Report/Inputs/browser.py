"""Drives a report in headless Chromium, through its debugging pipe.

As a command, opens a page and prints how long it took to show, as JSON.
"""

import argparse
import base64
import json
import os
import subprocess
import tempfile
from pathlib import Path

# Resolves once the view is complete and has been painted.
SETTLED = """new Promise((resolve) => {
  const frames = (n) => (n ? requestAnimationFrame(() => frames(n - 1)) : resolve());
  const poll = () =>
      (document.getElementById("view")?.ariaBusy === "false" ? frames(3) : setTimeout(poll, 5));
  poll();
})"""


class Browser:
    def __init__(self, width=1500, height=900):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # Chromium reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh"]
            + ["chromium-headless-shell", "--remote-debugging-pipe", "--disable-gpu"]
            + ["--disable-background-networking", f"--user-data-dir={self.profile.name}"]
            # Its sandbox does not start in most containers. The pages are our own.
            + ["--no-sandbox", "--disable-dev-shm-usage", f"--window-size={width},{height}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.pending, self.events, self.count, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ["Log", "Network", "Page", "Performance", "Runtime"]:
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        self.process.wait()
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.pending:
            data = os.read(self.process.stdout.fileno(), 1 << 20)
            assert data, "Chromium has exited"
            self.pending += data
        text, self.pending = self.pending.split(b"\0", 1)
        message = json.loads(text)
        method, details = message.get("method"), message.get("params", {})
        # Any error in the page, and any request for another file, fails the test.
        assert method not in ["Runtime.exceptionThrown", "Log.entryAdded"], details
        assert method != "Network.requestWillBeSent" or details["type"] == "Document", details
        self.events.append(method)
        return message

    def call(self, method, **params):
        self.count += 1
        request = {"id": self.count, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != self.count:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def evaluate(self, code):
        answer = self.call(
            "Runtime.evaluate", expression=code, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def open(self, page, link=""):
        for url in ["about:blank", f"{Path(page).resolve().as_uri()}#{link}"]:
            self.events.clear()
            self.call("Page.navigate", url=url)
            while "Page.loadEventFired" not in self.events:
                self.receive()
        self.evaluate(SETTLED)

    def press(self, *keys, shift=False):
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, modifiers=8 * shift)
            self.evaluate(SETTLED)

    def type(self, text):
        self.call("Input.insertText", text=text)
        self.evaluate(SETTLED)

    def click(self, selector):
        """Clicks near the left edge of the first such element."""
        box = self.evaluate(
            f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()"
        )
        where = {"x": box["x"] + 1, "y": box["y"] + box["height"] / 2}
        for kind in ["mousePressed", "mouseReleased"]:
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **where)
        self.evaluate(SETTLED)

    def texts(self, selector):
        nodes = f"document.querySelectorAll({json.dumps(selector)})"
        return self.evaluate(f"Array.from({nodes}, (node) => node.textContent)")

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page")
    parser.add_argument("--link", default="", help="what follows # in the address")
    parser.add_argument("--screenshot", metavar="PNG")
    arguments = parser.parse_args()
    with Browser() as browser:
        browser.open(arguments.page, arguments.link)
        seconds = browser.evaluate("performance.now()") / 1000
        metrics = {m["name"]: m["value"] for m in browser.call("Performance.getMetrics")["metrics"]}
        print(json.dumps({"seconds": seconds, "cpu_seconds": metrics["ProcessTime"]}))
        if arguments.screenshot:
            browser.screenshot(arguments.screenshot)


if __name__ == "__main__":
    main()
