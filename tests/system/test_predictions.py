"""Predictions, with bounds so wide that only a wrong method can miss them.

`make accuracy` holds them to a few points.
"""
import csv
import os
import signal
import time

from harness import COZ, Case, GdbCase, GDBS, build, line_of, records, wait_until
from truth.score import program_of, raw_gain

FOREVER = 10**9


class Waits(Case):
    def check_gain(self, case, low, high):
        self.profile.unlink(missing_ok=True)
        program, location = program_of(case)
        self.coz("run", "-q", "--fixed-line", location, "--fixed-speedup", 75, "---", *program,
                 env={"TRUTH_SECONDS": "3"})
        gain = raw_gain(self.profile, 75)
        self.assertIsNotNone(gain)
        with self.unless_busy():
            self.assertTrue(low < gain < high, gain)

    def test_a_woken_thread_skips_what_its_waker_paid(self):
        # Really 45. Making the woken thread pay would give 0.
        for case in "cond", "futex", "waitv", "tcp", "process", "child", "cpp-atomic":
            with self.subTest(case):
                self.check_gain(case, 12, 70)

    def test_time_in_the_kernel_and_asleep_counts(self):
        for case in "kernel", "sleep":
            with self.subTest(case):
                self.check_gain(case, 10, 80)

    def test_a_queue_does_not_hide_the_stage_that_takes_over(self):
        # Really 25. Measuring before the queue is used up would give 75.
        self.check_gain("full-queue", 5, 62)

    def paused_share(self, case):
        program, location = program_of(case)
        self.coz("run", "-q", "--fixed-line", location, "--fixed-speedup", 75, "---", *program,
                 env={"TRUTH_SECONDS": "3"})
        trials = [record for record in self.experiments() if record["speedup"] == "0.75"]
        paused, delay = (sum(int(record.get(name, 0)) for record in trials)
                         for name in ("paused", "delay"))
        return paused / delay

    def test_other_threads_really_pause(self):
        share = self.paused_share("off-path")
        with self.unless_busy():
            self.assertGreater(share, 0.1)

    def test_a_long_chore_is_credited_while_it_runs(self):
        # The other thread waits throughout. Credit spread over the short steps would pause it.
        share = self.paused_share("chore")
        with self.unless_busy():
            self.assertLess(share, 0.25)

    def test_timeouts_expire_late_by_a_bounded_time_and_never_early(self):
        done = self.coz("run", "-q", "--fixed-line", line_of("timeouts.c", "computes"),
                        "--fixed-speedup", 100, "---", build("timeouts.c"))
        self.assertTrue(15 < int(done.stdout) < 5000, done.stdout)

    def test_max_slowdown_bounds_the_delay(self):
        self.coz("run", "-q", "-p", "finish_round", "--max-slowdown", 1.05, "--fixed-line",
                 line_of("serial.c", "heavy"), "--fixed-speedup", 100, "---", build("serial.c"),
                 3000)
        run = [record for record in records(self.profile) if "calm" in record][-1]
        delay = sum(int(record.get("delay", 0)) for record in self.experiments())
        # Sampling goes on until 40 ms are overdrawn, and the trial under way then is finished.
        longest = max(int(record.get("delay", 0)) for record in self.experiments())
        self.assertTrue(0 < delay < int(run["time"]) * 0.05 + 40e6 + longest)
        self.assertGreater(int(run["unsampled"]), int(run["time"]) / 2)

    def test_a_run_that_max_slowdown_leaves_no_time_says_so(self):
        done = self.coz("run", "-p", "finish_round", "--max-slowdown", 1.001, "--wait", "1s",
                        "--duration", 2, "---", build("serial.c"), FOREVER, status=None)
        self.assertSays(done.stderr, "To keep within --max-slowdown")

    def test_fine_steps_are_predicted_and_only_spinning_ones_get_a_warning(self):
        for case, is_warned in ("pipe", False), ("spin", True):
            self.coz("run", "-q", "---", *program_of(case)[0], env={"TRUTH_GRAIN": "200"})
            with self.unless_busy():
                self.assertEqual("fine-grain" in self.warnings(), is_warned)
            self.profile.unlink()

    def test_a_top_line_is_really_slowed(self):
        self.coz("run", "-p", "finish_round", "--fixed-line", line_of("serial.c", "heavy"), "---",
                 build("serial.c"), 3000)
        check = self.report()["results"][0]["check"]
        self.assertGreaterEqual(check["experiments"], 3)
        with self.unless_busy():
            self.assertAlmostEqual(check["loss"], 0.375, delta=0.15)

    def test_the_trace_tells_how_each_thread_paid(self):
        program, location = program_of("cond")
        self.coz("run", "-q", "--fixed-line", location, "--fixed-speedup", 50, "---", *program,
                 env={"COZ_TRACE": "trace", "TRUTH_SECONDS": "1"})
        rows = list(csv.DictReader((self.folder / "trace").open(), delimiter="\t"))
        earners, woken = ({row["thread"] for row in rows if row["event"] == event and
                           int(row["amount"]) > 500000} for event in ("earned", "woken"))
        self.assertTrue(earners and woken - earners, (earners, woken))

    def test_a_busy_machine_gets_a_warning(self):
        pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
        for _ in range(2):
            self.start(*pinned, build("serial.c"), FOREVER)
        self.coz("run", "-p", "finish_round", "--duration", 2, "---", *pinned, build("serial.c"),
                 FOREVER)
        self.assertIn("busy-machine", self.warnings())

    def test_io_uring_gets_a_warning(self):
        if self.coz("run", "-q", "---", build("ring.c"), status=None).returncode == 77:
            self.skipTest("needs io_uring")
        self.assertIn("unseen-waits", self.warnings())


class Servers(Case):
    def results_with_outside_client(self, *client):
        self.start(build("server.c"), *client)
        self.coz("run", "-p", "handle", "--duration", 5, "---", build("server.c"))
        results = self.report()["results"]
        self.assertBest(line_of("server.c", "serves"))
        return results

    def check_withheld(self, *client):
        results = self.results_with_outside_client(*client)
        self.assertTrue(all(result["upper_bound"] for result in results))
        self.assertNotIn("helps", [result["verdict"] for result in results])
        self.assertIn("--load", self.coz("report").stdout)
        # It is blocked there most of the time, and only its few microseconds of CPU count.
        waiting = line_of("server.c", "waits for work")
        self.assertLess(sum(int(record.get("delay", 0)) for record in self.experiments()
                            if record["selected"].endswith(waiting)), 50_000_000)

    def test_a_slow_outside_client_gets_no_helps(self):
        self.check_withheld("slow", 6000)

    def test_an_outside_client_at_a_fixed_rate_gets_no_helps(self):
        self.check_withheld("paced", 6000)

    def test_a_load_shares_the_clock_and_offers_no_candidates(self):
        self.coz("run", "-p", "handle", "--load", f"{build('server.c')} closed 1000", "--duration",
                 4, "---", build("server.c"))
        self.assertBest(line_of("server.c", "serves"))
        best = self.report()["results"][0]
        self.assertNotIn(line_of("server.c", "thinks"), self.profile.read_text())
        with self.unless_busy():
            self.assertEqual((best["verdict"], best["upper_bound"]), ("helps", False))

    def test_the_run_ends_with_its_load_and_a_failure_is_told(self):
        self.coz("run", "-p", "handle", "--load", "exit 3", "---", build("server.c"))
        self.assertIn("load-failed", self.warnings())

    def test_a_shell_that_starts_both_sides_is_one_profile(self):
        server = build("server.c")
        self.coz("run", "-p", "handle", "--duration", 4, "---", "sh", "-c",
                 f"{server} & {server} closed 1000")
        tested = {result["location"].rsplit("/")[-1] for result in self.report()["results"]}
        self.assertLessEqual({line_of("server.c", "serves"), line_of("server.c", "thinks")}, tested)


class Latency(Case):
    def slopes(self):
        return {result["location"].rsplit("/")[-1]: result["slope"]
                for result in self.report()["results"] if result["kind"] == "latency"}

    def test_macros(self):
        self.coz("run", "---", build("macros.c"), 4000)
        self.assertIn("Latency of request", self.coz("report").stdout)
        with self.unless_busy():
            self.assertGreater(self.slopes()[line_of("macros.c", "inside")], 0.3)

    def test_locations(self):
        self.coz("run", "--begin", "step=heavy_step", "--end", "step=finish_round", "--fixed-line",
                 line_of("serial.c", "heavy"), "---", build("serial.c"), 3000)
        self.assertEqual(self.visits(), {"step": 3000})
        with self.unless_busy():
            self.assertGreater(self.slopes()[line_of("serial.c", "heavy")], 0.3)


class Options(Case):
    def test_functions_are_ranked_with_what_they_call(self):
        self.coz("run", "-p", "finish_round", "--fixed-function", "main", "--fixed-function",
                 "light_step", "---", build("serial.c"), 3000)
        self.assertEqual([result["function"] for result in self.report()["results"]],
                         ["main", "light_step"])

    def test_an_ordinary_run_can_be_ranked_by_function(self):
        self.coz("run", "-p", "finish_round", "--seed", 1, "---", build("serial.c"), 6000)
        with self.unless_busy():
            self.assertEqual(self.report("--by", "function")["results"][0]["function"],
                             "heavy_step")

    def test_end_to_end_with_repeat_finds_the_line(self):
        self.coz("run", "--end-to-end", "--repeat", 30, "---", build("serial.c"), 100)
        self.assertEqual(self.visits(), {"end-to-end": 30})
        self.assertBest(line_of("serial.c", "heavy"))

    def test_repeat_gives_the_first_status_that_is_not_0(self):
        self.coz("run", "--repeat", 3, "---", "sh", "-c", "echo >>n; exit $(($(wc -l <n) - 1))",
                 status=1)
        self.assertEqual((self.folder / "n").read_text(), "\n" * 3)

    def test_wait_holds_experiments_back(self):
        self.coz("run", "-p", "finish_round", "--wait", "10m", "---", build("serial.c"), 500)
        self.assertEqual(self.experiments(), [])

    def test_until_settled_ends_by_itself(self):
        self.coz("run", "-p", "finish_round", "--until-settled", "---", build("serial.c"), FOREVER)
        self.assertEqual(self.report()["results"][0]["verdict"], "helps")

    def test_a_seed_repeats_the_speedups_even_if_an_experiment_is_dropped(self):
        def speedups(seed, stops=0):
            def trials():
                # Whether 100% is lowered to 75% depends on the samples.
                return [min(float(record["speedup"]), 0.75) for record in self.experiments()
                        if "run" in record and record["speedup"] != "0.00"]

            self.profile.write_text("")
            process = self.start(COZ, "run", "-p", "finish_round", "--seed", seed, "--fixed-line",
                                 line_of("serial.c", "heavy"), "---", build("serial.c"), 10 ** 6)
            for count in range(5, 5 + stops):
                wait_until(lambda: len(trials()) >= count, "a trial")
                os.killpg(process.pid, signal.SIGSTOP)
                time.sleep(0.6)
                os.killpg(process.pid, signal.SIGCONT)
            wait_until(lambda: len(trials()) >= 16, "16 trials")
            process.terminate()
            process.communicate()
            return trials()[:16]

        first = speedups(5)
        self.assertEqual(speedups(5, stops=2), first)
        self.assertNotEqual(speedups(6), first)


class InGdb(GdbCase):
    debugger = GDBS["Debian"]

    def test_load_latency_and_function(self):
        out = self.gdb(f"coz begin handle\ncoz end reply\ncoz function handle\n"
                       f"coz set load {build('server.c')} closed 500\ncoz run 3s",
                       build("server.c"))
        self.assertRegex(out, r"Latency: (.*\n)+ +handle +server.c")
        self.assertNotIn("warning", out)

    def test_its_stops_do_not_hide_that_a_queue_is_being_used_up(self):
        program, location = program_of("full-queue")
        self.gdb(f"coz line {location}\ncoz set --fixed-speedup 75\ncoz set --wait 0.5s\ncoz run",
                 *program, env={"TRUTH_SECONDS": "4"})
        with self.unless_busy():
            self.assertLess(raw_gain(self.profile, 75), 55)

    def test_it_warns_of_a_thread_or_process_for_each_job(self):
        for case in "cpp-async", "child", "cond":
            with self.subTest(case):
                self.profile.unlink(missing_ok=True)
                self.gdb("coz run", *program_of(case)[0], env={"TRUTH_SECONDS": "2"})
                self.assertEqual("debugger-stops" in self.warnings(), case != "cond")

    def test_the_time_that_gdb_holds_a_fork_is_no_part_of_the_baseline(self):
        self.gdb("coz run", *program_of("child")[0])
        calm = [record["calm"] for record in records(self.profile)
                if record["type"] == "runtime" and "calm" in record]
        baselines = sum(int(record["duration"]) for record in self.experiments()
                        if record["speedup"] == "0.00")
        # A baseline may inherit a little delay, which its record leaves out.
        self.assertAlmostEqual(int(calm[-1]) / baselines, 1, delta=0.15)
