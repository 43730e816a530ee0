"""Holds gains at p50 and p99 against real changes, after a run with nothing fixed.

An error counts only beyond the doubt of the real gain. The first line at each percentile must be
the one that drives it.
"""
import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import COZ, ENVIRONMENT, build, in_gdb, line_of
from truth.outcomes import judge, median_and_doubt

BOUNDS = {"p50": 3, "p99": 8}
# The lines that drive p50 and p99, and then any that gain nothing.
CASES = {"rare-path": ["lookup", "refill"], "pause": ["handle", "sweep"],
         "saturation": ["handle", "handle"], "fan-out": ["steady", "straggle"],
         "processes": ["parse", "flush"], "poll": ["parse", "flush"],
         "irrelevant": ["lookup", "refill", "log", "background"]}
WITH_CLIENT = "pause", "saturation"
UTILISATION = 0.8


def program():
    return str(build("truth/tails.c", "-lm"))


def environment(seconds, gap):
    return dict(ENVIRONMENT, TRUTH_SECONDS=str(seconds), TRUTH_FASTER="50", TRUTH_GAP=str(gap))


def run_plainly(case, faster, env):
    server = subprocess.Popen([program(), case, *faster], env=env, stdout=subprocess.PIPE)
    if case in WITH_CLIENT:
        subprocess.run([program(), "client", case], env=env, check=True)
    return dict(zip(BOUNDS, map(float, server.communicate()[0].split())))


def gap_near_saturation():
    """In microseconds. The server of "saturation" does 290 units of work to this one's 200."""
    return run_plainly("rare-path", [], environment(1, 0))["p50"] * 0.29 / 200 / UTILISATION


def real_gains(case, env, rounds):
    gains = {(line, metric): [] for line in CASES[case] for metric in BOUNDS}
    for _ in range(rounds):
        before = run_plainly(case, [], env)
        for line in set(CASES[case]):
            for metric, after in run_plainly(case, [line], env).items():
                gains[line, metric].append(100 * (1 - after / before[metric]))
    return {key: median_and_doubt(values) for key, values in gains.items()}


def profile(case, env, in_debugger):
    load = [shlex.join([program(), "client", case])] * (case in WITH_CLIENT)
    profiler = [*in_gdb(*(f"coz set load {each}" for each in load), "coz run"), "--args"] \
        if in_debugger else [COZ, "run", *(f"--load={each}" for each in load), "---"]
    Path("profile.coz").unlink(missing_ok=True)
    subprocess.run([*profiler, program(), case], env=env, capture_output=True, check=True)
    return {metric: json.loads(subprocess.check_output(
        [COZ, "report", "--json", "--metric", metric]))["results"] for metric in BOUNDS}


def check(case, args):
    """Yields whether each figure and each rank is right, and whether each interval holds."""
    gap = gap_near_saturation()
    reals = real_gains(case, environment(args.real_seconds, gap), args.rounds)
    results = profile(case, environment(args.seconds, gap), args.gdb)
    for (line, metric), (real, doubt) in reals.items():
        place = line_of("truth/tails.c", line)
        rank, result = next(((rank, result) for rank, result in enumerate(results[metric], 1)
                             if result["location"].endswith(place)), (0, None))
        drives = CASES[case][list(BOUNDS).index(metric)] == line
        outcome = judge(result, real, doubt, BOUNDS[metric] + doubt)
        is_right = outcome.error <= BOUNDS[metric] + doubt and (rank == 1 or not drives)
        print(f"{case:12}{line:12}{metric:5}{real:6.1f} ±{doubt:4.1f}{outcome.cell}{rank:3}",
              "drives" * drives, "FAILS" * (not is_right), flush=True)
        yield is_right, outcome.holds


def main(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--gdb", action="store_true")
    parser.add_argument("--seconds", type=float, default=60, help="length of the profiled run")
    parser.add_argument("--real-seconds", type=float, default=1.5, help="length of a plain run")
    parser.add_argument("--rounds", type=int, default=7, help="of plain runs")
    args = parser.parse_args(arguments)
    print(f"{'case':12}{'line':17}{'real':>6}{'':8}{'report':38}rank")
    with tempfile.TemporaryDirectory() as scratch:
        home = Path.cwd()
        os.chdir(scratch)
        rights, holds = zip(*(row for case in args.cases or CASES for row in check(case, args)))
        os.chdir(home)
    print(f"{sum(rights)} of {len(rights)} are right; {sum(holds)} intervals hold", flush=True)
    return not all(rights) or sum(holds) < 0.9 * len(holds) - 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
