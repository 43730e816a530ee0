"""The throughput that an attached memcached loses, pauses included.

On two cores its workers pause for each other. The machine's drift would hide a loss of 5%, so that
is measured on one core, with its client and coz, beside a twin on the other that drifts alike.
"""
import os
import statistics
import subprocess
import sys
import time

from harness import COZ, ENVIRONMENT, records
from processes import children
from truth.stock import MEMCACHED, Case, lacks_packages, running

WORKERS = 4
ROUNDS = int(os.environ.get("ROUNDS", 5))
# The limit, the seconds attached, and the most that it may lose.
RUNS = {"by default": (4, 10, 36), "--max-slowdown 1.05": (1.05, 30, 5)}


def server_of(pid):
    with open(f"/proc/{pid}/comm") as name:
        if name.read() == "memcached\n":
            return pid
    return next(filter(None, map(server_of, children(pid))), None)


def on_core(number):
    return "taskset", "-c", sorted(os.sched_getaffinity(0))[number]


def lead(state, twin, seconds):
    """Its visits over the twin's, or with none over the time."""
    yardstick = twin.visits if twin else time.monotonic
    own, other = state.visits(), yardstick()
    time.sleep(seconds)
    return (state.visits() - own) / (yardstick() - other)


def loss(state, twin, limit, seconds):
    """Against the time just before and after."""
    before, profile = lead(state, twin, seconds / 4), state.folder / "profile.coz"
    with subprocess.Popen([str(word) for word in (
            *(on_core(0) if twin else ()), COZ, "attach", "-q", "-p", "sendmsg", "--max-slowdown",
            limit, "--duration", seconds, server_of(state.process.pid))], cwd=state.folder,
            env=ENVIRONMENT, stderr=subprocess.DEVNULL) as coz:
        during = lead(state, twin, seconds)
    after = lead(state, twin, seconds / 4)
    assert coz.returncode == 0
    assert any(float(record.get("speedup", 0)) for record in records(profile)), "no trial ran"
    profile.unlink()
    return 100 * (1 - 2 * during / (before + after))


def holds(place, state, twin, name):
    limit, seconds, most = RUNS[name]
    low, middle, high = statistics.quantiles(loss(state, twin, limit, seconds)
                                             for _ in range(ROUNDS))
    print(f"memcached on {place}, attached {name}: loses {middle:.1f}% "
          f"(quartiles {low:.1f} to {high:.1f})", flush=True)
    return middle <= most


def main():
    case = Case(MEMCACHED, "memcached:sendmsg", 0, argument=WORKERS)
    with running(case) as state:
        results = [holds("two cores", state, None, "by default")]
    with running(case, *on_core(0)) as state, running(case, *on_core(-1)) as twin:
        results.append(holds("one core", state, twin, "--max-slowdown 1.05"))
    return all(results)


if __name__ == "__main__":
    sys.exit(not (lacks_packages() or main()))
