"""Gains that are inferred, in profiles whose answers are known."""
import csv
import io

from harness import Case
from profiles import Search

# The worked example of docs/internals.md.
PIPELINE = {"reader": {"parse": 0.35, "parse scan": 0.35, "parse copy": 0.1, "check": 0.2},
            "writer": {"flush": 0.2, "flush copy": 0.4, "compact": 0.1}}


def pipeline(cap=0.3):
    return Search(PIPELINE).test("reader", 0.15, 0.15).test("reader", 0.25, min(0.25, cap)) \
        .test("reader", 0.5, cap).test("reader", 0.75, cap)


class Inferred(Case):
    def results(self, *options, by="function"):
        return {" ".join(result["path"]) if by == "path" else result["function"]: result
                for result in self.report("--by", by, *options)["results"]}

    def assertGain(self, result, gain, within=0.02):
        self.assertAlmostEqual(result["gain"], gain, delta=within)
        low, high = result["gain_interval"]
        self.assertTrue(low <= gain <= high, result)


class LowCap(Inferred):
    def test_trials_that_are_all_at_the_cap_rule_out_a_loss(self):
        for seed in range(5):
            self.profile.unlink(missing_ok=True)
            search = Search(PIPELINE, seed)
            for speedup in 0.15, 0.25, 0.5, 0.75:
                search.test("reader", speedup, 0.05, noise=0.03)
            search.write(self.profile)
            parse = self.results()["parse"]
            self.assertEqual(parse["verdict"], "helps", parse)
            self.assertGain(parse, 0.05)


class Pipeline(Inferred):
    def setUp(self):
        super().setUp()
        pipeline().test("writer", 0.5, 0).write(self.profile)

    def test_untested_code_gains_its_time_times_its_threads_worth_up_to_the_cap(self):
        results = self.results()
        for name, gain in ("check", 0.1), ("scan", 0.175), ("parse", 0.3), ("flush", 0):
            self.assertGain(results[name], gain)
            self.assertEqual((results[name]["basis"], results[name]["experiments"]),
                             ("inferred", 0))
        self.assertAlmostEqual(results["parse"]["knee"], 0.375, delta=0.05)
        self.assertEqual([point["speedup"] for point in results["check"]["curve"]],
                         [0.25, 0.5, 0.75, 1])

    def test_a_shared_helper_has_a_gain_for_each_caller(self):
        paths = self.results(by="path")
        self.assertGain(paths["reader parse copy"], 0.05)
        self.assertGain(paths["writer flush copy"], 0)
        self.assertGain(self.results("--thread", "reader")["copy"], 0.05)
        self.assertGain(self.results("--under", "flush")["copy"], 0)
        self.assertEqual(set(self.results("--under", "parse")), {"parse", "scan", "copy"})

    def test_excluded_code_is_charged_to_its_caller(self):
        results = self.results("--exclude", "scan.c")
        self.assertNotIn("scan", results)
        self.assertAlmostEqual(results["parse"]["own_share"], 0.7 / 1.7, places=3)

    def test_callers_are_those_through_which_it_matters(self):
        self.assertRegex(self.coz("report").stdout, r"\n  copy .*from parse")

    def test_every_view_marks_what_is_inferred_and_takes_exclusions(self):
        self.assertRegex(self.coz("annotate").stdout, r"check\.c:2 .*helps \*")
        self.assertNotIn("scan", self.coz("prof", "--exclude", "scan.c").stdout)

    def test_a_newer_run_with_no_experiments_sets_neither_scope_nor_focus(self):
        before, empty = self.results(), Search(PIPELINE, seed=1)
        empty.lines[0] = empty.lines[0].replace("search=1", "search=1\tscope=7")
        empty.note("focus", under="check")
        empty.write(self.profile)
        self.assertEqual(self.results(), before)

    def test_threads_are_ranked(self):
        results = self.report("--by", "thread")["results"]
        self.assertEqual([(result["thread"], result["basis"]) for result in results],
                         [("reader", "tested"), ("writer", "tested")])
        self.assertGain(results[0], 0.3)

    def test_the_outline_goes_from_the_pace_down_to_lines_and_names_what_is_hot(self):
        text = self.coz("report", env={"COLUMNS": "80"}).stdout.split("\nNote:")[0]
        self.assertRegex(text, r"(?s)Make parse .*reader thread sets the pace.*writer thread has"
                               r"\s+slack.*\n  parse .*\n    scan .*\n  check .*\n  copy .*"
                               r"scan\.c:2 .*flush uses 35%")
        self.assertLess(len(text.splitlines()), 24)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)
        answer, = self.report()["answers"]
        self.assertEqual((answer["subtrees"][0]["function"], answer["settled"]), ("parse", False))

    def test_verdicts_agree_with_intervals_and_no_gain_exceeds_its_time(self):
        for by in "line", "function", "path", "thread":
            for result in self.report("--by", by)["results"]:
                low, high = result["gain_interval"]
                self.assertEqual(result["verdict"] == "helps", low > 0, result)
                self.assertLess(max(high, -low), 1.3 * 0.5 * 1.7 * result["cpu_share"], result)

    def test_csv_has_the_path(self):
        rows = csv.DictReader(io.StringIO(self.coz("report", "--csv", "--by", "path").stdout))
        self.assertIn(("writer > flush > copy", "writer", "inferred"),
                      [(row["path"], row["thread"], row["basis"]) for row in rows])

    def test_a_wrong_focus_is_refused_with_the_nearest_name(self):
        self.assertSays(self.coz("report", "--under", "prase", status=1).stderr, "prase", "parse")
        self.assertSays(self.coz("report", "--thread", "wrtier", status=1).stderr, "writer")

    def test_a_broken_reference_is_refused_with_its_line(self):
        good = self.profile.read_text()
        for old, new, cause in ("\tsites=0,1", "\tsites=0,99", "site 99"), \
                ("\tstacks=0:", "\tstacks=77:", "stack 77"), ("\tstacks=0:", "\tstacks=x:", "x:"), \
                ("activity=running", "activity=dancing", "dancing"):
            with self.subTest(new):
                self.profile.write_text(good.replace(old, new, 1))
                self.assertRegex(self.coz("report", status=1).stderr, rf"profile.coz:\d+.*{cause}")

    def test_a_diff_predicts_from_inferred_gains(self):
        after = Search({**PIPELINE, "reader": {**PIPELINE["reader"], "check": 0.1}}, seed=1)
        after.test("reader", 0.25, 0.25).write(self.folder / "after.coz")
        self.assertRegex(self.coz("diff", self.profile, "after.coz").stdout,
                         r"check\.c:2 +50% +\+(9|10)\.\d%")


class Loads(Inferred):
    def test_a_load_is_blamed_by_its_trials_and_not_by_how_busy_it_is(self):
        for gain, is_named in (0.3, True), (0, False):
            with self.subTest(gain):
                search = Search({"serve": {"reply": 0.3}, "client": {"ask": 0.8}})
                text = "".join(search.test("serve", 0.5, 0).test("client", 0.5, gain).finish())
                self.profile.write_text(text.replace("entry=client", "entry=client\tload=1"))
                self.assertEqual("load-pace" in self.warnings(), is_named)

    def test_an_exclusion_that_matches_nothing_is_remarked_on(self):
        search = Search({"serve": {"reply": 0.9}})
        self.profile.write_text("".join(search.test("serve", 0.5, 0.45).finish()))
        for pattern, is_remarked in ("%reply.c", False), ("%replay.c", True):
            codes = [each["code"] for each in self.report("--exclude", pattern)["warnings"]]
            self.assertEqual("nothing-excluded" in codes, is_remarked)


class Probes(Inferred):
    def test_only_steady_probes_can_show_that_a_timer_sets_the_pace(self):
        for losses, is_paced in ([0.002, -0.001] * 8, True), ([-0.3, -0.1, -0.2, 0.03] * 4, False):
            with self.subTest(losses):
                self.profile.unlink(missing_ok=True)
                search = pipeline()
                for loss in losses:
                    search.note("probe", slowdown=0.04, loss=loss)
                search.write(self.profile)
                self.assertEqual(self.results()["check"]["upper_bound"], is_paced)
                self.assertEqual(next(iter(self.results())), "parse")


class RareStep(Inferred):
    """Only `compact` holds the reader up, so the writer's worth is wrong for all of its code."""

    def test_a_mixed_worth_leaves_doubt_until_a_test_splits_the_stage(self):
        search = pipeline().test("writer", 0.5, 0.05)
        search.write(self.profile)
        untested = self.results()["compact"]
        self.assertLess(untested["gain"], 0.02)
        self.assertEqual(untested["verdict"], "unsure")
        self.profile.unlink()
        search.test("compact", 0.5, 0.05).test("compact", 1, 0.1).write(self.profile)
        results = self.results()
        self.assertGain(results["compact"], 0.05, within=0.005)
        self.assertEqual(results["compact"]["basis"], "tested")
        self.assertGain(results["flush"], 0, within=0.01)


class FineGrain(Inferred):
    def test_it_widens_intervals_but_asks_for_no_more_time(self):
        pipeline().test("writer", 0.5, 0).test("parse", 0.5, 0.3) \
            .write(self.profile, {"hand-offs": 10 ** 6})
        results = self.results()
        self.assertAlmostEqual(results["parse"]["gain_interval"][1], 0.3 + 0.084, delta=0.02)
        self.assertNotIn("unsettled", self.warnings())

    def test_a_gain_beyond_the_time_saved_may_be_larger_still(self):
        Search({"worker": {"parse": 0.6, "check": 0.4}}).test("worker", 0.5, 0.5) \
            .test("parse", 0.5, 0.42, trials=20).write(self.profile, {"hand-offs": 10 ** 6})
        result = self.results()["parse"]
        self.assertGreater(result["gain_interval"][1] - result["gain"], 0.11)

    def test_no_gain_passes_the_whole(self):
        Search({"worker": {"parse": 0.98}}).test("worker", 0.5, 0.49).test("worker", 0.9, 0.88) \
            .write(self.profile, {"hand-offs": 10 ** 6})
        self.assertEqual(self.results()["parse"]["curve"][-1]["interval"][1], 1)

    def test_a_small_share_of_many_cores_still_helps(self):
        Search({"worker": {"parse": 1.6, "check": 14.4}}).test("worker", 0.25, 0.25) \
            .test("parse", 0.5, 0.05).write(self.profile, {"hand-offs": 10 ** 6})
        result = self.results()["parse"]
        self.assertGain(result, 0.05, within=0.01)
        self.assertEqual(result["verdict"], "helps")


class StolenTime(Inferred):
    def reach_and_warning(self, stolen, handoffs):
        self.profile.unlink(missing_ok=True)
        pipeline(0.3).write(self.profile, {"stolen-share": stolen, "hand-offs": handoffs})
        result = self.results()["parse"]
        return result["gain_interval"][1] - result["gain"], "stolen-time" in self.warnings()

    def test_it_widens_gains_across_handoffs_and_the_report_says_so(self):
        reach, is_warned = self.reach_and_warning(0.2, 1000)
        self.assertTrue(is_warned)
        self.assertAlmostEqual(reach, 0.14, delta=0.01)

    def test_a_little_or_a_program_with_few_handoffs_is_left_alone(self):
        quiet = self.reach_and_warning(0, 1000)
        self.assertFalse(quiet[1])
        self.assertEqual(self.reach_and_warning(0.04, 1000), quiet)
        self.assertEqual(self.reach_and_warning(0.2, 10), quiet)


class SlowedRuns(Inferred):
    def test_they_widen_gains_upwards(self):
        for code in "debugger-stops", "costly-calls":
            search = pipeline(0.3)
            search.note("warning", code=code, message="It is slowed.")
            search.write(self.profile)
            result = self.results()["parse"]
            self.assertAlmostEqual(result["gain_interval"][1] - result["gain"], 0.21, delta=0.01)


class Checks(Inferred):
    """The reader's `parse` has a rate of 0.8, and its gain is capped at 30%."""

    def parse_with(self, losses, search=None, handoffs=0, dose=400):
        search = search or pipeline()
        for loss in losses:
            search.note("check", selected="/src/parse.c:1", function="parse", unit="function",
                        name="done", kind="throughput", before=1000, after=1000 * (1 + loss),
                        dose=dose)
        self.profile.unlink(missing_ok=True)
        search.write(self.profile, {"hand-offs": handoffs})
        return self.results()["parse"]

    def test_a_gain_above_the_loss_needs_no_gap_between_their_intervals(self):
        unchecked = self.parse_with([])
        low, gain = unchecked["gain_interval"][0], unchecked["gain"]
        reach = gain - low
        for gap, verdict in (1.3 * reach, "helps"), (1.6 * reach, "unsure"):
            # Three such losses have an interval that reaches as far as the gain's.
            result = self.parse_with([gain - gap + step * reach / 2.484 for step in (-1, 0, 1)])
            self.assertGreater(result["check"]["interval"][1], low)
            self.assertEqual(result["verdict"], verdict)

    def test_checks_that_slowed_it_by_too_little_count_for_the_whole_half(self):
        result = self.parse_with([0.19, 0.2, 0.21], dose=250)
        self.assertEqual(result["verdict"], "helps")
        self.assertAlmostEqual(result["check"]["loss"], 0.32, delta=0.01)

    def test_a_larger_loss_is_expected_at_a_knee(self):
        result = self.parse_with([0.39, 0.4, 0.41])
        self.assertEqual((result["verdict"], result["check"]["experiments"]), ("helps", 3))
        self.assertAlmostEqual(result["check"]["loss"], 0.4)
        self.assertGain(result, 0.3)

    def test_a_gain_above_the_loss_has_no_verdict(self):
        for loss in 0.1, -0.05:
            result = self.parse_with([loss - 0.01, loss, loss + 0.01])
            self.assertEqual(result["verdict"], "unsure")
            self.assertLessEqual(result["gain_interval"][0], min(loss, 0) + 1e-6)
            self.assertSays(self.coz("report").stdout, "Really slowing parse", "no verdict")

    def test_a_failed_check_holds_in_other_views(self):
        self.parse_with([-0.01, 0, 0.01])
        for view in ["--by", "path"], ["--by", "line"], ["--under", "parse"]:
            report = self.report(*view)
            self.assertEqual({result["verdict"] for result in report["results"]
                              if result["function"] == "parse"}, {"unsure"}, view)
            self.assertIn("check-failed", [warning["code"] for warning in report["warnings"]])

    @staticmethod
    def spinning(cap):
        search = pipeline(cap)
        search.add_stage("reader", "spinning", "await", 0.15)
        return search

    def test_a_loss_above_the_time_added_takes_the_verdict_and_leaves_the_gain(self):
        result = self.parse_with([0.59, 0.6, 0.61])
        self.assertEqual(result["verdict"], "unsure")
        self.assertGain(result, 0.3)
        self.assertAlmostEqual(result["gain_interval"][1], 0.6, places=3)
        self.assertEqual(self.parse_with([0.42, 0.43, 0.44])["verdict"], "helps")

    def test_such_a_loss_takes_less_proof_under_a_lock_that_is_held_briefly(self):
        for activity, handoffs, verdict in (("running", 10 ** 6, "helps"), ("holding", 0, "helps"),
                                            ("holding", 10 ** 6, "unsure")):
            search = Search({"reader": {"check": 0.2}})
            search.add_stage("reader", activity, "parse", 0.8)
            search.test("reader", 0.5, 0.5).test("parse", 0.5, 0.42)
            result = self.parse_with([0.41, 0.49, 0.57] * 2, search, handoffs)
            self.assertEqual(result["verdict"], verdict)
        self.assertAlmostEqual(result["gain_interval"][1], 1.25 * result["check"]["interval"][1],
                               places=3)

    def test_a_few_stalls_do_not_hide_a_loss_that_their_total_nearly_shows(self):
        self.assertEqual(self.parse_with([0.59, 0.6, 0.61] * 4 + [1.3, -0.2])["verdict"], "unsure")

    def test_such_a_loss_raises_the_gain_where_threads_spin(self):
        result = self.parse_with([0.59, 0.6, 0.61], self.spinning(0.3))
        self.assertEqual(result["verdict"], "unsure")
        self.assertAlmostEqual(result["gain"], 0.6 / 1.6, places=3)
        self.assertAlmostEqual(result["gain_interval"][1], 0.781, places=3)

    def test_such_a_loss_leaves_the_gain_alone_at_a_knee(self):
        result = self.parse_with([0.59, 0.6, 0.61], self.spinning(0.1))
        self.assertEqual(result["verdict"], "unsure")
        self.assertAlmostEqual(result["gain"], 0.1, delta=0.02)
        self.assertNotIn("may gain", self.coz("report").stdout)

    def test_a_few_stalls_do_not_hide_such_a_loss(self):
        result = self.parse_with([0.59, 0.6, 0.61] * 4 + [9, -0.7])
        self.assertEqual(result["verdict"], "unsure")
        self.assertAlmostEqual(result["check"]["loss"], 0.6, places=3)
        self.assertEqual(self.parse_with([0.39, 0.4, 0.41] * 4 + [9, -0.7])["verdict"], "helps")

    def test_few_or_scattered_checks_decide_nothing(self):
        for losses in [0, 0], [-0.3, 0.1, 0.5]:
            self.assertEqual(self.parse_with(losses)["verdict"], "helps")

    def test_a_function_and_its_only_line_share_their_trials_and_checks(self):
        search = pipeline().test("check", 0.5, 0.1)
        for loss in 0.19, 0.2, 0.21:
            search.note("check", selected="/src/check.c:1", function="check", unit="function",
                        name="done", kind="throughput", before=1000, after=1000 * (1 + loss),
                        dose=100)
        search.write(self.profile)
        line, = (result for result in self.report("--by", "line")["results"]
                 if result["location"] == "/src/check.c:2")
        self.assertEqual((line["experiments"], line["check"]["experiments"]), (8, 3))
        for result in line, self.results()["check"]:
            self.assertEqual(result["verdict"], "unsure")
            self.assertAlmostEqual(result["check"]["loss"], 0.2, places=3)
            self.assertAlmostEqual(result["gain"], 0.1, delta=0.02)

    def test_a_few_checks_of_a_line_do_not_hide_the_many_of_its_function(self):
        search = pipeline().test("check", 0.5, 0.1)
        for subject, losses in (({"selected": "/src/check.c:1", "unit": "function"}, [0.2] * 6),
                                ({"selected": "/src/check.c:2"}, [-0.3, 0.1, 0.5])):
            for loss in losses:
                search.note("check", **subject, function="check", name="done", kind="throughput",
                            before=1000, after=1000 * (1 + loss), dose=100)
        search.write(self.profile)
        line, = (result for result in self.report("--by", "line")["results"]
                 if result["location"] == "/src/check.c:2")
        self.assertEqual((line["verdict"], line["check"]["experiments"]), ("unsure", 6))
