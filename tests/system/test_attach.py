"""Attaching to a running process, from the shell and in GDB."""
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from harness import (COZ, NEWER_GLIBC, ON_NEWER_GLIBC, PATIENCE, Case, build, copy_libraries,
                     for_each_gdb, line_of, wait_until)
from processes import changed_code, children, descriptors, footprint, hooked_entries

LIBRARY = ("library.c", "-shared", "-fPIC")
STUCK = ("stuck.c", "-DLIBRARY", "-shared", "-fPIC")


class Attached:
    def start_program(self, program, *arguments, inside=()):
        self.program = program
        self.process = self.start(*inside, program, *arguments)
        self.assertEqual(self.process.stdout.readline(), "ready\n")
        self.pid = children(self.process.pid)[0] if inside else self.process.pid
        self.before = footprint(self.pid, program)
        self.descriptors = descriptors(self.pid)

    def start_in_container(self, *arguments):
        """Its mounts hide coz, and its process ids and network are its own."""
        hidden = COZ.parent.parent
        inside = ["unshare", "--mount", "--pid", "--net", "--fork", "--mount-proc", "sh", "-c",
                  f'mount -t tmpfs none "{hidden}" && exec "$@"', "sh"]
        if self.execute(*inside, "true", status=None).returncode:
            self.skipTest("needs the right to make namespaces")
        self.require_real_root()
        self.start_program(build("pair.c"), *arguments, inside=inside)

    def assertAsItWas(self):
        if self.process.poll() is not None:
            self.fail(f"it ended with {self.process.returncode}: {self.process.stderr.read()}")
        self.assertEqual(footprint(self.pid, self.program), self.before)

    def assertEndsWell(self):
        self.assertEqual(descriptors(self.pid), self.descriptors)
        self.assertEqual(self.process.communicate("", timeout=PATIENCE)[1], "")
        self.assertEqual(self.process.returncode, 0)

    def assertRanksTheWorker(self):
        self.assertBest(line_of("pair.c", "serve"))


class FromTheShell(Attached, Case):
    def attach(self, *options, **more):
        return self.coz("attach", *options, self.pid, **more)

    def test_profiles_and_leaves_it_as_it_was_again_and_again(self):
        for flags in [], ["-O0", "-no-pie", "-fno-pie"], ["-fno-plt", "-Wl,-z,now,-z,relro"]:
            self.start_program(build("pair.c", *flags))
            for duration in "1500ms", "100ms", "100ms":
                self.attach("-p", "finish_request", "--duration", duration)
                self.assertAsItWas()
            self.assertRanksTheWorker()
            self.assertEndsWell()

    def test_threads_that_only_allocate_and_load(self):
        self.start_program(build("churn.c"), build(*LIBRARY))
        for duration in *["100ms"] * 4, "5s":
            self.attach("-p", "finish_round", "--duration", duration)
            self.assertAsItWas()
        self.assertGreater(self.visits()["finish_round"], 0)

    def test_a_small_coroutine_stack_and_a_transfer_under_way(self):
        for kind in "coroutine", "transfer", "writer":
            self.start_program(build("fragile.c", "-Wl,-z,now"), kind)
            self.attach("-p", "finish_request", "--duration", "300ms")
            self.assertGreater(self.visits()["finish_request"], 0)
            self.assertAsItWas()
            self.assertEndsWell()
            self.profile.unlink()

    def test_no_sample_is_left_for_the_programs_own_handler(self):
        for _ in range(3):
            self.start_program(build("never_urgent.c"))
            for duration in "50ms", "50ms", "50ms", "500ms":
                self.attach("-p", "finish_request", "--duration", duration)
            self.assertEndsWell()

    def test_a_thread_from_clone_is_left_alone_and_reported(self):
        self.start_program(build("fragile.c"), "clone")
        self.attach("-p", "finish_request", "--duration", "2s")
        self.assertIn("unsampled-threads", self.warnings())
        self.assertAsItWas()
        self.assertEndsWell()

    def test_1000_libraries_and_5000_threads(self):
        copy_libraries(self.folder, 1000)
        for libraries, threads in (1000, 0), (0, 5000):
            self.start_program(build("multitude.c"), libraries, threads)
            self.attach("-p", "finish_round", "--duration", "500ms")
            self.assertGreater(self.visits()["finish_round"], 0)
            self.assertAsItWas()
            self.assertEndsWell()
            self.profile.unlink()

    def test_a_newer_glibc_than_our_libthread_db(self):
        self.require(NEWER_GLIBC, "a newer glibc")
        self.start_program(build("hazards/ticks.c", *ON_NEWER_GLIBC), "until the input ends")
        self.attach("-p", "finish_round", "--duration", "1s")
        self.assertTrue(self.experiments())
        self.assertAsItWas()
        self.assertEndsWell()

    def test_the_process_loads_libraries_while_coz_is_stopped(self):
        self.start_program(sys.executable, "-uc", "print('ready'); input(); import _sqlite3, _ssl\n"
                           "print('loaded'); input()")
        coz = self.start(COZ, "attach", "-p", "malloc", self.pid)
        wait_until(lambda: self.profile.exists() and "runtime" in self.profile.read_text(), "a run")
        coz.send_signal(signal.SIGSTOP)
        self.assertEqual(self.process.communicate("\n\n", timeout=PATIENCE)[0], "loaded\n")

    def test_a_failed_dlopen_gives_its_own_reason(self):
        coz = self.readable_copy()
        self.execute("objcopy", "--remove-section=.dynamic", "runtime/libcoz.so")
        self.start_program(build("pair.c"))
        self.assertSays(self.execute(coz, "attach", self.pid, status=125).stderr,
                        "no dynamic section")
        self.assertEndsWell()

    def test_an_idle_process_is_not_woken(self):
        self.program = build("idle.c")
        self.process = self.start(self.program)
        self.pid = self.process.pid
        wait_until(lambda: "poll" in Path(f"/proc/{self.pid}/wchan").read_text() or
                   len(descriptors(self.pid)) > 4, "the program to wait")
        self.before = footprint(self.pid, self.program)
        self.assertSays(self.attach("-p", "handle_request", "--duration", "600ms").stderr,
                        "never reached")
        self.assertAsItWas()

    def test_in_a_container(self):
        self.start_in_container()
        staged = set(Path("/tmp").glob("coz-????????????"))
        for duration in "1500ms", "100ms":
            self.attach("-p", "finish_request", "--duration", duration)
            self.assertAsItWas()
        self.assertRanksTheWorker()
        wait_until(lambda: set(Path("/tmp").glob("coz-????????????")) <= staged, "the copy to go")
        self.assertEndsWell()

    def begin_attach(self):
        self.start_program(build("pair.c", "-O0"))
        coz = self.start(COZ, "attach", "-p", "finish_request", self.pid)
        wait_until(lambda: self.profile.exists() and self.experiments(), "an experiment")
        self.assertTrue(changed_code(self.pid, self.program))
        self.assertTrue(hooked_entries(self.pid, self.program))
        return coz

    def test_ctrl_c_reports_and_a_second_attach_is_refused_meanwhile(self):
        coz = self.begin_attach()
        self.assertSays(self.attach("-p", "main", status=125).stderr, "already being profiled")
        coz.send_signal(signal.SIGINT)
        self.assertIn("Throughput at finish_request", coz.communicate(timeout=PATIENCE)[1])
        self.assertEqual(coz.returncode, 0)
        self.assertAsItWas()

    def test_it_releases_itself_if_coz_is_killed(self):
        self.begin_attach().kill()
        wait_until(lambda: footprint(self.pid, self.program) == self.before, "the release")
        self.assertEndsWell()

    def test_the_exit_of_the_process_ends_it(self):
        coz = self.begin_attach()
        self.assertEndsWell()
        self.assertIn("Throughput at finish_request", coz.communicate(timeout=PATIENCE)[1])

    def test_a_bad_location_leaves_it_as_it_was(self):
        self.start_program(build("pair.c"))
        self.assertSays(self.attach("-p", "finish_reqest", status=125).stderr, "finish_request?")
        self.assertAsItWas()

    def test_gives_up_when_the_loader_is_never_free(self):
        self.start_program(build("stuck.c"), build(*STUCK))
        self.assertSays(self.attach("-p", "main", status=125).stderr, "no safe moment")
        self.assertAsItWas()
        self.assertEndsWell()

    def test_refusals(self):
        self.start_program(build("pair.c"), "bear EINTR")
        thread = max(self.before["threads"], key=lambda tid: tid != str(self.pid))
        self.assertSays(self.coz("attach", thread, status=125).stderr, f"process is {self.pid}")
        self.assertSays(self.coz("attach", 2**22 + 1, status=125).stderr, "there is no process")
        self.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: ") T" in Path(f"/proc/{self.pid}/stat").read_text(), "the stop")
        self.assertSays(self.attach(status=125).stderr, "is stopped", "kill -CONT")
        self.process.send_signal(signal.SIGCONT)
        self.assertSays(self.coz("attach", status=125).stderr, "one process id")
        debugger = self.start("gdb", "-nx", "-q", "-p", self.pid, stderr=subprocess.STDOUT)
        wait_until(lambda: footprint(self.pid, self.program)["tracer"] != "0", "GDB")
        self.assertSays(self.attach(status=125).stderr, "cannot trace",
                        f"{debugger.pid} is tracing")

    def test_what_would_harm_it_or_cannot_work_is_refused(self):
        for way, says in ("seccomp", "COZ_DESPITE_SECCOMP"), ("descriptors", "prlimit --pid"):
            self.start_program(build("awkward.c"), way)
            self.assertSays(self.attach(status=125).stderr, says)
            self.assertEndsWell()
        self.start_program(build("awkward.c"), "seccomp")
        self.assertSays(self.attach(status=125, env={"COZ_DESPITE_SECCOMP": "1"}).stderr,
                        "ended while it loaded the runtime")
        self.pid = self.start(build("awkward.c"), "leaves").pid
        wait_until(lambda: ") Z" in Path(f"/proc/{self.pid}/stat").read_text(), "main to leave")
        self.assertSays(self.attach(status=125).stderr, "main thread", "has ended")

    def test_an_executable_that_was_deleted(self):
        self.start_program(shutil.copy(build("pair.c"), self.folder / "old"))
        os.unlink(self.program)
        self.attach("-p", "finish_request", "--duration", "1500ms")
        self.assertRanksTheWorker()
        self.assertEndsWell()

    def test_another_users_process_is_refused(self):
        if os.getuid():
            self.skipTest("needs root, to become another user")
        self.start_program(build("pair.c"))
        self.assertSays(self.execute(self.readable_copy(), "attach", self.pid, status=125,
                                     user=65534).stderr, "belongs to user 0", "as root")


class InGdb(Attached):
    def session(self, script, **options):
        return self.gdb(f"attach {self.pid}\n{script}", **options)

    def test_attach_profile_detach_and_again(self):
        self.start_program(build("pair.c"), "bear EINTR")
        check = f"shell grep -c memfd:coz /proc/{self.pid}/maps\n"
        out = self.session("break finish_request\ncoz progress\ncoz run 2s\ncoz threads\n" + check +
                           "detach\n" + check + f"attach {self.pid}\ncoz run 200ms\ndetach")
        self.assertEqual(re.findall(r"^\d+$", out, re.M), ["3", "0"], out)
        self.assertRegex(out, r"\n. \d +Thread 0x\w+ \(LWP \d+\) +worker +[1-9][\d,]* .*s .*s\n")
        self.assertRegex(out, r"\n. 1 +Thread 0x\w+ \(LWP \d+\) +pair +0 .*s\n")
        self.assertAsItWas()
        self.assertRanksTheWorker()
        self.assertEndsWell()

    def test_a_thread_from_clone_is_named_so(self):
        self.start_program(build("fragile.c"), "clone")
        out = self.session("coz progress finish_request\ncoz run 300ms\ncoz threads\ndetach",
                           status=None)
        self.assertRegex(out, r"LWP \d+ +fragile +left alone: made by clone")

    def test_the_process_outlives_a_gdb_that_dies_while_the_runtime_loads(self):
        for death in signal.SIGKILL, signal.SIGTERM, signal.SIGHUP:
            self.start_program(build("pair.c"), "bear EINTR")
            gdb = self.start(*self.gdb_command, "-batch", "-p", self.pid, "-ex",
                             "coz progress finish_request", "-ex", "coz run 1s",
                             env=self.gdb_environment)
            while gdb.poll() is None and "libcoz" not in Path(f"/proc/{self.pid}/maps").read_text():
                pass
            gdb.send_signal(death)
            gdb.communicate(timeout=PATIENCE)
            wait_until(lambda: footprint(self.pid, self.program) == self.before, "the release")
            self.assertEndsWell()

    def test_quit_in_the_middle_of_coz_start(self):
        self.start_program(build("pair.c", "-O0"), "bear EINTR")
        self.session("coz progress finish_request\ncoz start\n"
                     f"tbreak {line_of('pair.c', 'ask')}\ncontinue\nquit")
        self.assertAsItWas()
        self.assertEndsWell()

    def test_the_end_of_a_batch_runs_no_hook_and_still_releases(self):
        self.start_program(build("pair.c", "-O0"), "bear EINTR")
        self.session("coz progress finish_request\ncoz run 200ms")
        wait_until(lambda: footprint(self.pid, self.program) == self.before, "the release")
        self.assertEndsWell()

    def test_threads_that_only_allocate_and_load(self):
        self.start_program(build("churn.c"), build(*LIBRARY))
        # The loader's lock is unfair, so on a busy machine coz may rightly say "Try again".
        for _ in range(10):
            out = self.session("coz progress finish_round\ncoz run 200ms\ndetach\n"
                               f"attach {self.pid}\ncoz run 200ms\ndetach", status=None)
            wait_until(lambda: footprint(self.pid, self.program) == self.before, "the release")
            if "no safe moment" not in out:
                break
        self.assertEqual(self.gdb_status, 0, out)
        self.assertGreater(self.visits()["finish_round"], 0)

    def test_in_a_container(self):
        self.start_in_container("bear EINTR")
        self.session("coz progress finish_request\ncoz run 1500ms\ndetach")
        self.assertAsItWas()
        self.assertRanksTheWorker()
        self.assertEndsWell()

    def test_gives_up_when_the_loader_is_never_free(self):
        # GDB's interrupt goes to the main thread, which may or may not be the one in the call.
        for holder in [], ["main"]:
            self.start_program(build("stuck.c"), build(*STUCK), *holder)
            self.assertSays(self.session("coz progress main\ncoz run", status=1), "no safe moment")
            self.assertAsItWas()
            self.assertEndsWell()

    def test_the_time_that_gdb_itself_takes_is_no_reason_to_give_up(self):
        self.start_program(build("pair.c"), "bear EINTR")
        out = self.session("set var $_coz_probed = $has_slept = 0\ndefine hook-printf\n"
                           "if $_coz_probed && !$has_slept++\nshell sleep 4.5\nend\nend\n"
                           "coz progress finish_request\ncoz start\nprint !$has_slept\ndetach")
        self.assertIn("$1 = 0", out)
        self.assertAsItWas()
        self.assertEndsWell()

    def test_other_threads_get_signals_and_pass_watchpoints_meanwhile(self):
        self.start_program(build("awkward.c"), "signals")
        out = self.session("watch beats\nignore 1 3\nawatch beats\n"
                           "coz progress finish_request\ncoz start\n"
                           "info signals SIGUSR2\ninfo watchpoints\nthread apply all bt\n"
                           "delete 1 2\ndetach")
        self.assertRegex(out, r"(?s)SIGUSR2\s+Yes\s+Yes\s+Yes.*ignore next 3 hits")
        self.assertNotIn("called from gdb", out)
        self.assertAsItWas()
        self.assertEndsWell()

    def test_a_thread_that_blocks_faults_or_changes_stacks_while_the_runtime_loads(self):
        for way in "blocks", "moves":
            self.start_program(build("awkward.c"), way)
            self.session("coz progress finish_request\ncoz start\ndetach")
            self.assertAsItWas()

    def test_detach_while_a_thread_is_about_to_make_its_timer(self):
        self.start_program(build("awkward.c"), "plain")
        self.session("coz progress finish_request\ncoz start\nset var wants_thread = 1\n"
                     "tbreak sampler_start\ncontinue\ndetach")
        self.assertEqual(self.process.stdout.readline(), "begun\n")
        self.assertEqual(footprint(self.pid, self.program)["timers"], "")
        self.assertEndsWell()

    def test_settings_that_stand_in_the_way(self):
        self.start_program(build("pair.c"), "bear EINTR")
        for setting in "may-call-functions off", "scheduler-locking on":
            self.assertSays(self.session(f"set {setting}\ncoz progress main\ncoz run", status=1),
                            f"Type: set {setting.split()[0]}")
        self.batch("-ex", "set non-stop on", "-ex", f"attach {self.pid}", "-ex",
                   "coz progress finish_request", "-ex", "coz run 100ms", "-ex", "detach",
                   status=None)
        self.process.send_signal(signal.SIGCONT)  # GDB itself leaves it stopped after such a script
        wait_until(lambda: footprint(self.pid, self.program) == self.before, "the release")
        self.assertEndsWell()

    def test_coz_start_before_attach_says_what_to_do(self):
        self.start_program(build("pair.c"), "bear EINTR")
        self.assertSays(self.gdb(f"coz start\nattach {self.pid}\ndetach", self.program),
                        'Type "coz start" again')

    def test_a_program_that_a_plain_run_started(self):
        self.gdb("starti\n"
                 "coz progress finish_round\ncoz run", build("serial.c"), 100)
        self.assertEqual(self.visits(), {"finish_round": 100})


for_each_gdb(InGdb, globals())
