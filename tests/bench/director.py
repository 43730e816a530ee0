"""What the director of joined programs costs, with real nodes and with copies of one.

A copy says all that its real node says, over a link of its own.
"""
import contextlib
import re
import resource
import selectors
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import COZ, ENVIRONMENT, build, end_group, wait_until
from processes import children, name_of

WARM_UP, SECONDS, MOST_GROWTH = 5, 15, 1.25
COUNTS = {"real": (4, 16, 64), "simulated": (64, 250, 1000)}


def start_node(stack, folder, *options):
    process = subprocess.Popen(
        [COZ, "run", "--join", "all", *options, "-p", "finish_round", "---", build("naps.c")],
        cwd=folder, env={**ENVIRONMENT, "COZ_JOIN_FOLDER": str(folder / "meeting")},
        stderr=subprocess.DEVNULL, start_new_session=True)
    stack.callback(end_group, process)
    return process


def start_copies(stack, folder, count):
    """Gives a function that passes messages on for some seconds."""
    meeting, = (folder / "meeting").iterdir()
    (folder / "copied/meeting").mkdir(parents=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "copied/meeting" / meeting.name))
        listener.listen()
        start_node(stack, folder / "copied", "--service", "copy")
        node = stack.enter_context(listener.accept()[0])
    copies = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(count)]
    selector = stack.enter_context(selectors.DefaultSelector())
    for copy in copies:
        copy.connect(str(meeting))
    for each in node, *copies:
        selector.register(each, selectors.EVENT_READ)

    def relay(seconds):
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            for key, _ in selector.select(0.1):
                data = key.fileobj.recv(1 << 16)
                for target in {node: copies, copies[0]: [node]}.get(key.fileobj, []):
                    target.sendall(data)

    return relay


def measure(kind, count):
    """The director's share of a core, its memory in MB, and the experiments in a second."""
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        folder, profile = Path(name), Path(name) / "profile.coz"
        first = start_node(stack, folder)
        director, = wait_until(lambda: [pid for pid in children(first.pid)
                                        if name_of(pid) == "coz-director"], "the director")
        for _ in range(count - 1 if kind == "real" else 0):
            start_node(stack, folder)
        wait = time.sleep if kind == "real" else start_copies(stack, folder, count - 1)

        def totals():
            return (int(Path(f"/proc/{director}/schedstat").read_text().split()[0]) / 1e9,
                    profile.read_text().count("\nexperiment\t"))

        wait(WARM_UP)
        before = totals()
        wait(SECONDS)
        cpu, experiments = (after - earlier for after, earlier in zip(totals(), before))
        assert "node-lost" not in profile.read_text()
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{director}/status").read_text())[1]
        return cpu / SECONDS, int(peak) / 1024, experiments / SECONDS


def main():
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    holds = True
    for kind, counts in COUNTS.items():
        costs = []
        for count in counts:
            share, megabytes, rate = measure(kind, count)
            costs.append(share / count)
            holds &= rate > 0
            print(f"{count:5} {kind} nodes: {100 * share:.2f}% of a core, {1e6 * costs[-1]:.0f} us "
                  f"a second for each; {megabytes:.0f} MB; {rate:.1f} experiments a second",
                  flush=True)
        holds &= costs[-1] <= MOST_GROWTH * costs[0]
    return holds


if __name__ == "__main__":
    sys.exit(not main())
