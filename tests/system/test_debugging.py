"""Profiling mixed with debugging: stops, the user's settings, and other front ends."""
import re
import shutil
import subprocess

from harness import build, for_each_gdb, line_of, records, wait_until

FOREVER = 10**9


class Stops:
    def test_coz_start_spans_run_continue_stepping_and_watchpoints(self):
        out = self.gdb("coz progress finish_round\ncoz start\nbreak main\nrun\nnext\nnext\n"
                       "watch finished if finished == 300\ncontinue\ncoz info\ndelete $bpnum\n"
                       "continue\ncoz report\ncoz stop\nshow environment COZ_SESSION\n"
                       "info breakpoints", build("serial.c", "-O0"), 500)
        self.assertSays(out, "Profiling whenever", "300 visits", "500 visits", "not defined")
        self.assertNotRegex(out, "coz_runtime|not an assignment")
        self.assertEqual(self.visits(), {"finish_round": 500})

    def test_no_stopped_time_enters_a_result(self):
        self.gdb("coz progress finish_round\ncoz speedup 0\ncoz start\n"
                 "watch finished if finished % 150 == 0\ncommands\nshell sleep 1\ncontinue\nend\n"
                 "run\ncoz stop", build("serial.c"), 600)
        self.assertTrue(self.experiments())
        self.assertLess(max(int(record["duration"]) for record in self.experiments()), 10**9)
        totals = [record for record in records(self.profile) if "idle-share" in record]
        began = next(record for record in records(self.profile) if record["type"] == "startup")
        wall = self.profile.stat().st_mtime_ns - int(began["time"])
        self.assertLess(int(totals[-1]["time"]), wall - 3 * 10**9)

    def test_points_lines_and_speedup_change_at_a_stop(self):
        light = line_of("serial.c", "light")
        self.gdb("coz progress finish_round\ncoz start\nbreak main\nrun\n"
                 "watch finished if finished == 100\ncontinue\ndelete $bpnum\n"
                 f"coz delete 1\ncoz progress heavy_step\ncoz line {light}\ncoz speedup 40\n"
                 "continue\ncoz stop", build("serial.c"), 1100)
        self.assertEqual(self.visits(), {"finish_round": 100, "heavy_step": 1000})
        self.assertEqual(self.experiments()[-1]["selected"].rsplit("/")[-1], light)
        self.assertIn("0.40", {record["speedup"] for record in self.experiments()})

    def test_a_second_run_adds_up_and_results_outlive_a_crash(self):
        out = self.gdb("coz progress finish_round\ncoz start\nrun\nbreak printf\nrun\n"
                       "signal SIGSEGV\ncoz report", build("serial.c"), 100)
        self.assertSays(out, "terminated with signal SIGSEGV", "200 visits")

    def test_coz_start_outlasts_delete_and_a_new_preload(self):
        out = self.gdb("coz start\ndelete\nset environment LD_PRELOAD=libm.so.6\n"
                       "coz progress finish_round\nrun\ncoz stop\nshow environment LD_PRELOAD\n"
                       "show user hook-run", build("serial.c"), 100)
        self.assertSays(out, "100 visits", "LD_PRELOAD = libm.so.6")
        self.assertNotIn("coz-event", out)

    def test_a_main_thread_that_has_left(self):
        out = self.gdb("shell mkfifo input\nset args leaves <>input\ncoz progress finish_request\n"
                       "coz run 300ms\ncoz run 300ms\nkill", build("awkward.c"))
        self.assertSays(out, "in 2 runs")

    def test_save_and_source(self):
        where = line_of("serial.c", "finish")
        show = "echo STATE\\n\ncoz info"
        first = self.gdb(f"coz progress -name 'my rounds' {where} if round < 5\nbreak heavy_step\n"
                         f"coz begin\ncoz end finish_round\ncoz function heavy_step\n"
                         f"coz speedup 30\ncoz scope source %serial%\n"
                         f"coz set load echo 'a  b' | cat\ncoz save my points\n{show}",
                         build("serial.c"))
        second = self.gdb(f"source my points\n{show}", build("serial.c"))
        self.assertEqual(*(re.sub(r"(?m)^\d+ *", "", out.split("STATE")[1])
                           for out in (first, second)))
        self.assertSays(self.gdb("coz save script.gdb", status=1), "stays as it is")
        self.assertSays(self.gdb("coz speedup 30\ncoz save /dev/stdout"), "fixed-speedup 30")

    def test_mistakes(self):
        self.assertSays(self.gdb("coz stop", status=1), "profiling is not on")
        self.assertSays(self.gdb("coz threads", status=1), "not running")
        out = self.gdb("start\ngcore core\nkill\ncore-file core\ncoz run", build("serial.c"),
                       status=1)
        self.assertSays(out, "a core file cannot run")


class Manners:
    def test_nothing_changes_for_a_user_who_does_not_profile(self):
        script = ("break finish_round\nrun\nbt\nshow environment LD_PRELOAD\ninfo signals SIGURG\n"
                  "info breakpoints\nshow exec-wrapper\ndelete\ncontinue")
        ours = self.gdb(script, build("serial.c"), 5)
        plain = self.execute(self.debugger, "-nx", "-q", "-batch", "-x", "script.gdb", "--args",
                             build("serial.c"), 5, stderr=subprocess.STDOUT,
                             env=self.gdb_environment).stdout
        self.assertEqual(*(re.sub(r"process \d+", "", out) for out in (ours, plain)))

    def test_the_users_wrapper_environment_hooks_and_frame(self):
        out = self.gdb("set exec-wrapper env WRAPPED=yes\nset environment LD_PRELOAD=libm.so.6\n"
                       "define hook-stop\nif 1\necho THEIR HOOK\\n\nend\nend\n"
                       "echo BEFORE\\n\nshow user hook-stop\necho END\\n\n"
                       "coz progress finish_round\ntbreak heavy_step\ncoz run\n"
                       "echo BEFORE\\n\nshow user hook-stop\necho END\\n\n"
                       'print (char *)getenv("WRAPPED")\ninfo sharedlibrary libm\n'
                       "up\ncoz info\ncoz report\ncoz threads\ncoz speedup 5\nframe\n"
                       "show environment LD_PRELOAD", build("serial.c"), FOREVER)
        before, after = re.findall(r"(?s)BEFORE(.*?)END", out)
        self.assertEqual(before, after)
        self.assertEqual(len(re.findall(r"^THEIR HOOK", out, re.M)), 2)
        self.assertEqual(len(re.findall(r"^#1 .* main ", out, re.M)), 2)
        self.assertSays(out, '"yes"', "libm.so.6 ", "LD_PRELOAD = libm.so.6")

    def test_signal_handling_is_never_overridden(self):
        out = self.gdb("handle SIGURG stop\ncoz progress main\ncoz run", build("serial.c"),
                       status=1)
        self.assertSays(out, "handle SIGURG nostop noprint pass")

    def test_the_programs_own_jit_registrations(self):
        out = self.gdb("coz progress finish_round\ncoz run 500ms\ncoz info\n"
                       "info address library_work", build("jit.c"), build("library.c", "-c"))
        self.assertRegex(out, r'Symbol "library_work" is')

    def test_the_users_jit_reader(self):
        reader = build("reader.c", "-shared", "-fPIC")
        out = self.batch("-ex", f"jit-reader-load {reader}", "-ex", "coz info", "-ex",
                         "jit-reader-unload", "-ex", "coz info")
        self.assertRegex(out,
                         r"(?s)already loaded.*jit-reader-unload.*THEIRS UNLOADED.*Not profiling")

    def test_following_a_child(self):
        out = self.gdb("set follow-fork-mode child\ncoz progress finish_round\ncoz run 500ms\n"
                       "coz run 500ms\nbt\ncoz threads", build("forks.c"))
        self.assertSays(out, "in 2 runs", "main ()", "SAMPLES")
        self.assertNotIn("not profiled", out)

    def in_non_stop_mode(self, script):
        return self.gdb("set non-stop on\nset args bear < input\nshell mkfifo input\n"
                        "shell sleep 100 >input 2>&1 &\ncoz progress finish_request\n"
                        f"{script}\ninfo threads\nkill", build("pair.c"))

    def test_non_stop(self):
        out = self.in_non_stop_mode(f"coz run 1s\ncoz progress {line_of('pair.c', 'ask')}\n"
                                    "coz run 1s\ncoz info\ncoz delete")
        self.assertSays(out, "in 2 runs", "(running)")
        self.assertNotIn("SIG", out)
        self.assertTrue(all(self.visits().values()))

    def test_non_stop_when_another_thread_ends_the_run(self):
        out = self.in_non_stop_mode(f"break {line_of('pair.c', 'ask')}\ncoz run 20s")
        self.assertRegex(out, r'(?m)^\* 3 .*"client".* ask ')

    def test_rust(self):
        self.require(shutil.which("rustc"), "rustc")
        out = self.gdb("coz progress rounds::shop::Till::ring\ncoz start\nbreak rounds::main\nrun\n"
                       f"coz progress {line_of('rounds.rs', 'rings')}\ncoz run 10ms\ncoz threads\n"
                       "coz run", build("rounds.rs"))
        self.assertEqual(len(self.visits()), 2)
        self.assertTrue(all(0 < visits <= 3000 for visits in self.visits().values()))
        self.assertNotIn("language", out)

    def test_garbage_in_the_segment(self):
        out = self.gdb("coz progress finish_round\ncoz run 1s\ncoz info\ncoz threads\n"
                       "coz run 300ms\ncoz delete\necho STILL HERE",
                       build("scribble.c"), status=None)
        self.assertRegex(out, "STILL HERE|\ncoz: ")
        self.assertNotIn("does not answer", out)


class FrontEnds:
    def test_mi(self):
        gdb = self.start(*self.gdb_command, "-i=mi", "--args", build("serial.c"), FOREVER,
                         env=self.gdb_environment, stderr=subprocess.STDOUT)
        lines = []

        def ask(command):
            gdb.stdin.write(f"7{command}\n8-gdb-show confirm\n")
            gdb.stdin.flush()
            start = len(lines)
            while not lines[start:] or not lines[-1].startswith("8^"):
                self.assertTrue(line := gdb.stdout.readline(), "".join(lines))
                lines.append(line)
            return "".join(lines[start:])

        ask("-break-insert finish_round")
        self.assertIn("7^done", ask('-interpreter-exec console "coz progress"'))
        self.assertIn("7^error", ask('-interpreter-exec console "coz speedup 200"'))
        self.assertRegex(ask('-interpreter-exec console "coz run 1s"'),
                         r'(?s)\*stopped.*~".*Throughput at finish_round')
        self.assertRegex(ask('-interpreter-exec console "coz threads"'), r'~".*SAMPLES')
        self.assertIn('func="main"', ask("-stack-list-frames"))
        self.assertEqual([line for line in lines if not re.match(r"\d*[~&=*^]|\(gdb\)", line)], [])

    def open_gdb(self, *arguments):
        self.open_terminal(*self.gdb_command, *arguments, env=self.gdb_environment)
        self.see(r"\(gdb\)")

    def test_a_terminal_shows_the_leader_and_ctrl_c_reports(self):
        self.open_gdb("--args", build("serial.c"), FOREVER)
        self.type("coz progress finish_round", "Enter", "coz run", "Enter")
        self.see(r"coz: \d+ s, .* best so far serial.c:\d+")
        self.type("C-c")
        self.see(r"(?s)Make serial.c:\d+ 50% faster.*\(gdb\)")
        self.type("coz start", "Enter", "continue", "Enter")
        self.see("Continuing")
        count = len(self.experiments())
        wait_until(lambda: len(self.experiments()) > count, "another experiment")
        self.type("C-c")
        self.see(r"(?s)Continuing.*SIGINT.*\(gdb\)")
        self.type("coz stop", "Enter")
        self.see("in 2 runs")

    def test_the_tui(self):
        if self.execute(self.debugger, "-nx", "-batch", "-ex", "help tui", status=None).returncode:
            self.skipTest("this GDB has no TUI")
        self.open_gdb("-tui", "--args", build("serial.c"), FOREVER)
        # A busy machine adds notes to the report, which must all fit.
        self.type("winheight src 4", "Enter", "coz progress finish_round", "Enter", "coz run 2s",
                  "Enter")
        self.see(r"(?s)Intervals are 95%.*\(gdb\)")
        self.assertRegex(self.screen, r"(?m)^  (serial.c:\d+ +)?heavy_step( < main)? +\d")
        self.assertNotRegex(self.screen, r"coz: \d+ s|\^\[")


for_each_gdb(Stops, globals())
for_each_gdb(Manners, globals())
for_each_gdb(FrontEnds, globals())
