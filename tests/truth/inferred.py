"""Holds the gains of runs with nothing fixed against real optimisations.

"report" is what users see. "inferred" is the same profile without its trials of lines and
functions, so the gain rests on stages and samples alone. A star marks an interval that misses
the real gain, which is itself a median with the doubt shown.
"""
import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from truth.outcomes import judge, median_and_doubt, sum_up
from truth.score import find_cases, profiler, program_of, result_for, run

MEAN_ERROR, MOST_ERROR_WITH_A_VERDICT, WANTED_DOUBT = 2, 12, 1.5
# These are there to defeat inference, so only the report has to get them right.
NEED_TESTS = {"chore", "routine"}


def without_trials_of_code(profile):
    kept, is_dropped = [], False
    for line in profile.read_text().splitlines(keepends=True):
        if line.startswith("experiment"):
            is_dropped = not any(mark in line for mark in
                                 ("\tspeedup=0.00", "\tunit=thread", "\tunit=stage"))
        if not (is_dropped and line.split("\t")[0].endswith(("experiment", "-point"))):
            kept.append(line)
    stripped = profile.with_suffix(".inferred.coz")
    stripped.write_text("".join(kept))
    return stripped


def real_gain(program, pairs, seconds):
    """In percent, with the half width of its 95% interval. A noisy one gets more pairs."""
    gains, doubt = [], 0
    while len(gains) < pairs or (doubt > WANTED_DOUBT and len(gains) < 3 * pairs):
        before, after = (float(run(program, seconds, percent)) for percent in (0, 50))
        gains.append(100 * (1 - after / before))
        middle, doubt = median_and_doubt(gains)
    # Halving a line cannot save more than half; beyond that is noise.
    return min(middle, 50), doubt


def parse(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--gdb", action="store_true", help="profile in GDB")
    parser.add_argument("--seconds", type=float, default=10, help="length of the profiled run")
    parser.add_argument("--pairs", type=int, default=7, help="of plain runs")
    parser.add_argument("--keep", type=Path, help="a folder for the profiles")
    return parser.parse_args(arguments)


def main(arguments):
    args, outcomes = parse(arguments), defaultdict(list)
    print(f"{'case':16}{'real':>6}{'':5}{'report':41}inferred")
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.cases or find_cases():
            program, location = program_of(name)
            profile = (args.keep or Path(scratch)) / f"{name}.coz"
            profile.unlink(missing_ok=True)
            real, doubt = real_gain(program, args.pairs, 0.4)
            run([*profiler(["-o", profile], args.gdb), *program], args.seconds)
            row = f"{name:16}{real:6.1f} ±{doubt:3.1f}"
            for column, path in ("report", profile), ("inferred", without_trials_of_code(profile)):
                outcome = judge(result_for(path, location), real, doubt, MOST_ERROR_WITH_A_VERDICT)
                if column == "report" or name not in NEED_TESTS:
                    outcomes[column].append(outcome)
                row += outcome.cell
            print(row, flush=True)
    return any([sum_up(*item, MEAN_ERROR) for item in outcomes.items()])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
