"""Puts into docs/ what the views show of the demo, before and after a change, and zstd's page."""
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from browser import Browser
from harness import COZ, ENVIRONMENT, SOURCE
from real.subjects import zstd

GUIDE = SOURCE / "docs/views.md"


def draw_page(folder):
    subject = zstd()
    (folder / "zstd").symlink_to(subject.command[0])
    (folder / "files.tar").symlink_to(subject.command[-1])
    (folder / "list").write_text("files.tar\n" * 5000)
    for arguments in (["run", "-q", "-p", subject.point, "--duration", "60s", "---", "./zstd",
                       "-qf", "--fast=4", "-o", "/dev/null", "--filelist", "list"],
                      ["plot", "--no-browser"]):
        subprocess.run([COZ, *arguments], cwd=folder, env=ENVIRONMENT, check=True)
    browser = Browser(folder, 1400, 930)
    try:
        browser.open(folder / "profile.html")
        browser.screenshot(SOURCE / "docs/page.png")
    finally:
        browser.close()


def fill_guide(folder):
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
    source.write_text(source.read_text().replace(
        "\tSCAN(state, 20);", "\t/* Needs fewer passes now. */\n\tSCAN(state, 13);"))
    profile()
    show("diff")


if __name__ == "__main__":
    for make in draw_page, fill_guide:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
            make(Path(temporary))
