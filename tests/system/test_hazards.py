"""Programs that have broken other profilers: alone, under `coz run` and under GDB."""
import os
import shutil
import signal
from pathlib import Path

from harness import (COZ, GDBS, LIBRARIES, NEWER_GLIBC, ON_NEWER_GLIBC, SYSTEM_CALLS, Case, GdbCase,
                     build, line_of, records, wait_until)

JEMALLOC = f"/{LIBRARIES}/libjemalloc.so.2"


def hazard(name, *flags):
    return build(f"hazards/{name}", *flags)


class AnyProgram:
    """Those that can be linked in any way."""
    debugger = GDBS["Debian"]

    def assertProfiled(self, visits):
        self.assertEqual(self.visits()["finish_round"], visits)
        works = line_of("hazards/hazard.h", "works")
        self.assertTrue([record for record in records(self.profile) if record["type"] == "samples"
                         and record["location"].endswith(works) and int(record["count"])])

    def check(self, *program, env=None, status=0, ending="exited normally", warning=None,
              launcher=None):
        coz = launcher or COZ
        self.execute(*program, env=env, status=status if status < 128 else 128 - status)
        self.execute(coz, "run", "-p", "finish_round", "---", *program, env=env, status=status)
        self.assertProfiled(400)
        self.assertTrue(not warning or warning in self.warnings())
        self.profile.unlink()
        self.check_in_gdb(coz, program, env, ending)

    def check_in_gdb(self, coz, program, env, ending):
        self.gdb_command[0] = coz
        out = self.gdb("set print thread-events off\n"
                       "handle SIGSEGV SIGABRT SIG33 nostop noprint\n" +
                       "".join(f"set environment {name}={value}\n"
                               for name, value in (env or {}).items()) +
                       "coz progress finish_round\ncoz run", *program)
        self.assertIn(ending, out)
        self.assertProfiled(400)
        self.profile.unlink()

    def test_closes_every_descriptor(self):
        self.check(self.hazard("descriptors.c"))

    def test_5000_threads_and_1024_descriptors(self):
        self.check(self.hazard("crowd.c"))

    def test_threads_by_the_10000(self):
        self.check(self.hazard("turnover.c"))

    def test_small_and_odd_stacks(self):
        self.check(self.hazard("stacks.c", "-Wl,-z,now"))

    def test_exceptions(self):
        self.check(self.hazard("exceptions.cpp"))

    def test_its_own_handlers(self):
        self.check(self.hazard("handlers.c"))

    def test_its_own_sigurg_ends_waits(self):
        self.check(self.hazard("urgent.c"))

    def test_forks_at_awkward_moments(self):
        self.check(self.hazard("forking.c"))

    def test_locks_its_memory(self):
        program = self.hazard("locks_memory.c")
        if self.execute(program, status=None).returncode:
            self.skipTest("needs a higher `ulimit -l`")
        self.check(program)

    def test_a_seccomp_filter_of_its_own(self):
        for call in "rt_sigreturn", "getrusage":
            self.check(self.hazard("confines.c"), SYSTEM_CALLS[call], warning="seccomp")
        self.check(self.hazard("confines.c"), warning="seccomp")
        self.coz("run", "-p", "finish_round", "---", self.hazard("confines.c"),
                 SYSTEM_CALLS["reboot"])
        self.assertNotIn("seccomp", self.warnings())

    def test_sigwait_and_signalfd(self):
        self.check(self.hazard("sigwait.c"))

    def test_never_handles_eintr(self):
        self.check(self.hazard("eintr.c"))

    def test_every_kind_of_descendant(self):
        self.check(self.hazard("family.c"), launcher=self.readable_copy())

    def test_started_by_a_script(self):
        script = self.folder / "start"
        script.write_text(f"#!/bin/sh\ncd / && {self.hazard('wanders.c')} | cat\n")
        script.chmod(0o755)
        self.coz("run", "-p", "finish_round", "---", script)
        self.assertProfiled(400)

    def test_changes_folder_and_closes_its_output(self):
        self.check(self.hazard("wanders.c"))

    def test_ends_abruptly(self):
        self.check(self.hazard("dies.c"), status=42, ending="exited with code 052")
        for death in signal.SIGSEGV, signal.SIGABRT, signal.SIGKILL:
            self.check(self.hazard("dies.c"), int(death), status=128 + death,
                       ending=f"terminated with signal {death.name}")

    def check_mutexes(self, *program):
        self.coz("run", "-p", "finish_round", "--fixed-line", line_of("hazards/mutexes.c", "holds"),
                 "--fixed-speedup", 50, "---", *program)
        self.assertEqual(self.visits(), {"finish_round": 400})
        self.assertIn("0.50", [record["speedup"] for record in self.experiments()])

    def test_every_kind_of_mutex_excludes_and_wakes(self):
        self.check_mutexes(self.hazard("mutexes.c"))

    def test_timed_waits_on_each_clock(self):
        self.check(self.hazard("ticks.c"))

    def test_reads_the_mask_that_a_signal_interrupted(self):
        self.check(self.hazard("reads_masks.c"))

    def test_io_uring_waits_to_the_end(self):
        if self.execute(self.hazard("submits.c"), status=None).returncode == 77:
            self.skipTest("needs io_uring")
        self.check(self.hazard("submits.c"))

    def test_a_limit_on_the_address_space(self):
        self.coz("run", "-p", "finish_round", "---", "prlimit", "--as=320000000",
                 self.hazard("hoards.c"))
        self.assertProfiled(400)
        self.assertIn("limit-address-space", self.warnings())


class Programs(AnyProgram, GdbCase):
    hazard = staticmethod(hazard)

    def test_a_lock_in_an_ifunc_resolver(self):
        self.check(self.hazard("resolves.c", "-Wl,-z,now"))

    def test_two_copies_of_a_library(self):
        library = build("library.c", "-shared", "-fPIC")
        twin = shutil.copy(library, self.folder / "twin.so")
        for options in [], ["--count-by", "trap"]:
            self.coz("run", *options, "-p", "library_work", "---", self.hazard("copies.c"), library,
                     twin)
            self.assertEqual(self.visits(), {"library_work": 400})
            self.profile.unlink()
        self.coz("run", "-p", "library_work", "---", self.hazard("copies.c"), library, library)
        self.assertEqual(self.visits(), {"library_work": 200})
        self.assertIn("loaded-twice", self.warnings())

    def test_libraries_come_and_go(self):
        program = self.hazard("plugins.c", "-Wl,-rpath,$ORIGIN")
        shutil.copy(build("library.c", "-shared", "-fPIC"), program.with_name("plugin.so"))
        self.check(program)
        self.coz("run", "-p", "library_work", "-b", "%/plugin.so", "---", program)
        self.assertEqual(self.visits(), {"library_work": 40})

    def test_user_namespace_and_a_cleared_environment(self):
        self.check(self.hazard("isolates.c"), warning="environment-cleared")

    def test_jemalloc(self):
        self.require(JEMALLOC, "libjemalloc2")
        self.check(self.hazard("allocates.c"), "mallctl", env={"LD_PRELOAD": JEMALLOC})

    def test_address_sanitizer(self):
        self.check(self.hazard("allocates.c", "-fsanitize=address"),
                   env={"ASAN_OPTIONS": "detect_leaks=0"})

    def test_its_own_preload(self):
        self.check(self.hazard("allocates.c"), "library_work",
                   env={"LD_PRELOAD": str(build("library.c", "-shared", "-fPIC"))})

    def test_a_library_that_guards_forks(self):
        library = self.hazard("guards_forks.c", "-DLIBRARY", "-shared", "-fPIC")
        self.check(self.hazard("guards_forks.c", str(library)))

    def test_a_library_with_mutexes_of_its_own(self):
        library = self.hazard("mutexes.c", "-DLIBRARY", "-shared", "-fPIC")
        self.check_mutexes(self.hazard("mutexes.c", str(library)), 1)

    def test_waking_a_waiter_is_a_handoff_though_it_never_gets_the_mutex(self):
        self.coz("run", "-p", "finish_round", "--fixed-line", line_of("hazards/barges.c", "holds"),
                 "--fixed-speedup", 0, "---", self.hazard("barges.c"))
        visits, handoffs = (max(int(record.get(field, 0)) for record in records(self.profile))
                            for field in ("delta", "hand-offs"))
        self.assertGreater(handoffs, visits / 2)

    def test_first_versions_of_functions(self):
        self.check(self.hazard("first_versions.c"))

    def test_no_trap_where_libc_blocks_signals(self):
        self.coz("run", "--count-by", "trap", "-p", "execve", "---", self.hazard("hoards.c"))

    def test_threads_out_of_reach_are_reported(self):
        self.coz("run", "-p", "finish_round", "---", self.hazard("hides.c"))
        self.assertIn("no-samples", self.warnings())


class ProgramsOnNewerGlibc(Programs):
    def setUp(self):
        super().setUp()
        self.require(NEWER_GLIBC, "a newer glibc")

    @staticmethod
    def hazard(name, *flags):
        return hazard(name, *flags, *ON_NEWER_GLIBC)

    def check_in_gdb(self, *_):
        """The runtime does the same there, and it would double the time."""


class Survival(GdbCase):
    debugger = GDBS["Debian"]

    def outlive(self, killed, wait_for):
        wait_until(lambda: self.profile.exists() and "speedup=1.00" in self.profile.read_text(),
                   "an experiment with pauses")
        pid = int((self.folder / "pid").read_text())
        self.addCleanup(lambda: (self.folder / "enough").touch())
        killed.kill()
        killed.wait()
        if wait_for:
            wait_until(lambda: not Path(f"/proc/{pid}/timers").read_text(), "sampling to stop")
        (self.folder / "enough").touch()
        wait_until((self.folder / "done").exists, "the program to finish")
        self.assertTrue(self.report()["experiments"])

    def test_a_killed_controller(self):
        self.outlive(self.start(COZ, "run", "-p", "finish_round", "--fixed-speedup", 100, "---",
                                hazard("outlives.c")), Path("/proc/self/timers").exists())

    def test_a_killed_gdb(self):
        program = self.start(hazard("outlives.c"))
        wait_until((self.folder / "pid").exists, "the program")
        self.outlive(self.start(*self.gdb_command, "-batch", "-p", program.pid, "-ex",
                                "coz progress finish_round", "-ex", "coz speedup 100", "-ex",
                                "coz run", env=self.gdb_environment),
                     Path("/proc/self/timers").exists())


class Terminal(Case):
    def open_shell(self, *arguments):
        self.open_terminal("bash", "--norc", "--noprofile", env={"HISTFILE": os.devnull})
        self.type(f"{COZ} run -p finish_round --- {hazard('terminal.c')} {' '.join(arguments)}",
                  "Enter")
        self.see("READY")

    def test_reading_ctrl_z_and_ctrl_c(self):
        self.open_shell()
        self.type("one", "Enter")
        self.see("GOT one")
        self.type("C-z")
        self.see("Stopped")
        self.type("fg; echo STATUS $?", "Enter")
        self.see(r"STATUS \$\?\n.*coz run")
        self.type("two", "Enter")
        self.see("GOT two")
        self.type("C-c")
        self.see(r"(?s)INTERRUPTED.*800 visits.*STATUS 2")

    def test_a_program_that_ignores_ctrl_z_keeps_the_terminal(self):
        self.open_shell("ignore")
        self.type("C-z", "one", "Enter")
        self.see("GOT one")
        self.assertNotIn("Stopped", self.screen)
