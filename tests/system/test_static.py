"""Programs without glibc's loader: static ones, and those for musl."""
import shutil

from harness import GDBS, LINKAGES, GdbCase, build_linked, line_of, wait_until
from processes import footprint
from system import test_attach, test_hazards

AVAILABLE = [name for name, (compiler, _) in LINKAGES.items() if shutil.which(compiler or "gcc")]


class Hazards(test_hazards.AnyProgram):
    linkage = None

    def hazard(self, name, *flags):
        return build_linked(self.linkage, f"hazards/{name}", *flags)

    def test_every_kind_of_descendant(self):
        """GDB keeps the first process, so its last exec is out of reach."""
        self.gdb_command[0] = coz = self.readable_copy()
        self.execute(coz, "run", "-p", "finish_round", "---", self.hazard("family.c"))
        self.assertProfiled(400)
        self.profile.unlink()
        self.assertIn("exited normally",
                      self.gdb("coz progress finish_round\ncoz run", self.hazard("family.c")))
        self.assertProfiled(350)
        self.assertIn("not-traced", self.warnings())


class Static(Hazards, GdbCase):
    linkage = "static"


class Musl(Hazards, GdbCase):
    linkage = "musl-static"
    # musl has no C++ library here, and no contexts.
    test_exceptions = test_small_and_odd_stacks = None

    def check_in_gdb(self, *_):
        """The runtime does the same there, and it would double the time."""


class Linkages(test_attach.Attached, GdbCase):
    debugger = GDBS["Debian"]

    def test_each_is_profiled_in_the_shell_in_gdb_and_under_a_script(self):
        for linkage in AVAILABLE:
            program = build_linked(linkage, "serial.c")
            self.coz("doctor", program)
            self.coz("run", "-p", "finish_round", "---", program, 200)
            self.gdb("coz progress finish_round\ncoz run", program, 30)
            self.coz("run", "-p", "finish_round", "---", "sh", "-c", '"$0" 4 && exec "$0" 1',
                     program)
            self.assertEqual(self.visits(), {"finish_round": 235}, linkage)
            self.assertNotIn("unseen-waits", self.warnings())
            self.assertNotIn("costly-calls", self.warnings())
            self.profile.unlink()

    def test_the_cost_of_taps_is_not_laid_to_a_point(self):
        program = build_linked("static", "tiny_reads.c")
        self.coz("run", "-p", "finish_round", "--duration", 3, "---", program)
        self.assertIn("costly-calls", self.warnings())
        self.assertNotIn("costly-point", self.warnings())

    def test_each_is_attached_to_again_and_again(self):
        for linkage in AVAILABLE:
            self.start_program(build_linked(linkage, "pair.c"))
            for duration in "1500ms", "100ms":
                self.coz("attach", "-p", "finish_request", "--duration", duration, self.pid)
                self.assertAsItWas()
            self.assertRanksTheWorker()
            self.assertEndsWell()
            self.profile.unlink()

    def test_gdb_attaches_to_each(self):
        for linkage in AVAILABLE:
            self.start_program(build_linked(linkage, "pair.c"), "bear EINTR")
            self.gdb("coz progress finish_request\n" +
                     f"attach {self.pid}\ncoz run 200ms\ndetach\n" * 2, self.program)
            wait_until(lambda: footprint(self.pid, self.program) == self.before, "the release")
            self.assertGreater(self.visits()["finish_request"], 0)
            self.assertEndsWell()
            self.profile.unlink()

    def test_a_short_child_is_credited_as_it_exits(self):
        self.coz("run", "-p", line_of("truth/truth.h", "a unit is done"), "--fixed-speedup", 50,
                 "--fixed-line",
                 line_of("truth/waits.c", "target: c11 eventfd select epoll stdio child"),
                 "---", build_linked("static", "truth/waits.c"), "child")
        self.assertTrue(any(int(record.get("credited", 0)) for record in self.experiments()))

    def test_time_deep_in_musl_goes_to_the_calling_line(self):
        for linkage in "musl", "musl-static":
            self.coz("prof", build_linked(linkage, "truth/serial.c"), "libc")
            stacks = self.coz("prof", "--folded", self.profile).stdout
            self.assertRegex(stacks, r"(?m);main;\S+ \d\d+$")
            self.assertNotRegex(stacks, r"(?m)coz_find_\S* \d\d+$")
            self.profile.unlink()

    def test_rust(self):
        self.coz("run", "-p", line_of("truth/channels.rs", "a unit is done"), "---",
                 build_linked("static", "truth/channels.rs"), "rust-mpsc",
                 env={"TRUTH_SECONDS": "1"})
        self.assertIn("channels.rs", self.report()["results"][0]["location"])
