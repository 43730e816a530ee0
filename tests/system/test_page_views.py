"""The page's address, its views beside the graph and the ranking, and how all of it fits."""
import re

from examples import knee, rare_tail, server
from harness import build, records
from pages import PageCase
from profiles import MILLISECOND, write_profile

CELLS = "[...e.cells].map(cell => cell.textContent)"


class Address(PageCase):
    def seen(self):
        return [self.page.each(*query) for query in (
            ["#views [aria-pressed=true]"], ["select, input", "e.value"], ["#curve-title"],
            ["section:not([hidden]) #rows tr"], ["section:not([hidden]) [aria-sort]", "e.ariaSort"],
            ["section:not([hidden]) .frame", "[e.ariaLabel, e.style.width, e.id]"])]

    def test_a_reload_a_link_and_back_show_the_same(self):
        server().write(self.profile)
        page = self.show()
        steps = [lambda: page.choose("#width", "gain"),
                 lambda: page.click(".frame[aria-label=store]"),
                 lambda: page.click("#zoom-in"),
                 lambda: self.view("ranking"),
                 lambda: page.choose("#unit", "line"),
                 lambda: page.press("/", "s", "Enter"),
                 lambda: page.click("th[data-sort=cpu]"),
                 lambda: page.click("#rows tr")]
        history = [self.seen()]
        for step in steps:
            step()
            self.assertNotIn(self.seen(), history)
            history.append(self.seen())
        link = page.value("location.href")
        page.reload()
        self.assertEqual(self.seen(), history[-1])
        for earlier in reversed(history[:-1]):
            page.back()
            self.assertEqual(self.seen(), earlier)
        page.visit("about:blank")
        page.visit(link)
        self.assertEqual(self.seen(), history[-1])

    def test_back_after_a_key_stays_on_the_page(self):
        server().write(self.profile)
        page = self.show()
        usual = self.seen()
        page.press("k", "k")
        self.assertNotEqual(self.seen(), usual)
        page.back()
        self.assertEqual(self.seen(), usual)

    def test_menus_suit_the_data_after_coming_back_from_elsewhere(self):
        server().write(self.profile)
        page = self.show()
        self.view("ranking").choose("#unit", "function")
        before = self.seen()
        page.visit("about:blank")
        page.back()
        self.assertEqual(self.seen(), before)

    def test_an_address_of_another_profile_gives_the_usual_view(self):
        server().write(self.profile)
        page = self.show()
        usual, address = self.seen(), page.value("location.href")
        page.visit("about:blank")
        page.visit(address + "#view=plan&point=gone&row=gone&zoom=gone&sort=%&width=<b>&frame=")
        self.assertEqual(self.seen(), usual)


class OverTime(PageCase):
    def periods(self):
        return self.view("time").each("#strip .period title")

    def test_phases_and_warm_up_show(self):
        run = server()
        for second in range(16):
            running, idle, visits = (400, 200, 100) if second < 8 else (100, 800, 400)
            run.add_slice(1000 * MILLISECOND, 500 * MILLISECOND, visits,
                          {"main": [running * MILLISECOND, 0, 0, 0, idle * MILLISECOND],
                           "helper": [0, 0, 3500 * MILLISECOND * (second == 6)]},
                          is_warm_up=second < 2)
        run.write(self.profile)
        page = self.show("plot", self.profile, self.profile)
        periods = self.periods()
        self.assertEqual(len(periods), 16)
        self.assertSays(periods[0], "0 to 1 s, warm-up", "200 visits per second",
                        "main: 0.80 running, 0.20 idle", "helper: no samples")
        self.assertSays(periods[-1], "15 to 16 s 800 visits per second", "0.20 running, 0.80 idle")
        self.assertEqual([period.rpartition("helper: ")[2] for period in periods[2:8]],
                         ["no samples", "0.50 waiting", *["1.00 waiting"] * 3, "no samples"])
        self.assertEqual(len(page.each("#strip .warm-up")), 2)
        (line,) = page.each("#strip .rate", "e.getAttribute('d')")
        heights = [float(y) for y in re.findall(r",([\d.]+)", line)]
        zero = page.each("#strip .axis", "e.y1.baseVal.value")[0]
        self.assertAlmostEqual((zero - heights[-1]) / (zero - heights[0]), 4, delta=0.05)

    def test_a_stall_within_a_trial_breaks_the_line_and_keeps_its_sleep(self):
        run, second = server(), 1000 * MILLISECOND
        for number in range(16):
            is_seen = number not in (6, 7)
            run.add_slice(second, second * is_seen, 100 * is_seen,
                          {"main": [second // 2 * is_seen, 0, 2 * second * (number == 7)]})
        run.write(self.profile)
        page = self.show()
        self.assertEqual([re.search("main: (.*)", period)[1] for period in self.periods()[5:9]],
                         ["0.50 running", "1.00 waiting", "1.00 waiting", "0.50 running"])
        self.assertEqual(page.each("#strip .rate", "e.getAttribute('d')")[0].count("M"), 2)

    def test_a_broken_slice_is_refused_with_its_line(self):
        run = server()
        run.add_slice(100, 50, 5, {"helper": [40]})
        good = "".join(run.finish())
        for old, new, cause in [("threads=1:40", "threads=7:40", "thread 7"),
                                ("threads=1:40", "threads=1:x", "not a list of numbers"),
                                ("about=slice\t", "about=other\t", "no slice above it")]:
            self.profile.write_text(good.replace(old, new))
            self.assertRegex(self.coz("plot", status=1).stderr, rf"profile.coz:\d+.*{cause}")

    def test_an_older_profile_says_why_it_has_none(self):
        server().write(self.profile)
        self.show()
        self.assertEqual(self.periods(), [])
        self.assertSays(self.text("#strip-note"), "no record over time")

    def test_a_real_run_counts_only_the_time_between_trials(self):
        self.coz("run", "--begin", "handle", "--end", "reply", "--duration", "3s", "--load",
                 f"{build('server.c')} closed 1000", "---", build("server.c"))
        notes = list(records(self.profile))
        slices = [note for note in notes if note.get("about") == "slice"]
        visits = sum(int(note["visits"]) for note in notes if note.get("about") == "slice-point")
        trials = sum(int(note["duration"]) + int(note["delay"]) for note in self.experiments()
                     if note["speedup"] != "0.00")
        self.assertGreater(trials, 0)
        self.assertLess(sum(int(each["length"]) for each in slices),
                        int(slices[-1]["until"]) - trials + 100 * MILLISECOND)
        self.assertTrue(0 < visits < self.visits()["latency"], visits)
        page = self.show()
        self.assertRegex("\n".join(self.periods()), r"p50 [\d.]+ [um]s\n(.*\n)*main: \S+ running")
        self.assertIn("server/main: 1 thread of the load", page.each("#strip .label"))
        self.assertTrue(page.each("#strip .p50"))


class Latency(PageCase):
    def milliseconds(self):
        return {name: [float(cell.split()[0]) for cell in cells[:4]] for name, *cells in
                self.page.each("#latency-table tbody tr", CELLS)[:2]}

    def assertNear(self, figures, expected):
        for figure, wanted in zip(figures, expected, strict=True):
            self.assertAlmostEqual(figure, wanted, delta=0.1 * wanted)

    def test_the_predicted_distribution_stands_beside_the_present_one(self):
        rare_tail(usual=2).write(self.profile)
        self.show()
        page = self.view("latency")
        self.assertNear(self.milliseconds()["Now"], [3.8, 3, 3.5, 25])
        self.assertNear(self.milliseconds()["Predicted"], [2.8, 2, 2.35, 24])
        now, predicted = page.each("#histogram polygon",
                                   "[...e.points].reduce((a, b) => b.y < a.y ? b : a).x")
        self.assertLess(predicted, now)
        page.choose("#trial", "rare")
        self.assertNear(self.milliseconds()["Predicted"], [3.4, 3, 3.5, 14.3])
        now, predicted = page.each("#percentiles polyline", "[...e.points].pop().y")
        self.assertGreater(predicted, now)

    def test_the_tail_is_a_point_with_a_graph_of_its_own(self):
        rare_tail(usual=2).write(self.profile)
        page = self.show()
        self.assertEqual(page.each("#point option"), ["Latency", "P99 latency"])
        page.choose("#width", "gain")
        for widest in "usual", "rare":
            self.assertEqual(page.each(".frame[aria-level='4']", "e.ariaLabel")[0], widest)
            self.assertRegex(self.text("h1"), f"^Make {widest}")
            page.press("p")


class Bars(PageCase):
    def bars(self, name):
        """Each label, with the gain that is printed. A bar must be as long as that."""
        gains = [float(text.split("%")[0]) for text in self.page.each(f"#{name} .number")]
        widths = self.page.each(f"#{name} .amount", "parseFloat(e.style.width)")
        for gain, width in zip(gains, widths, strict=True):
            self.assertAlmostEqual(abs(gain) / max(gains), width / max(widths), delta=0.01)
        return dict(zip(self.page.each(f"#{name} .name"), gains))

    def assertGains(self, bars, expected):
        self.assertEqual(len(bars), len(expected))
        for (label, gain), (pattern, wanted) in zip(bars.items(), expected.items()):
            self.assertRegex(label, pattern)
            self.assertAlmostEqual(gain, wanted, delta=3, msg=label)

    def test_the_steps_of_a_plan(self):
        knee().write(self.profile)
        self.show()
        page = self.view("plan")
        self.assertGains(self.bars("plan"), {"1. left 50% faster": 20, "2. Then right too": 47.5,
                                             "Only right 50% faster": 0})
        page.click("#plan .name:nth-child(4) button")
        self.assertEqual(self.text("#curve-title"), "If left + right were faster")

    def test_a_change_beside_its_prediction(self):
        sides = [write_profile(self.folder / "before.coz",
                               {"a.c:1": (0.5, 5000), "a.c:2": (0.3, 3000)}, runs=3),
                 write_profile(self.folder / "after.coz",
                               {"a.c:1": (0.33, 3333), "a.c:2": (0.4, 4000)}, runs=3, seed=9,
                               visit=0.75 * MILLISECOND)]
        page = self.show("diff", *sides)
        self.assertEqual(self.text("h1"), " ".join(self.coz("diff", *sides).stdout.split("\n")[:2]))
        self.assertGains(self.bars("change"), {"measured, 1 ms to 75. us": 25, "predicted": 25})
        self.assertRegex(" ".join(sum(page.each("#changed-lines tbody tr", CELLS), [])),
                         r"^a.c:1 a.c:1 (4[89]|50)% \+2[345].* a.c:2 a.c:2 none")
        page.click("#changed-lines button")
        self.assertEqual(self.text("#curve-title"), "If a.c:1 were faster")
        self.assertSays(self.coz("diff", "--json", "-o", "x.html", *sides, status=2).stderr,
                        "exclude each other")

    def test_a_change_of_latency_has_its_percentiles_and_both_distributions(self):
        rare_tail(usual=2).write(self.folder / "before.coz")
        rare_tail(seed=1, usual=2, rare=10).write(self.folder / "after.coz")
        self.show("diff", "before.coz", "after.coz")
        (tail,) = (gain for label, gain in self.bars("change").items() if "p99: measured" in label)
        self.assertAlmostEqual(tail, 100 * 10 / 23, delta=4)
        self.assertEqual(self.view("latency").each("#latency-legend li"), ["Before", "After"])


class Fit(PageCase):
    # What reaches past the window's side, but for the source and tables that scroll by themselves.
    OUTSIDE = ("[...document.querySelectorAll('body *')].filter(e => e.checkVisibility() && "
               "!e.closest('#source-scroller, #changed-lines, #latency-table, .keeps-end') && "
               "(box => box.width && (box.left < 0 || box.right > innerWidth + 1))"
               "(e.getBoundingClientRect())).map(e => e.outerHTML.slice(0, 80))")

    def assertFits(self):
        for width in 390, 640, 960, 1440:
            self.page.resize(width, 800)
            for view in self.page.each("#views button:not([hidden])", "e.value"):
                self.view(view)
                self.assertEqual(self.page.value(self.OUTSIDE), [], (width, view))
                self.assertLessEqual(self.page.each("html", "e.scrollWidth")[0], width)
            self.page.press("?")
            self.assertEqual(self.page.value(self.OUTSIDE), [], (width, "help"))
            self.assertTrue(self.page.each("#help", "e.open")[0])
            self.page.press("Escape")
            self.assertFalse(self.page.each("#help", "e.open")[0])

    def test_a_plan_at_each_width(self):
        run = knee()
        for _ in range(30):
            run.add_slice(100 * MILLISECOND, 50 * MILLISECOND, 50, {"main": [40 * MILLISECOND]})
        run.write(self.profile)
        self.show()
        self.assertFits()

    def test_a_change_of_latency_at_each_width_in_the_dark(self):
        rare_tail(usual=2).write(self.folder / "before.coz")
        rare_tail(seed=1, usual=2, rare=10).write(self.folder / "after.coz")
        page = self.show("diff", "before.coz", "after.coz", scheme="dark")
        self.assertFits()
        red = "parseInt(getComputedStyle(e).backgroundColor.slice(4))"
        self.assertLess(max(page.each("body, section", red)), 50)
        page.press("t")
        page.reload()
        self.assertGreater(min(page.each("body, section", red)), 200)

    def test_a_long_command_leaves_room_for_the_graph(self):
        self.profile.write_text("".join(server().finish()).replace(
            "\tsearch=1", f"\tsearch=1\tcommand=pack{' some/input' * 500}"))
        self.assertLess(self.show().each("header", "e.offsetHeight")[0], 250)
        self.assertSays(self.text("#evidence"), "pack some/input")

    def test_long_names_stay_whole_and_the_gain_in_view(self):
        write_profile(self.profile, {f"Objects/a_long_file_name.c:275{i}": (
            0.1 * i, 100, f"PyUnicode_InternInPlace{i}") for i in range(1, 4)}, ours=True)
        self.show()
        self.assertFits()
        for width in 390, 640, 900, 1440:
            self.page.resize(width, 800)
            page = self.view("ranking")
            self.assertEqual(page.each("#rows .name div, #list-scroller",
                                       "e.scrollWidth > e.clientWidth || "
                                       "e.scrollHeight > e.clientHeight"), [False] * 7, width)
            self.assertEqual(page.each("#rows .gain", "e.checkVisibility()"), [True] * 3)
