"""Drives headless Chromium through its debugging pipe, so that no port is opened."""
import base64
import json
import os
import select
import shutil
import subprocess

from harness import PATIENCE, end_group

CHROMIUM = shutil.which("chromium")
KEY_CODES = {"Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38,
             "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    # For each(): the centre of a shape.
    MIDDLE = "(b => [b.x + b.width / 2, b.y + b.height / 2])(e.getBBox())"

    def __init__(self, folder, width=1280, height=860):
        (commands, self.commands), (self.replies, replies) = os.pipe(), os.pipe()
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", CHROMIUM,
             "--headless", "--disable-gpu", "--no-first-run", "--remote-debugging-pipe",
             "--disable-background-networking", "--disable-component-update", "--disable-sync",
             "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder}/browser",
             *["--no-sandbox"] * (os.getuid() == 0)],
            stdin=commands, stdout=replies, start_new_session=True)
        os.close(commands)
        os.close(replies)
        self.unread, self.events, self.serial, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network", "Log":
            self.call(f"{domain}.enable")
        self.resize(width, height)

    def close(self):
        end_group(self.process)
        os.close(self.commands)
        os.close(self.replies)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.replies], [], [], PATIENCE)[0], "Chromium is silent"
            more = os.read(self.replies, 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        self.serial += 1
        message = {"id": self.serial, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.serial:
            pass
        assert "result" in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.await_frame()

    def await_frame(self):
        self.value("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def navigate(self, method, **params):
        """Waits for a new page, one from the cache, or a new address within the page."""
        def has_arrived(event):
            return event.get("method") in ("Page.loadEventFired", "Page.navigatedWithinDocument") \
                or event.get("params", {}).get("type") == "BackForwardCacheRestore"

        self.value("0")
        first = len(self.events)
        self.call(method, **params)
        while not any(map(has_arrived, self.events[first:])):
            self.receive()
        self.await_frame()

    def visit(self, address):
        self.navigate("Page.navigate", url=address)

    def reload(self):
        self.navigate("Page.reload")

    def back(self):
        history = self.call("Page.getNavigationHistory")
        self.navigate("Page.navigateToHistoryEntry",
                      entryId=history["entries"][history["currentIndex"] - 1]["id"])

    def open(self, page, scheme="light"):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.visit(page.as_uri())

    def value(self, script):
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True,
                          awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def each(self, selector, script="e.textContent"):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})]"
                          f".map(e => {script})")

    def press(self, *keys):
        for key in keys:
            extra = {"windowsVirtualKeyCode": KEY_CODES[key]} if key in KEY_CODES else {"text": key}
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, **extra)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def click(self, selector, count=1):
        box = self.value(f"(e => (e.scrollIntoView({{block: 'nearest'}}), e.getBoundingClientRect()"
                         f".toJSON()))(document.querySelector({json.dumps(selector)}))")
        for number in range(1, count + 1):
            for kind in "mousePressed", "mouseReleased":
                self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=number,
                          x=box["x"] + min(box["width"] / 2, 40), y=box["y"] + box["height"] / 2)

    def choose(self, menu, value):
        self.each(menu, f"(e.value = {json.dumps(value)}, e.dispatchEvent(new Event('change')))")

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def complaints(self):
        return self.seen("Runtime.exceptionThrown") + self.seen("Log.entryAdded")

    def requests(self):
        return [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")]
