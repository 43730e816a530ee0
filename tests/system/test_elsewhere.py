"""--on, through a real sshd."""
import hashlib
import os
import random
import shutil
import signal
import subprocess
import time

from harness import COZ, PATIENCE, Case, build, line_of, source_of, wait_until
from java import AGENT, JAVA, classes
from machines import MPI_ENVIRONMENT, PATH_WITH_COZ, SSHD, Machines, Network, can_make_network
from processes import footprint

SERVICES = "truth/services.c"


class Elsewhere(Case):
    def setUp(self):
        super().setUp()
        self.require(SSHD, "sshd")

    def await_experiments(self, count):
        wait_until(lambda: self.profile.exists() and
                   self.profile.read_text().count("\nexperiment\t") >= count, "experiments")


class OverSsh(Elsewhere):
    def setUp(self):
        super().setUp()
        self.machines = self.enterContext(Machines(self.folder))
        self.on = self.machines.on_loopback()

    def start_endless(self):
        """Gives coz, and the id of the program, which ends once there is a file `enough`."""
        coz = self.start(COZ, "run", "--on", self.on, "-p", "finish_round", "---", "sh", "-c",
                         'cd "$1"; echo $$; exec "$0"', build("hazards/outlives.c"), self.folder)
        self.addCleanup((self.folder / "enough").touch)
        program = int(coz.stdout.readline())
        self.await_experiments(4)
        return coz, program

    def expect_it_unharmed(self):
        (self.folder / "enough").touch()
        wait_until((self.folder / "done").exists, "the program's end")

    def test_the_report_and_the_file_are_here(self):
        done = self.coz("run", "--on", self.on, "-p", "finish_round", "---", build("serial.c"),
                        2500, 3, status=3)
        self.assertEqual(done.stdout, "2500 rounds\n")
        self.assertSays(done.stderr, "Throughput at finish_round: 2,500 visits", "WORK(840)")
        self.assertBest(line_of("serial.c", "heavy"))
        self.assertEqual(list(self.machines.folder.glob("*.coz")), [])

    def test_arguments_stay_text(self):
        words = ["a b", "$(touch made)", "`x`;|&>", "'\"\\", "", "-p", "one\ntwo", "é\036coz1:x."]
        done = self.coz("run", "-q", "--on", self.on, "---", "printf", "[%s]", *words)
        self.assertEqual(done.stdout, "".join(f"[{word}]" for word in words))

    def test_streams_arrive_whole_and_apart(self):
        data = random.Random(1).randbytes(3 << 20) + b"\n\036coz1:x.0\n"
        (self.folder / "in").write_bytes(data)
        with open(self.folder / "in") as source, open(self.folder / "out", "w") as sink:
            done = self.coz("run", "-q", "--on", self.on, "---", "sh", "-c", "cat; echo oh >&2",
                            stdin=source, stdout=sink, input=None)
        self.assertEqual(hashlib.md5((self.folder / "out").read_bytes()).digest(),
                         hashlib.md5(data).digest())
        self.assertTrue(done.stderr.startswith("oh\n"), done.stderr)

    def test_a_reader_that_leaves_ends_the_program_as_a_pipe_would(self):
        coz = self.start(COZ, "run", "-q", "--on", self.on, "---", "yes")
        self.assertEqual(coz.stdout.readline(), "y\n")
        coz.stdout.close()
        self.assertEqual(coz.wait(PATIENCE), 128 + signal.SIGPIPE)
        coz.stderr.close()
        coz.stdin.close()

    def test_signals_and_failures_to_start_give_their_statuses(self):
        coz, _ = self.start_endless()
        coz.terminate()
        self.assertSays(coz.communicate(timeout=PATIENCE)[1], "Throughput at finish_round")
        self.assertEqual(coz.returncode, 128 + signal.SIGTERM)
        self.assertSays(self.coz("run", "--on", self.on, "---", "nowhere", status=127).stderr,
                        "nowhere")

    def test_the_status_line_and_ctrl_c_are_here(self):
        self.open_terminal("sh", "-c", 'trap : INT; "$@"; echo status $?; read _', "sh", COZ, "run",
                           "--on", self.on, "-p", "finish_round", "---", build("serial.c"), 9999999,
                           env={"COLUMNS": "120"})
        self.see(r"coz: \d+ s, [\d,]+ visits, \d\d+ experiments")
        self.type("C-c")
        self.see(r"Throughput at finish_round(.|\n)*status 130")

    def test_ctrl_c_reaches_a_program_behind_a_script_and_ends_a_loop(self):
        self.open_terminal("bash", "-c",
                           'trap : INT; bash -c \'"$@"; echo went on\' - "$@"; echo over; read _',
                           "-", COZ, "run", "--on", self.on, "-p", "finish_round", "---", "bash",
                           "-c", '"$0" 9999999; :', build("serial.c"), env={"COLUMNS": "120"})
        self.see(r"\d\d+ experiments")
        self.type("C-c")
        self.see(r"Throughput at finish_round(.|\n)*over\n")
        self.assertNotIn("went on", self.screen)

    def test_output_after_a_handled_signal_arrives_whole(self):
        coz = self.start(COZ, "run", "-q", "--on", self.on, "---", "sh", "-c",
                         'trap "head -c 200000 /dev/zero; touch $0; exit 7" TERM; echo;'
                         "while :; do sleep .1; done", self.folder / "written")
        coz.stdout.readline()
        coz.terminate()
        wait_until((self.folder / "written").exists, "the output")
        time.sleep(0.5)
        self.assertEqual(len(coz.communicate(timeout=PATIENCE)[0]), 200000)
        self.assertEqual(coz.returncode, 7)

    def test_the_program_outlives_its_link(self):
        coz, _ = self.start_endless()
        os.killpg(int(subprocess.check_output(["pgrep", "-P", str(coz.pid)])), signal.SIGKILL)
        self.assertSays(coz.communicate(timeout=PATIENCE)[1], "lost the coz that",
                        "had finished stand")
        self.assertEqual(coz.returncode, 125)
        self.assertGreaterEqual(self.report()["experiments"], 4)
        self.expect_it_unharmed()

    def test_an_attach_leaves_the_process_as_it_was(self):
        process = self.start(build("serial.c"), 9999999)
        before = footprint(process.pid, build("serial.c"))
        self.coz("attach", "--on", self.on, "-p", "finish_round", "--duration", 2, process.pid)
        self.assertEqual(footprint(process.pid, build("serial.c")), before)
        self.assertBest(line_of("serial.c", "heavy"))

    def test_a_jvm(self):
        self.require(AGENT, "a build with a JDK")
        self.coz("run", "--on", self.on, "-p", "Shop.tax", "---", JAVA, "-cp", classes("java"),
                 "com.acme.Shop", "count", 4000)
        self.assertEqual(self.visits(), {"Shop.tax": 8000})

    def test_debug_info_may_be_only_here(self):
        shutil.copy(build("serial.c"), self.folder / "serial.debug")
        self.execute("strip", "-o", self.machines.folder / "serial", "serial.debug")
        self.coz("run", "--on", self.on, "-p", line_of("serial.c", "finish"), "---",
                 self.machines.folder / "serial", 1500)
        self.assertBest(line_of("serial.c", "heavy"))

    def test_source_may_be_only_there(self):
        there = self.folder / "there"
        there.mkdir()
        for name in "serial.c", "target.h":
            shutil.copy(source_of(name), there)
        self.execute("gcc", "-D_GNU_SOURCE", "-O2", "-g", "serial.c", "-o", "serial", cwd=there)
        cache = {"XDG_CACHE_HOME": str(self.folder / "cache")}
        hidden = self.folder / "hidden"
        hidden.mkdir()
        self.require_real_root()
        if os.getuid():
            self.skipTest("needs root")
        self.execute("unshare", "--mount", "sh", "-c", f'mount --bind {hidden} {there}; exec "$@"',
                     "sh", COZ, "run", "--on", self.on, "-p", "finish_round", "---",
                     there / "serial", 1500, env=cache)
        shutil.rmtree(there)
        self.assertIn("WORK(840)", self.coz("report", env=cache).stdout)


class WrongWays(Elsewhere):
    def fails(self, on):
        return self.coz("run", "--on", on, "-p", "f", "---", "true", status=125).stderr

    def stand_in(self, script):
        (self.folder / "coz").write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / "coz").chmod(0o755)
        return f"env PATH={self.folder}:/usr/bin:/bin"

    def test_a_missing_coz_is_named(self):
        (self.folder / "empty").mkdir()
        on = self.enterContext(Machines(self.folder)).on_loopback(path=self.folder / "empty")
        self.assertSays(self.fails(on), "there is no coz where", "Install gdb-coz")

    def test_so_is_one_of_another_version(self):
        newer = self.stand_in(r"printf '\036coz1:g.greeting\tprotocol=99\tversion=9.9\n'; cat")
        self.assertSays(self.fails(newer), "reaches coz 9.9, which cannot work", "Install gdb-coz")
        older = self.stand_in("echo 'coz: no command \"serve-node\"' >&2; exit 2")
        self.assertSays(self.fails(older), "is an older one", "Install gdb-coz")

    def test_a_command_that_fails_is_heard(self):
        self.assertSays(self.fails("echo no route >&2; false"), "no route",
                        "ended before coz answered")

    def test_one_that_passes_no_input_on_is_explained(self):
        self.assertSays(self.fails(f"</dev/null env PATH={COZ.parent}"), "docker exec -i")

    def test_a_bad_record_is_not_written(self):
        on = self.stand_in(r"printf '\036coz1:g.greeting\tprotocol=1\n"
                           r"\036coz1:p.experiment\tspeedup=x\n'; cat >/dev/null")
        self.assertSays(self.fails(on), "sent a bad record")
        self.assertFalse(self.profile.exists() and self.profile.read_text())


class OnNetwork(Elsewhere):
    def setUp(self):
        super().setUp()
        if not can_make_network():
            self.skipTest("needs root, ip and /dev/net/tun")
        self.require_real_root()
        self.network = self.enterContext(Network(self.folder, 3, 2000))

    def run_on(self, on, *arguments, **options):
        return self.start(*self.network.inside(0), COZ, "run", "--on", on, *arguments, **options)

    def test_services_on_machines_whose_clocks_differ(self):
        address, join = f"{self.network.addresses[2]}:80", ("--join", self.folder)
        first = self.run_on(self.network.on[1], *join, "-p", "request_done", "---",
                            build(SERVICES), "front", 1000, 1, PATIENCE, address)
        wait_until(self.profile.exists, "the first")
        second = self.run_on(self.network.on[2], *join, "---", build(SERVICES), "back", 4000,
                             address)
        self.await_experiments(40)
        first.send_signal(signal.SIGUSR1)
        first.communicate(timeout=PATIENCE)
        second.terminate()
        second.communicate(timeout=PATIENCE)
        self.assertEqual((first.returncode, second.returncode), (0, 128 + signal.SIGTERM))
        self.assertEqual([(each["name"], each["host"]) for each in self.report()["services"]],
                         [("services@host1", "host1"), ("services@host2", "host2")])
        self.assertBest(line_of(SERVICES, "back"))

    def test_a_job_on_this_host_and_another(self):
        self.require(shutil.which("mpicc"), "Open MPI")
        coz = self.run_on(f"{self.network.mpirun(0, 2)} --stdin all", "-p", "step_done", "---",
                          build("truth/ranks.c", compiler="mpicc"), 5000, 2000, 5,
                          env={**MPI_ENVIRONMENT, "PATH": PATH_WITH_COZ})
        output, report = coz.communicate(timeout=PATIENCE)
        self.assertEqual(coz.returncode, 0, report)
        self.assertRegex(output, r"^[\d.]+ us\n$")
        self.assertEqual([(each["name"], each["host"]) for each in self.report()["services"]],
                         [("rank-0", None), ("rank-1", "host2")])
        self.assertBest(line_of("truth/ranks.c", "slow"))
