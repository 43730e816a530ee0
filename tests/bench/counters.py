"""coz track against perf stat."""
import json
import shutil
import statistics
import subprocess
import sys

from harness import COZ, ENVIRONMENT, build

ROUNDS, MOST_PERCENT = 21, 2
EVENTS = "task-clock", "page-faults"
# The last two show what tracking adds to each birth and death, and have no bound.
CASES = [("threads", 8, 10000, True), ("forks", 8, 10000, True),
         ("threads", 3000, 10, False), ("forks", 1000, 10, False)]


def run(*command):
    return subprocess.run([str(word) for word in command], env=ENVIRONMENT, capture_output=True,
                          text=True, check=True)


def theirs(*command):
    output = run("perf", "stat", "-x,", "-e", ",".join(f"{name}:u" for name in EVENTS), *command)
    clock, faults = (float(line.split(",")[0]) for line in output.stderr.splitlines()[-2:])
    return clock * 1e6, faults


def ours(*command):
    output = run(COZ, "track", "--json", "-fe", "-c", ",".join(EVENTS), *command)
    exits = [row for row in map(json.loads, output.stdout.splitlines()) if row["event"] == "exit"]
    return [sum(row[pic] for row in exits) for pic in ("pic0", "pic1")]


def main():
    if not shutil.which("perf"):
        print("Skipped: the comparison with perf stat needs perf.")
        return True
    program, holds = build("touches.c"), True
    print(f"{'coz track over perf stat, in %':36}{EVENTS[0]:>12}{EVENTS[1]:>13}")
    for mode, count, pages, is_bound in CASES:
        pairs = [(ours(program, mode, count, pages), theirs(program, mode, count, pages))
                 for _ in range(ROUNDS)]
        gaps = [100 * statistics.median(a[i] / b[i] - 1 for a, b in pairs) for i in range(2)]
        added = statistics.median(a[0] - b[0] for a, b in pairs) / count / 1000
        print(f"  {f'{count} {mode} of {pages} pages':34}{gaps[0]:+12.1f}{gaps[1]:+13.2f}  ",
              f"(at most {MOST_PERCENT})" if is_bound else f"({added:.0f} us for each)")
        holds &= not is_bound or max(map(abs, gaps)) <= MOST_PERCENT
    return holds


if __name__ == "__main__":
    sys.exit(not main())
