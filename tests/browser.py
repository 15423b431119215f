"""Drive headless Chromium over its debugging pipe, which needs no driver and no port.

with open_page(path) as page:      # skips the test where there is no browser
    page.type("#filter", "f16")
    assert page.visible_texts("tbody th") == ["fadd_f16"]
"""

import base64
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
)
_PATIENCE = 120


def find_browser():
    """The program that `UTC_TEST_BROWSER` names, else Chromium or Chrome on PATH, else None."""
    names = [os.environ["UTC_TEST_BROWSER"]] if "UTC_TEST_BROWSER" in os.environ else _NAMES
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def open_page(path, width=1280, height=800):
    """Yields a `Page` that shows the file at `path`, and fails if a script on it throws."""
    browser = find_browser()
    if not browser:
        pytest.skip("no Chromium or Chrome on PATH; UTC_TEST_BROWSER names one")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = [*_FLAGS, f"--user-data-dir={profile}", f"--window-size={width},{height}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium refuses to start as root otherwise.
        # Chromium reads commands from descriptor 3 and answers on 4.
        launcher = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        with subprocess.Popen(
            [*launcher, browser, *flags, "about:blank"],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        ) as child:
            try:
                page = Page(child)
                page.load(path)
                yield page
                assert not page.events("Runtime.exceptionThrown")
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)


class Page:
    """One tab. Clicks and keys are real input events."""

    def __init__(self, child):
        self._child, self._unread, self._events, self._sent, self._tab = child, b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._tab = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Runtime", "Network"):
            self.call(f"{domain}.enable")

    def load(self, path, fragment=""):
        self.call("Page.navigate", url="about:blank")
        self._events.clear()
        self.call("Page.navigate", url=Path(path).resolve().as_uri() + fragment)
        while not self.evaluate(
            "location.protocol == 'file:' && document.readyState == 'complete'"
        ):
            self._events.append(self._receive())

    def evaluate(self, script):
        """The value of a JavaScript expression."""
        answer = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer["result"].get("description")
        return answer["result"].get("value")

    def visible_texts(self, selector):
        self.settle()
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            ".filter(each => each.checkVisibility()).map(each => each.innerText.trim())"
        )

    def click(self, selector):
        self.settle()
        x, y = self.evaluate(
            f"(each => {{ each.scrollIntoView({{block: 'center', inline: 'center'}});"
            " const box = each.getBoundingClientRect();"
            " return [box.x + box.width / 2, box.y + box.height / 2];"
            f" }})(document.querySelector({json.dumps(selector)}))"
        )
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def type(self, selector, text):
        """Replace the content of a text field."""
        field = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{field}.focus(); {field}.select()")
        self.call("Input.insertText", text=text)

    def press(self, key):
        """`Tab`, `Enter` or `Escape`."""
        code = {"Tab": 9, "Enter": 13, "Escape": 27}[key]
        text = {"text": "\r"} if key == "Enter" else {}
        for kind, more in (("keyDown", text), ("keyUp", {})):
            self.call(
                "Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code, **more
            )

    def back(self):
        self.evaluate("new Promise(done => { onpopstate = () => done(); history.back() })")

    def reload(self):
        self.settle()
        self._events.clear()
        self.call("Page.reload")
        while not self.events("Page.loadEventFired"):
            self._events.append(self._receive())

    def narrow(self, width):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=700,
            deviceScaleFactor=1,
            mobile=False,
        )

    def settle(self):
        # Under `content-visibility: auto`, what has just been shown has no text until it is drawn.
        for _ in range(6):
            self.evaluate("new Promise(requestAnimationFrame)")

    def is_in_sight(self, element):
        """Whether nothing covers the start of the element that this expression gives."""
        self.settle()
        return self.evaluate(
            "(each => { const box = each.getBoundingClientRect();"
            " return each.contains(document.elementFromPoint(box.x + 4, box.y + 4)); })"
            f"({element})"
        )

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def requests(self):
        """The address of everything that the page has fetched, itself included."""
        return [each["request"]["url"] for each in self.events("Network.requestWillBeSent")]

    def events(self, method):
        return [each["params"] for each in self._events if each.get("method") == method]

    def call(self, method, **params):
        """Send a command of the DevTools protocol, and return its result."""
        self._sent += 1
        message = {"id": self._sent, "method": method, "params": params, **self._tab}
        self._child.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self._receive()).get("id") != self._sent:
            self._events.append(answer)
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            ready, _, _ = select.select([self._child.stdout], [], [], _PATIENCE)
            chunk = self._child.stdout.read(1 << 16) if ready else b""
            assert chunk, "the browser has stopped answering"
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)
