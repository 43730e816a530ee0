"""What 20 seconds with nothing fixed say of real programs: three runs in the shell, three in GDB.

A run passes if something specific helps, no row is wider than 5 points, and the outline fits a
screen; or if it names the load as the reason why nothing helps.
Two runs agree if the top answer of either is the other's, or ties with it.
"""
import argparse
import itertools
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import COZ, ENVIRONMENT, in_gdb
from real.subjects import SUBJECTS

SECONDS, WIDEST, SCREEN = 20, 5, (80, 24)


def in_shell(subject, profile):
    goal = ["-p", subject.point] if subject.point else ["--end-to-end", "--repeat", 1000]
    return [COZ, "run", "-q", "-o", profile, "--duration", SECONDS, *goal,
            *(f"--{name}={value}" for name, value in subject.settings.items()), "---"]


def at_prompt(subject, profile):
    goal = f"coz progress {subject.point}" if subject.point else "coz set end-to-end on"
    return [*in_gdb(f"coz output {profile}", goal,
                    *(f"coz set {name} {value}" for name, value in subject.settings.items()),
                    f"coz run {SECONDS}s" if subject.point else "coz run"), "--args"]


def profile_once(subject, way, profile):
    """GDB has no --repeat, so there the user runs a short program again and again."""
    profile.unlink(missing_ok=True)
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        subprocess.run([str(word) for word in (*way(subject, profile), *subject.command)],
                       env=ENVIRONMENT, cwd=profile.parent, capture_output=True,
                       timeout=SECONDS + 60)
        if subject.point:
            break


def report(profile, *options):
    return subprocess.check_output([COZ, "report", *options, profile], text=True,
                                   env={**ENVIRONMENT, "COLUMNS": str(SCREEN[0])})


def judge(label, profile):
    """Prints a row. Gives whether the run passes, and its top answer followed by the ties."""
    text, data = report(profile), json.loads(report(profile, "--json"))
    answer = data["answers"][0] if data["answers"] else {"subtrees": []}
    codes = [warning["code"] for warning in data["warnings"]]
    reasons = ["the load"] * ("load-pace" in codes)
    if not answer["subtrees"]:
        print(f"{label:22}nothing helps", *codes, flush=True)
        return bool(reasons), reasons or [None]
    text = text.split("\nNote:")[0]
    top = answer["subtrees"][0]
    widest = max(map(float, re.findall(r"±([\d.]+)", text)), default=0)
    print(f"{label:22}{top['function'][:44]:45}{top['gain']:6.1%} {top['verdict']:7}"
          f"{top['basis']:9}widest ±{widest:.1f}, {len(text.splitlines())} lines",
          *codes, flush=True)
    return (top["verdict"] == "helps" and widest <= WIDEST and len(text.splitlines()) < SCREEN[1],
            [top["function"], *answer["ties"], *reasons])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PROGRAM", help=", ".join(SUBJECTS))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for the profiles")
    args, holds = parser.parse_args(), True
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.names or SUBJECTS:
            tops = []
            for way, number in itertools.product((in_shell, at_prompt), range(args.runs)):
                profile = (args.keep or Path(scratch)) / f"{name}-{way.__name__}-{number}.coz"
                profile_once(SUBJECTS[name](), way, profile)
                passes, top = judge(f"{name} {way.__name__}", profile)
                holds &= passes
                tops.append(top)
            agree = all(a[0] in b or b[0] in a for a, b in itertools.combinations(tops, 2))
            print(f"{name}: the runs {'agree' if agree else 'disagree'}\n", flush=True)
            holds &= agree
    return not holds


if __name__ == "__main__":
    sys.exit(main())
