"""coz prof"""
import json
import os
import re
import signal

from harness import TESTS, Case, build, line_of, records, wait_until

HEAVY, LIGHT = line_of("serial.c", "heavy"), line_of("serial.c", "light")


class Prof(Case):
    def times(self, *arguments):
        return json.loads(self.coz("prof", "--json", *arguments).stdout)

    def shares(self, *arguments):
        return {row["function"]: row["share"] for row in self.times("-f", *arguments)["rows"]}

    def test_it_needs_no_point_and_makes_no_experiments(self):
        done = self.coz("prof", build("serial.c"), 1000, 7, status=7)
        self.assertRegex(done.stdout, rf"^1000 rounds\n +CPU .*\n +[678]\d.\d% +[\d,]+ +{HEAVY} +"
                                      rf"heavy_step +serial +WORK\(840\).*\n"
                                      rf" +[123]\d.\d% .*{LIGHT}")
        self.assertEqual((done.stderr, self.experiments()), ("", []))
        self.assertEqual("1000 rounds\n" + self.coz("prof", "-l").stdout, done.stdout)

    def test_by_function_with_names_and_zeros(self):
        self.coz("prof", build("serial.c"), 500)
        self.assertRegex(self.coz("prof", "-f").stdout, r"heavy_step +serial\n.*  main +serial\n")
        self.assertRegex(self.coz("prof", "-fn").stdout, r"heavy_step +serial +/.*/serial.c:6\n")
        self.assertRegex(self.coz("prof", "-n").stdout, rf" /.*/targets/{HEAVY} ")
        self.assertNotIn("never_called", self.shares())
        self.assertEqual(self.shares("-v")["never_called"], 0)
        self.assertRegex(self.coz("prof", "-v").stdout, r"0.0% +0 +serial.c:\d+ +never_called")

    def test_modules(self):
        library = build("library.c", "-shared", "-fPIC")
        out = self.coz("prof", build("linked.c", str(library)), 300).stdout
        self.assertRegex(out, line_of("library.c", "in library") + " +library_work +library")
        (self.folder / "link").symlink_to(library)
        for name in "library", library, "./link", "libr%":
            self.assertEqual(list(self.shares("-m", name)), ["library_work"])
        self.assertNotIn("library_work", self.shares("-e"))
        self.assertIn("main", self.shares("-ev"))
        self.assertSays(self.coz("prof", "-m", "libz", status=1).stderr, "libz", "library")

    def test_the_interval(self):
        for interval in 0.5, 10:
            self.coz("prof", "-s", interval, "-o", f"{interval}.coz", build("serial.c"), 1000)
        fine, coarse = [times["cpu"] / times["samples"] / 1e6
                        for times in (self.times("0.5.coz"), self.times("-o", "10.coz"))]
        self.assertTrue(fine < 5 < coarse < 15, (fine, coarse))
        for wrong in "0", "fast", "1e9":
            self.assertSays(self.coz("prof", "-s", wrong, "true", status=2).stderr, "milliseconds")

    def test_folded_stacks(self):
        self.coz("prof", build("serial.c"), 500)
        stacks = dict(line.rsplit(" ", 1)
                      for line in self.coz("prof", "--folded").stdout.splitlines())
        heavy, light = [sum(int(count) for stack, count in stacks.items() if stack.endswith(end))
                        for end in (";main;heavy_step", ";main;light_step")]
        self.assertTrue(heavy > light > 0, stacks)
        self.assertAlmostEqual(sum(map(int, stacks.values())), self.times()["samples"],
                               delta=len(stacks))

    def test_in_the_background(self):
        done = self.coz("prof", "-b", build("serial.c"), 10 ** 5)
        pid = int(re.search(r"process (\d+)", done.stderr)[1])
        try:
            first = wait_until(lambda: self.times()["samples"], "a sample")
            wait_until(lambda: self.times("-b")["samples"] > first + 100, "more samples")
            self.assertEqual(next(iter(self.shares())), "heavy_step")
            # Each look has made it write, far more often than it would by itself.
            writes = len(records(self.profile))
            self.times()
            self.assertGreater(len(records(self.profile)), writes)
        finally:
            os.kill(pid, signal.SIGTERM)
        wait_until(lambda: self.times() == self.times(), "its end")

    def test_the_background_keeps_the_output_and_tells_of_a_failure(self):
        self.assertSays(self.coz("prof", "-b", "echo", "kept").stderr, "profile.coz.log")
        wait_until(lambda: (self.folder / "profile.coz.log").read_text() == "kept\n", "the log")
        self.assertSays(self.coz("prof", "-b", "./none", status=127).stderr, "./none")

    def test_a_command_that_takes_no_time(self):
        self.coz("prof", "none-such", status=127)
        self.profile.write_text("startup\ttime=1\n")
        self.assertSays(self.coz("prof").stderr, "holds no samples")

    def test_it_adds_nothing_to_the_gains_of_earlier_runs(self):
        self.coz("run", "-p", "finish_round", "--fixed-line", HEAVY, "---", build("serial.c"))
        before = self.report()
        self.coz("prof", build("serial.c"), 200)
        self.assertEqual(self.report(), before)
        self.assertIn("in 2 runs", self.coz("prof").stdout)

    def test_functions_of_one_name_stay_apart(self):
        for name, calls in ("a", "void b(void); int main(void) { helper(); b(); }"), \
                ("b", "void b(void) { helper(); }"):
            (self.folder / f"{name}.c").write_text(
                '#include "target.h"\nstatic NOINLINE void helper(void) { WORK(50000); }\n' + calls)
        self.execute("gcc", "-O1", "-g", f"-I{TESTS}/targets", "a.c", "b.c", "-o", "two")
        self.assertEqual({(row["function"], row["location"].rsplit("/")[-1])
                          for row in self.times("-fe", "./two")["rows"][:2]},
                         {("helper", "a.c:2"), ("helper", "b.c:2")})
