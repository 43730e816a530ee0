"""Go programs as they are, of the oldest and the newest version."""
import re
import shutil

from harness import GDBS, GOS, PATIENCE, GdbCase, build, line_of, records
from processes import footprint

STRIPPED = "-ldflags=-s -w"
ROUNDS = 20000


class Programs:
    debugger = GDBS["Debian"]

    def build(self, name, *flags):
        return build(name, *flags, compiler=self.require(self.go, "this version of Go"))

    def run_case(self, name, *options, flags=(STRIPPED,), seconds=2):
        self.coz("run", "-p", "main.finishUnit", *options, "---",
                 self.build("truth/go/cases.go", *flags), name, env={"TRUTH_SECONDS": str(seconds)})

    def test_counts_are_exact_and_a_strained_runtime_is_unharmed(self):
        for flags in [], [STRIPPED], ["-buildmode=pie"], ["-gcflags=-N -l"]:
            self.coz("run", "-p", "main.finishRound", "-p", "descend", "---",
                     self.build("go/strained.go", *flags), ROUNDS)
            self.assertEqual(self.visits(), {"main.finishRound": ROUNDS, "descend": 101 * ROUNDS})
            self.assertNotIn("unseen-waits", self.warnings())
            self.profile.unlink()

    def test_in_gdb(self):
        out = self.gdb("set print thread-events off\nhandle SIGSEGV SIGUSR1 nostop noprint\n"
                       "coz progress main.finishRound\ncoz run",
                       self.build("go/strained.go"), ROUNDS)
        self.assertIn("exited normally", out)
        self.assertEqual(self.visits(), {"main.finishRound": ROUNDS})

    def test_attach_leaves_it_as_it_was(self):
        program = self.build("go/strained.go")
        process = self.start(program)
        self.assertEqual(process.stdout.readline(), "ready\n")
        before = footprint(process.pid, program)
        for _ in range(3):
            self.coz("attach", "-p", "main.finishRound", "--duration", "300ms", process.pid)
        self.gdb(f"handle SIGSEGV SIGUSR1 nostop noprint\nattach {process.pid}\n"
                 "coz progress main.finishRound\ncoz run 300ms\ndetach", program)
        its_own = {"threads": None, "timers": None}
        self.assertEqual(footprint(process.pid, program) | its_own, before | its_own)
        self.assertEqual(self.profile.read_text().count("startup\t"), 4)
        self.assertGreater(self.visits()["main.finishRound"], 0)
        self.assertEqual(process.communicate("", timeout=PATIENCE), ("", ""))
        self.assertEqual(process.returncode, 0)

    def test_threads_of_c_call_back(self):
        self.coz("run", "-p", "main.finishRound", "---", self.build("go/with_cgo.go"))
        self.assertEqual(self.visits(), {"main.finishRound": 1000})

    def test_a_script_starts_it(self):
        self.coz("run", "-p", "main.finishRound", "---", "sh", "-c", '"$0" 500 && exec "$0" 200',
                 self.build("go/strained.go"))
        self.assertEqual(self.visits(), {"main.finishRound": 700})

    def test_a_stripped_program_has_lines_and_the_scope_is_its_own_module(self):
        self.run_case("http")
        results = self.report("--by", "line")["results"]
        self.assertIn("main.work", [result["function"] for result in results])
        self.assertEqual({re.sub(r".*/|:\d+", "", result["location"]) for result in results},
                         {"cases.go"})

    def test_the_collector_is_a_kind_of_thread(self):
        self.run_case("gc")
        self.assertRegex(self.coz("report", "--by", "thread").stdout, r"\n +GC +\d")
        self.assertSays(self.coz("report").stdout, "he main goroutine ")

    def test_delay_follows_a_goroutine_through_a_mutex(self):
        for name, low, high in ("outside-mutex", -0.08, 0.15), ("inside-mutex", 0.15, 0.5):
            self.run_case(name, "--fixed-speedup", 50, "--fixed-line",
                          line_of("truth/go/cases.go", f"target: {name}"), seconds=3)
            gain = self.report()["results"][0]["gain"]
            with self.unless_busy():
                self.assertTrue(low < gain < high, gain)
            self.profile.unlink()

    def test_an_unknown_version_is_refused_untouched(self):
        program = self.folder / "future"
        shutil.copy(self.build("go/strained.go"), program)
        program.write_bytes(re.sub(rb"go1\.\d\d\.", b"go1.99.", program.read_bytes()))
        self.assertSays(self.coz("run", "---", program, 1, status=125).stderr, "go1.99", "1.19 to")
        self.assertSays(self.coz("doctor", program, status=1).stdout, "go1.99")
        process = self.start(program)
        process.stdout.readline()
        before = footprint(process.pid, program)
        self.assertSays(self.coz("attach", process.pid, status=125).stderr, "go1.99")
        self.assertEqual(footprint(process.pid, program)["code"], before["code"])
        self.assertFalse(self.profile.exists() and records(self.profile))


class Oldest(Programs, GdbCase):
    go = GOS["oldest"]


class Newest(Programs, GdbCase):
    go = GOS["newest"]
