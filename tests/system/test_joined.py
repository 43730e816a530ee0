"""Programs that are started apart, in one profile: --join, `coz attach PID...` and MPI."""
import os
import shutil
import signal
import socket
import subprocess

from harness import (COZ, GDBS, PATIENCE, Case, build, free_port, in_gdb, is_listening, line_of,
                     records, wait_until)
from machines import MPI_ENVIRONMENT, PATH_WITH_COZ
from processes import children, footprint, name_of

SERVICES = "truth/services.c"


def message(kind, text):
    return f"\036coz1:{kind}.{text.replace(chr(10), chr(0o35) + 'J')}\n".encode()


class Joining(Case):
    """A front that calls a back, which has most of the work."""

    def setUp(self):
        super().setUp()
        self.meeting = self.folder / "meeting"
        self.port = free_port()
        self.back = [build(SERVICES), "back", 2400, f"127.0.0.1:{self.port}"]
        self.front = [build(SERVICES), "front", 600, 1, PATIENCE, f"127.0.0.1:{self.port}"]

    def start(self, *command, env=None, **options):
        return super().start(*command, env={"COZ_JOIN_FOLDER": str(self.meeting), **(env or {})},
                             **options)

    def join(self, *options):
        return self.start(COZ, "run", "--join", "shop", *options)

    def start_both(self, *options):
        first = self.join("--service", "front", *(options or ["-p", "request_done"]), "---",
                          *self.front)
        wait_until(self.profile.exists, "the first")
        return first, self.join("--service", "back", "---", *self.back)

    def finished(self):
        return self.profile.read_text().count("\nexperiment\t") if self.profile.exists() else 0

    def await_experiments(self, count):
        count += self.finished()
        wait_until(lambda: self.finished() >= count, "experiments")

    def end_front(self, first):
        """Gives the report."""
        first.send_signal(signal.SIGUSR1)
        output, report = first.communicate(timeout=PATIENCE)
        self.assertEqual(first.returncode, 0, report)
        self.assertRegex(output, r"^[\d.]+ us\n$")
        return report

    def services(self):
        return [service["name"] for service in self.report()["services"]]


class Joined(Joining):
    def test_results_name_the_service(self):
        first, second = self.start_both()
        self.await_experiments(60)
        report = self.end_front(first)
        self.assertSays(report, "back has joined", "SERVICE", "of back and front.")
        self.assertEqual(self.services(), ["back", "front"])
        by_line = {result["location"].split("/")[-1]: result["service"]
                   for result in self.report()["results"]}
        self.assertEqual([by_line[line_of(SERVICES, name)] for name in ("front", "back")],
                         ["front", "back"])
        best = self.report("--by", "thread")["results"][0]
        with self.unless_busy():
            self.assertEqual((best["thread"], best["verdict"]), ("back/main", "helps"))
            self.assertIn(f"Make {line_of(SERVICES, 'back')} in back 50% faster", report)
        self.assertEqual({result["service"] for result in
                          self.report("--thread", "front")["results"]}, {"front"})
        self.assertIn("| Service |", self.coz("report", "--format", "markdown").stdout)
        self.assertIsNone(second.poll())
        second.terminate()
        self.assertSays(second.communicate()[1], f"as back; the profile goes to {self.profile}",
                        "has ended; the program goes on unprofiled")
        self.assertEqual(list(self.meeting.iterdir()), [])

    def test_a_latency_takes_in_the_other_service(self):
        first, _ = self.start_both("--begin", "r=request_begins", "--end", "r=request_done",
                                   "--fixed-function", "back_work")
        self.await_experiments(30)
        self.end_front(first)
        result, = self.report("--by", "function")["results"]
        self.assertEqual((result["function"], result["kind"]), ("back_work", "latency"))
        with self.unless_busy():
            self.assertGreater(result["gain"], 0.2)

    def test_the_point_may_be_in_one_that_joins_late_and_restarts(self):
        first = self.join("--service", "back", "---", *self.back)
        wait_until(lambda: is_listening(self.port), "the back")
        for _ in range(2):
            second = self.join("-p", "request_done", "---", *self.front)
            self.await_experiments(6)
            self.end_front(second)
        first.terminate()
        self.assertSays(first.communicate()[1], "services has joined", "services has left")
        self.assertEqual(self.services(), ["back", "services"])
        self.assertNotIn("node-lost", self.warnings())

    def test_a_later_one_cannot_choose_for_the_whole(self):
        first = self.join("--service", "front", "-p", "request_done", "---", *self.front)
        wait_until(self.profile.exists, "the first")
        second = self.join("--fixed-function", "back_work", "---", *self.back)
        self.await_experiments(10)
        self.end_front(first)
        second.terminate()
        self.assertSays(second.communicate()[1], "those given here are ignored")
        self.assertNotIn("about=fixed", self.profile.read_text())

    def test_one_that_fails_to_start_is_no_loss(self):
        first, _ = self.start_both()
        self.await_experiments(2)
        self.coz("run", "--join", "shop", "-p", "nowhere", "---", build("serial.c"), status=125)
        self.await_experiments(2)
        self.end_front(first)
        self.assertNotIn("node-lost", self.warnings())
        self.assertEqual(self.services(), ["back", "front"])

    def test_one_that_holds_experiments_up_is_named(self):
        first = self.join("--service", "front", "--duration", 3, "-p", "request_done", "---",
                          *self.front)
        wait_until(self.profile.exists, "the first")
        self.join("--service", "back", "--wait", "1m", "---", *self.back)
        report = first.communicate(timeout=PATIENCE)[1]
        with self.unless_busy():
            self.assertSays(report, "Experiments waited for back", "--wait")

    def test_gdb_as_a_later_one_says_where_the_results_are(self):
        self.join("--service", "back", "---", *self.back)
        wait_until(self.profile.exists, "the first")
        out = self.execute(*in_gdb("coz set join shop", "coz progress request_done", "coz run 2s"),
                           "--args", *self.front, stderr=subprocess.STDOUT).stdout
        self.assertSays(out, f"the results are with the first to join: coz report {self.profile}")
        self.assertNotIn("no experiments", out)

    def test_different_programs_do_not_join_as_one(self):
        pids = [self.start(*command).pid for command in (self.back, ["sleep", PATIENCE])]
        self.assertSays(self.coz("attach", "--join", "shop", *pids, status=125).stderr,
                        "are different programs", "--service")

    def test_the_rest_stands_when_a_node_is_killed(self):
        first, second = self.start_both()
        self.await_experiments(6)
        self.addCleanup(os.killpg, second.pid, signal.SIGKILL)
        before = self.profile.read_bytes()
        second.kill()
        wait_until(lambda: "node-lost" in self.profile.read_text(), "the loss")
        self.assertSays(self.end_front(first), "The link to back closed", "the rest stand")
        self.assertTrue(self.profile.read_bytes().startswith(before))

    def test_a_node_that_hangs_is_missed_and_comes_back(self):
        first, second = self.start_both()
        self.await_experiments(4)
        second.send_signal(signal.SIGSTOP)
        wait_until(lambda: "fell silent" in self.profile.read_text(), "the loss")
        second.send_signal(signal.SIGCONT)
        self.await_experiments(4)
        self.assertSays(self.end_front(first), "The link to back fell silent")

    def test_programs_outlive_the_director(self):
        first, second = self.start_both()
        self.await_experiments(4)
        director, = (pid for pid in children(first.pid) if name_of(pid) == "coz-director")
        os.kill(director, signal.SIGKILL)
        wait_until(lambda: "lost its director" in second.stderr.readline(), "the notice")
        self.assertSays(self.end_front(first), "the director of shop was lost")
        self.assertGreaterEqual(self.report()["experiments"], 4)

    def test_what_no_coz_would_send_cuts_only_that_link(self):
        first, _ = self.start_both()
        self.await_experiments(2)
        for kind, text in [("R", "runtime\tabout=stack\tid=0\tstage=7\tsites=9\n"),
                           ("R", "runtime\tabout=frame\tid=4000000000\n"),
                           ("S", "state\tperiod=x\n"), ("U", "{}\n"), ("Y", "")]:
            with socket.socket(socket.AF_UNIX) as node:
                node.connect(str(next(self.meeting.iterdir())))
                node.sendall(message("H", "hello\tprotocol=1\tservice=\033[2Jodd\n") +
                             message(kind, text))
                self.assertTrue(any(b":X." in line for line in node.makefile("rb")))
        self.await_experiments(2)
        report = self.end_front(first)
        self.assertSays(report, "was cut over a bad message")
        self.assertNotIn("\033", report)
        self.assertNotIn("skipped-lines", self.warnings())

    def test_another_version_is_refused(self):
        self.start_both()
        with socket.socket(socket.AF_UNIX) as node:
            node.connect(str(next(self.meeting.iterdir())))
            node.sendall(message("H", "hello\tprotocol=99\tversion=9.9\n"))
            self.assertIn(b"coz 9.9 cannot join", node.makefile("rb").readline())

    def test_only_the_same_user_can_join(self):
        if os.getuid():
            self.skipTest("needs root")
        coz = self.readable_copy()
        self.start_both()
        other = {"user": 65534, "group": 65534, "extra_groups": []}
        self.assertSays(self.execute(coz, "run", "--join", "shop", "---", "true", status=125,
                                     **other).stderr, "cannot use the folder", "COZ_JOIN_FOLDER")
        self.meeting.chmod(0o777)
        self.assertSays(self.coz("run", "--join", "shop", "---", "true", status=125).stderr,
                        "another user could change")

    def test_one_that_nobody_joins_says_so(self):
        done = self.coz("run", "--join", "shop", "---", build("serial.c"), 600, 3, status=3)
        self.assertSays(done.stderr, "No other program joined shop", "has a progress point")

    def test_what_cannot_be_joined_is_refused(self):
        for options, phrase in [(["--service", "a"], "Add --join"),
                                (["--join", "a", "--end-to-end"], "cannot use --end-to-end"),
                                (["--join", "a", "--assume", "f=50"], "cannot use --assume"),
                                (["--join", "a", "--fixed-speedup", 90], "more than 80%")]:
            self.assertSays(self.coz("run", *options, "---", "true", status=125).stderr, phrase)

    def test_a_program_in_gdb_joins(self):
        self.require(GDBS["Debian"], "gdb")
        first = self.join("--service", "front", "-p", "request_done", "---", *self.front)
        wait_until(self.profile.exists, "the first")
        self.start(*in_gdb("coz set join shop", "coz set service back", "coz run"), "--args",
                   *self.back)
        self.await_experiments(10)
        self.end_front(first)
        self.assertIn("back", [result["service"] for result in self.report()["results"]])

    def test_too_slow_a_link_takes_the_verdicts(self):
        first, _ = self.start_both()
        self.await_experiments(20)
        self.end_front(first)
        totals = [record for record in records(self.profile) if "calm" in record
                  and record["type"] == "runtime" and "about" not in record][-1]
        totals = {**totals, "outside-share": "0.9"}
        with self.profile.open("a") as profile:
            print(totals.pop("type"), *map("=".join, totals.items()), sep="\t", file=profile)
        self.assertIn("slow-link", self.warnings())
        self.assertEqual({result["verdict"] for result in self.report()["results"]}, {"unsure"})


class Attached(Joining):
    def start_plainly(self):
        self.program = shutil.copy(build(SERVICES), self.folder / "store")
        back = self.start(self.program, *self.back[1:])
        wait_until(lambda: is_listening(self.port), "the back")
        front = self.start(*self.front)
        wait_until(lambda: len(os.listdir(f"/proc/{front.pid}/fd")) > 3, "the front")
        return front, back

    def test_several_processes_share_a_clock(self):
        front, back = self.start_plainly()
        before = footprint(back.pid, self.program)
        coz = self.start(COZ, "attach", "-p", "request_done", front.pid, back.pid, front.pid)
        self.await_experiments(60)
        coz.send_signal(signal.SIGINT)
        self.assertSays(coz.communicate()[1], "of services and store.")
        self.assertEqual(footprint(back.pid, self.program), before)
        self.end_front(front)
        self.assertEqual(self.services(), ["services", "store"])
        self.assertBest(line_of(SERVICES, "back"))

    def test_one_bad_process_id_stops_it_before_any_is_touched(self):
        _, back = self.start_plainly()
        self.assertSays(self.coz("attach", "-p", "serve", back.pid, 4194304, status=125).stderr,
                        "4194304")
        with open(f"/proc/{back.pid}/maps") as maps:
            self.assertNotIn("libcoz", maps.read())

    def test_attached_processes_join_and_are_left_when_the_first_ends(self):
        front, back = self.start_plainly()
        before = footprint(back.pid, self.program)
        first = self.start(COZ, "attach", "--join", "shop", "-p", "request_done", front.pid)
        wait_until(self.profile.exists, "the first")
        second = self.start(COZ, "attach", "--join", "shop", back.pid)
        wait_until(lambda: "store has joined" in first.stderr.readline(), "the second")
        self.await_experiments(6)
        first.send_signal(signal.SIGINT)
        for coz in first, second:
            coz.communicate(timeout=PATIENCE)
            self.assertEqual(coz.returncode, 0)
        self.assertEqual(footprint(back.pid, self.program), before)
        self.assertEqual(self.services(), ["services", "store"])
        self.end_front(front)


class Ranks(Joining):
    def job(self, *command, seconds=4):
        self.require(shutil.which("mpicc"), "Open MPI")
        done = self.execute(*command, "-p", "step_done", "---",
                            build("truth/ranks.c", compiler="mpicc"), 2000, 1000, seconds,
                            env={**MPI_ENVIRONMENT, "PATH": PATH_WITH_COZ})
        self.assertRegex(done.stdout, r"^[\d.]+ us\n$")
        return done.stderr

    def expect_ranks_apart(self, report):
        self.assertEqual(report.count("Throughput at step_done"), 1)
        self.assertEqual(self.services(), ["rank-0", "rank-1"])
        self.assertNotIn("node-lost", self.warnings())
        with self.unless_busy():
            best = self.report("--by", "thread")["results"][0]
            self.assertEqual(best["thread"], "rank-1/main")

    def test_ranks_that_are_profiled_alone_get_a_warning_and_no_verdict(self):
        self.assertSays(self.job("mpirun", "-np", 2, COZ, "run", seconds=2),
                        "2 ranks is being profiled alone", "--join")
        self.assertIn("lone-rank", self.warnings())
        self.assertLessEqual({result["verdict"] for result in self.report()["results"]}, {"unsure"})

    def test_ranks_join(self):
        self.expect_ranks_apart(self.job("mpirun", "-np", 2, COZ, "run", "--join", "job"))

    def test_the_launcher_is_a_way_to_the_ranks(self):
        self.expect_ranks_apart(self.job(COZ, "run", "--on", "mpirun -np 2"))
