"""coz report, and what every view owes to any profile."""
import csv
import io
import json
import re

from harness import DEBIAN_COZ, Case
from profiles import json_line, write_profile

REAL_PROFILES = DEBIAN_COZ / "share/coz-profiler/viewer/profiles"
SUBJECTS = {"src/a.c:2": (0.6, 3000, "parse"), "src/a.c:3": (0, 5000, "spin"),
            "lib/b.c:1": (0.2, 1500, "ns::store"), "lib/b.c:2": (-0.3, 500, "ns::store")}
VIEWS = [["report"], ["report", "--csv"], ["annotate"], ["annotate", "--print-all-code"], ["prof"],
         ["prof", "-f"], ["prof", "--folded"], ["plot", "-o", "-"]]


class Table(Case):
    def setUp(self):
        super().setUp()
        write_profile(self.profile, SUBJECTS, points=["first", "second"], ours=True)
        (self.folder / "src").mkdir()
        (self.folder / "src/a.c").write_text("one\n\tparse(text);\nwhile (!ready);\n")

    def listed(self, *arguments):
        return [(result["point"], result["location"])
                for result in self.report(*arguments)["results"]]

    def test_it_opens_with_the_conclusion_and_points_out_the_decoy(self):
        out = self.coz("report").stdout
        self.assertRegex(out, r"^Make a.c:2 50% faster, and the time per visit of first falls by "
                              r"(29|30)\.\d% \(2\d\.\d to 3\d\.\d\)\.\n")
        self.assertRegex(out, r"a.c:2 +parse +30.0% +\+(29|30).\d% ±\d.\d +helps "
                              r"+▃▅[▆▇]█ +parse\(text")
        self.assertRegex(out, r"b.c:2 +ns::store +5.0% +-1\d.\d% ±\d.\d +hurts")
        self.assertSays(out,
                        "a.c:3 uses 50% of the CPU time, but a speedup there would gain nothing",
                        "Source not found: lib/b.c", "--source-dir")

    def test_every_table_fits_any_terminal_and_keeps_the_line_number(self):
        write_profile(self.profile, {f"{'long' * 20}.c:4321": (0.9, 9000, "f" * 90)}, seed=5,
                      points=["first"], ours=True)
        for width in 60, 80, 100, 140:
            for view in ["report"], ["prof"], ["annotate"], ["diff", self.profile, self.profile]:
                out = self.coz(*view, env={"COLUMNS": str(width)}).stdout
                rows = [row for row in out.splitlines() if row.startswith("  ") and
                        "long" * 20 not in row]
                self.assertLess(max(map(len, rows)), width, out)
                self.assertRegex(out, r"\.\.\w*\.c:4321 ")

    def test_filters(self):
        self.assertEqual(self.listed("--point", "second", "-n", 1), [("second", "src/a.c:2")])
        self.assertEqual(self.listed("--line", "a.c:3", "--point=first"), [("first", "src/a.c:3")])
        for arguments in ["--function", "store"], ["--line", "lib/b.c"]:
            self.assertEqual(self.listed(*arguments, "--point", "first"),
                             [("first", "lib/b.c:1"), ("first", "lib/b.c:2")])
        self.assertEqual(len(self.listed("--min-experiments", 12)), 8)
        self.assertSays(self.coz("report", "--min-experiments", 13).stdout,
                        "No result passes the filters", "leave none of the 8")
        self.assertSays(self.coz("report", "--top", 1).stdout, "and 3 more")

    def test_a_filter_that_matches_nothing_says_what_there_is(self):
        for option, typed, hint in [("--point", "third", "It has first and second"),
                                    ("--function", "prase", "parse"), ("--line", "a.c:9", "a.c:2")]:
            self.assertSays(self.coz("report", option, typed, status=1).stderr, typed, hint)
        self.coz("report", "--csv", "--json", status=2)

    def test_csv_holds_what_json_does(self):
        rows = list(csv.DictReader(io.StringIO(self.coz("report", "--csv").stdout)))
        self.assertEqual(len(rows), 8)
        for row, result in zip(rows, self.report()["results"]):
            for name in "interval", "gain_interval":
                result[f"{name}_low"], result[f"{name}_high"] = result.pop(name)
            del result["curve"], result["check"], result["service"]
            self.assertEqual(row, {name: "" if value is None else f"{value:g}"
                                   if isinstance(value, float) else str(value).replace("Fa", "fa")
                                   for name, value in result.items()})

    def test_source_is_found_in_a_named_folder(self):
        (self.folder / "away").mkdir()
        (self.folder / "away/b.c").write_text("keep(it);\n")
        (self.folder / "b.c").write_text("another(file);\n")
        self.assertSays(self.coz("report").stdout, "by its name alone: lib/b.c")
        self.assertIn("keep(it);", self.coz("report", "--source-dir", "away").stdout)
        self.assertSays(self.coz("report", "--source-dir", "no", status=2).stderr, "not a folder")


class AnyProfile(Case):
    def test_debians_profiles_load_in_every_view(self):
        profiles = sorted(self.require(REAL_PROFILES, "Debian's coz-profiler").glob("*.coz"))
        self.assertEqual(len(profiles), 7)
        for profile in profiles:
            place = self.report(profile)["results"][0]["location"].rsplit("/")[-1].split(".")[1][:1]
            for view in [*VIEWS, ["diff", profile]]:
                self.assertIn("." + place, self.coz(*view, profile).stdout)

    def test_the_findings_of_the_coz_paper(self):
        self.require(REAL_PROFILES, "Debian's coz-profiler")
        for name, line, verdict in [("dedup", "hashtable.c:217", "helps"),
                                    ("fluidanimate", "parsec_barrier.cpp:184", "hurts")]:
            profile = REAL_PROFILES / f"{name}.coz"
            (result,) = self.report("--line", line, profile)["results"]
            self.assertEqual(result["verdict"], verdict)
            self.assertIn(line, self.coz("report", profile).stdout.splitlines()[0])
            self.assertLess(max(result["gain"] or 0 for result in self.report(profile)["results"]),
                            1)

    def test_jcoz_classes_find_their_source(self):
        write_profile(self.profile, {"com.shop.Cart$Item:2": (0.5, 100)})
        source = self.folder / "src/main/java/com/shop/Cart.java"
        source.parent.mkdir(parents=True)
        source.write_text("class Cart {\n  int total = sum();\n}\n")
        for view in ["report"], ["annotate"], ["prof"], ["plot", "-o", "-"]:
            self.assertIn("int total = sum();", self.coz(*view).stdout)

    def test_several_files_merge(self):
        files = [write_profile(self.folder / "a.coz", {"a.c:1": (0.5, 100)}),
                 write_profile(self.folder / "b.coz", {"b.c:1": (0.2, 300)}, write=json_line)]
        for view in VIEWS:
            self.assertSays(self.coz(*view, *files).stdout, "a.c", "b.c")
        self.assertRegex(self.coz("prof", *files).stdout, r"75.0% +300 +b.c:1\n +25.0% +100 +a.c:1")

    def test_an_empty_a_missing_and_a_foreign_file(self):
        (self.folder / "empty.coz").touch()
        (self.folder / "notes.coz").write_text("Dear diary,\ntoday\n")
        for view in VIEWS:
            done = self.coz(*view, "empty.coz")
            self.assertRegex(done.stdout + done.stderr, "holds no (experiments|samples)")
        self.assertSays(self.coz("diff", "empty.coz", "empty.coz", status=1).stderr,
                        "empty.coz holds no experiments")
        for view in [*VIEWS, ["diff"]]:
            self.assertSays(self.coz(*view, status=1).stderr, "cannot read profile.coz")
            self.assertSays(self.coz(*view, "notes.coz", status=1).stderr, "not a profile")
            self.assertSays(self.coz(*view, "--nonsense", status=2).stderr, "--nonsense")

    def test_names_and_source_stay_text(self):
        names = ["=1+1", "+x", "-x", "@SUM(A1)", "\t=x", " =x", 'a,"b"\n=c', "\033[2J%s\r"]
        write_profile(self.profile, {f"{name}.c:1": (0.5, 100, name) for name in names},
                      points=["=cmd|' /C calc'!A0"], ours=True)
        (self.folder / "=1+1.c").write_text("\033]0;title\007 \u202e\n")
        rows = list(csv.DictReader(io.StringIO(self.coz("report", "--csv").stdout)))
        self.assertEqual(len(rows), len(names))
        for row in rows:
            for column in "location", "function", "point":
                self.assertRegex(row[column], "^['a]")
        self.assertIn('a,"b"\n=c', [row["function"] for row in rows])
        self.assertEqual({result["function"] for result in self.report()["results"]}, set(names))
        for view in [*VIEWS[:-1], ["diff", self.profile, self.profile]]:
            done = self.coz(*view)
            self.assertIsNone(re.search("[\033\007\u202e]", done.stdout + done.stderr), view)

    def test_plot_takes_the_options_of_newer_coz(self):
        other = write_profile(self.folder / "other.coz", {"a.c:1": (0.5, 100)})
        self.assertEqual(self.coz("plot", "--text", "-i", other).stdout,
                         self.coz("report", other).stdout)
        self.assertEqual(json.loads(self.coz("plot", "--json", "-i", other).stdout),
                         self.report(other))
