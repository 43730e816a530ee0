"""The throughput that an attached memcached loses, pauses included.

The server, its client and coz share one core. A twin on the other shows how the machine drifts.
"""
import os
import statistics
import subprocess
import sys
import time

from harness import COZ, ENVIRONMENT
from processes import children
from truth.stock import MEMCACHED, Case, lacks_packages, running

ROUNDS = int(os.environ.get("ROUNDS", 5))
# The limit, the seconds attached, and the most that it may lose.
RUNS = {"by default": (4, 10, 25), "--max-slowdown 1.05": (1.05, 30, 5)}


def server_of(pid):
    with open(f"/proc/{pid}/comm") as name:
        if name.read() == "memcached\n":
            return pid
    return next(filter(None, map(server_of, children(pid))), None)


def on_core(number):
    return "taskset", "-c", sorted(os.sched_getaffinity(0))[number]


def lead(state, twin, seconds):
    """Its throughput over the twin's."""
    own, other = state.visits(), twin.visits()
    time.sleep(seconds)
    return (state.visits() - own) / (twin.visits() - other)


def loss(state, twin, limit, seconds):
    """Against the time just before and after."""
    before = lead(state, twin, seconds / 4)
    with subprocess.Popen([str(word) for word in (
            *on_core(0), COZ, "attach", "-q", "-p", "sendmsg", "--max-slowdown", limit,
            "--duration", seconds, server_of(state.process.pid))], cwd=state.folder,
            env=ENVIRONMENT, stderr=subprocess.DEVNULL) as coz:
        during = lead(state, twin, seconds)
    assert coz.returncode == 0
    return 100 * (1 - 2 * during / (before + lead(state, twin, seconds / 4)))


def main():
    holds, case = True, Case(MEMCACHED, "memcached:sendmsg", 0, argument=1)
    with running(case, *on_core(0)) as state, running(case, *on_core(-1)) as twin:
        for name, (limit, seconds, most) in RUNS.items():
            low, middle, high = statistics.quantiles(loss(state, twin, limit, seconds)
                                                     for _ in range(ROUNDS))
            print(f"memcached, attached {name}: loses {middle:.1f}% "
                  f"(quartiles {low:.1f} to {high:.1f})", flush=True)
            holds &= middle <= most
    return holds


if __name__ == "__main__":
    sys.exit(not (lacks_packages() or main()))
