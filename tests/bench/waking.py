"""What a baseline costs nginx and wrk, both profiled. Every third request wakes an idle core.

That is dear in a virtual machine, and gets dearer with whatever else the kernel has to do, so the
controller's own system calls can show here as well.
"""
import statistics
import sys
import tempfile

from truth.score import profiler
from truth.stock import CASES, LINE, lacks_packages, running

ROUNDS, MOST_COST = 21, 14


def time_per_request(*command):
    with running(CASES["nginx"], *command) as state:
        return state.time_per_visit(1)


def main():
    with tempfile.NamedTemporaryFile(suffix=".coz") as profile:
        coz = profiler(["-o", profile.name, "--binary-scope", "%/knob", "--fixed-line", LINE,
                        "--fixed-speedup", 0], False)
        low, middle, high = statistics.quantiles(
            100 * (time_per_request(*coz) / time_per_request() - 1) for _ in range(ROUNDS))
    print(f"nginx with wrk, between pauses: a request takes {middle:.1f}% longer "
          f"(quartiles {low:.1f} to {high:.1f})", flush=True)
    return middle <= MOST_COST


if __name__ == "__main__":
    sys.exit(not (lacks_packages() or main()))
