"""Profiling through gdbserver, whose mounts are its own."""
import re
import shutil
import subprocess
from pathlib import Path

from harness import BUILD, COZ, PATIENCE, build, for_each_gdb, free_port, line_of, wait_until
from processes import children, footprint

FOREVER = 10**9


class Remote:
    def serve(self, *arguments, mode=(), has_coz=True):
        """On the target the build and this folder are hidden, and coz lies under /mnt."""
        self.require(shutil.which("gdbserver"), "gdbserver")
        install = (f'mkdir -p /mnt/bin /mnt/lib/coz && cp "{COZ}" /mnt/bin && '
                   f'cp "{BUILD}/runtime/libcoz.so" /mnt/lib/coz && ') * has_coz
        inside = ["unshare", "--mount", "sh", "-c",
                  f'mount -t tmpfs none /mnt && {install} mount -t tmpfs none "{BUILD}" && '
                  f'mount -t tmpfs none "{self.folder}" && cd / && exec "$@"', "sh"]
        if self.execute(*inside, "true", status=None).returncode:
            self.skipTest("needs the right to make namespaces")
        address = f"127.0.0.1:{free_port()}"
        self.server = self.start(*inside, "gdbserver", *mode, address, *arguments,
                                 stderr=subprocess.STDOUT)
        while "Listening" not in self.server.stdout.readline():
            self.assertIsNone(self.server.poll())
        return f"coz set target-prefix /mnt\ntarget {'extended-' * bool(mode)}remote {address}\n"

    def test_target_remote_and_a_program_that_exits(self):
        program = build("serial.c")
        out = self.gdb(self.serve(program, 3000) + "break finish_round\ncoz progress\n"
                       "coz run 500ms\ncoz info\ncoz threads\ncoz run", program)
        self.assertSays(out, "patch, ", "SAMPLES", "exited normally", "in 2 runs")
        self.assertIn(self.visits()["finish_round"], range(2000, 3001))
        self.assertBest(line_of("serial.c", "heavy"))

    def test_extended_remote_starts_the_program_each_time(self):
        program = build("serial.c")
        self.gdb(self.serve(mode=["--multi"]) + f"set remote exec-file {program}\n"
                 "coz progress finish_round if round < 70\ncoz run\ncoz run\n"
                 "coz start\nrun\ncoz stop", program, 100)
        self.assertEqual(self.visits(), {"finish_round if round < 70": 210})

    def test_results_outlive_a_kill(self):
        program = build("serial.c")
        out = self.gdb(self.serve(mode=["--multi"]) + f"set remote exec-file {program}\n"
                       "coz progress finish_round\ncoz start\nbreak printf\nrun\nkill\ncoz report",
                       program, 100)
        self.assertSays(out, "100 visits")

    def test_attach_and_detach(self):
        program = build("pair.c", "-O0")
        connect = self.serve(mode=["--multi"])
        self.require_real_root()
        process = self.start("nsenter", "--mount", "-t", self.server.pid, program, "bear EINTR")
        process.stdout.readline()
        before = footprint(process.pid, program)
        attach = f"attach {process.pid}\n"
        out = self.gdb(connect + attach + "coz progress finish_request\n"
                       "coz run 1s\ncoz delete\ndetach\n" + attach + "coz progress finish_request\n"
                       "coz start\ndetach", program)
        self.assertRegex(out, r"finish_request: [1-9][\d,]* visits")
        self.assertEqual(footprint(process.pid, program), before)
        self.assertEqual(children(process.pid), [])
        self.assertEqual(process.communicate("", timeout=PATIENCE)[1], "")
        self.assertEqual(process.returncode, 0)

    def test_results_outlive_a_crash_that_ends_the_connection(self):
        program = build("hazards/dies.c")
        out = self.gdb(self.serve(program, 11) + "coz progress finish_round\ncoz start\n"
                       "continue\ncontinue\ncoz report", program)
        self.assertSays(out, "terminated with signal SIGSEGV", "400 visits")

    def test_an_exec_after_attaching(self):
        program = build("awkward.c")
        connect = self.serve(mode=["--multi"])
        self.require_real_root()
        process = self.start("nsenter", "--mount", "-t", self.server.pid, "sh", "-c",
                             'cd /mnt && exec "$0" exec', program)
        process.stdout.readline()
        tell = f"shell touch /proc/{process.pid}/cwd/exec\n"
        for rest in "", "coz run 300ms\n":
            self.gdb(connect + f"attach {process.pid}\ncoz progress finish_request\n"
                     f"coz run 100ms\n{tell}coz run 1s\n{rest}detach", program)
        self.assertEqual(process.communicate("", timeout=PATIENCE)[1], "")
        self.assertEqual(process.returncode, 0)

    def test_a_target_without_coz(self):
        program = build("serial.c")
        out = self.gdb(self.serve(program, 10, has_coz=False) + "coz progress finish_round\n"
                       "coz run", program, status=1)
        self.assertSays(out, "not installed on the target", "coz set target-prefix")

    def test_the_controller_ends_with_gdbserver(self):
        program = build("serial.c")
        out = self.gdb(self.serve(program, FOREVER) + "coz progress finish_round\ncoz run 200ms\n"
                       "print $_coz_outcome\nkill", program)
        stat = Path("/proc") / re.search(r"\$1 = (\d+)", out)[1] / "cmdline"

        def has_ended():
            try:
                return not stat.read_text()
            except OSError:
                return True

        wait_until(has_ended, "the controller to end")


for_each_gdb(Remote, globals())
