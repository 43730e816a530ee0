"""Among shells, pipes and signals, coz acts as other commands do."""
import fcntl
import os
import pty
import shutil
import signal
import termios
from collections import Counter
from pathlib import Path

from harness import COZ, PATIENCE, TESTS, Case, build, in_gdb, wait_until
from processes import children

TRACK = "track -c task-clock"


class Kernel(Case):
    def test_the_controller_repeats_no_call_in_vain_that_starts_an_rcu_grace_period(self):
        strace = self.require(shutil.which("strace"), "strace")
        self.execute(strace, "-o", "calls", "--failed-only", "--trace=accept4,%file",
                     "--signal=none", COZ, "run", "-p", "finish_round", "--duration", 3, "---",
                     build("serial.c"), 10**9)
        calls = Counter((self.folder / "calls").read_text().splitlines())
        self.assertTrue(self.experiments())
        self.assertEqual([call for call, count in calls.items() if count > 8], [])


class Neighbours(Case):
    def shell(self, script, **options):
        return self.execute("bash", "-c", script, COZ, **options)

    def test_a_filter_on_our_output_is_not_waited_for(self):
        for command in "run --end-to-end ---", "prof", f"{TRACK} -f":
            self.assertIn("ended", self.shell(f"$0 {command} true 2> >(cat); echo ended").stdout)

    def test_a_filter_outlives_the_duration_and_gets_the_report(self):
        self.assertIn("Throughput at finish_round", self.shell(
            f"$0 run -p finish_round --duration 300ms --- {build('serial.c')} 999999 2> >(cat)"
        ).stdout)

    def test_a_job_of_the_shell_is_not_ended(self):
        self.assertIn("lived", self.shell(
            "(while [ -e /proc/$$/exe ]; do sleep .05; done; echo lived) &"
            "exec $0 run -q -p malloc --duration 200ms --- sleep 99").stdout)


class Outputs(Case):
    def test_json_that_is_no_profile_is_left_alone(self):
        for text in '{"name":"x"}\n', '{\n  "type": "module"\n}\n', "experiments, and notes\n", \
                '{"type":"runtime","experiments":1}\n':
            (self.folder / "package.json").write_text(text)
            self.coz("run", "-o", "package.json", "-p", "main", "---", build("serial.c"), 1,
                     status=125)
            self.coz("plot", "-j", "package.json", TESTS / "released/version-1.coz", status=1)
            self.assertEqual((self.folder / "package.json").read_text(), text)

    def test_a_dash_is_no_file_name(self):
        self.assertIn("startup\t", self.coz("run", "--end-to-end", "-o", "-", "true").stdout)
        self.assertSays(self.coz("prof", "-o", "-", "true", status=2).stderr, "standard output")
        self.assertIn("coz output FILE", self.execute(*in_gdb("coz output -"), status=1).stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_fifo_gets_the_profile(self):
        os.mkfifo(self.folder / "fifo")
        reader = self.start("cat", "fifo")
        self.coz("prof", "-o", "fifo", build("serial.c"), 100)
        self.profile.write_text(reader.communicate(timeout=PATIENCE)[0])
        self.assertIn("heavy_step", self.coz("annotate").stdout)


class Signals(Case):
    def test_a_signal_to_the_group_arrives_once(self):
        for command in ["run", "-q", "--end-to-end"], ["prof"], [*TRACK.split(), "-o", "rows"]:
            for send in os.killpg, os.kill:
                coz = self.start(COZ, *command, build("counts_signals.c"))
                self.assertEqual(coz.stdout.readline(), "ready\n")
                send(coz.pid, signal.SIGTERM)
                self.assertEqual(coz.stdout.readline(), "1\n", command)

    def test_signals_up_to_the_last_moment_leave_the_status_alone(self):
        for command in 5 * (["run", "-q", "--end-to-end"], ["prof"],
                            [*TRACK.split(), "-o", "rows"]):
            coz = self.start(COZ, *command, "sh", "-c", "exit 7")
            while coz.poll() is None:
                coz.send_signal(signal.SIGCHLD)
            coz.communicate()
            self.assertEqual(coz.returncode, 7, command)

    def test_sigterm_ends_the_wait_for_a_reader(self):
        os.mkfifo(self.folder / "fifo")
        for command in "prof", TRACK:
            coz = self.start(COZ, *command.split(), "-o", "fifo", "true")
            wait_until(lambda: ") S" in Path(f"/proc/{coz.pid}/stat").read_text(), "it to wait")
            coz.terminate()
            self.assertNotEqual(coz.wait(PATIENCE), 0)

    def test_ctrl_c_ends_a_loop_of_the_shell(self):
        for command in "run -q --end-to-end", "prof", TRACK:
            ours, theirs = pty.openpty()
            self.addCleanup(os.close, ours)
            shell = self.start("bash", "-c",
                               f"for i in 1 2; do $0 {command} {build('counts_signals.c')}; "
                               "echo next >>loops; done", COZ, stdin=theirs,
                               preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
            os.close(theirs)
            while shell.stdout.readline() not in ("ready\n", ""):
                pass
            os.write(ours, b"\3")
            shell.communicate(timeout=PATIENCE)
            self.assertFalse((self.folder / "loops").exists(), command)

    def test_a_hang_up_reaches_the_command_where_coz_leads_the_session(self):
        for command in "run -q --end-to-end", "prof", TRACK + " -o rows":
            ours, theirs = pty.openpty()
            coz = self.start(COZ, *command.split(), build("counts_signals.c"), stdin=theirs,
                             preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
            os.close(theirs)
            self.assertEqual(coz.stdout.readline(), "ready\n")
            os.close(ours)
            coz.communicate(timeout=PATIENCE)
            self.assertEqual(coz.returncode, 128 + signal.SIGHUP)

    def test_a_command_goes_on_if_coz_track_is_killed_at_its_start(self):
        for _ in range(10):
            coz = self.start(COZ, *TRACK.split(), "-o", "rows", "echo", "ran")
            held = False
            while not held and coz.poll() is None:
                held = any(self.is_stopped(child) for child in children(coz.pid))
            coz.kill()
            self.assertEqual(coz.communicate(timeout=PATIENCE)[0], "ran\n")

    @staticmethod
    def is_stopped(pid):
        try:
            return ") T" in Path(f"/proc/{pid}/stat").read_text()
        except OSError:
            return False
