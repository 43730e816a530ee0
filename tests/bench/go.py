"""What a point and a baseline cost in Go. A program alone and a profiled one take short turns."""
import contextlib
import statistics
import sys
import tempfile
import time

from bench.costs import SHELL, WARM_UP, prefix, start
from harness import GOS, build, end_group

ROUNDS = 100
ROWS = [  # the work, the point, whether the figure is a ratio, and its bound
    ("a point, in ns", "visits", "main.serve", False, 10),
    ("a compute loop, in percent", "compute", "main.finishRound", True, 3),
    ("a hand-off every 60 us, in percent", "steps", "main.finishRound", True, 6),
    ("net/http, 200 us a request, in percent", "http", "main.finishRound", True, 12),
    ("a switch of goroutines, in ns", "switches", "main.finishRound", False, None),
]


def take_turn(process, work):
    print(work, file=process.stdin, flush=True)
    return next(float(line.split()[1]) for line in process.stdout if line.startswith("ns "))


def pairs_of_times(program, work, point):
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        processes = [start(folder, program), start(folder, *prefix(SHELL, point), program)]
        for process in processes:
            stack.callback(end_group, process)
        warm = time.monotonic() + WARM_UP
        while time.monotonic() < warm:
            take_turn(processes[1], work)
        return [[take_turn(process, work) for process in processes] for _ in range(ROUNDS)]


def main():
    holds = True
    for label, go in GOS.items():
        print(f"Added in the {label} Go, median of {ROUNDS}:")
        for name, work, point, is_ratio, most in ROWS:
            pairs = pairs_of_times(build("bench/go/costs.go", compiler=go), work, point)
            added = statistics.median(100 * (profiled / alone - 1) if is_ratio else profiled - alone
                                      for alone, profiled in pairs)
            holds &= most is None or added <= most
            print(f"  {name:38}{added:8.1f}", f"(at most {most})" if most else "", flush=True)
    return not holds


if __name__ == "__main__":
    sys.exit(main())
