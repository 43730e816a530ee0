"""Points that need no rebuild: patches, and what stands in for them."""
import re
import signal

from harness import ARCH, Case, GDBS, GdbCase, build, for_each_gdb, line_of, source_of

FOREVER = 10**12
FUNCTIONS = ["classify", "interpret", "tiny", "halve", "answer"]
BUILDS = [(compiler, level) for compiler in ("gcc", "clang") for level in ("-O0", "-O2")]


def points(locations):
    return [word for location in locations for word in ("-p", location)]


class FromTheShell(Case):
    def test_counts_are_exact_with_8_threads(self):
        for compiler, *flags in [*BUILDS, ("gcc", "-no-pie", "-fno-pie")]:
            with self.subTest(compiler=compiler, flags=flags):
                program = [build("counted.c", *flags, compiler=compiler), 100000, 8]
                done = self.coz("run", "-v", *points(["classify", "interpret", "answer"]), "---",
                                *program)
                self.assertEqual(done.stdout, self.execute(*program).stdout)
                self.assertEqual(set(self.visits().values()), {800000})
                self.assertIn("counted by patch", done.stderr)
                self.profile.unlink()

    def test_every_function_at_once_in_a_program_that_throws(self):
        for compiler, level in [("g++", "-O2"), ("clang++", "-O2"), ("g++", "-O0")]:
            with self.subTest(compiler=compiler, level=level):
                program = build("throws.cpp", level, compiler=compiler)
                entries = re.findall(r"^(\w+) \w+ [TtW] (?!\S*\.cold)",
                                     self.execute("nm", "-S", program).stdout, re.M)
                done = self.coz("run", "-q", *points({f"*0x{entry}" for entry in entries}), "---",
                                program)
                self.assertEqual(done.stdout, self.execute(program).stdout)
                self.assertGreater(sum(map(bool, self.visits().values())), 30)
                self.profile.unlink()

    def test_each_fallback_counts_exactly_and_is_named(self):
        for way, name in ("hardware", "hardware breakpoint|trap"), ("trap", "trap"):
            done = self.coz("run", "-v", "--count-by", way, "-o", way, *points(FUNCTIONS), "---",
                            build("counted.c", "-O0"), 5000, 4)
            # There a breakpoint is met again if an interrupt comes before its step.
            slack = 200 if (ARCH, way) == ("aarch64", "hardware") else 0
            for function in FUNCTIONS:
                self.assertIn(self.visits(way)[function], range(20000, 20001 + slack))
            self.assertRegex(done.stderr, f"classify is at .*, counted by ({name})")
            # x86-64 has four breakpoints, so there the fifth point always traps.
            self.assertTrue(slack or "counted by trap" in done.stderr, done.stderr)

    def test_a_costly_point_gets_a_warning(self):
        self.coz("run", "--count-by", "trap", "-p", "answer", "--duration", 2, "---",
                 build("counted.c"), FOREVER)
        self.assertIn("costly-point", self.warnings())

    def test_traps_survive_blocked_signals_and_leave_sigtrap_to_the_program(self):
        self.coz("run", "--count-by", "trap", "-p", "visit", "---", build("masked.c"),
                 status=128 + signal.SIGTRAP)
        self.assertEqual(self.visits(), {"visit": 3})

    def test_late_libraries_children_and_new_images(self):
        self.coz("run", "-p", "library_work", "---", build("late.c"),
                 build("library.c", "-shared", "-fPIC"))
        self.assertEqual(self.visits(), {"library_work": 100})

    def test_a_function_that_the_loader_chooses_is_refused(self):
        self.assertSays(self.coz("run", "-p", "strlen", "---", build("serial.c"),
                                 status=125).stderr, "strlen has several forms")


class AgainstGdb(GdbCase):
    debugger = GDBS["Debian"]

    def test_every_line_is_counted_as_gdb_counts_it(self):
        text = source_of("counted.c").read_text().splitlines()
        lines = [f"counted.c:{number}" for number, line in enumerate(text, 1)
                 if line.startswith("\t") and line.endswith(";") and 14 < number < 93]
        for compiler, level in BUILDS:
            with self.subTest(compiler=compiler, level=level):
                program = build("counted.c", level, compiler=compiler)
                breaks = "".join(f"break {line}\nignore $bpnum 999999\n" for line in lines)
                table = self.gdb(breaks + "run\ninfo breakpoints", program)
                rows = re.split(r"^\d+ +breakpoint ", table, flags=re.M)[1:]
                hits = [int((re.search(r"already hit (\d+)", row) or [0, 0])[1]) for row in rows]
                out = self.gdb("".join(f"coz progress {line}\n" for line in lines) + "coz run",
                               program)
                self.assertIn(self.execute(program).stdout, out)
                self.assertEqual(self.visits(), dict(zip(lines, hits)))
                self.profile.unlink()


class InGdb:
    def test_conditions(self):
        answers = line_of("counted.c", "answers")
        expected = {"request->status == 200": 300, "round % 10 == 3 || round < 2": 42,
                    "request->flags == 5 && limit == 7": 50, "-round / 2 < -100": 198}
        for compiler, level, threads in ("gcc", "-O0", 0), ("gcc", "-O2", 2), ("clang", "-O0", 0):
            self.gdb("".join(f"coz progress {answers} if {condition}\n" for condition in expected) +
                     "coz run", build("counted.c", level, compiler=compiler), 400, threads)
            self.assertEqual(self.visits(), {f"{answers} if {condition}": count * (threads or 1)
                                             for condition, count in expected.items()})
            self.profile.unlink()

    def test_a_bad_pointer_in_a_condition_is_counted_and_reported(self):
        for threads in 0, 1:
            out = self.gdb("break answer if request->next->status == 200\ncoz progress\ncoz run\n"
                           "coz info", build("counted.c", "-O0"), 400, threads)
            self.assertSays(out, "exited normally", "bad pointer", "200 visits, 200 failed")

    def test_a_condition_that_cannot_be_compiled_is_refused_and_leaves_nothing(self):
        out = self.batch("-ex", "coz progress halve if value > 0.5", "-ex",
                         "coz progress answer if round == $limit", "-ex", "info breakpoints",
                         build("counted.c", "-O0"))
        self.assertRegex(out, r"(?s)value > 0.5.*\n\S.*\$limit.*No breakpoints")

    def test_gdb_counts_where_nothing_else_can(self):
        out = self.gdb("coz set count-by trap\ncoz progress answer if round < 30\n"
                       "coz progress tiny\ncoz run\ncoz info\ninfo breakpoints",
                       build("counted.c", "-O0"), 3000)
        self.assertSays(out, "GDB breakpoint, 30 visits", "GDB breakpoint, 3000 visits")
        self.assertEqual(len(re.findall(r"^\d+ +breakpoint", out, re.M)), 2)

    def test_delete_restores_the_bytes(self):
        dump = "pipe x/400xb classify | md5sum\n"
        out = self.gdb("coz progress main\ncoz run 100ms\n" + dump +
                       "".join(f"coz progress {name}\n" for name in FUNCTIONS) +
                       "coz run 200ms\n" + dump + "coz delete\n" + dump,
                       build("counted.c", "-O0"), FOREVER, 4)
        before, patched, after = re.findall(r"^(\w{32}) ", out, re.M)
        self.assertNotEqual(patched, before)
        self.assertEqual(after, before)

    def test_points_come_and_go_while_threads_are_stopped_anywhere(self):
        rounds = "".join("".join(f"coz progress {name}\n" for name in FUNCTIONS[i % 2::2]) +
                         "coz run 30ms\ncoz delete\n" for i in range(10))
        program = build("counted.c")
        out = self.gdb(rounds + "set var rounds = 0\ncontinue", program, FOREVER, 1)
        self.assertIn("exited normally", out)

    def test_a_point_moves_while_threads_are_in_its_trampoline(self):
        lines = [line_of("narrow.c", mark) for mark in ("first", "second", "third", "first")]
        out = self.gdb("".join(f"coz progress {line}\ncoz run 100ms\ncoz delete\n"
                               for line in lines), build("narrow.c"))
        self.assertNotRegex(out, "SIG|exited")

    def test_a_breakpoint_set_during_a_run_never_lands_in_a_patch(self):
        second = line_of("narrow.c", "second")
        out = self.gdb(f"coz progress mix\ntbreak check\ncommands\ntbreak {second}\ncontinue\n"
                       "end\ncoz run 10s", build("narrow.c"))
        self.assertRegex(out, r"Temporary breakpoint \d+, mix")

    def test_a_condition_in_a_late_library_waits_and_says_so(self):
        out = self.gdb("coz progress library_work if 0\ncoz run", build("late.c"),
                       build("library.c", "-shared", "-fPIC"))
        self.assertSays(out, "only once its library is loaded")
        self.assertEqual(self.visits(), {"library_work if 0": 0})

    def test_a_backtrace_in_a_trampoline_names_the_point_and_reaches_main(self):
        out = self.gdb("coz progress -name reply answer\ncoz run 200ms\ntbreak answer\ncontinue\n" +
                       "stepi\nbt\n" * 30, build("counted.c", "-O0"), FOREVER)
        traces = re.findall(r"^#0 .* in coz point reply \(\)\n((?:#.*\n)+)", out, re.M)
        self.assertGreater(len(traces), 10)
        for trace in traces:
            self.assertRegex(trace, r"#1 .* answer \(.*\n#2 .* work \(.*\n#3 .* main \(")

    def test_stepping_over_a_patched_line_whichever_came_first(self):
        answers = line_of("counted.c", "answers")
        walk = "continue\nnext\nstep\nstep\nfinish\nfinish\n"

        def seen(script):
            out = self.gdb(script, build("counted.c", "-O0"), FOREVER)
            return re.findall(r"^(\d+)\t", out.split("WALK")[1], re.M)

        plain = seen(f"break main\nrun\nbreak {answers}\necho WALK\n" + walk)
        self.assertEqual(seen(f"coz progress {answers}\ncoz run 100ms\nbreak {answers}\n"
                              "echo WALK\n" + walk), plain)
        self.assertEqual(seen(f"break {answers}\ncoz progress {answers}\ncoz run\ncoz run\n"
                              "echo WALK\n" + walk), plain)

    def test_a_library_that_loads_later(self):
        self.gdb("coz progress library_work\ncoz run", build("late.c"),
                 build("library.c", "-shared", "-fPIC"))
        self.assertEqual(self.visits(), {"library_work": 100})


for_each_gdb(InGdb, globals())
