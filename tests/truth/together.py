"""Holds --together, --assume and the plans of a search against the real changes, at 50% each."""
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import COZ, build, line_of
from truth.outcomes import judge, median_and_doubt, sum_up
from truth.score import run

SOURCE = "truth/together.c"
SECONDS, MOST_ERROR = 12, 3
# The case, the lines that are assumed, those that are changed, and whether those are left to find.
ROWS = [("halves", [], ["left", "right"], False), ("knee", [], ["left", "right"], False),
        ("three", [], ["left", "merge"], False), ("three", [], ["left", "right", "merge"], False),
        ("halves", ["left"], ["right"], False), ("knee", ["right"], ["left"], False),
        ("three", ["left", "right"], ["merge"], False),
        ("three", ["merge"], ["left", "right"], False),
        ("halves", [], ["left", "right"], True), ("knee", [], ["left", "right"], True)]


def real_gain(case, assumed, changed):
    pairs = [[float(run([build(SOURCE), case, *assumed, *lines], 0.3, 50))
              for lines in ([], changed)] for _ in range(7)]
    return median_and_doubt([100 * (1 - after / before) for before, after in pairs])


def predict(case, assumed, changed, is_free):
    fixed = [f"--fixed-line={line_of(SOURCE, line)}" for line in changed]
    with tempfile.TemporaryDirectory() as scratch:
        profile = Path(scratch) / "profile.coz"
        run([COZ, "run", "-o", profile,
             *(f"--assume={line_of(SOURCE, line)}=50" for line in assumed),
             *([] if is_free else [*fixed, "--together", "--fixed-speedup=50"]), "---",
             build(SOURCE), case], SECONDS * (1 + is_free))
        report = json.loads(subprocess.check_output([COZ, "report", "--json", profile]))
    return (report["answers"][0]["plan"] or {}).get("set") if is_free else report["results"][0]


def main():
    outcomes, fails = [], False
    print(f"{'case':8}{'assumed':12}{'changed':24}{'real':>6}{'':7}report")
    for case, assumed, changed, is_free in ROWS:
        real, doubt = real_gain(case, assumed, changed)
        outcomes.append(judge(predict(case, assumed, changed, is_free), real, doubt,
                              MOST_ERROR + doubt))
        fails |= outcomes[-1].error > MOST_ERROR + doubt
        print(f"{case:8}{' '.join(assumed):12}{' '.join(changed + ['(found)'] * is_free):24}"
              f"{real:6.1f} ±{doubt:3.1f}{outcomes[-1].cell}", flush=True)
    return sum_up("together", outcomes, 2) or fails


if __name__ == "__main__":
    sys.exit(main())
