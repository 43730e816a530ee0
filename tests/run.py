"""Runs the unit and system tests, and ends with one line of totals.

Arguments select the tests whose names hold any of them.
"""
import re
import subprocess
import sys
import time
import unittest
from collections import Counter

from harness import BUILD, TESTS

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


def run_system_test(test):
    result = unittest.TestResult()
    test.run(result)
    problems = result.errors + result.failures
    if problems:
        note("failed", test.id(), "".join(f"{case}\n{text[:6000]}" for case, text in problems) +
             f"Its files are in {getattr(test, 'folder', 'no folder')}\n"
             f"To run it again: make check TESTS={test.id()}")
    elif result.skipped:
        note("skipped", test.id(), "  " + result.skipped[0][1])
    else:
        note("passed", test.id())
    if not problems:
        test.remove_folder()


def main(words):
    def wanted(name):
        return not words or any(word in name for word in words)

    for program in filter(wanted, ["unit", "unit-sanitized"]):
        run_unit_tests(program)
    for path in sorted((TESTS / "system").glob("test_*.py")):
        began = time.monotonic()
        suite = unittest.TestLoader().discover(path.parent, path.name)
        tests = [test for test in flatten(suite) if wanted(test.id())]
        for test in tests:
            run_system_test(test)
        if tests:
            print(f"{path.stem}: {len(tests)} tests, {time.monotonic() - began:.0f} s", flush=True)
    skipped = f", {totals['skipped']} skipped" if totals["skipped"] else ""
    print(f"{totals['passed']} passed, {totals['failed']} failed{skipped}")
    return totals["failed"] > 0 or totals["passed"] == 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
