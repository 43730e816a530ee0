"""The page, in headless Chromium."""
import shutil

from browser import CHROMIUM, Browser
from harness import Case, build, line_of, wait_until
from profiles import write_profile

SUBJECTS = {"a.c:2": (0.6, 3000, "parse"), "a.c:3": (0, 5000, "spin"),
            "b.c:1": (0.2, 1500, "store"), "b.c:10": (-0.3, 500, "lock")}
LABELS, CHOSEN = "#rows td:first-child", "#rows [aria-current] td:first-child"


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


class Page(Case):
    def show(self, scheme="light"):
        self.require(CHROMIUM, "Chromium")
        self.coz("plot", "--no-browser")
        self.page = Browser(self.folder)
        self.addCleanup(self.page.close)
        self.addCleanup(lambda: self.assertEqual(self.page.complaints(), []))
        self.page.open(self.folder / "profile.html", scheme)
        self.assertEqual(self.page.requests(), [(self.folder / "profile.html").as_uri()])
        return self.page

    def show_example(self, **options):
        write_profile(self.profile, SUBJECTS, points=["first", "latency"], ours=True)
        (self.folder / "a.c").write_text("one\n\tparse(text);\nwhile (!ready);\n")
        return self.show(**options)

    def test_it_says_what_the_table_does(self):
        page = self.show_example()
        self.assertEqual(page.each("h1"), self.coz("report").stdout.splitlines()[:1])
        self.assertEqual(page.each(LABELS), ["a.c:2", "b.c:1", "a.c:3", "b.c:10"])
        self.assertEqual(page.each("#rows td:nth-child(5)"),
                         ["helps", "helps", "no effect", "hurts"])
        self.assertSays(" ".join(page.each("#notes li")), "a.c:3 uses 50% of the CPU time")

    def test_the_pictures_put_each_figure_in_its_place(self):
        page = self.show_example()
        middle = "(b => [b.x + b.width / 2, b.y + b.height / 2])(e.getBBox())"

        def on_scale(chart, axis, position):
            ticks = [(float(text[:-1]), place[axis]) for text, place in zip(
                page.each(f"{chart} > text[text-anchor={['middle', 'end'][axis]}]"),
                page.each(f"{chart} > text[text-anchor={['middle', 'end'][axis]}]", middle))
                if text.endswith("%")]
            (low, first), (high, last) = ticks[0], ticks[-1]
            return low + (high - low) * (position - first) / (last - first)

        def assert_at(chart, selector, expected):
            found = sorted([on_scale(chart, 0, x), on_scale(chart, 1, y)]
                           for x, y in page.each(f"{chart} {selector}", middle))
            self.assertEqual(len(found), len(expected))
            for got, wanted in zip(sum(found, []), sum(expected, ())):
                self.assertAlmostEqual(got, wanted, delta=2)

        assert_at("#curve", ".dot", [(25, 15), (50, 30), (75, 45), (100, 60)])
        assert_at("#scatter", ".mark", [(5, -15), (15, 10), (30, 30), (50, 0)])
        self.assertGreater(*page.each("#curve .band, #curve .fit", "e.getBBox().height"))
        page.click("#scatter .mark.hurts")
        self.assertEqual(page.each(CHOSEN), ["b.c:10"])
        self.assertSays(page.each("#source-note")[0], "source was not found")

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
                             (["Home", "ArrowUp"], "a.c:2"), (["s"], "a.c:3")]:
            page.press(*keys)
            self.assertEqual(page.each(CHOSEN), [chosen])
            self.assertEqual(page.each("#curve-title"), [f"If {chosen} were faster"])
        page.press("p")
        self.assertRegex(page.each("h1")[0], r"the latency falls by 1[45]\.\d%")
        self.assertFalse(page.each("#keys", "e.open")[0])
        page.press("?")
        self.assertTrue(page.each("#keys", "e.open")[0])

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

    def test_light_and_dark_and_a_narrow_window(self):
        page = self.show_example(scheme="dark")
        red = "parseInt(getComputedStyle(e).backgroundColor.slice(4))"
        self.assertLess(page.each("body", red)[0], 50)
        page.press("t")
        self.assertGreater(page.each("body", red)[0], 200)
        page.resize(400, 800)
        self.assertLessEqual(page.each("html", "e.scrollWidth")[0], 400)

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
        self.assertIn("WORK(750)", page.each("#source [aria-current]")[0])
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
