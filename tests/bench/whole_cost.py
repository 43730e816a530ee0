"""The throughput that an attached memcached loses, pauses included."""
import os
import statistics
import subprocess
import sys

from harness import COZ, ENVIRONMENT
from processes import children
from truth.stock import MEMCACHED, Case, lacks_packages, running

ROUNDS, SECONDS = int(os.environ.get("ROUNDS", 9)), 4
LIMITS = [("by default", 4, 25), ("--max-slowdown 1.05", 1.05, 5)]


def server_of(pid):
    with open(f"/proc/{pid}/comm") as name:
        if name.read() == "memcached\n":
            return pid
    return next(filter(None, map(server_of, children(pid))), None)


def loss(state, limit):
    """Against the time just before and after."""
    before = state.time_per_visit(SECONDS / 4)
    with subprocess.Popen([str(word) for word in (
            COZ, "attach", "-q", "-p", "sendmsg", "--max-slowdown", limit, "--duration", SECONDS,
            server_of(state.process.pid))], cwd=state.folder, env=ENVIRONMENT,
            stderr=subprocess.DEVNULL) as coz:
        during = state.time_per_visit(SECONDS)
    assert coz.returncode == 0
    return 100 * (1 - (before + state.time_per_visit(SECONDS / 4)) / 2 / during)


def main():
    holds = True
    with running(Case(MEMCACHED, "memcached:sendmsg", 0, argument=1)) as state:
        for name, limit, most in LIMITS:
            low, middle, high = statistics.quantiles([loss(state, limit) for _ in range(ROUNDS)])
            print(f"memcached, attached {name}: loses {middle:.1f}% "
                  f"(quartiles {low:.1f} to {high:.1f})", flush=True)
            holds &= middle <= most
    return holds


if __name__ == "__main__":
    sys.exit(not (lacks_packages() or main()))
