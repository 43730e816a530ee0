"""The file that coz plot writes, and its ranking in headless Chromium."""
import shutil

from examples import server
from harness import Case, build, line_of, wait_until
from pages import PageCase
from profiles import Search, write_profile

SUBJECTS = {"a.c:2": (0.6, 3000, "parse"), "a.c:3": (0, 5000, "spin"),
            "b.c:1": (0.2, 1500, "store"), "b.c:10": (-0.3, 500, "lock")}
LABELS, CHOSEN = "#rows td:nth-child(2)", "#rows [aria-current] td:nth-child(2)"


class File(Case):
    def setUp(self):
        super().setUp()
        write_profile(self.profile, SUBJECTS)
        opener = self.folder / "opener"
        opener.write_text('#!/bin/sh\nprintf "%s\\n" "$@" >opening && mv opening opened\n')
        opener.chmod(0o755)
        self.display = {"DISPLAY": ":0", "WAYLAND_DISPLAY": "", "BROWSER": str(opener)}

    def test_a_browser_opens_only_with_a_display(self):
        name = "-it's $(touch x).html"
        self.coz("plot", "-o", "unseen.html", env={**self.display, "DISPLAY": ""})
        self.coz("plot", "-o", "unwanted.html", "--no-browser", env=self.display)
        self.assertIn(str(self.folder / name),
                      self.coz("plot", "-o", name, env=self.display).stdout)
        wait_until((self.folder / "opened").exists, "the browser")
        self.assertEqual((self.folder / "opened").read_text(), f"{self.folder / name}\n")
        self.assertSays(self.coz("plot", env={**self.display, "BROWSER": "none-such"}).stderr,
                        "cannot start none-such", "Open the page yourself")

    def test_it_replaces_only_a_page(self):
        before = self.profile.read_text()
        self.assertSays(self.coz("plot", "-o", self.profile, status=1).stderr, "is not a page")
        self.assertEqual(self.profile.read_text(), before)
        for name, arguments in ("pom.xml", ["-o", "pom.xml"]), ("profile.html", []):
            (self.folder / name).write_text("<mine/>")
            self.coz("plot", *arguments, status=1)
            self.assertEqual((self.folder / name).read_text(), "<mine/>")
        self.assertSays(self.coz("plot", "-o", "no/p.html", status=1).stderr, "cannot write")
        for _ in range(2):
            self.coz("plot", "--no-browser", "-o", "page")

    def test_source_can_be_left_out(self):
        (self.folder / "a.c").write_text("one\nsecret();\n")
        self.assertIn("secret", self.coz("plot", "-o", "-").stdout)
        self.assertNotIn("secret", self.coz("plot", "-o", "-", "--no-source").stdout)


class Ranking(PageCase):
    def show(self):
        super().show()
        return self.view("ranking")

    def show_example(self):
        write_profile(self.profile, SUBJECTS, points=["first", "latency"], ours=True)
        (self.folder / "a.c").write_text("one\n\tparse(text);\nwhile (!ready);\n")
        return self.show()

    def test_it_says_what_the_table_does(self):
        page = self.show_example()
        self.assertEqual(page.each("h1"), self.coz("report").stdout.splitlines()[:1])
        self.assertEqual(page.each(LABELS), ["a.c:2", "b.c:1", "a.c:3", "b.c:10"])
        self.assertEqual(page.each("#rows .verdict"),
                         ["helps", "helps", "no effect", "hurts"])
        self.assertSays(" ".join(page.each("#notes li")), "a.c:3 uses 50% of the CPU time")

    def test_the_pictures_put_each_figure_in_its_place(self):
        page = self.show_example()
        self.assertAt("#curve", ".dot", [(25, 15), (50, 30), (75, 45), (100, 60)])
        self.assertAt("#scatter", ".mark", [(5, -15), (15, 10), (30, 30), (50, 0)])
        self.assertGreater(*page.each("#curve .band, #curve .fit", "e.getBBox().height"))
        page.click("#scatter .mark.hurts")
        self.assertEqual(page.each(CHOSEN), ["b.c:10"])
        self.assertSays(page.each("#source-note")[0], "source was not found")
        self.assertEqual(page.each("#source-heading th") + page.each("#source .code"),
                         ["CPU", "Gain at 50%", "Line", "Function", "store: helps", "lock: hurts"])

    def test_the_scatter_has_room_for_a_loss_and_says_what_it_leaves_out(self):
        write_profile(self.profile, {"a.c:1": (0.04, 3000), "a.c:2": (-0.26, 3000)})
        with open(self.profile, "a") as out:
            out.write("samples\tlocation=a.c:3\tcount=4000\n")
        self.show()
        self.assertAt("#scatter", ".mark", [(30, -13), (30, 2)])
        self.assertSays(self.text("#scatter-note"), "Not drawn: 1 with no known gain.")

    def test_a_measured_curve_ends_at_its_last_experiment(self):
        run = Search({"main": {"work": 0.9}}).test("work", 0.25, 0.22).test("work", 0.5, 0.44)
        self.profile.write_text("".join(run.finish()).replace("search=1", "search=0"))
        page = self.show()
        ends = page.each("#curve .fit", "(last => [last.x, last.y])([...e.points].pop())")
        self.assertEqual([round(self.chart_reader("#curve")(end)[0]) for end in ends], [50])
        self.assertSays(self.text("#curve-text"), "No experiment went past 50%",
                        "“helps”: the gain is surely above zero")

    def test_an_inferred_curve_is_dashed_past_it_and_stray_dots_are_explained(self):
        Search({"main": {"work": 0.5, "rest": 0.5}}).test("main", 0.5, 0.5, trials=40).test(
            "work", 0.5, 0.25, trials=40).test("work", 0.25, 0.2, trials=1).write(self.profile)
        page = self.show()
        page.press("/", *"work")
        starts = page.each("#curve .fit", "[e.classList.length, [e.points[0].x, 0]]")
        self.assertEqual([(looks, round(self.chart_reader("#curve")(start)[0]))
                          for looks, start in starts], [(1, 0), (2, 50)])
        self.assertSays(self.text("#curve-text"), "They can miss the band")
        self.assertEqual(page.each("#verdicts dt"),
                         ["helps", "hurts", "no effect", "unsure", "* inferred"])

    def test_the_gain_sorts_by_what_it_shows(self):
        write_profile(self.profile, {"a.c:1": (0.15, 3000), "a.c:2": (-0.02, 100)})
        write_profile(self.profile, {"a.c:3": (0.3, 3000)}, rounds=1, seed=1)
        with open(self.profile, "a") as out:
            out.write("samples\tlocation=a.c:4\tcount=4000\n")
        page = self.show()
        self.assertEqual(page.each("[aria-sort]") + page.each(LABELS)[:1], ["#", "a.c:1"])
        for labels in ["a.c:3", "a.c:1", "a.c:2", "a.c:4"], ["a.c:2", "a.c:1", "a.c:3", "a.c:4"]:
            page.click("th[data-sort=gain]")
            self.assertEqual(page.each(LABELS), labels)
        page.press("/", *"not tested")
        self.assertEqual(page.each(LABELS), ["a.c:4"])

    def test_search_finds_source_that_was_not_sampled(self):
        page = self.show_example()
        page.press("/", *"one")
        self.assertEqual(page.each(CHOSEN) + page.each("#rows .verdict"), ["a.c:1", "not sampled"])
        self.assertEqual(self.text("#source [aria-current] .code"), "one")

    def test_it_opens_on_functions_if_the_advice_is_one(self):
        stacks = {f"part helper{i}": 0.05 for i in range(12)} | {"rest": 0.2, "end": 0.2}
        Search({"main": stacks}).test("main", 0.5, 0.5).write(self.profile)
        page = self.show()
        self.assertEqual(page.each(CHOSEN), ["part"])
        page.press("f")
        self.assertEqual(page.each(CHOSEN), page.each(LABELS)[:1])

    def test_the_row_is_kept_between_lines_and_functions(self):
        server().write(self.profile)
        page = self.show()
        page.press("/", *"log.c", "Enter")
        page.click("#rows tr")
        page.press("/", "Escape")
        for chosen in "log.c:2", "log":
            page.press("f")
            self.assertEqual(page.each(CHOSEN), [chosen])

    def test_sorting_and_search(self):
        page = self.show_example()
        page.click("th[data-sort=cpu]")
        self.assertEqual(page.each(LABELS), ["a.c:3", "a.c:2", "b.c:1", "b.c:10"])
        page.click("th[data-sort=cpu]")
        self.assertEqual(page.each(LABELS)[0], "b.c:10")
        page.press("/", *"READY")
        self.assertEqual(page.each(LABELS), ["a.c:3"])
        page.press(*"st")
        self.assertEqual(page.each("#empty:not([hidden])"), ["Nothing matches the search."])
        page.press("Escape")
        self.assertEqual(len(page.each(LABELS)), 4)

    def test_the_keyboard_reaches_everything(self):
        page = self.show_example()
        for keys, chosen in [(["j"], "b.c:1"), (["End", "ArrowDown"], "b.c:10"), (["k"], "a.c:3"),
                             (["Home", "ArrowUp"], "a.c:2"), (["s", "j"], "a.c:3")]:
            page.press(*keys)
            self.assertEqual(page.each(CHOSEN), [chosen])
            self.assertEqual(page.each("#curve-title"), [f"If {chosen} were faster"])
        page.press("p")
        self.assertRegex(page.each("h1")[0], r"the latency falls by 1[45]\.\d%")
        page.press("v")
        self.assertEqual(page.each("#views [aria-pressed=true]"), ["Over time"])

    def test_source_is_coloured_by_gain_or_by_cpu(self):
        page = self.show_example()

        def strongest():
            tints = page.each("#source tr", "parseFloat(e.style.background.split('/')[1]) || 0")
            return page.each("#source .code")[tints.index(max(tints))].strip()

        self.assertEqual(strongest(), "parse(text);")
        page.press("c")
        self.assertEqual(strongest(), "while (!ready);")
        page.click("#source tr:nth-child(3) .code")
        self.assertEqual(page.each(CHOSEN), ["a.c:3"])

    def test_markup_stays_text(self):
        markup = "</script><!--<script><img src=x onerror=alert(1)>/*SCRIPT*/\u2028&amp;"
        write_profile(self.profile, {"<b>.c:1": (0.5, 100, markup)}, points=[markup], ours=True)
        (self.folder / "<b>.c").write_text(markup + "\n")
        page = self.show()
        self.assertEqual(page.each("img, b"), [])
        self.assertEqual(page.each("#rows .detail") + page.each("#source .code"), [markup] * 2)
        self.assertIn(markup, page.each("h1")[0])

    def test_a_time_profile_has_coloured_source(self):
        self.coz("prof", build("serial.c"), 400)
        page = self.show()
        self.assertEqual(page.each("h1") + page.each(CHOSEN),
                         ["Where the CPU time goes", line_of("serial.c", "heavy")])
        self.assertIn("--heat", page.each("#source [aria-current]", "e.style.background")[0])
        self.assertIn("WORK(840)", page.each("#source [aria-current]")[0])
        page.press("f")
        self.assertEqual(page.each(CHOSEN), ["heavy_step"])

    def test_a_long_list_grows_on_request(self):
        write_profile(self.profile, {f"a.c:{i + 1}": (0, 1) for i in range(250)}, rounds=1)
        page = self.show()
        self.assertEqual(len(page.each(LABELS)), 100)
        page.value("document.getElementById('more').click()")
        self.assertEqual(len(page.each(LABELS)), 250)

    def test_an_empty_profile(self):
        shutil.copy("/dev/null", self.profile)
        self.assertEqual(self.show().each("h1"), ["The profile is empty"])
