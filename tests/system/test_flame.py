"""The page's flame graph."""
import json
import random
import re
from urllib.parse import parse_qs

from examples import MARKUP, server
from harness import SOURCE, build, line_of
from pages import PageCase
from profiles import Search, write_profile


def frame(name):
    return f".frame[aria-label={json.dumps(name)}]"


class Flame(PageCase):
    def show_server(self):
        server().write(self.profile)
        return self.show()

    def widths(self, level=None):
        """Of each name, in percent of the graph."""
        widths = {}
        for name, width in self.page.each(".frame" + f"[aria-level='{level}']" * bool(level),
                                          "[e.ariaLabel, parseFloat(e.style.width)]"):
            widths[name] = widths.get(name, 0) + width
        return widths

    def assertWidths(self, expected, level=None, delta=0.2):
        widths = self.widths(level)
        for name, width in expected.items():
            self.assertAlmostEqual(widths.get(name, 0), width, delta=delta, msg=name)

    def looks(self, name):
        return self.page.each(frame(name), "[...e.classList]")

    def chosen(self):
        return self.page.each("#chosen-frame", "e.ariaLabel")

    def test_it_comes_first_with_time_as_width_and_gain_as_colour(self):
        page = self.show_server()
        self.assertEqual(page.each("#views [aria-pressed=true]"), ["Flame graph"])
        self.assertIn(self.text("h1"), " ".join(self.coz("report").stdout.split()))
        self.assertWidths({"all": 100, "[main]": 100 / 1.8, "scan": 80 / 1.8, "parse": 40 / 1.8})
        self.assertIn("worthless", self.looks("scan")[0])
        parse, log = (page.each(frame(name), "+e.style.getPropertyValue('--strength')")[0]
                      for name in ("parse", "log"))
        self.assertGreater(parse, 1.5 * log)
        self.assertEqual(sorted("gains" in looks for looks in self.looks("copy")),
                         [False, True, True])
        self.assertEqual(["tested" in self.looks(name)[0] for name in ("parse", "scan", "log")],
                         [True, True, False])

    def test_the_gain_as_width(self):
        page = self.show_server()
        page.choose("#width", "gain")
        self.assertWidths({"[main]": 100, "[helper]": 0, "parse": 40, "flush": 30, "log": 10},
                          delta=3)

    def test_a_loss_has_its_own_colour_and_no_width(self):
        Search({"main": {"work": 0.9}, "rival": {"grab": 0.6}}).test("main", 0.5, 0.45).test(
            "rival", 0.5, -0.15).write(self.profile)
        page = self.show()
        self.assertIn("loses", self.looks("grab")[0])
        self.assertIn("a loss", page.each("#flame-legend li"))
        page.choose("#width", "gain")
        self.assertWidths({"work": 100, "grab": 0})

    def test_waiting_is_apart_from_cpu_time(self):
        page = self.show_server()
        hatched = "parseFloat(e.style.getPropertyValue('--waiting')) || 0"
        self.assertEqual([page.each(frame(name), hatched)[0] for name in ("flush", "serve", "log")],
                         [100, 30, 0])
        page.click(frame("flush"))
        self.assertSays(self.text("#frame-text"), "0.0% of the CPU time, and 3.36 s of waiting")
        page.choose("#width", "cpu")
        self.assertWidths({"flush": 0, "scan": 80 / 1.5})

    def test_by_gain_only_the_waiting_that_gains_is_hatched(self):
        run = Search({"main": {"tidy": 0.3}})
        run.add_wait("main", "tidy", 0.7)
        run.test("main", 0.5, 0.15, trials=40).test_stage(1, 0.7, 0).write(self.profile)
        page = self.show()
        hatched = "parseFloat(e.style.getPropertyValue('--waiting')) || 0"
        self.assertEqual(page.each(frame("tidy"), hatched), [70])
        page.choose("#width", "gain")
        self.assertLess(page.each(frame("tidy"), hatched)[0], 15)

    def test_the_sleep_of_a_dormant_thread_is_left_out(self):
        run = Search({"main": {"work": 1}, "timer": {"tick": 0.01}})
        run.add_wait("timer", "nap", 0.99)
        run.test("main", 0.5, 0.5).write(self.profile)
        self.show()
        self.assertWidths({"work": 99, "nap": 0})
        self.assertSays(self.text("#flame-note"), "Left out: the sleep of [timer]")

    def test_a_choice_drives_the_curve_the_source_and_the_neighbours(self):
        (self.folder / "copy.c").write_text("void copy(void) {\n\tmove(bytes);\n}\n")
        page = self.show_server()
        self.assertEqual(self.chosen(), ["parse"])
        page.click(frame("store"))
        page.press("ArrowDown")
        self.assertEqual(self.text("#curve-title"), "If copy were faster on this path")
        self.assertRegex(self.text("#curve-text"), r"At 50% faster: \+(9|10)\.\d% .*inferred")
        self.assertIn("move(bytes);", self.text("#source [aria-current]"))
        callers = page.each("#callers tbody tr", "[...e.cells].map(cell => cell.textContent)")
        self.assertEqual(sorted(row[:2] for row in callers),
                         [["parse", "25.0%"], ["scan", "25.0%"], ["store", "50.0%"]])
        self.assertLess(float(next(row[2] for row in callers if row[0] == "scan")[:-1]), 3)
        page.click("#callers button")
        self.assertEqual(self.chosen(), ["store"])
        self.assertEqual(page.each("#callees td.name"), ["copy"])
        self.assertEqual(self.view("ranking").each("#rows [aria-current] .name div"),
                         ["store", "store.c:1"])

    def test_zoom(self):
        page = self.show_server()
        page.click(frame("parse"), count=2)
        self.assertWidths({"parse": 100, "copy": 25, "serve": 100, "scan": 0, "log": 0})
        page.click(frame("serve"))
        self.assertWidths({"parse": 40, "log": 10, "scan": 0})
        page.click("#zoom-out")
        self.assertWidths({"scan": 80 / 1.8})
        page.click("#zoom-in")
        self.assertWidths({"parse": 40})

    def test_the_inverted_form(self):
        page = self.show_server()
        page.choose("#form", "inverted")
        self.assertWidths({"scan": 70 / 1.8, "copy": 40 / 1.8, "parse": 30 / 1.8, "serve": 0}, 2)
        page.click(frame("copy"), count=2)
        self.assertWidths({"store": 50, "parse": 25, "scan": 25}, 3)
        self.assertEqual(self.text("#curve-title"), "If copy were faster")
        self.assertEqual(["gains" in self.looks(name)[0] for name in ("store", "scan")],
                         [True, False])

    def test_code_outside_the_scope_takes_after_its_callers_in_both_forms(self):
        run = Search({"main": {"work": 0.6, "load fread": 0.2, "work memcpy": 0.2}})
        run.test("main", 0.5, 0.4, trials=30).test("load", 0.5, 0, trials=30)
        self.profile.write_text(re.sub(r"(function=(fread|memcpy)\t.*)\tscope=both", r"\1",
                                       "".join(run.finish())))
        page = self.show()
        for form in "down", "inverted":
            page.choose("#form", form)
            self.assertLessEqual({"outside", "worthless"}, set(self.looks("fread")[0]), form)
            self.assertLessEqual({"outside", "gains"}, set(self.looks("memcpy")[0]), form)

    def test_search(self):
        (self.folder / "log.c").write_text("void log(void) {\n\tformat(stamp);\n}\n")
        page = self.show_server()
        page.press("/", *"COPY")
        self.assertEqual(page.each(".match"), ["copy"] * 3)
        self.assertSays(self.text("#flame-note"), "Matches have 22.2% of the time")
        page.press("Escape", "/", *"stamp", "Enter")
        self.assertEqual(self.chosen(), ["log"])
        page.press("/", "x")
        self.assertSays(self.text("#flame-note"), "No frame matches")

    def test_the_keyboard(self):
        self.show_server()
        page = self.view("flame")
        for key, chosen in [("ArrowRight", "flush"), ("ArrowLeft", "parse"), ("j", "copy"),
                            ("j", "copy"), ("k", "parse"), ("ArrowUp", "serve")]:
            page.press(key)
            self.assertEqual(self.chosen(), [chosen])
        page.press("Enter")
        self.assertWidths({"parse": 40})
        page.press("Escape", "w")
        self.assertWidths({"parse": 40 / 1.5})
        page.press("i")
        self.assertWidths({"parse": 30 / 1.5}, 2)

    def test_markup_stays_text_in_the_graph_and_the_address(self):
        Search({"main": {f"{MARKUP} inner": 0.5, "other": 0.5}}).test("main", 0.5, 0.5).write(
            self.profile)
        page = self.show()
        page.click(frame(MARKUP), count=2)
        address = page.value("location.hash")
        self.assertRegex(address, r"^#[\w%&=.*+-]+$")
        self.assertEqual(parse_qs(address[1:])["zoom"], ["[main]", "main", MARKUP])
        page.reload()
        self.assertEqual(page.each("#chosen-frame"), [MARKUP])
        self.assertWidths({"inner": 100})
        self.assertEqual(page.each("img"), [])

    def test_a_long_name_keeps_its_end(self):
        names = [f"store::List<store::Key<int>,{'Long' * 20}>::{end}" for end in ("find", "add")]
        Search({"main": dict(zip(names, (0.3, 0.05)), other=0.65)}).test("main", 0.5, 0.5).write(
            self.profile)
        page = self.show()
        self.assertEqual([page.each(frame(name))[0] for name in names],
                         ["store::List::find", "add"])
        self.assertLessEqual({"store::List::find", "store::List::add"},
                             set(self.view("ranking").each("#rows .name")))

    def test_a_narrow_frame_among_many_stacks_can_be_reached(self):
        chance = random.Random(0)
        stacks = {" ".join(f"f{depth}_{chance.randrange(12)}" for depth in range(8)): 1 / 20000
                  for _ in range(20000)}
        stacks.update({"f0_3 f1_3 needle": 1 / 20000, "f0_4 needle": 1 / 30000})
        Search({"main": stacks}).test("main", 0.5, 0.5).write(self.profile)
        page = self.show()
        self.assertLessEqual(len(page.each(".frame")), 1000)
        self.assertTrue(page.each(".frame.rest"))
        page.press("/", *"needle")
        page.press("Enter")
        self.assertEqual(self.chosen(), ["needle"])
        self.assertSays(self.text("#frame-text"), "about +0.0%, by its time and slope")

    def test_a_profile_with_no_stacks_has_lines_beneath_their_functions(self):
        write_profile(self.profile, {"a.c:2": (0.6, 3000, "parse"), "a.c:3": (0, 7000, "spin")},
                      ours=True)
        page = self.show()
        self.assertWidths({"parse": 30, "a.c:2": 30, "spin": 70})
        self.assertEqual(self.chosen(), ["a.c:2"])
        page.choose("#width", "gain")
        self.assertWidths({"a.c:2": 100})

    def test_released_profiles_have_one(self):
        for profile in sorted((SOURCE / "tests/released").glob("*.coz")):
            self.show("plot", profile)
            self.assertEqual(len(self.chosen()), 1, profile)
            self.doCleanups()

    def test_a_real_run_with_a_fixed_line(self):
        heavy = line_of("serial.c", "heavy")
        self.coz("run", "-p", "finish_round", "--fixed-line", heavy, "--duration", "3s", "---",
                 build("serial.c"), 10 ** 6)
        self.show()
        self.assertEqual(self.chosen(), [heavy])
        self.assertIn("tested", self.looks(heavy)[0])
        self.assertIn("unknown", self.looks("light_step")[0])
        self.assertWidths({"heavy_step": 75, "light_step": 25}, delta=15)
