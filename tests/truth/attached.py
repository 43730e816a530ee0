"""Predictions for a program that GDB attaches to, with a breakpoint as the point."""
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import ENVIRONMENT, build, in_gdb, line_of
from truth import score

WITHIN = 5


def measure(name, profile):
    _, location = score.program_of(name)
    program = [build("truth/handoff.c", "-DWITHOUT_MACRO"), name]
    real = 100 * (1 - statistics.median(
        float(score.run(program, 0.25, 50)) / float(score.run(program, 0.25)) for _ in range(9)))
    with subprocess.Popen(program, env=dict(ENVIRONMENT, TRUTH_SECONDS="60"),
                          stdout=subprocess.DEVNULL) as process:
        time.sleep(0.3)
        commands = [f"break {line_of('truth/truth.h', 'a unit is done')}", "coz progress",
                    f"coz line {location}", "coz speedup 50", f"coz output {profile}",
                    "coz run 10s", "detach"]
        subprocess.run([*in_gdb(*commands), "-p", str(process.pid)],
                       env=ENVIRONMENT, capture_output=True, timeout=60, check=True)
        process.kill()
    result = score.at_speedup(score.result_for(profile, location), 50)
    return real, result and 100 * result["gain"]


def main():
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        for name in "cond", "pipe":
            real, predicted = measure(name, Path(scratch) / name)
            print(f"attached to {name}: real {real:.1f}, predicted {predicted:.1f}", flush=True)
            failed |= abs(predicted - real) > WITHIN
    return failed


if __name__ == "__main__":
    sys.exit(main())
