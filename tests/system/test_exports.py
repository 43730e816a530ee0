"""coz report --format, as the tools that it is for read it."""
import glob
import gzip
import html
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

from examples import MARKUP, rare_tail, server
from harness import COZ, GDBS, SOURCE, Case, GdbCase, build
from profiles import Search, write_profile

FLAME_GRAPH = next(iter(glob.glob("/usr/share/perl5/Devel/NYTProf/flamegraph.pl") +
                        glob.glob("/usr/bin/flamegraph.pl")), None)


class Pprof(Case):
    def pprof(self, *options):
        self.require(shutil.which("go"), "Go")
        return self.execute("go", "tool", "pprof", *options, "profile.pb.gz",
                            env={"HOME": str(self.folder)}).stdout

    def top(self, measure, *options):
        """The total, and each function's own amount and that with its callees."""
        text = self.pprof("-top", "-nodefraction=0", f"-sample_index={measure}", *options,
                          *["-unit=ns"] * (measure in ("cpu", "wait")))
        rows = re.findall(r"(?m)^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (.*)$", text)
        return (int(re.search(r"of (\d+)\w* total", text)[1]),
                {name: (int(own), int(whole)) for own, whole, name in rows})

    def export(self, *options):
        self.coz("report", "--format", "pprof", "-o", "profile.pb.gz", *options)

    def assertSharesMatch(self, *options):
        self.export(*options)
        total, functions = self.top("cpu")
        results = self.report("--by", "function", *options)["results"]
        self.assertTrue(results)
        for result in results:
            self.assertAlmostEqual(functions.get(result["function"], (0, 0))[1] / total,
                                   result["cpu_share"], delta=1e-5, msg=result["function"])
        return total

    def test_cpu_time_and_gain_match_the_report(self):
        server().write(self.profile)
        self.assertSharesMatch("--thread", "helper")
        self.assertEqual(self.assertSharesMatch(), 16800000000)
        self.assertEqual(self.top("wait")[1]["flush"][0], 3360000000)
        gains = self.top("gain")[1]
        for result in self.report("--by", "function")["results"]:
            self.assertAlmostEqual(gains.get(result["function"], (0, 0))[1] / 1e6,
                                   max(result["slope"], 0), delta=0.02, msg=result["function"])
        self.assertSays(self.pprof("-top", "-lines"), "Type: gain", "parse /src/parse.c:2")
        self.assertNotIn("parse", self.top("cpu", "-tagfocus=thread=helper")[1])

    def test_a_real_run(self):
        self.coz("run", "-p", "finish_round", "--duration", "3s", "---", build("serial.c"), 10 ** 6)
        amount, milli = re.search(r"for ([\d.]+) (m?)s of CPU", self.coz("prof").stdout).groups()
        seconds = float(amount) / (1000 if milli else 1)
        total = self.assertSharesMatch()
        self.assertAlmostEqual(total / 1e9, seconds, delta=0.03 * seconds + 0.05)

    def test_each_point_has_a_gain(self):
        write_profile(self.profile, {"a.c:2": (0.6, 3000, "parse")}, points=["first", "second"],
                      ours=True)
        self.export()
        self.assertAlmostEqual(self.top("gain")[0], 600000, delta=20000)
        self.assertAlmostEqual(self.top("gain:second")[0], 300000, delta=20000)
        self.export("--point", "second")
        self.assertAlmostEqual(self.top("gain")[0], 300000, delta=20000)

    def test_released_profiles_and_one_of_time_alone(self):
        for profile in (SOURCE / "tests/released").glob("*.coz"):
            self.export(profile)
            self.assertGreater(self.top("cpu")[0], 0)
        self.coz("prof", build("serial.c"), 300)
        self.export()
        self.assertSays(self.pprof("-top"), "Type: cpu", "heavy_step")

    def test_markup_stays_text(self):
        Search({"main": {MARKUP: 1}}).test("main", 0.5, 0.5).write(self.profile)
        self.export()
        self.assertIn(MARKUP, self.top("cpu")[1])


class Folded(Case):
    def weights(self, *options):
        lines = self.coz("report", "--format", "folded", *options).stdout.splitlines()
        return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}

    def drawn(self, text):
        """Each frame's name and weight, by a flame graph script."""
        picture = self.execute("perl", self.require(FLAME_GRAPH, "flamegraph.pl"), input=text)
        self.assertEqual(picture.stderr, "")
        titles = ElementTree.fromstring(picture.stdout).iter("{http://www.w3.org/2000/svg}title")
        return {name: int(weight.replace(",", "")) for name, weight in
                (re.match(r"(.*) \(([\d,]+) samples", title.text).groups() for title in titles)}

    def test_stacks_weigh_their_time_times_their_slope(self):
        server().write(self.profile)
        weights = self.weights()
        for stack, slope in {"[main];main;serve;parse": 0.3, "[main];main;serve;store;copy": 0.2,
                             "[main];main;serve;flush": 0.3, "[helper];helper;scan": 0}.items():
            self.assertAlmostEqual(weights.get(stack, 0) / 1e6, slope, delta=0.02, msg=stack)
        drawn = self.drawn(self.coz("report", "--format", "folded").stdout)
        self.assertEqual(drawn["all"], sum(weights.values()))
        self.assertAlmostEqual(drawn["parse"] / 1e6, 0.4, delta=0.02)

    def test_running_and_waiting_in_one_place_make_one_line(self):
        run = Search({"main": {"flush": 0.4}})
        run.add_wait("main", "flush", 0.6)
        run.test("main", 0.5, 0.5).write(self.profile)
        self.assertRegex(self.coz("report", "--format", "folded").stdout,
                         r"^\[main\];main;flush (9[5-9]|10[0-4])\d{4}\n$")

    def test_the_metric_decides(self):
        rare_tail(usual=2).write(self.profile)
        for metric, name in ("mean", "usual"), ("p99", "rare"):
            weights = self.weights("--metric", metric)
            self.assertEqual(max(weights, key=weights.get), f"[main];main;{name}")

    def test_a_name_stays_one_frame(self):
        run = Search({"main": {MARKUP: 0.5, "plain": 0.5}}).test("main", 0.5, 0.5)
        self.profile.write_text("".join(run.finish()).replace("function=plain",
                                                              "function=two%0Alines 12"))
        self.assertEqual(set(self.weights()),
                         {"[main];main;" + MARKUP.replace(";", ","), "[main];main;two lines_12"})
        self.assertEqual(len(self.drawn(self.coz("report", "--format", "folded").stdout)), 5)

    def test_with_no_gain_it_says_so(self):
        self.coz("prof", build("serial.c"), 100)
        done = self.coz("report", "--format", "folded", status=1)
        self.assertEqual(done.stdout, "")
        self.assertSays(done.stderr, "no stack has a gain", "coz prof --folded")


class Markdown(Case):
    def rendered(self, *options):
        self.require(shutil.which("cmark-gfm"), "cmark-gfm")
        text = self.coz("report", "--format", "markdown", *options).stdout
        return self.execute("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e",
                            "strikethrough", input=text).stdout

    @staticmethod
    def words(markup):
        return html.unescape(re.sub(r"<[^>]*>", " ", markup)).split()

    def test_it_says_what_the_text_does(self):
        server().write(self.profile)
        for options in [], ["--by", "path"], ["--by", "thread"], ["--top", "2"]:
            page = self.rendered(*options)
            text = self.coz("report", *options, env={"COLUMNS": "1000"}).stdout
            self.assertIn(f"<p><strong>{text.splitlines()[0]}</strong></p>", page)
            self.assertIn("<table>", page)
            self.assertEqual(*([word for word in words if re.search(r"\d", word)]
                               for words in (self.words(page), text.replace("`", "").split())))

    def test_names_stay_text(self):
        names = [MARKUP, "__init__", "*ptr*", "www.example.com", "http://example.com", "~~gone~~",
                 "`coz`<b>", "``", "1.", "-", "a\\|b", "![x](y)"]
        for name in names:
            self.profile.unlink(missing_ok=True)
            Search({"main": {"work": 0.9}, name + "t": {name: 0.9}}).test("main", 0.5, 0.45).test(
                name + "t", 0.5, 0).write(self.profile)
            page = self.rendered() + self.rendered("--by", "function", "--top", "0")
            self.assertLessEqual(set(re.findall(r"</?(\w+)", page)),
                                 set("p strong table thead tbody tr th td code".split()), name)
            self.assertIn(f"<code>{name}</code>", html.unescape(page))
            self.assertRegex(html.unescape(page), f"<p>{re.escape(name)} uses 50% of the CPU time")


class Usage(Case):
    def setUp(self):
        super().setUp()
        server().write(self.profile)

    def test_wrong_requests_say_what_to_do(self):
        for options, phrase in [(["--format", "svg"], "Choose text, json"),
                                (["--json", "--format", "csv"], "--json and --format csv exclude"),
                                (["--format", "folded", "--by", "line"], "Narrow it with --point")]:
            self.assertSays(self.coz("report", *options, status=2).stderr, phrase)
        self.assertEqual(self.coz("report", "--format", "json").stdout,
                         self.coz("report", "--json").stdout)

    def test_a_file_gets_what_stdout_would_but_others_are_kept(self):
        for form in "text", "markdown", "csv", "pprof":
            self.coz("report", "--format", form, "-o", form)
            with open(self.folder / "piped", "w") as piped:
                self.coz("report", "--format", form, stdout=piped)
            self.assertEqual(*((self.folder / name).read_bytes() for name in (form, "piped")))
        self.assertSays(self.coz("report", "--csv", "-o", "text", status=1).stderr, "ends in .csv")
        self.assertIn("Make parse", (self.folder / "text").read_text())
        for _ in range(2):
            self.coz("report", "--csv", "-o", "again.csv")
        before = self.profile.read_bytes()
        self.assertSays(self.coz("report", "-o", self.profile, status=1).stderr, "is a profile")
        self.assertEqual(self.profile.read_bytes(), before)

    def test_a_terminal_gets_no_pprof(self):
        self.open_terminal("sh", "-c", '"$0" report --format pprof; cat', COZ)
        self.see("Name a file for it")


class InGdb(GdbCase):
    debugger = GDBS["Debian"]

    def test_the_exports_and_the_page_of_a_change(self):
        server().write(self.profile)
        out = self.gdb("coz report --format markdown\ncoz report --format folded\n"
                       "coz report --format pprof -o out.pb.gz\n"
                       "coz diff --no-browser -o change.html profile.coz profile.coz",
                       build("serial.c"))
        self.assertSays(out, "**Make parse", "[main];main;serve;parse ", "The page is")
        self.assertIn(b"nanoseconds", gzip.decompress(Path(self.folder, "out.pb.gz").read_bytes()))
