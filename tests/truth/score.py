"""Holds predictions against real optimisations.

For each case it really makes the target line faster and measures the program, then asks
the profiler what that speedup would do. Errors are in percentage points. "raw" is
computed from the profile by Coz's formula; "report" is what `coz report` tells users, with a star
if its interval misses the real gain. "stolen" is the share of the busy time that a hypervisor took.
A case's bound is widened by the doubt of its real gain, by 1.5 points at most.
One or two cases may pass their bound if the report gives no verdict, and an interval that holds
the real gain. They are then named, and left out of the mean.
"""
import argparse
import json
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from harness import (COZ, ENVIRONMENT, GOS, LINKAGES, TESTS, build, build_linked, in_gdb, line_of,
                     records)
from truth.outcomes import judge, median_and_doubt

FLAGS = {".c": ["-fopenmp"], ".cpp": [], ".rs": []}
# The ways to profile, each with the error and the mean error that it is allowed.
WAYS = {"shell": (4, 2), "unprivileged": (4, 2), "gdb": (5, 2.5), "timer": (5, 2.5)}
# Cases that are known to miss those bounds have their own; docs/measurements.md says why each does.
# These and the means grow with a speedup past 50%.
KNOWN_MISSES = {"child": 8, "chore": 10, "routine": 12, "oversubscribed": 8, "spin": 7,
                "openmp": 7, "contention": 7, "rust-mutex": 6, "deep-queue": 7, "full-queue": 8,
                "parallel": 6}
GDB_MISSES = {"child": 13, "cpp-async": 11}
STATIC_MISSES = {"contention": 12, "kernel": 10}
# It lacks their functions, or a lock that prefers writers.
NOT_IN_MUSL = "openmp", "clockwait", "join", "contention"
MOST_EXCUSED, LEAST_HELD, MOST_DOUBT = 2, 0.9, 1.5


def sources_for(kind):
    """`kind` is a way to link, a Go, or None for the usual build."""
    if kind in GOS:
        return [TESTS / "truth/go/cases.go"]
    return [source for source in sorted((TESTS / "truth").iterdir())
            if source.suffix in ([".c"] if "musl" in (kind or "") else FLAGS)]


def find_cases(kind=None):
    return {name: (source, number) for source in sources_for(kind)
            for number, text in enumerate(source.read_text().splitlines(), 1)
            for mark in re.findall(r"/\* target: (.*) \*/", text) for name in mark.split()
            if not (name in NOT_IN_MUSL and "musl" in (kind or ""))}


def program_of(name, kind=None):
    source, line = find_cases(kind)[name]
    path = str(source.relative_to(TESTS))
    if kind in GOS:
        program = build(path, "-ldflags=-s -w", compiler=GOS[kind])
    elif kind:
        program = build_linked(kind, path, *FLAGS[source.suffix] * ("musl" not in kind))
    else:
        program = build(path, *FLAGS[source.suffix])
    return [program, name], f"{source.name}:{line}"


def points_of(name, kind):
    """Macros count only in the usual build."""
    if kind in GOS or not kind:
        return ["--progress", "main.finishUnit"] * bool(kind)
    if name == "latency":
        return ["--begin", f"wait={line_of('truth/pool.c', 'begins')}",
                "--end", f"wait={line_of('truth/pool.c', 'ends')}"]
    return ["--progress", "unit=" + line_of("truth/channels.rs" if name.startswith("rust") else
                                            "truth/truth.h", "a unit is done")]


def raw_gain(profile, percent):
    time, visits = defaultdict(float), defaultdict(float)
    for record in records(profile):
        if record["type"] == "experiment":
            level, duration = round(100 * float(record["speedup"])), float(record["duration"])
        elif record["type"] == "throughput-point":
            time["unit", level] += duration
            visits["unit", level] += int(record["delta"])
        elif record["type"] == "latency-point":
            time["wait", level] += duration * float(record["in-flight"])
            visits["wait", level] += int(record["arrivals"])
    point = "wait" if visits["wait", 0] else "unit"
    if not visits[point, 0] or not visits[point, percent]:
        return None
    before, after = (time[point, level] / visits[point, level] for level in (0, percent))
    return 100 * (1 - after / before)


def result_for(profile, location):
    done = subprocess.run([COZ, "report", "--json", "--line", location, profile],
                          capture_output=True)
    report = json.loads(done.stdout) if done.returncode == 0 else {"results": []}
    results = [result for result in report["results"] if result["location"].endswith(location)]
    return min(results, key=lambda result: result["kind"] != "latency", default=None)


def at_speedup(result, percent):
    """The result with that speedup's gain in place of the one at 50%, or None."""
    return next(({**result, "gain": point["gain"], "gain_interval": point["interval"] or (-1, 1)}
                 for point in (result["curve"] if result else [])
                 if round(100 * point["speedup"]) == percent and point["gain"] is not None), None)


def run(command, seconds, faster=0, grain=1, **options):
    env = dict(ENVIRONMENT, TRUTH_SECONDS=str(seconds), TRUTH_FASTER=str(faster),
               TRUTH_GRAIN=str(grain))
    return subprocess.run([str(word) for word in command], env=env, capture_output=True,
                          text=True, timeout=seconds + 60, **options).stdout


def profiler(settings, uses_gdb):
    if uses_gdb:
        names = {"--fixed-line": "line", "-o": "output", "--progress": "progress"}
        commands = [f"coz {names.get(option, 'set ' + option)} {value}"
                    for option, value in zip(settings[::2], settings[1::2])]
        return [*in_gdb(*commands, "coz run"), "--args"]
    return [COZ, "run", *settings, "---"]


def measure_round(args, name, profiles):
    """Adds to each way's profile, and gives the real ratios of time after to time before."""
    program, location = program_of(name, args.build)
    # Back to back, so that drift hits both sides alike.
    pairs = [[float(run(program, args.real_seconds, percent, args.grain))
              for percent in (0, args.faster)] for _ in range(3)]
    for way, profile in profiles.items():
        user = {"user": 65534, "group": 65534, "extra_groups": []} if way == "unprivileged" else {}
        settings = [*shlex.split(args.options), *["--sampler", "timer"] * (way == "timer"),
                    *points_of(name, args.build),
                    "-o", profile, "--fixed-line", location, "--fixed-speedup", args.faster]
        run([*profiler(settings, way == "gdb"), *program], args.seconds, 0, args.grain, **user)
    return [after / before for before, after in pairs]


def growth_of_errors(args):
    return max(args.faster / 50, 1)


def bound_for(args, name, way):
    if args.bounds:
        return args.bounds[0]
    misses = KNOWN_MISSES | GDB_MISSES if way == "gdb" else KNOWN_MISSES
    misses = misses | STATIC_MISSES if args.build else misses
    return max(WAYS[way][0], misses.get(name, 0) * growth_of_errors(args))


def is_in_doubt(bound, real, gains):
    return any(gain is None or abs(gain - real) > 0.75 * bound for gain in gains.values())


def measure(args, name, folder):
    """The real gain, its doubt, and for each way the raw and reported gains and the result.

    A way that is near or past its bound gets more rounds, to tell noise from error.
    """
    profiles = {way: folder / f"{name}-{way}.coz" for way in args.ways or ["shell"]}
    ratios, pending = [], profiles
    for done in range(1, 4 * args.rounds + 1):
        ratios += measure_round(args, name, pending)
        real, doubt = median_and_doubt([100 * (1 - ratio) for ratio in ratios])
        results = {way: at_speedup(result_for(profile, program_of(name, args.build)[1]),
                                   args.faster)
                   for way, profile in profiles.items()}
        gains = {way: {"raw": raw_gain(profile, args.faster),
                       "report": results[way] and 100 * results[way]["gain"]}
                 for way, profile in profiles.items()}
        pending = {way: profile for way, profile in profiles.items()
                   if done < args.rounds
                   or is_in_doubt(bound_for(args, name, way), real, gains[way])}
        if not pending:
            break
    return real, doubt, gains, results


def busy_and_stolen():
    user, _, system, _, _, _, _, stolen = map(int, Path("/proc/stat").read_text().split()[1:9])
    return user + system + stolen, stolen


def parse(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--way", dest="ways", action="append", choices=WAYS,
                        help="how to profile; repeatable; unprivileged needs root")
    parser.add_argument("--build", choices=[*LINKAGES, *GOS],
                        help="link the cases so, or take those for that Go")
    parser.add_argument("--options", default="", help="for `coz run`: --options='--seed 1'")
    parser.add_argument("--faster", type=int, default=50, help="the line's speedup, in percent")
    parser.add_argument("--grain", type=float, default=1, help="make steps this much shorter")
    parser.add_argument("--rounds", type=int, default=2, help="at least; at most four times that")
    parser.add_argument("--seconds", type=float, default=3.2, help="length of a profiled run")
    parser.add_argument("--real-seconds", type=float, default=0.25, help="length of a plain run")
    parser.add_argument("--bounds", type=float, nargs=2, metavar=("WORST", "MEAN"),
                        help="the errors allowed, in place of each way's own")
    args = parser.parse_args(arguments)
    if unknown := set(args.cases) - set(known := find_cases(args.build)):
        parser.error(f"no case {', '.join(sorted(unknown))}; there are {', '.join(known)}")
    return args


def sum_up(args, way, kind, by_case, unsure, doubts):
    within, mean = args.bounds or WAYS[way]
    mean *= growth_of_errors(args)
    missed = {name for name, error in by_case.items()
              if error > bound_for(args, name, way) + doubts[name]}
    errors = [error for name, error in by_case.items() if name not in missed & unsure] or [0]
    print(f"{way}, {kind}: {sum(error <= within for error in by_case.values())} of {len(by_case)} "
          f"within {within} points, mean error {statistics.mean(errors):.1f} (at most {mean:g}), "
          f"worst {max(errors):.1f}", *(f"NO VERDICT: {name}" for name in missed & unsure),
          *(f"FAILS: {name}" for name in missed - unsure), flush=True)
    return (bool(missed - unsure) or len(missed & unsure) > MOST_EXCUSED
            or statistics.mean(errors) > mean)


def sum_up_intervals(outcomes):
    held = sum(outcome.holds for outcome in outcomes)
    wrong = sum(outcome.misleads for outcome in outcomes)
    print(f"{held} of {len(outcomes)} intervals hold; {wrong} verdicts have the wrong sign",
          flush=True)
    # One miss among a few cases is chance.
    return held < min(LEAST_HELD * len(outcomes), len(outcomes) - 1) or wrong > 0


def main(arguments):
    args, errors, unsure, outcomes = parse(arguments), defaultdict(dict), defaultdict(set), []
    doubts = {}
    print(f"{'case':16}{'way':13}{'real':>6}{'':5}{'raw':>7}{'error':>7}  {'report':41}stolen")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o777)
        for name in args.cases or find_cases(args.build):
            before = busy_and_stolen()
            real, doubt, predictions, results = measure(args, name, Path(scratch))
            busy, stolen = (now - then for now, then in zip(busy_and_stolen(), before))
            doubts[name] = min(doubt, MOST_DOUBT)
            for way, gains in predictions.items():
                outcomes.append(judge(results[way], real, doubt, most_error=100))
                if outcomes[-1].holds and results[way]["verdict"] == "unsure":
                    unsure[way].add(name)
                for kind, gain in gains.items():
                    errors[way, kind][name] = 100 if gain is None else abs(gain - real)
                raw = f"{'no data':>14}" if gains["raw"] is None else \
                    f"{gains['raw']:7.1f}{gains['raw'] - real:+7.1f}"
                print(f"{name:16}{way:13}{real:6.1f} ±{doubt:3.1f}{raw}{outcomes[-1].cell}"
                      f"{stolen / busy:7.0%}", flush=True)
    return any([*(sum_up(args, way, kind, column, unsure[way], doubts)
                  for (way, kind), column in errors.items()), sum_up_intervals(outcomes)])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
