"""The test suites of ten real packages give the same results alone and during experiments.

It needs what subjects.py does, and libpython3.11-testsuite, libglib2.0-tests, dbus-tests,
python3-numpy, python3-pytest, python3-hypothesis, tcl and jq. Servers listen on loopback.
"""
import re
import subprocess
import unittest
from pathlib import Path

from harness import COZ, Case, free_port
from real.subjects import built, redis

TAP = r"^(?:not )?ok \d+[^#\n]*"
EACH = "sh", "-c", 'for test; do "$test" --tap; done', "sh"


class Suites(Case):
    def compare(self, outcomes, *command, point="malloc", **options):
        """`outcomes` matches the part of the output that tells each test's result."""
        def run(*profiler):
            done = self.execute(*profiler, *command, status=None, patience=5,
                                stderr=subprocess.STDOUT, **options)
            return done.returncode, sorted(re.findall(outcomes, done.stdout, re.M))

        self.maxDiff = 4000
        usual = run()
        self.assertTrue(usual[1])
        self.assertEqual(run(COZ, "run", "-q", "-o", self.profile, "-p", point, "---"), usual)
        trials = [record for record in self.experiments() if float(record["speedup"])]
        self.assertGreater(len(trials), 3)
        print(f"\n| {self.id().split('.test_')[1]} | {len(usual[1]):,} | {len(trials):,} |")
        self.remove_folder()

    def installed(self, folder, names):
        return [Path(self.require(folder, folder)) / name for name in names.split()]

    def test_cpython(self):
        self.compare(r"^test\w+ \(.*\) \.\.\. \w+", "/usr/bin/python3", "-m", "test", "-v",
                     *(f"test_{name}" for name in
                       "thread queue select poll epoll fork1 wait4 mmap json sched fcntl".split()))

    def test_glib(self):
        self.compare(TAP, *EACH, *self.installed(
            "/usr/libexec/installed-tests/glib", "thread cond mutex rwlock once asyncqueue "
            "mainloop thread-pool spawn-multithreaded unix timer task gsubprocess gvariant"))

    def test_dbus(self):
        folder = "/usr/lib/dbus-1.0/debug-build/libexec/installed-tests/dbus"
        self.compare(TAP, *EACH, *self.installed(
            folder, "test-dbus-daemon test-fdpass test-monitor test-refs test-relay test-corrupt"),
            env={"DBUS_TEST_DATA": f"{folder}/data",
                 "DBUS_TEST_DAEMON": "/usr/lib/dbus-1.0/debug-build/bin/dbus-daemon"})

    def test_numpy(self):
        self.compare(r"^(?:PASSED|FAILED|ERROR) \S+", "/usr/bin/python3", "-m", "pytest", "-qrA",
                     "-p", "no:cacheprovider", "--pyargs", "numpy.fft", "numpy.polynomial",
                     "numpy.linalg.tests.test_regression", "numpy.random.tests.test_smoke")

    def test_redis(self):
        source = redis().command[0].parents[1]
        units = "type/list", "type/hash", "pubsub", "multi", "lazyfree"
        self.compare(r"^\[(?:ok|err|exception)\]: .*?(?= \(\d+ ms\)|$)", "tclsh",
                     "tests/test_helper.tcl", "--clients", 1, "--port", free_port(), "--tags",
                     "-slow", *(word for unit in units for word in ("--single", f"unit/{unit}")),
                     point="processCommand", cwd=source, env={"TERM": "dumb"})

    def test_ninja(self):
        tests = built("ninja-build", "t/ninja_test", "cmake -B t && make -j2 -C t ninja_test")
        self.compare(r"^\[\d+/\d+\] .*|^passed|^failed|\*\*\* Failure", "sh", "-c",
                     'for i in 1 2 3 4 5; do "$0"; done', tests)

    def test_zstd(self):
        tests = built("libzstd", "tests/zstreamtest", "make -j2 -C tests zstreamtest")
        self.compare(r"^test *\d+ :.*OK|fuzzer tests completed|^Error.*", tests, "-v", "-s1",
                     "-i3000", "--no-big-tests")

    def test_make(self):
        tests = built("make-dfsg", "tests/run_make_tests.pl", "false").parent
        self.compare(r"^\S+ \.+ .*", "perl", "-I.", "run_make_tests.pl", "-make", "/usr/bin/make",
                     "-srcdir", "..", *(f"{script.parent.name}/{script.name}"
                                        for script in tests.glob("scripts/f*/*")), cwd=tests)

    def test_tcl(self):
        tests = built("tcl8.6", "tests/all.tcl", "false")
        self.compare(r"^\+\+\+\+ \S+ PASSED|^==== \S+ FAILED", "tclsh8.6", tests, "-verbose", "p",
                     "-tmpdir", ".", "-file",
                     "timer.test event.test exec.test ioCmd.test regexp.test dict.test")

    def test_jq(self):
        tests = built("jq", "tests/jq.test", "false")
        self.compare(r"^Testing .*|^\*\*\* .*|^\d+ of \d+ tests passed", "jq", "-L",
                     tests.with_name("modules"), "--run-tests", tests)


if __name__ == "__main__":
    unittest.main()
