"""Several changes at once: --together, --assume, and the plans that a search finds."""
import json

from examples import knee
from harness import Case, build, for_each_gdb, line_of
from profiles import Search

SOURCE = "truth/together.c"
LEFT, RIGHT = line_of(SOURCE, "left"), line_of(SOURCE, "right")
BRIEFLY = {"TRUTH_SECONDS": "3"}


class WithHalves:
    def assertGainsMuch(self, result):
        """Either half alone gains nothing, and both gain 50%."""
        with self.unless_busy():
            self.assertGreater(result["gain"], 0.3)

    def assertBothGain(self):
        (result,) = self.report()["results"]
        self.assertEqual([member.rpartition("/")[2] for member in result["members"]],
                         [RIGHT, LEFT])
        self.assertGainsMuch(result)


class Runs(WithHalves, Case):
    def run_halves(self, *options, status=0, env=BRIEFLY):
        return self.coz("run", *options, "---", build(SOURCE), "halves", env=env,
                        status=status).stderr

    def test_together(self):
        out = self.run_halves("--fixed-line", LEFT, "--fixed-line", RIGHT, "--together",
                              "--fixed-speedup", 50)
        self.assertBothGain()
        self.assertSays(out, f"{RIGHT} + {LEFT}")
        self.assertEqual(len(self.report("--line", LEFT)["results"]), 1)
        self.assertIn(f"{RIGHT} + {LEFT}", self.coz("plot", "-o", "-").stdout)

    def test_assume(self):
        self.run_halves("--fixed-line", RIGHT, env={"TRUTH_SECONDS": "0.5"})
        out = self.run_halves("--assume", f"{LEFT}=60", "--fixed-line", RIGHT,
                              "--fixed-speedup", 50)
        self.assertSays(out, f"as if {LEFT} were already 60% faster", "1 run with another --assume")
        self.assertEqual(self.report()["assumed"], [{"location": LEFT, "speedup": 0.6}])
        self.assertGainsMuch(self.report()["results"][0])
        self.assertSays(self.coz("diff", self.profile, self.profile).stdout,
                        "In BEFORE: All is as if")

    def test_a_search_tries_the_halves_together(self):
        self.run_halves(env={"TRUTH_SECONDS": "8"})
        with self.unless_busy():
            self.assertTrue(any(record.get("unit") == "set" for record in self.experiments()))

    def test_wrong_uses(self):
        for options, phrase in (["--together"], "nothing to join"), \
                (["--assume", LEFT], "LOC=PERCENT"), (["--assume", f"{LEFT}=101"], "100"), \
                (["--assume", "*0x10=5"], "address"), (["--assume", "together.c:1=5"], "no code"), \
                ([f"--assume=f{i}=1" for i in range(9)], "at most 8"):
            self.assertSays(self.run_halves(*options, status=125), phrase)


class InGdb(WithHalves):
    def test_together(self):
        self.gdb(f"coz line {LEFT}\ncoz line {RIGHT}\ncoz set together on\ncoz speedup 50\n"
                 f"coz set assume {LEFT}=10\ncoz run", build(SOURCE), "halves", env=BRIEFLY)
        self.assertBothGain()


for_each_gdb(InGdb, globals())


class Plans(Case):
    def halves(self, together, seed=0, visits=100):
        run = Search({"main": {"left": 0.95}, "other": {"right": 0.95}}, seed)
        run.visits = visits
        for name in "main", "other", "left", "right":
            run.test(name, 0.5, 0)
        return run.test("left right", 0.5, together)

    def test_halves_that_gain_only_together(self):
        self.halves(0.475).write(self.profile)
        out = self.coz("report").stdout
        self.assertRegex(out, r"^Some changes gain little alone. Make left and right 50% faster "
                              r"together, and the time per visit of done falls by 4[678]")
        self.assertSays(out, "helps only together")
        self.assertNotIn("Nothing surely helps", out)
        report = self.report()
        self.assertEqual(len(report["answers"][0]["plan"]["set"]["members"]), 2)
        self.assertFalse(any("members" in result for result in report["results"]))

    def test_a_set_that_gains_no_more_is_no_plan(self):
        self.halves(0).write(self.profile)
        self.assertNotIn("together", self.coz("report").stdout)

    def test_what_takes_over_at_a_knee(self):
        knee().write(self.profile)
        self.assertSays(self.coz("report").stdout, "gains no more",
                        "Then right takes over. Make left and right 50% faster together")

    def test_diff_holds_a_plan_against_the_real_changes(self):
        self.halves(0.475).write(self.folder / "before.coz")
        self.halves(0.475, seed=1, visits=200).write(self.folder / "after.coz")
        difference = self.coz("diff", "--json", "before.coz", "after.coz").stdout
        (point,) = json.loads(difference)["points"]
        self.assertEqual(point["together"], ["/src/left.c:1", "/src/right.c:1"])
        self.assertAlmostEqual(point["predicted"]["value"], 0.475, delta=0.02)
        self.assertSays(self.coz("diff", "before.coz", "after.coz").stdout,
                        "For left + right together, BEFORE predicted a gain of 4")
