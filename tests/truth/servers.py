"""Holds predictions against real gains in stock programs, at their own grain.

The real gain comes from runs in which the added line alternates between its full and half its
length. They come before and after the profiled ones, since the machine drifts. A case
that is far off, or whose real gain is unsure, gets more rounds, to tell noise from error.
"""
import argparse
import shlex
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from truth.outcomes import Skipped, judge, sum_up
from truth.score import profiler, result_for
from truth.stock import CASES, LINE, lacks_packages, running

# The ways to profile, each with its mean error at most. The bounds leave room for a machine that
# drifts, and are there to show a regression.
WAYS = {"fixed": 3, "free": 3.5, "gdb": 3.5}
MOST_ERROR_WITH_A_VERDICT = 10
MOST_ROUNDS, SUSPECT_ERROR, WANTED_DOUBT = 3, 7, 2.5


def real_gains(case, seconds):
    def time_at(share):
        state.turn_to(share)
        time.sleep(0.03)
        return state.time_per_visit(0.12)

    with running(case) as state:
        rounds = [list(map(time_at, (1, 0.5, 0.5, 1))) for _ in range(int(seconds / 0.6))]
    return [100 * (1 - (b + c) / (a + d)) for a, b, c, d in rounds]


def predict(args, case, way, profile):
    fixed = ["--fixed-line", LINE, "--fixed-speedup", 50] * (way != "free")
    settings = [*shlex.split(args.options), "-o", profile, "--binary-scope", "%/knob", *fixed,
                "--wait", "2s"]
    with running(case, *profiler(settings, way == "gdb")):
        time.sleep(args.seconds + 1)
    return result_for(profile, LINE)


def measure(args, name, folder):
    """The real gain, its doubt, and each way's outcome. A later round adds to the same profile."""
    case, pending, gains, results = CASES[name], args.ways or WAYS, [], {}
    for _ in range(MOST_ROUNDS):
        gains += real_gains(case, args.real_seconds / 2)
        results |= {way: predict(args, case, way, folder / f"{name}-{way}.coz") for way in pending}
        gains += real_gains(case, args.real_seconds / 2)
        real, doubt = statistics.mean(gains), 2 * statistics.stdev(gains) / len(gains) ** 0.5
        outcomes = {way: judge(result, real, doubt, MOST_ERROR_WITH_A_VERDICT)
                    for way, result in results.items()}
        pending = [way for way, outcome in outcomes.items() if outcome.error > SUSPECT_ERROR]
        if not pending and doubt <= WANTED_DOUBT:
            break
    return real, doubt, outcomes


def main(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--way", dest="ways", action="append", choices=WAYS, help="repeatable")
    parser.add_argument("--options", default="", help="for `coz run`")
    parser.add_argument("--seconds", type=float, default=20, help="length of a profiled run")
    parser.add_argument("--real-seconds", type=float, default=40, help="of the plain ones together")
    parser.add_argument("--mean", type=float, help="the mean error allowed, in place of each way's")
    args, outcomes = parser.parse_args(arguments), defaultdict(list)
    if lacks_packages():
        raise Skipped
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o777)
        for name in args.cases or CASES:
            real, doubt, by_way = measure(args, name, Path(scratch))
            for way, outcome in by_way.items():
                outcomes[way].append(outcome)
                print(f"{name:18}{way:7}real {real:5.1f} ±{doubt:3.1f}  {outcome.cell}", flush=True)
    most = {way: args.mean or WAYS[way] for way in outcomes}
    return any([*(sum_up(way, outcomes[way], most[way], held=0.8) for way in outcomes),
                sum_up("all", sum(outcomes.values(), []), statistics.mean(most.values()))])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
