"""How often short runs with nothing fixed give the right verdict and an honest interval."""
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import COZ
from truth.score import program_of, result_for, run

RUNS, SECONDS = 20, 3


def profiles(case):
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(RUNS):
            profile = Path(scratch) / f"{number}.coz"
            run([COZ, "run", "-o", profile, "---", *program_of(case)[0]], SECONDS)
            yield profile


def check_ranking():
    slow, fast = program_of("barrier")[1], program_of("off-path")[1]
    first = misled = 0
    for profile in profiles("barrier"):
        results = json.loads(subprocess.check_output([COZ, "report", "--json", profile]))["results"]
        first += results[0]["location"].endswith(slow) and results[0]["verdict"] == "helps"
        misled += (result_for(profile, fast) or {}).get("verdict") == "helps"
    print(f"barrier: the slow half is first and helps in {first} of {RUNS} runs; "
          f"the fast half helps in {misled}", flush=True)
    return first >= 18 and misled <= 1


def check_interval(case, slope):
    intervals = [result_for(profile, program_of(case)[1])["interval"] for profile in profiles(case)]
    held = sum(low <= slope <= high for low, high in intervals)
    # Now and then a check fails by chance, which widens the interval to zero.
    width = sorted(high - low for low, high in intervals)[-2]
    print(f"{case}: the interval holds the slope {slope} in {held} of {RUNS} runs, "
          f"and in all but one is at most {width:.2f} wide", flush=True)
    return held >= 17 and width < 0.4


def main():
    # In each of these the target is 3 of every 5 ms that count.
    return not all([check_ranking(), *(check_interval(case, 0.6)
                                       for case in ("compute", "cond", "parallel"))])


if __name__ == "__main__":
    sys.exit(main())
