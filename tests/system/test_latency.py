"""The latency of each request, and gains in its percentiles."""
import csv
import json
import re
import shlex

from examples import rare_tail
from harness import TESTS, Case, build, for_each_gdb, line_of, records
from truth.tails import WITH_CLIENT

KEYED = "--begin", "request=admit key request->id", "--end", "request=reply key id"
TAILS = "truth/tails.c"


class WithRequests:
    def assertPairedByKey(self):
        """A tenth of them wait for 200 others. In order, all would wait for 20."""
        (point,) = self.report()["points"]
        self.assertEqual(point["visits"], 6000)
        with self.unless_busy():
            self.assertGreater(point["p99"], 40 * point["p50"])


class Pairing(WithRequests, Case):
    def run_requests(self, *options, flags=(), dropped=0):
        return self.coz("run", "--fixed-speedup", 0, *options, "---", build("requests.c", *flags),
                        6000, dropped).stderr

    def test_by_key_across_processes(self):
        self.assertRegex(self.run_requests(*KEYED), r"on average: p50 \S+ \w+, p90 .*, p99 ")
        self.assertPairedByKey()
        self.assertNotIn("unmatched-begins", self.warnings())

    def test_by_keyed_macros(self):
        self.run_requests(flags=["-DWITH_MACROS"])
        self.assertPairedByKey()
        self.execute(build("requests.c", "-DWITH_MACROS"), 10)

    def test_in_order_without_a_key(self):
        self.run_requests("--begin", "admit", "--end", "reply")
        (point,) = self.report()["points"]
        with self.unless_busy():
            self.assertLess(point["p90"], 4 * point["p50"])
        self.assertGreater(point["p50"], 10 * 50000)

    def test_begins_with_no_end_are_reported(self):
        self.assertSays(self.run_requests(*KEYED, dropped=7), "of request had no end", "left out")
        self.assertIn(self.report()["points"][0]["unmatched"], range(1, 6000 // 7 + 21))
        self.assertPairedByKey()
        self.assertSays(self.run_requests("--begin", "admit", "--end", "reply", dropped=7),
                        "give both places a key")

    def test_keys_that_never_match_are_reported(self):
        self.assertSays(self.run_requests("--begin", "admit key request", "--end", "reply key id"),
                        "had no end", "with the same key")

    def test_a_point_that_is_only_counted_says_so(self):
        out = self.run_requests("-v", "--count-by", "hardware",
                                "--begin", "admit", "--end", "reply")
        if "counted by hardware" not in out:
            self.skipTest("needs hardware breakpoints")
        self.assertIsNone(self.report()["points"][0]["p50"])
        self.assertIn("latency-untimed", self.warnings())


class InGdb(WithRequests):
    def test_keys(self):
        out = self.gdb("coz speedup 0\ncoz begin -name request admit key request->id if 1\n"
                       "break reply\ncoz end -name request key id\ncoz save saved\ncoz info\n"
                       "coz run\ncoz report --metric p99", build("requests.c"), 6000)
        self.assertSays(out, "with the key request->id", "key id: not run yet", "P99 latency")
        self.assertPairedByKey()
        self.assertSays((self.folder / "saved").read_text(), "admit key request->id if 1",
                        "reply key id")

    def test_a_bad_key_is_refused_at_once(self):
        for command, phrase in ("begin admit key request->di", "has no member di"), \
                ("progress admit key 1", "pairs a begin"):
            self.assertSays(self.gdb(f"coz {command}", build("requests.c"), status=1), phrase)


for_each_gdb(InGdb, globals())


class Predictions(Case):
    def run_tails(self, case, *options, seconds=4):
        program = build(TAILS, "-lm")
        load = ["--load", shlex.join([str(program), "client", case])] * (case in WITH_CLIENT)
        self.coz("run", *options, *load, "---", program, case,
                 env={"TRUTH_SECONDS": str(seconds), "TRUTH_GAP": "700"})

    def assertGains(self, metric, least, most=1):
        with self.unless_busy():
            gains = [point["gain"] for result in self.report("--metric", metric)["results"]
                     for point in result["curve"] if point["gain"] is not None]
            self.assertTrue(gains and least < gains[0] <= most, gains)

    def test_a_rare_step_gets_its_own_credit(self):
        self.run_tails("rare-path", "--fixed-line", line_of(TAILS, "refill"), "--fixed-speedup", 75)
        self.assertGains("p50", -0.1, 0.1)
        self.assertGains("p99", 0.25)

    def test_an_end_between_a_poll_and_its_read_has_the_wakers_credit(self):
        self.run_tails("poll", "--fixed-line", line_of(TAILS, "flush"), "--fixed-speedup", 75)
        self.assertGains("p99", 0.25)

    def test_a_client_keeps_its_rate_in_virtual_time(self):
        for case in "saturation", "pause":  # by sleeps, and by a timerfd
            self.profile.unlink(missing_ok=True)
            self.run_tails(case, "--fixed-line", line_of(TAILS, "handle"), "--fixed-speedup", 100,
                           seconds=3)
            time, arrivals, delay = [0, 0], [0, 0], 0
            for record in records(self.profile):
                if record["type"] == "experiment":
                    is_trial = float(record["speedup"]) > 0
                    time[is_trial] += int(record["duration"])
                    delay += int(record.get("delay", 0))
                elif record["type"] == "latency-point":
                    arrivals[is_trial] += int(record["arrivals"])
            growth = arrivals[1] / time[1] / (arrivals[0] / time[0]) - 1
            with self.unless_busy():
                self.assertLess(abs(growth), 0.6 * delay / time[1], case)


class Views(Case):
    def write(self, path, **options):
        rare_tail(**options).write(path)
        return path

    def test_each_metric_has_its_own_first_line(self):
        self.write(self.profile, usual=2)
        for metric, name, gain in ("mean", "usual", 1 / 3.8), ("p50", "usual", 1 / 3), \
                ("p99", "rare", 10 / 23):
            first = self.report("--metric", metric)["results"][0]
            self.assertEqual((first["metric"], first["function"]), (metric, name))
            self.assertTrue(first["gain_interval"][0] < gain < first["gain_interval"][1], first)
            self.assertAlmostEqual(first["gain"], gain, delta=0.04)

    def test_the_default_report_says_when_the_tail_has_another_cause(self):
        self.write(self.profile, usual=2)
        self.assertSays(self.coz("report").stdout, "Make usual.c:2 50% faster",
                        "The tail has another cause. Make rare.c:2 50% faster, and the p99 latency")
        self.assertEqual(self.report()["answers"][0]["tail"]["function"], "rare")
        self.assertNotIn("another cause", self.coz(
            "report", self.write(self.folder / "one.coz", rare=80)).stdout)

    def test_every_view_takes_the_metric(self):
        self.write(self.profile)
        for by in "line", "function", "path", "thread":
            self.assertIn("P90 latency", self.coz("report", "--metric", "p90", "--by", by).stdout)
        rows = csv.DictReader(self.coz("report", "--csv", "--metric", "p99").stdout.splitlines())
        self.assertEqual({row["metric"] for row in rows}, {"p99"})
        self.assertIn("P99 latency", self.coz("plot", "-o", "-", "--metric", "p99").stdout)
        self.assertIn("P99 latency", self.coz("annotate", "--metric", "p99").stdout)
        self.assertSays(self.coz("report", "--metric", "p95", status=2).stderr, "p50, p90 or p99")

    def test_it_says_why_a_percentile_has_no_answer(self):
        self.write(self.profile, trials=1)
        self.assertSays(self.coz("report", "--metric", "p99").stdout, "requests for each subject")
        # Enough requests, but only in trials of code that never ran.
        idle = rare_tail(trials=0).test("rest", 0.5, trials=30).finish()
        self.profile.write_text(re.sub(r"credited=\d+", "credited=0", "".join(idle)))
        self.assertSays(self.coz("report", "--metric", "p50").stdout, "requests for each subject")
        released = TESTS / "released/version-1.coz"
        self.assertSays(self.coz("report", "--metric", "p99", released).stdout, "p99")

    def test_a_damaged_histogram_is_named(self):
        text = self.write(self.profile).read_text()
        self.profile.write_text(text.replace("latencies=", "latencies=99999:1,", 1))
        self.assertSays(self.coz("report", status=1).stderr, "latencies")

    def test_diff_holds_percentiles_against_their_predictions(self):
        sides = (self.write(self.folder / "a.coz"),
                 self.write(self.folder / "b.coz", seed=1, rare=10))
        self.assertRegex(self.coz("diff", *sides).stdout,
                         r"p99 +2\d.\d ms +1\d.\d ms +\+4\d.*\+4\d")
        (point,) = json.loads(self.coz("diff", "--json", *sides).stdout)["points"]
        p50, _, p99 = point["percentiles"]
        for row, gain in (p50, 0), (p99, 10 / 22):
            self.assertAlmostEqual(row["gain"]["value"], gain, delta=0.03)
            self.assertAlmostEqual(row["predicted"]["value"], gain, delta=0.05)
        self.assertRegex(self.coz("diff", "--metric", "p99", *sides).stdout,
                         r"^The p99 latency fell by 4\d")

    def test_a_slower_common_line_does_not_cancel_a_gain_in_the_tail(self):
        sides = (self.write(self.folder / "a.coz"),
                 self.write(self.folder / "b.coz", seed=1, usual=1.5, rare=10))
        (point,) = json.loads(self.coz("diff", "--json", *sides).stdout)["points"]
        self.assertAlmostEqual(point["percentiles"][2]["predicted"]["value"], 9.5 / 22, delta=0.06)
