"""Holds predictions for Java programs against really halving one line.

A star marks an interval that misses the real gain. No gain that is over 5 off may have a verdict.
"""
import argparse
import re
import sys
import tempfile
from pathlib import Path

from harness import TESTS
from java import JAVA, JDKS, classes
from truth.outcomes import judge, median_and_doubt, sum_up
from truth.score import profiler, result_for, run

MEAN_ERROR, MOST_ERROR_WITH_A_VERDICT, WANTED_DOUBT = 2.5, 5, 3
OPTIONS = "-XX:+UseG1GC", "-Xmx128m"
CASES = {name: f"Truth.java:{number}"
         for number, text in enumerate((TESTS / "truth/java/Truth.java").read_text().split("\n"), 1)
         for mark in re.findall(r"/\* target: (.*) \*/", text) for name in mark.split()}


def real_gain(program, pairs):
    """In percent, with the half width of its 95% interval. A noisy one gets more pairs."""
    gains, doubt = [], 0
    while not gains or (doubt > WANTED_DOUBT and len(gains) < 4 * pairs):
        gains += [float(word) for word in run([*program, pairs], pairs).split()]
        middle, doubt = median_and_doubt(gains)
    return middle, doubt


def parse(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--jdk", type=int, choices=[11, 21, 25], help="not the installed one")
    parser.add_argument("--free", action="store_true", help="fix nothing")
    parser.add_argument("--seconds", type=float, default=12, help="length of the profiled run")
    parser.add_argument("--pairs", type=int, default=12, help="of stretches in the plain run")
    parser.add_argument("--keep", type=Path, help="a folder for the profiles")
    return parser.parse_args(arguments)


def main(arguments):
    args, outcomes = parse(arguments), []
    print(f"{'case':16}{'real':>6}{'':5}report")
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.cases or CASES:
            java = JDKS.get(args.jdk or (name == "virtual" and 21), JAVA)
            program = [java, *OPTIONS, "-cp", classes("truth/java"), "Truth", name]
            profile = (args.keep or Path(scratch)) / f"{name}.coz"
            profile.unlink(missing_ok=True)
            real, doubt = real_gain(program, args.pairs)
            fixed = [] if args.free else ["--fixed-line", CASES[name], "--fixed-speedup", 50]
            settings = ["-p", "Truth.done", "--duration", args.seconds, "-o", profile, *fixed]
            run([*profiler(settings, False), *program], args.seconds)
            outcomes.append(judge(result_for(profile, CASES[name]), real, doubt,
                                  MOST_ERROR_WITH_A_VERDICT))
            print(f"{name:16}{real:6.1f} ±{doubt:3.1f}{outcomes[-1].cell}", flush=True)
    return sum_up("Java", outcomes, MEAN_ERROR)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
