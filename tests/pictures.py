"""Profiles the demo before and after a change, and puts what the views show into docs/."""
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from browser import Browser
from harness import COZ, ENVIRONMENT, SOURCE

GUIDE = SOURCE / "docs/views.md"


def main(folder):
    def run(*command):
        return subprocess.run(command, cwd=folder, env={**ENVIRONMENT, "COLUMNS": "100"},
                              stdout=subprocess.PIPE, text=True, check=True).stdout

    def profile():
        run("cc", "-O2", "-g", "-pthread", f"-fdebug-prefix-map={folder}=.", "demo.c", "-o", "demo")
        for _ in range(3):
            run(COZ, "run", "-q", "-p", "finish_batch", "--duration", "20s", "---", "./demo")

    def show(*view):
        command = re.escape("$ coz " + " ".join(view))
        text = re.sub(" +\n", "\n", run(COZ, *view))
        GUIDE.write_text(re.sub(rf"(?s)({command}\n).*?```", lambda old: f"{old[1]}{text}```",
                                GUIDE.read_text()))

    source = Path(shutil.copy(SOURCE / "examples/demo.c", folder))
    profile()
    for view in ["report"], ["report", "--by", "path"], ["annotate", "--at", "parse"], ["prof"]:
        show(*view)
    run(COZ, "plot", "--no-browser")
    browser = Browser(folder, 1200, 820)
    try:
        browser.open(folder / "profile.html")
        browser.screenshot(SOURCE / "docs/page.png")
    finally:
        browser.close()
    source.write_text(source.read_text().replace(
        "\tSCAN(state, 20);", "\t/* Needs fewer passes now. */\n\tSCAN(state, 13);"))
    profile()
    show("diff")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        main(Path(temporary))
