"""Machines that allow less, runs that give nothing, and `coz doctor`."""
import os
import re
import shutil
import stat
from pathlib import Path

from harness import COZ, PATIENCE, SYSTEM_CALLS, Case, build, line_of, records, wait_until

PERF_EVENT_OPEN, PTRACE, TIMER_CREATE = map(SYSTEM_CALLS.get,
                                            ["perf_event_open", "ptrace", "timer_create"])
FOREVER = 10**9


class Restrictions(Case):
    def profile_serial(self, *launcher, **options):
        done = self.execute(*launcher, "run", "-p", "finish_round", "--until-settled", "--duration",
                            20, "---", build("serial.c"), FOREVER, **options)
        self.assertBest(line_of("serial.c", "heavy"))
        return done

    def test_an_unprivileged_user(self):
        if os.getuid():
            self.profile_serial(COZ)
            return
        self.profile_serial(self.readable_copy(), user=65534, group=65534, extra_groups=[])
        self.assertEqual(self.profile.stat().st_uid, 65534)

    def test_timers_stand_in_where_perf_is_denied(self):
        done = self.profile_serial(build("sandbox.c"), PERF_EVENT_OPEN, COZ)
        self.assertSays(done.stderr, "Operation not permitted", "perf_event_paranoid is",
                        "CPU timers instead")
        self.assertEqual(records(self.profile)[0]["sampler"], "timer")

    def test_a_trap_stands_in_for_debug_registers(self):
        done = self.execute(build("sandbox.c"), PERF_EVENT_OPEN, COZ, "run", "-v", "--count-by",
                            "hardware", "-p", "finish_round", "---", build("serial.c"), 50)
        self.assertSays(done.stderr, "counted by trap", "50 visits")

    def test_perf_that_was_asked_for_is_an_error(self):
        self.assertSays(self.execute(build("sandbox.c"), PERF_EVENT_OPEN, COZ, "run", "--sampler",
                                     "perf", "true", status=125).stderr, "Without --sampler perf")

    def test_denied_ptrace(self):
        program = self.start(build("pair.c"))
        program.stdout.readline()
        self.assertSays(self.execute(build("sandbox.c"), PTRACE, COZ, "attach", program.pid,
                                     status=125).stderr, "cannot trace", "as root")

    def test_a_full_disk_keeps_the_program_and_the_report(self):
        inside = ["unshare", "--mount", "sh", "-c",
                  'mount -t tmpfs -o size=4k none disk && "$@" && cp disk/p profile.coz', "sh"]
        (self.folder / "disk").mkdir()
        if self.execute(*inside, "touch", "disk/p", status=None).returncode:
            self.skipTest("needs the right to make namespaces")
        done = self.execute(*inside, COZ, "run", "-o", "disk/p", "-p", "finish_round", "---",
                            build("serial.c"), 2500)
        self.assertEqual(done.stdout, "2500 rounds\n")
        self.assertSays(done.stderr, "No space left", "Throughput at finish_round: 2,500 visits")
        self.assertNotIn("skipped-lines", self.warnings())

    def test_stolen_time_is_recorded(self):
        inside = ["unshare", "--mount", "sh", "-c", 'mount --bind stat /proc/stat && "$@"', "sh"]
        (self.folder / "stat").write_text("cpu  10 10 10 10 10 10 10 10 10 10\n")
        (self.folder / "later").write_text("cpu  40010 10010 25010 77 77 10 10 25010 77 77\n")
        if self.execute(*inside, "true", status=None).returncode:
            self.skipTest("needs the right to make namespaces")
        self.execute(*inside, COZ, "run", "---", "cp", "later", "stat", status=None)
        self.assertEqual([record["stolen-share"] for record in records(self.profile)
                          if "stolen-share" in record][-1:], ["0.2500"])

    def test_two_runs_append_to_one_file(self):
        runs = [self.start(COZ, "run", "-q", "-p", "finish_round", "---", build("serial.c"), 1000)
                for _ in range(2)]
        for run in runs:
            run.communicate(timeout=PATIENCE)
        self.assertEqual(self.visits(), {"finish_round": 2000})
        self.assertEqual(len({record["run"] for record in self.experiments()}), 2)

    def test_the_segment_is_closed_to_other_users(self):
        coz = self.start(COZ, "run", "-p", "handle_request", "---", build("idle.c"))
        wait_until(self.profile.exists, "the run")
        # Its other descriptors come and go.
        files = [Path(line) for line in self.execute("find", f"/proc/{coz.pid}/fd", "-lname",
                                                     "*memfd:coz*", status=None).stdout.split()]
        self.assertEqual([stat.S_IMODE(path.stat().st_mode) for path in files], [0o600] * 2)

    def test_nothing_in_the_segment_crashes_the_controller(self):
        for seed in range(4):
            done = self.coz("run", "-p", "finish_round", "-o", seed, "---", build("scribble.c"),
                            seed)
            self.assertIn("Throughput at", done.stderr)
            self.report(seed)


class EmptyResults(Case):
    def why(self, code, *arguments, says):
        self.assertSays(self.coz("run", *arguments).stderr, *says)
        self.assertIn(code, self.warnings())

    def test_no_point(self):
        self.why("no-progress-point", build("serial.c"), 10, says=["-p FUNCTION"])

    def test_a_point_never_reached(self):
        self.why("point-not-reached", "-p", "never_called", build("serial.c"), 10, says=["--load"])

    def test_too_few_visits(self):
        self.why("too-few-visits", "-p", "main", "--duration", 1, build("serial.c"), FOREVER,
                 says=["only 1 visit", "passed more often"])

    def test_no_debug_info(self):
        self.why("no-debug-info", "-p", "finish_round", build("serial.c", "-g0"), 100, says=["-g"])

    def test_scopes_that_match_nothing(self):
        for option in "-b", "-s":
            self.why("empty-scope", option, "%nothing%", "-p", "finish_round", build("serial.c"),
                     100,
                     says=["%nothing% matches no", "wildcard"])

    def test_time_outside_the_scope(self):
        program = build("linked.c", str(build("library.c", "-shared", "-fPIC")))
        self.why("outside-scope", "-b", "MAIN", "-p", "library_work", program, 200,
                 says=["-b '%library'"])

    def test_too_short(self):
        self.why("run-too-short", "-p", "finish_round", build("serial.c"), 1,
                 says=["--end-to-end --repeat"])

    def test_limits_give_warnings(self):
        self.why("limit-depth", "-p", "finish_round", build("hazards/limits.c"),
                 says=["over 256 frames", "more than 1,024 points"])
        self.assertEqual(set(self.visits().values()), {1, 400})


class Remedies(Case):
    def said(self, *options):
        return self.coz("run", "-p", "finish_round", *options, "---", build("serial.c"),
                        1500).stderr

    def test_fixed_code_that_never_runs(self):
        said = self.said("--fixed-function", "never_called")
        while len(self.experiments()) < 2:
            said = self.said("--fixed-function", "never_called")
        self.assertSays(said, "No sample fell in never_called")

    def test_a_wait_that_outlasts_the_run(self):
        self.assertSays(self.said("--wait", "10m"), "--wait held experiments back")

    def test_every_binary_in_scope(self):
        self.assertNotIn("vdso", self.said("-b", "%"))


class Doctor(Case):
    def outcomes(self, *command, **options):
        self.said = self.execute(*command, **options).stdout
        return {name.strip(): outcome
                for outcome, name in re.findall(r"^(\w+) +(.{16})", self.said, re.M)}

    def test_a_sound_program(self):
        outcomes = self.outcomes(COZ, "doctor", build("serial.c"))
        self.assertEqual(len(outcomes), 9)
        for name in "runtime", "timer sampler", "GDB", "linkage", "debug info":
            self.assertEqual(outcomes[name], "ok", self.said)

    def test_each_denial_shows(self):
        for call, names, status in [(PERF_EVENT_OPEN, ["perf sampler", "debug registers"], 0),
                                    (PTRACE, ["ptrace"], 0), (TIMER_CREATE, ["timer sampler"], 1)]:
            outcomes = self.outcomes(build("sandbox.c"), call, COZ, "doctor", status=status)
            self.assertEqual({outcomes[name] for name in names},
                             {"FAILED" if status else "limited"})
            self.assertSays(self.said, "Operation not permitted")

    def test_programs_that_cannot_start(self):
        library = shutil.copy(build("library.c", "-shared", "-fPIC"), self.folder / "libgone.so")
        program = build("serial.c", "-Wl,--no-as-needed", f"-L{self.folder}", "-lgone")
        script = self.folder / "script"
        script.write_text("#!/no/such/shell\n")
        script.chmod(0o755)
        for path, says in ((program, "libgone.so"), (script, "/no/such/shell"),
                           (library, "shared library")):
            self.assertEqual(self.outcomes(COZ, "doctor", path, status=1)["linkage"], "FAILED")
            self.assertSays(self.said, says)
        script.write_text("echo with no first line\n")
        self.assertEqual(self.outcomes(COZ, "doctor", script)["linkage"], "ok")

    def test_a_missing_or_old_gdb(self):
        old = self.folder / "gdb"
        old.write_text("#!/bin/sh\necho version 9.2\n")
        old.chmod(0o755)
        for gdb, says in (old, "older than GDB 13"), ("no-such-gdb", "Install gdb"):
            self.assertEqual(self.outcomes(COZ, "doctor", env={"COZ_GDB": str(gdb)})["GDB"],
                             "limited")
            self.assertSays(self.said, says)

    def test_no_debug_info(self):
        self.assertEqual(self.outcomes(COZ, "doctor", build("serial.c", "-g0"))["debug info"],
                         "limited")
        self.assertSays(self.coz("doctor", "nothing", status=1).stderr, "No such file")
