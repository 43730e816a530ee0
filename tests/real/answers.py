"""What 20 seconds with nothing fixed say of real programs: three runs in the shell, three in GDB.

A run passes if something specific helps, no row is wider than 5 points, the outline fits a screen,
and it accounts for every function that has a tenth of the CPU time to itself.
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
    """GDB has no --repeat, so there the user runs a short program again and again."""
    (script := profile.with_suffix(".gdb")).write_text(
        f"coz progress {subject.point}\ncoz run {SECONDS}s\n" if subject.point else
        f"coz set end-to-end on\nset $_shell_exitcode = 0\nwhile $_shell_exitcode == 0\ncoz run\n"
        f"shell test $(date +%s) -lt {int(time.time()) + SECONDS}\nend\n")
    return [*in_gdb(f"coz output {profile}",
                    *(f"coz set {name} {value}" for name, value in subject.settings.items()),
                    f"source {script}"), "--args"]


def profile_once(subject, way, profile):
    profile.unlink(missing_ok=True)
    subprocess.run([str(word) for word in (*way(subject, profile), *subject.command)],
                   env=ENVIRONMENT, cwd=profile.parent, capture_output=True, timeout=SECONDS + 60)


def report(profile, *options):
    return subprocess.check_output([COZ, "report", *options, profile], text=True,
                                   env={**ENVIRONMENT, "COLUMNS": str(SCREEN[0])})


def unaccounted(profile):
    """Hot functions that the outline neither names nor shows a line of."""
    text = subprocess.check_output([COZ, "report", profile], text=True,
                                   env={**ENVIRONMENT, "COLUMNS": "200"})
    functions, lines = (json.loads(report(profile, "--json", "--top", "0", "--by", kind))["results"]
                        for kind in ("function", "line"))
    shown = {line["function"] for line in lines if Path(line["location"]).name in text}
    return [each["function"] for each in functions if each["own_share"] >= 0.1 and
            each["function"] not in shown and each["function"][:30] not in text]


def judge(label, profile):
    """Prints a row. Gives whether the run passes, and its top answer followed by the ties."""
    text, data = report(profile), json.loads(report(profile, "--json"))
    answer = data["answers"][0] if data["answers"] else {"subtrees": []}
    codes = [warning["code"] for warning in data["warnings"]]
    missing = unaccounted(profile)
    if not answer["subtrees"]:
        print(f"{label:22}nothing helps", *codes, flush=True)
        return False, [None]
    text = text.split("\nNote:")[0]
    top = answer["subtrees"][0]
    widest = max(map(float, re.findall(r"±([\d.]+)", text)), default=0)
    print(f"{label:22}{top['function'][:44]:45}{top['gain']:6.1%} {top['verdict']:7}"
          f"{top['basis']:9}widest ±{widest:.1f}, {len(text.splitlines())} lines",
          *codes, *(f"leaves out {name}" for name in missing), flush=True)
    return (top["verdict"] == "helps" and widest <= WIDEST and not missing and
            len(text.splitlines()) < SCREEN[1], [top["function"], *answer["ties"]])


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
