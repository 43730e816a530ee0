"""GDB as distributions and processors make it, and runs in it that something cuts short."""
import contextlib
import os
import re
import shutil
import signal
from pathlib import Path

from harness import COZ, GDBS, PATIENCE, GdbCase, build, copy_libraries, for_each_gdb, wait_until

FOREVER = 10**9
# Messages of GDB's that the plug-in reads.
MESSAGES = [r"\nThread %s (%s):\n", r"Scope: %s\n",
            r"Controlling the inferior in non-stop mode is %s.\n", r"No symbol table is loaded."]


def signalling_files(pid):
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            info = Path(f"/proc/{pid}/fdinfo/{link.name}").read_text()
            if int(re.search(r"flags:\s+(\d+)", info)[1], 8) & os.O_ASYNC:
                yield os.readlink(link)


def controller_in(folder):
    """It leaves GDB's family, but is the one process that has the test's profile open."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if any(file.readlink() == folder / "profile.coz" for file in process.glob("fd/*")):
                return int(process.name)
    raise AssertionError("no controller")


class Setups(GdbCase):
    debugger = GDBS["Debian"]

    def attach_and_count(self, *commands, status=0, env=None):
        program = self.start(build("pair.c"), "bear EINTR")
        program.stdout.readline()
        out = self.gdb("\n".join([f"attach {program.pid}", *commands, "coz run 300ms", "detach"]),
                       status=status, env=env)
        self.assertEqual((program.communicate("", timeout=PATIENCE)[1], program.returncode),
                         ("", 0))
        self.assertTrue(status or sum(self.visits().values()) > 0)
        return out

    def test_a_translated_gdb(self):
        self.require(shutil.which("msgfmt"), "gettext")
        (self.folder / "locale/es/LC_MESSAGES").mkdir(parents=True)
        self.execute("msgfmt", "-o", "locale/es/LC_MESSAGES/gdb.mo", "-", input="".join(
            f'msgid "{text}"\nmsgstr "{text.replace("e", "3")}"\n' for text in MESSAGES))
        self.execute("localedef", "-f", "UTF-8", "-i", "C", "locale/es", status=None)
        inside = ["unshare", "--mount", "sh", "-c",
                  'mount --bind locale /usr/share/locale && exec "$@"', "sh"]
        if self.execute(*inside, "true", status=None).returncode:
            self.skipTest("needs the right to make namespaces")
        self.gdb_command[:0] = inside
        out = self.attach_and_count("break main", "coz progress finish_request if served > 0",
                                    "show non-stop",
                                    env={"LOCPATH": str(self.folder / "locale"), "LC_ALL": "es"})
        self.assertIn("Controlling th3 inf3rior", out)

    def test_a_gdb_with_file_capabilities(self):
        coz, gdb = self.readable_copy(), shutil.copy(self.debugger, self.folder)
        setcap = self.require(shutil.which("setcap", path="/usr/sbin:/sbin"), "setcap")
        if self.execute(setcap, "cap_sys_ptrace=eip", gdb, status=None).returncode:
            self.skipTest("needs root, to give capabilities")
        done = self.execute(coz, "gdb", "-nx", "-batch", "-ex", "coz progress finish_round", "-ex",
                            "coz run", "--args", build("serial.c"), 100, user=65534,
                            env={"COZ_GDB": gdb, "HOME": str(self.folder)})
        self.assertNotRegex(done.stderr, "fd/.*Permission denied")
        self.assertEqual(self.visits(), {"finish_round": 100})

    def test_a_gdb_that_cannot_write_vector_registers(self):
        mock = {"LD_PRELOAD": str(build("short_xsave.c", "-shared", "-fPIC"))}
        self.attach_and_count("coz progress finish_request", env=mock)
        self.assertSays(self.attach_and_count("break main", "coz progress finish_request",
                                              status=1, env=mock), "AMX", "coz attach")

    def test_a_failed_command_prints_its_error_alone(self):
        out = self.gdb("coz speedup 400\necho went on", status=1)
        self.assertIn("400", out)
        self.assertNotRegex(out, "Undefined command|Python|Traceback|went on")

    def test_the_user_answers_gdbs_question_about_debuginfod(self):
        self.open_terminal(COZ, "gdb", "-nx", "-q", "--args", build("serial.c"), 100,
                           env={"DEBUGINFOD_URLS": f"file://{self.folder}",
                                "DEBUGINFOD_CACHE_PATH": str(self.folder / "cache")})
        self.see(r"\(gdb\)")
        self.type("coz progress finish_round", "Enter")
        self.see("counts")
        self.type("coz run", "Enter")
        self.see(r"Enable debuginfod for this session\? \(y or \[n\]\)\s*$")
        self.type("y", "Enter")
        self.see(r"(?s)100 visits.*\(gdb\)")
        self.type("show debuginfod enabled", "Enter")
        self.see('set to "on"')

    def test_ctrl_c_in_coz_prof_keeps_the_table(self):
        self.open_terminal(COZ, "gdb", "-nx", "-q")
        self.see(r"\(gdb\)")
        self.type(f"coz prof {build('serial.c')} {FOREVER}", "Enter")
        wait_until(lambda: self.profile.exists() and "light_step" in self.profile.read_text(),
                   "samples")
        self.type("C-c")
        self.see(r"(?s)heavy_step.*light_step")


class Interruptions:
    def test_a_point_that_became_a_breakpoint_again(self):
        out = self.gdb("break finish_round\ncoz progress\ncoz progress heavy_step\ncoz run 500ms\n"
                       "coz delete 1\necho LATER\\n\ncoz run 9s", build("serial.c"), FOREVER)
        later = out.partition("LATER")[2]
        self.assertSays(later, "The run ended at breakpoint 1")
        self.assertNotRegex(later, "Throughput at|--load")

    def test_a_breakpoint_with_a_condition_is_warned_of(self):
        out = self.gdb("coz progress finish_round\nbreak heavy_step if finished < 0\ncoz start\n"
                       "run\ncoz stop", build("serial.c"), 500)
        self.assertSays(out, "at each pass of breakpoint 2")
        self.assertIn("slow-breakpoint", self.warnings())
        self.profile.unlink()
        self.gdb("coz progress finish_round\ncoz start\ntbreak main\nrun\n"
                 "break heavy_step if finished < 0\ncontinue\ncoz stop", build("serial.c"), 100)
        self.assertIn("slow-breakpoint", self.warnings())

    def test_symbols_of_libraries_that_load_in_a_run_are_there_after_it(self):
        copy_libraries(self.folder, 3)
        out = self.gdb("coz progress small_work\ncoz run 300ms\ninfo sharedlibrary 3.so\n"
                       "show auto-solib-add", build("multitude.c"), 3, 0, FOREVER)
        self.assertRegex(out, r"(?s)Yes +\./3.so.*symbols is on")
        self.assertGreater(self.visits()["small_work"], 0)

    def test_a_run_ends_when_the_controller_is_killed(self):
        gdb = self.start(*self.gdb_command, "-batch", "-ex", "coz progress finish_round", "-ex",
                         "coz run 1h", "--args", build("serial.c"), FOREVER,
                         env=self.gdb_environment)
        wait_until(lambda: self.profile.exists() and self.experiments(), "an experiment")
        # On the socket that brings replies, a late signal for one would stop the program too.
        self.assertEqual([name[:4] for name in signalling_files(gdb.pid)], ["pipe"])
        os.kill(controller_in(self.folder), signal.SIGKILL)
        self.assertSays("".join(gdb.communicate(timeout=PATIENCE)), "controller has died")


for_each_gdb(Interruptions, globals())
