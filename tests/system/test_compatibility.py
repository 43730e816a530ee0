"""Programs and files made for Coz, in both directions, and by our own releases."""
import json
import re
import shutil

from browser import CHROMIUM, Browser
from harness import DEBIAN_COZ, SOURCE, TESTS, Case, build, line_of

ODD_NAME = "odd\tname=100%"


class Macros(Case):
    def check_counts(self, program):
        self.coz("run", "---", program, 800)
        visits = {name.rsplit("/")[-1]: count for name, count in self.visits().items()}
        self.assertEqual(visits, {"request": 1600, ODD_NAME: 1600,
                                  line_of("macros.c", "plain"): 1600})
        self.assertTrue(self.report()["results"])

    def test_our_header(self):
        self.check_counts(build("macros.c"))

    def test_debians_header(self):
        include = self.require(DEBIAN_COZ / "include", "Debian's coz-profiler")
        self.check_counts(build("macros.c", f"-I{include}"))

    def test_they_do_nothing_without_the_runtime(self):
        self.assertEqual(self.execute(build("macros.c"), 5).stderr, "")

    def test_the_header_is_clean_in_strict_c_and_cpp(self):
        uses = ('#include <coz.h>\nint main(void) { COZ_PROGRESS; COZ_PROGRESS_NAMED("a");\n'
                'COZ_BEGIN("b"); COZ_END("b"); COZ_PRE_BLOCK; COZ_POST_BLOCK(1); COZ_CATCH_UP;\n'
                "return 0; }\n")
        for compiler, *flags in (["gcc", "-xc", "-std=c89"], ["clang", "-xc", "-std=c11"],
                                 ["g++", "-xc++", "-std=c++11", "-Wold-style-cast"],
                                 ["clang++", "-xc++", "-std=c++20", "-Wold-style-cast"]):
            self.execute(compiler, *flags, "-Wall", "-Wextra", "-pedantic", "-Werror",
                         f"-I{SOURCE}/runtime", "-", "-o", "uses", input=uses)
            self.coz("run", "-o", f"{compiler}.coz", "---", "./uses")
            self.assertEqual(sum(self.visits(f"{compiler}.coz").values()), 3)


class Viewer(Case):
    def test_debians_viewer_opens_our_file_without_complaint(self):
        script = self.require(DEBIAN_COZ / "share/coz-profiler/viewer/js/profile.js",
                              "Debian's coz-profiler")
        self.coz("run", "---", build("macros.c"), 1500)
        # A short search need not get to any one line.
        self.coz("run", "--fixed-line", line_of("macros.c", "inside"), "---", build("macros.c"),
                 1500)
        (self.folder / "page.html").write_text(f"""<body><script src="{script}"></script><script>
            const complaints = [];
            const profile = new Profile({json.dumps(self.profile.read_text())}, null, null,
                                        () => 1, title => complaints.push(title));
            document.body.textContent = "RESULT" + JSON.stringify(
                [complaints, profile.getSpeedupData(2).map(line => line.name)]);</script>""")
        self.require(CHROMIUM, "Chromium")
        browser = Browser(self.folder)
        self.addCleanup(browser.close)
        browser.open(self.folder / "page.html")
        (shown,) = browser.each("body")
        complaints, lines = json.loads(re.search(r"RESULT(\[.*\])", shown)[1])
        self.assertEqual(complaints, [])
        self.assertTrue(any(line.endswith(line_of("macros.c", "inside")) for line in lines), lines)


class Habits(Case):
    def test_profile_jsonl_is_found_and_plot_takes_cozs_letters(self):
        shutil.copy(TESTS / "released/version-1.coz", self.folder / "profile.jsonl")
        self.assertEqual(self.coz("plot", "-t").stdout, self.coz("report").stdout)
        self.assertEqual(json.loads(self.coz("plot", "-j").stdout)["experiments"], 31)
        self.coz("plot", "-v", "-j", "out.json")
        self.assertEqual(json.loads((self.folder / "out.json").read_text())["experiments"], 31)

    def test_a_last_number_that_was_cut_is_not_believed(self):
        whole = "".join(f"experiment\tselected=a.c:1\tspeedup={speedup}\tduration=1000000000\t"
                        f"selected-samples=50\nthroughput-point\tname=p\tdelta={visits}\n"
                        for speedup, visits in [("0.00", 1000), ("0.50", 1200)])
        for text, visits in (whole[:-1], 2200), (whole[:-3], 1000):
            self.profile.write_text(text)
            self.assertEqual(self.visits(), {"p": visits})


class Releases(Case):
    def test_a_profile_of_version_1_opens_whole(self):
        path = TESTS / "released/version-1.coz"
        report = self.report(path)
        self.assertEqual(report["experiments"], 31)
        self.assertEqual(self.visits(path), {"finish_batch": 384, "latency": 385})
        best = report["results"][0]
        self.assertEqual((best["location"], best["function"], best["kind"]),
                         ("/opt/demo/demo.c:29", "parse", "latency"))
        self.assertAlmostEqual(best["gain"], 0.3, delta=0.03)
        self.assertAlmostEqual(best["cpu_share"], 0.3436, places=3)
        self.assertIn(";main;parse 545\n", self.coz("prof", "--folded", path).stdout)

    def test_a_profile_of_version_2_opens_whole(self):
        path = TESTS / "released/version-2.coz"
        report = self.report(path)
        self.assertEqual((report["experiments"], self.visits(path)), (32, {"finish_batch": 387}))
        best = report["answers"][0]["subtrees"][0]
        self.assertEqual((best["function"], best["thread"]), ("parse", "main"))
        self.assertAlmostEqual(best["gain"], 0.22, delta=0.03)
        self.assertAlmostEqual(best["cpu_share"], 0.3336, places=3)
        self.assertIn(";main;parse 535\n", self.coz("prof", "--folded", path).stdout)

    def test_profiles_of_both_versions_merge(self):
        paths = sorted((TESTS / "released").glob("*.coz"))
        self.assertEqual(self.report(*paths)["experiments"], 63)
        self.assertSays(self.coz("report", *paths).stdout, "demo.c:29", "helps")

    def test_cozs_own_profile_opens_whole_less_its_impossible_figures(self):
        path = DEBIAN_COZ / "share/coz-profiler/viewer/profiles/sqlite.coz"
        results = self.report(self.require(path, "Debian's coz-profiler"))["results"]
        self.assertEqual(len(results), 215)
        self.assertLessEqual(max(abs(result["slope"] or 0) for result in results), 2)
        self.assertRegex(self.coz("report", path).stdout, r"sqlite3.c:19419 .* hurts")
