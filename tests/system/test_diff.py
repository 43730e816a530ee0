"""coz diff"""
import json
import shutil

from harness import Case, build, line_of, source_of
from profiles import MILLISECOND, write_profile


class Diff(Case):
    def diff(self, *arguments):
        return json.loads(self.coz("diff", "--json", *arguments).stdout)

    def write_sides(self, visit=0.75, **options):
        """a.c:1 takes half of the time, and then half as long."""
        return [write_profile(self.folder / "before.coz",
                              {"a.c:1": (0.5, 5000), "a.c:2": (0.3, 3000)},
                              runs=3, **options),
                write_profile(self.folder / "after.coz",
                              {"a.c:1": (0.33, 3333), "a.c:2": (0.4, 4000)}, runs=3, seed=9,
                              visit=visit * MILLISECOND, **options)]

    def test_the_real_gain_beside_the_predicted_one_and_the_new_top(self):
        out = self.coz("diff", *self.write_sides()).stdout
        self.assertRegex(out, r"^The time per visit of done fell by 2[45].\d% "
                              r"\(2[45].\d to 25.\d\).\n"
                              r"For the lines that changed, BEFORE predicted a gain of 2[345].\d%")
        self.assertRegex(out, r"from (999|100\d)\S* to 13[23]\d\S* a second, \+3[23].\d%")
        self.assertRegex(out, r"a.c:1 +a.c:1 +(4[89]|50)% +\+2[345].\d% .*\n +a.c:2 +a.c:2 +none")
        self.assertSays(out, "Now on top: Make a.c:2 50% faster")
        self.assertNotIn("--repeat", out)

    def test_no_change_and_a_loss(self):
        before, after = self.write_sides()
        self.assertSays(self.coz("diff", before, before).stdout, "did not change measurably",
                        "No line is measurably")
        self.assertRegex(self.coz("diff", after, before).stdout, r"rose by 3[23].\d%")

    def test_a_line_that_takes_many_times_as_long(self):
        sides = [write_profile(self.folder / f"{samples}.coz",
                               {"a.c:1": (0.5, 5000), "a.c:2": (0, samples)}, runs=3)
                 for samples in (100, 3000)]
        self.assertRegex(self.coz("diff", *sides).stdout, r"a.c:2 +a.c:2 +slower")

    def test_latency(self):
        (point,) = self.diff(*self.write_sides(visit=0.5, points=["latency"]))["points"]
        self.assertEqual(point["kind"], "latency")
        # Twice the arrivals with as many in flight.
        low, high = point["gain"]["interval"]
        self.assertTrue(0.49 < low < high < 0.51, point)
        self.assertAlmostEqual(point["before"]["value"] / MILLISECOND, 1000, delta=5)

    def test_sides_merge_and_one_run_is_called_too_few(self):
        files = [write_profile(self.folder / f"{seed}.coz", {"a.c:1": (0.5, 100)}, seed=seed)
                 for seed in range(6)]
        sides = [f"--{'before' if i < 3 else 'after'}={file}" for i, file in enumerate(files)]
        for arguments, is_few in (files[:2], True), (sides, False):
            codes = [warning["code"] for warning in self.diff(*arguments)["warnings"]]
            self.assertEqual("few-runs" in codes, is_few)

    def test_points_are_matched_when_they_move(self):
        files = [write_profile(self.folder / f"{len(points)}.coz", {"a.c:1": (0.5, 100)},
                               points=points)
                 for points in (["a.c:10", "a.c:20"], ["a.c:24", "a.c:14", "new"], ["other"])]
        said = " ".join(warning["message"] for warning in self.diff(*files[:2])["warnings"])
        self.assertSays(said, "a.c:10 of BEFORE is taken to be a.c:14",
                        "Only AFTER has the point new")
        self.assertSays(self.coz("diff", files[0], files[2], status=1).stderr, "no point in common")
        self.coz("diff", *files, status=2)
        self.coz("diff", "--before", files[0], status=2)

    def test_repeats_count_as_runs_and_a_run_with_no_point_changes_nothing(self):
        program = [build("serial.c"), 800]
        self.coz("run", "-p", "finish_round", "--repeat", 4, "---", *program)
        before = shutil.copy(self.profile, self.folder / "before.coz")
        self.coz("prof", *program)
        self.coz("run", "---", *program)
        done = self.diff(before, self.profile)
        self.assertNotIn("few-runs", [warning["code"] for warning in done["warnings"]])
        self.assertEqual([line for line in done["points"][0]["lines"] if line["speedup"]], [])

    def test_time_that_moves_to_new_lines_has_no_prediction(self):
        files = [write_profile(self.folder / f"{name}.coz", {f"{name}.c:1": (0.5, samples)})
                 for name, samples in (("a", 1000), ("b", 3000))]
        self.assertSays(self.coz("diff", *files).stdout, "BEFORE has no prediction", "(gone)")

    def test_time_that_moves_to_a_known_line_is_set_against_what_was_saved(self):
        files = [write_profile(self.folder / f"{first}.coz",
                               {"a.c:1": (0.4, first), "a.c:2": (0.4, second)})
                 for first, second in ((4000, 4000), (1000, 5000))]
        (point,) = self.diff(*files)["points"]
        self.assertAlmostEqual(point["predicted"]["value"], 0.2, delta=0.01)

    def test_an_edit_that_moves_and_rewrites_lines(self):
        shutil.copy(source_of("target.h"), self.folder)
        text = source_of("serial.c").read_text()
        edited = text.replace("\tWORK(840);", "\t/* cheaper */\n\tWORK(168);").replace(
            "static volatile", "\n" * 4 + "static volatile")
        for name, source, rounds in ("serial.c", text, 1500), ("renamed.c", edited, 3000):
            (self.folder / name).write_text(source)
            self.execute("gcc", "-O2", "-g", name, "-o", "serial")
            self.coz("run", "-p", "finish_round", "--fixed-line",
                     line_of("serial.c", "heavy") if rounds == 1500 else "renamed.c:18", "---",
                     "./serial", rounds)
            if rounds == 1500:
                self.assertSays(self.coz("diff", status=2).stderr, "only one build")
        (point,) = self.diff()["points"]
        line = point["lines"][0]
        self.assertEqual([line[key].rsplit("/")[-1] for key in ("before", "after")],
                         ["serial.c:8", "renamed.c:13"])
        self.assertTrue(line["edited"])
        self.assertTrue(0.6 < line["speedup"] < 0.95, line)
        with self.unless_busy():
            self.assertAlmostEqual(point["gain"]["value"], point["predicted"]["value"], delta=0.25)
