"""Runs the unit and system tests, and ends with one line of totals.

Arguments select the tests whose names hold any of them, less those that hold one that starts with
a minus, which are counted and named. TEST_JOBS, by default 2, run at once; one that this
disturbs runs again alone.
The run fails if more tests are skipped than TEST_SKIPS allows, where that is set.
"""
import itertools
import multiprocessing
import os
import re
import subprocess
import sys
import time
import unittest
from collections import Counter

from harness import ARCH, BUILD, BUSY, TESTS, programs_folder

TRIES_ALONE = 2
totals = Counter()


def note(outcome, name, detail=""):
    totals[outcome] += 1
    if outcome != "passed":
        print(f"{outcome.upper()}: {name}\n{detail}".rstrip(), flush=True)


def run_unit_tests(program):
    done = subprocess.run([BUILD / "test-build" / program], capture_output=True, text=True,
                          errors="replace")
    results = re.findall(r"^(ok|not ok) \d+ - (.*)$", done.stdout, re.M)
    for outcome, name in results:
        note("passed" if outcome == "ok" else "failed", f"{program}: {name}")
    if done.returncode and all(outcome == "ok" for outcome, _ in results) or not results:
        note("failed", program)
    if done.returncode:
        print(done.stderr)
    print(f"{program}: {len(results)} tests", flush=True)


def flatten(suite):
    for item in suite:
        yield from flatten(item) if isinstance(item, unittest.TestSuite) else [item]


def system_tests():
    return [test for folder in ("system", ARCH)
            for path in sorted(TESTS.glob(f"{folder}/test_*.py"))
            for test in flatten(unittest.TestLoader().discover(path.parent, path.name))]


def run_system_test(index):
    """Gives the arguments of note(), and the time taken."""
    test, result, began = SYSTEM_TESTS[index], unittest.TestResult(), time.monotonic()
    test.run(result)
    seconds = time.monotonic() - began
    if problems := result.errors + result.failures:
        return ("failed", test.id(), "".join(f"{case}\n{text[:6000]}" for case, text in problems) +
                f"Its files are in {getattr(test, 'folder', 'no folder')}\n"
                f"To run it again: make check TESTS={test.id()}"), seconds
    test.remove_folder()
    if result.skipped:
        return ("skipped", test.id(), "  " + result.skipped[0][1]), seconds
    return ("passed", test.id()), seconds


def was_busy(outcome):
    return outcome[0] == "skipped" and BUSY in outcome[2]


def run_together(indexes):
    """Gives those that found the machine too busy."""
    disturbed = []
    with multiprocessing.get_context("fork").Pool(int(os.environ.get("TEST_JOBS", 2))) as pool:
        results = pool.imap(run_system_test, indexes)
        for file, group in itertools.groupby(indexes, lambda i: SYSTEM_TESTS[i].id().split(".")[0]):
            times = []
            for index in group:
                outcome, seconds = next(results)
                if was_busy(outcome):
                    disturbed.append(index)
                else:
                    note(*outcome)
                times.append(seconds)
            print(f"{file}: {len(times)} tests, {sum(times):.0f} s", flush=True)
    return disturbed


def run_system_tests(indexes):
    programs_folder()  # before the fork, so that this process removes it
    for index in run_together(indexes):
        for _ in range(TRIES_ALONE):
            if not was_busy(outcome := run_system_test(index)[0]):
                break
        note(*outcome)


SYSTEM_TESTS = system_tests()


def main(words):
    unwanted = [word[1:] for word in words if word.startswith("-")]
    chosen = [word for word in words if not word.startswith("-")] or [""]

    def wanted(name):
        if not any(word in name for word in chosen):
            return False
        if is_left_out := any(word in name for word in unwanted):
            note("left out", name)
        return not is_left_out

    for program in filter(wanted, ["unit", "unit-sanitized"]):
        run_unit_tests(program)
    run_system_tests([i for i, test in enumerate(SYSTEM_TESTS) if wanted(test.id())])
    others = "".join(f", {totals[kind]} {kind}" for kind in ("skipped", "left out") if totals[kind])
    if totals["skipped"] > (budget := int(os.environ.get("TEST_SKIPS", totals["skipped"]))):
        note("failed", f"no more than {budget} tests may be skipped")
    print(f"{totals['passed']} passed, {totals['failed']} failed{others}")
    return totals["failed"] > 0 or totals["passed"] == 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
