"""coz track, in the shell and in GDB."""
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

from harness import (ARCH, COZ, PATIENCE, SYSTEM_CALLS, Case, build, for_each_gdb, line_of,
                     wait_until)

MAIN_PAGES = 1000
PERF_EVENT_OPEN = SYSTEM_CALLS["perf_event_open"]


def paranoia():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def objects(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def of(rows, event):
    return [row for row in rows if row["event"] == event]


def worker_total(rows):
    return next(row["pic0"] for row in of(rows, "lwp_exit") if row["lwp"] != row["pid"])


class Counting:
    def setUp(self):
        super().setUp()
        self.touches = build("touches.c", "-O1")
        if "perf_event_paranoid" in self.coz("track", "-c", "faults", "true", status=None).stderr:
            self.skipTest("needs perf_event_open")

    def assertPages(self, count, pages, slack=40):
        self.assertTrue(pages - 2 <= count <= pages + slack, f"{count} faults for {pages} pages")


class Track(Counting, Case):
    def rows(self, *arguments, **options):
        return objects(self.coz("track", "--json", *arguments, **options).stdout)

    def read_until(self, process, is_enough):
        rows, deadline = [], time.monotonic() + PATIENCE
        while not is_enough(rows):
            line = process.stdout.readline()
            self.assertTrue(line and time.monotonic() < deadline, rows[:20])
            rows.append(json.loads(line))
        return rows

    def lingering(self, mode="linger", threads=3):
        process = self.start(self.touches, mode, threads, 400)
        return process, [int(process.stderr.readline().split()[1]) for _ in range(threads)]

    def test_each_thread_has_its_own_faults_and_the_process_their_sum(self):
        rows = self.rows("-T", 600, "-c", "page-faults,task-clock", self.touches, "threads", 3,
                         2000)
        self.assertEqual(sorted(row["event"] for row in rows),
                         ["exit"] + ["lwp_create"] * 3 + ["lwp_exit"] * 4)
        *workers, main = sorted(of(rows, "lwp_exit"), key=lambda row: row["lwp"] == row["pid"])
        for row in workers:
            self.assertPages(row["pic0"], 2000)
            self.assertEqual((row["name"], row["pid"]), ("toucher", main["lwp"]))
        self.assertPages(main["pic0"], MAIN_PAGES, 200)
        for pic in "pic0", "pic1":
            self.assertEqual(rows[-1][pic], sum(row[pic] for row in of(rows, "lwp_exit")))
        self.assertEqual(rows[-1]["events"], {"pic0": "page-faults", "pic1": "task-clock"})

    def test_no_short_thread_or_child_is_missed(self):
        for mode, birth in ("threads", "lwp_create"), ("burst", "lwp_create"), ("forks", "fork"):
            self.coz("track", "--json", "-fo", "rows", "-c", "faults", self.touches, mode, 500, 20)
            rows = objects((self.folder / "rows").read_text())
            born = [row.get("child", row["lwp"]) for row in of(rows, birth)]
            ended = {row["lwp"]: row for row in of(rows, "lwp_exit")}
            self.assertEqual((len(born), len(ended)), (500, 501))
            for lwp in born:
                self.assertPages(ended[lwp]["pic0"], 20)
                self.assertEqual(ended[lwp]["partial"], [])
            self.assertEqual(len(of(rows, "exit")), 501 if mode == "forks" else 1)
            self.assertEqual([row["time"] for row in rows], sorted(row["time"] for row in rows))

    def test_columns(self):
        def table(*options):
            done = self.coz("track", "-T", 600, *options, self.touches, "threads", 0, 0)
            return [line.split() for line in done.stdout.splitlines()]

        self.assertEqual(table("-c", "faults")[0], ["time", "lwp", "event", "pic0"])
        self.assertEqual([row[2] for row in table("-n", "-c", "faults")], ["lwp_exit", "exit"])
        header, _, last = table("-ft", "-c", "pic2=faults,task-clock")
        self.assertEqual(header, ["time", "pid", "lwp", "event", "cycles", "pic0", "pic2"])
        # The counter of AArch64 may tick at only 24 MHz.
        self.assertTrue((0.5 if ARCH == "x86_64" else 0.02) < int(last[4]) / int(last[5]) < 8, last)
        self.assertPages(int(last[6]), MAIN_PAGES, 200)

    def test_ticks_hold_each_interval_from_the_birth_of_a_thread(self):
        process = self.start(COZ, "track", "--json", "-T", "20ms", "-c", "faults", self.touches,
                             "linger", 1, 3000)
        worker = int(process.stderr.readline().split()[1])

        def ticks(rows):
            return [row["pic0"] for row in of(rows, "tick") if row["lwp"] == worker]

        rows = self.read_until(process, lambda rows: sum(ticks(rows)) > 2990
                               and ticks(rows)[-1] == 0)
        self.assertPages(sum(ticks(rows)), 3000)

    def test_sets_take_turns_and_counting_ends_after_some_samples(self):
        process = self.start(COZ, "track", "-n", "-N", 5, "-T", 0.02, "-v", "-c", "task-clock",
                             "-c", "faults,cpu-clock", "sh", "-c", "read line; exit 7")
        lines = [process.stdout.readline() for _ in range(7)]
        self.assertEqual([(line.split()[2], line.split("# ")[1].strip()) for line in lines],
                         [("init_lwp", "task-clock"),
                          *[("tick", "task-clock"), ("tick", "faults,cpu-clock")] * 2,
                          ("tick", "task-clock"), ("fini_lwp", "task-clock")])
        self.assertIsNone(process.poll())
        self.assertNotIn("exit", process.communicate("\n", timeout=PATIENCE)[0])
        self.assertEqual(process.returncode, 7)

    def test_a_set_counts_only_in_its_turn(self):
        rows = self.rows("-T", 600, "-c", "faults", "-c", "task-clock", self.touches, "threads", 1,
                         50)
        self.assertEqual({row["set"] for row in rows}, {"faults"})

    def test_verbose_rows(self):
        rows = self.rows("-v", "-T", 600, "-c", "faults", self.touches, "threads", 1, 500)
        worker = [row for row in rows if row["lwp"] != row["pid"]]
        self.assertEqual([row["event"] for row in worker],
                         ["lwp_create", "init_lwp", "fini_lwp", "lwp_exit"])
        self.assertEqual([row["event"] for row in rows if row not in worker],
                         ["init_lwp", "fini_lwp", "lwp_exit", "exit"])
        self.assertPages(worker[2]["pic0"], 500)

    def test_children_are_followed_only_on_request(self):
        rows = self.rows("-T", 600, "-c", "faults", self.touches, "forks", 1, 3000)
        self.assertEqual([row["event"] for row in rows], ["fork", "lwp_exit", "exit"])
        self.assertPages(rows[-1]["pic0"], MAIN_PAGES, 200)

    def test_exec_ends_the_count_unless_it_is_followed(self):
        command = "-T", 600, "-c", "faults", self.touches, "exec", 1, 500, self.touches, "threads"
        done = self.coz("track", "--json", *command, 1, 4000)
        last = objects(done.stdout)[-1]
        self.assertEqual((last["event"], last["name"]), ("exec", "touches"))
        self.assertPages(last["pic0"], MAIN_PAGES + 500, 200)
        self.assertSays(done.stderr, "-e follows it")
        rows = self.rows("-e", *command, 1, 4000)
        self.assertEqual((len(of(rows, "exec")), rows[-1]["event"]), (1, "exit"))
        self.assertPages(rows[-1]["pic0"], 2 * MAIN_PAGES + 4500, 400)

    def test_modes(self):
        if os.getuid() and paranoia() > 1:
            self.skipTest("needs leave to count in the kernel")
        total = self.rows("-c", "faults,faults,faults,sys1,nouser1,sys2", "dd", "if=/dev/zero",
                          "of=/dev/null", "bs=1M", "count=1")[-1]
        user, kernel, both = (total[f"pic{n}"] for n in range(3))
        self.assertTrue(user > 0 and kernel > 0)
        self.assertEqual(user + kernel, both)
        self.assertGreater(self.rows("-c", "cs", "sleep", 0.01)[-1]["pic0"], 0)

    def test_attaching_counts_every_thread_and_leaves_them_running(self):
        target, workers = self.lingering()
        tracker = self.start(COZ, "track", "--json", "-v", "-T", 0.02, "-c", "faults", "-p",
                             target.pid)
        rows = self.read_until(tracker, lambda rows: len(rows) == 4)
        self.assertCountEqual([row["lwp"] for row in of(rows, "init_lwp")], [target.pid, *workers])
        target.stdin.write("x")
        target.stdin.flush()
        self.read_until(tracker, lambda rows: sum(row["pic0"] for row in rows) >= 400)
        tracker.send_signal(signal.SIGINT)
        totals = sorted(row["pic0"] for row in of(objects(tracker.stdout.read()), "fini_lwp"))
        self.assertEqual((tracker.wait(PATIENCE), len(totals)), (0, 4))
        self.assertPages(totals[-1], 400)
        target.communicate(timeout=PATIENCE)
        self.assertEqual(target.returncode, 0)

    def test_attaching_ends_with_a_process_whose_main_thread_had_gone(self):
        target, workers = self.lingering("deserts")
        wait_until(lambda: ") Z" in Path(f"/proc/{target.pid}/stat").read_text(), "main's end")
        tracker = self.start(COZ, "track", "--json", "-v", "-c", "faults", "-p", target.pid)
        self.read_until(tracker, lambda rows: len(rows) == 3)
        target.communicate(timeout=PATIENCE)
        rows = objects(tracker.communicate(timeout=PATIENCE)[0])
        self.assertCountEqual([row["lwp"] for row in of(rows, "lwp_exit")], workers)
        self.assertEqual((rows[-1]["event"], rows[-1]["pid"]), ("exit", target.pid))

    def test_attaching_while_threads_come_and_go(self):
        target = self.start(self.touches, "threads", 10**9, 20)
        rows = self.rows("-N", 2, "-T", 0.2, "-c", "faults", "-p", target.pid)
        born = [row["lwp"] for row in of(rows, "lwp_create")]
        self.assertEqual(len(born), len(set(born)))
        for row in of(rows, "lwp_exit"):
            if row["lwp"] in born:
                self.assertPages(row["pic0"], 20)

    def test_too_few_descriptors_are_never_taken_for_ended_threads(self):
        target, _ = self.lingering(threads=30)
        for limit in range(40, 52):
            done = self.execute("prlimit", f"--nofile={limit}", COZ, "track", "-N", 1, "-c",
                                "faults", "-p", target.pid, status=125)
            self.assertSays(done.stderr, "Too many open files")

    def test_a_signal_ends_an_attach_whose_rows_nobody_reads(self):
        target, _ = self.lingering(threads=30)
        tracker = self.start(COZ, "track", "-T", 0.001, "-c", "faults", "-p", target.pid)
        wait_until(lambda: Path(f"/proc/{tracker.pid}/syscall").read_text().split()[0] ==
                   str(SYSTEM_CALLS["write"]), "a full pipe")
        tracker.terminate()
        tracker.wait(PATIENCE)
        self.assertIsNone(target.poll())

    def test_the_command_keeps_its_status_signals_and_descriptors(self):
        self.coz("track", "-c", "faults", "sh", "-c", "exit 42", status=42)
        self.coz("track", "-c", "faults", "--", "sh", "-c", "kill -SEGV $$", status=139)
        for look in ["grep", "^Sig[BIP]\\|^Shd\\|Tracer", "/proc/self/status"], [
                "ls", "/proc/self/fd"], ["cat", "/proc/self/limits"], ["env"]:
            self.assertEqual(self.coz("track", "-o", "rows", "-c", "faults", "---", *look).stdout,
                             self.execute(*look).stdout)

    def test_signals_reach_the_command_and_it_outlives_us(self):
        script = "trap 'exit 9' TERM; echo up >&2; while :; do sleep 0.05; done"
        process = self.start(COZ, "track", "-c", "faults", "sh", "-c", script)
        process.stderr.readline()
        process.terminate()
        self.assertEqual(process.wait(PATIENCE), 9)
        process = self.start(COZ, "track", "-c", "faults", "sh", "-c",
                             "echo up >&2; read line; echo done >&2")
        process.stderr.readline()
        process.kill()
        self.assertEqual(process.communicate("\n", timeout=PATIENCE)[1], "done\n")

    def test_static_and_sanitized_programs(self):
        for flag in "-static", "-fsanitize=address":
            rows = self.rows("-c", "faults", build("touches.c", flag), "threads", 1, 5000)
            self.assertPages(worker_total(rows), 5000, 1500)

    def test_a_full_disk_is_told_and_the_command_runs_on(self):
        done = self.coz("track", "-o", "/dev/full", "-c", "faults", "echo", "ran", status=1)
        self.assertSays(done.stdout + done.stderr, "ran", "No space left")

    def test_debugging_detail_has_the_encoding(self):
        done = self.coz("track", "-D", "-c", "task-clock,INST_RETIRED.ANY_P,sys1", "true",
                        env={"LIBPFM_FORCE_PMU": "skl"}, status=None)
        self.assertSays(done.stderr, "pic1 INST_RETIRED.ANY_P: type=4 config=0xc0", "kernel=1")

    def test_a_failure_runs_nothing_and_keeps_the_output_file(self):
        (self.folder / "rows").write_text("kept")
        (self.folder / "broken").write_text("#!/no/such/shell\n")
        (self.folder / "broken").chmod(0o755)
        for status, said, *arguments in (
                (125, "needs events", "touch", "ran"), (125, "needs a command", "-c", "faults"),
                (125, "Did you mean page-faults", "-c", "pagefaults", "touch", "ran"),
                (125, "not both", "-c", "faults", "-p", 1, "touch", "ran"),
                (125, "too short", "-c", "faults", "-T", 0, "touch", "ran"),
                (125, "number of samples", "-c", "faults", "-N", 0, "touch", "ran"),
                (125, "cannot write", "-c", "faults", "-o", "no/folder", "touch", "ran"),
                (125, "no process", "-c", "faults", "-p", 2**30),
                (126, "cannot run", "-c", "faults", "./rows"),
                (127, "cannot run", "-c", "faults", "./broken"),
                (127, "cannot run", "-c", "faults", "no-such-command")):
            done = self.coz("track", "-o", "rows", *arguments, status=status)
            self.assertSays(done.stderr, said)
            self.assertEqual((done.stdout, (self.folder / "rows").read_text()), ("", "kept"))
            self.assertFalse((self.folder / "ran").exists())

    def test_a_denied_permission_quotes_the_setting(self):
        quote = f"perf_event_paranoid is {paranoia()}"
        self.assertSays(self.execute(build("sandbox.c"), PERF_EVENT_OPEN, COZ, "track", "-c",
                                     "faults", "true", status=125).stderr, quote)
        if os.getuid() or paranoia() != 2:
            self.skipTest("needs root, and perf_event_paranoid at 2")
        coz, nobody = self.readable_copy(), {"user": 65534, "group": 65534, "extra_groups": []}
        target, _ = self.lingering()
        for arguments in ("faults,sys", "true"), ("cs", "true"), ("faults", "-p", target.pid):
            self.assertSays(self.execute(coz, "track", "-c", *arguments, status=125,
                                         **nobody).stderr, quote)
        done = self.execute(coz, "track", "--json", "-c", "faults", self.touches, "threads", 1, 500,
                            **nobody)
        self.assertPages(worker_total(objects(done.stdout)), 500)

    def has_hardware(self):
        listing = self.coz("track", "-h").stdout
        self.assertSays(listing, "task-clock", "page-faults")
        return "no hardware counters" not in listing

    def test_a_missing_hardware_event_is_an_error(self):
        if self.has_hardware():
            self.skipTest("needs a machine with no hardware counters")
        for event in "instructions", "r1c2":
            done = self.coz("track", "-c", f"faults,{event}", "true", status=125)
            self.assertSays(done.stderr, event, "no hardware counters", "task-clock")

    def test_hardware_events_are_counted(self):
        if not self.has_hardware():
            self.skipTest("needs hardware counters")
        rows = self.rows("-c", "instructions", self.touches, "threads", 1, 20000)
        self.assertTrue(40000 < worker_total(rows) < 400000, rows)

    def test_more_hardware_events_than_counters_are_scaled(self):
        if not self.has_hardware():
            self.skipTest("needs hardware counters")
        rows = self.rows("-c", ",".join(["branches"] * 16), self.touches, "threads", 1, 100000)
        self.assertTrue(rows[-1]["scaled"], rows)

    def test_faults_agree_with_perf_stat(self):
        self.require(shutil.which("perf"), "perf")
        for mode in "threads", "forks":
            command = self.touches, mode, 4, 2000
            theirs = self.execute("perf", "stat", "-x,", "-e", "page-faults:u", *command).stderr
            ours = sum(row["pic0"] for row in of(self.rows("-f", "-c", "faults", *command), "exit"))
            self.assertAlmostEqual(ours / int(theirs.split(",")[0]), 1, delta=0.02)


class InGdb(Counting):
    def stretches(self, script, *arguments, **options):
        """The rows after each `echo @`."""
        self.output = self.gdb(script, self.touches, *arguments, **options)
        return [objects(part) for part in self.output.split("@")[1:]]

    def test_next_shows_what_a_line_cost(self):
        output = self.gdb(f"""define hook-stop
                              echo mine\\n
                              end
                              break {line_of("touches.c", "first")}
                              run
                              coz track -c task-clock,page-faults
                              next
                              next
                              coz track off
                              next
                              show user hook-stop""", self.touches, "threads", 1, 10)
        first, second = re.findall(r"event +pic0 +pic1\n.* tick +\d+ +(\d+)\n", output)
        self.assertPages(int(first), 300)
        self.assertPages(int(second), 700)
        self.assertEqual(output.count("mine\n"), 4)
        self.assertNotIn("coz-event", output)

    def test_each_run_is_counted_from_its_start_with_its_threads(self):
        for rows in self.stretches(f"""coz track --json -c faults
                                       break {line_of("touches.c", "touched")}
                                       echo @
                                       run
                                       kill
                                       echo @
                                       run""", "linger", 1, 2000):
            main, worker = of(rows, "tick")
            self.assertPages(main["pic0"], MAIN_PAGES, 200)
            self.assertPages(worker["pic0"], 2000)

    def test_events_per_visit(self):
        runs = self.stretches("""coz track --json -c faults
                                 coz progress touch
                                 set disable-randomization off
                                 echo @
                                 run
                                 echo @
                                 run
                                 echo @
                                 coz run
                                 echo @
                                 run
                                 coz delete
                                 echo @
                                 run""", "threads", 8, 3000)
        self.assertEqual(of(runs.pop(), "visits"), [])
        for rows in runs:
            self.assertEqual(len(of(rows, "lwp_exit")), 9)
            point, = of(rows, "visits")
            self.assertEqual((point["name"], point["visits"]), ("touch", 10))
            self.assertPages(point["per_visit"]["pic0"], 2500, 80)

    def test_a_point_that_cannot_be_counted_says_why(self):
        output = self.gdb("""coz progress touch
                             coz progress -name some touch if count > 500
                             coz track -c faults
                             run""", self.touches, "threads", 2, 500)
        self.assertRegex(output, r'"touch": 4 visits, per visit: 5\d\d faults')
        self.assertSays(output, 'no visits for "some": it has a condition')

    def test_watchpoints_get_the_debug_registers(self):
        output = self.gdb(f"""coz progress touch
                              coz progress work
                              coz progress munmap
                              break {line_of("touches.c", "third")}
                              coz track -c faults
                              run
                              delete 4
                              watch pages
                              watch lingers
                              awatch next_program
                              continue
                              delete 5 6 7
                              continue""", self.touches, "threads", 1, 10)
        self.assertSays(output, '"touch": 2 visits', "left to GDB's watchpoints", "exited normally")

    def test_breakpoint_commands_run_once_and_after_the_rows(self):
        output = self.gdb("""break touch
                             commands
                             echo mine\\n
                             continue
                             end
                             coz track -n -c faults
                             run""", self.touches, "threads", 0, 0)
        self.assertEqual(re.findall("tick|mine|lwp_exit", output),
                         ["tick", "mine", "tick", "mine", "lwp_exit"])

    def test_together_with_coz_start(self):
        rows, = self.stretches(f"""coz progress touch
                                   break {line_of("touches.c", "third")}
                                   coz track --json -c faults
                                   coz start
                                   echo @
                                   run""", "threads", 2, 10)
        self.assertRegex(self.output, r"(?s)Breakpoint 2.*, main \(")
        self.assertEqual([row["visits"] for row in of(rows, "visits")], [2])

    def test_sets_files_and_samples(self):
        output = self.gdb("""break touch
                             coz track -N 3 -o rows -c faults -c task-clock
                             run
                             continue
                             continue
                             continue""", self.touches, "threads", 2, 500)
        self.assertSays(output, "Counting is off")
        self.assertEqual(re.findall(r" tick .*?# (\S+)", (self.folder / "rows").read_text()),
                         ["faults", "task-clock", "faults", "faults"])

    def test_an_attached_process(self):
        target = self.start(self.touches, "linger", 2, 10, stdout=subprocess.DEVNULL)
        for _ in range(2):
            target.stderr.readline()
        rows, = self.stretches(f"""coz track --json -c faults
                                   attach {target.pid}
                                   break munmap
                                   shell printf x >/proc/{target.pid}/fd/0
                                   echo @
                                   continue
                                   detach""")
        self.assertEqual(len(of(rows, "tick")), 3)
        self.assertPages(max(row["pic0"] for row in rows), 10)

    def test_errors_help_and_a_command(self):
        self.assertSays(self.gdb("coz track -c fault", status=1), "Did you mean")
        self.assertSays(self.gdb("coz track off", status=1), "not on")
        self.assertSays(self.gdb("coz track -h"), "Usage: coz track", "task-clock")
        self.assertSays(self.gdb("coz track -c faults true"), "lwp_exit")


for_each_gdb(InGdb, globals())
