"""`if` and `key` in the shell."""
import signal

from harness import ARCH, FIRST, FIRST_HALF, SECOND, Case, build, line_of

LOCALS = line_of("expressions.cpp", "with locals")
PIECES = line_of("expressions.cpp", "with pieces")
# How many of 100 visits each holds for.
COUNTS = {
    "visit if n < 10": 10,
    "visit if n % 2 == 0 && n >= 50 || n == 1": 26,
    "visit if(-n > -3)": 3,
    "visit if !(n & 3) && ~n != -1": 24,
    "visit if (n << 1 | 1) / 3 == 0x3": 2,
    f"visit if {FIRST_HALF} == 7": 1,
    "visit if task->tag <= -90": 10,
    "visit if task->small == 7": 12,
    "visit if task->negative == -49": 2,
    "visit if task->id == n && task->bytes[0] == n && (*task).id == same.id": 100,
    "visit if task->grid[2][1] == 3": 25,
    "visit if task->name[0] == 's' && *(task->name + 1) == 'e'": 20,
    "visit if task->next && task->next->next->id > 90": 5,
    "visit if task->next == nullptr": 50,
    "visit if task->next == &same": 50,
    "visit if task->paint == colour::green": 30,
    "visit if task->height == LOW": 40,
    "visit if task->huge == -1": 1,
    "visit if task->huge > 0": 100,
    "visit if task->uses == 5": 1,
    f"{PIECES} if both.first == 2 && both.second > 1049": 17,
    "visit if store::total < 30": 10,
    "visit if total == -5 && only == 0": 100,
    "visit if task->magic == 0xdeadbeef": 100,
    "visit if job::made == 4": 10,
    "job::run if id == n && this->tag == -4": 1,
    f"{LOCALS} if twice == 8 || calls > 98": 3,
    f"{LOCALS} if owner->id < 7": 7,
}


class Conditions(Case):
    maxDiff = None

    def count(self, program, points):
        self.profile.unlink(missing_ok=True)
        self.coz("run", *(word for point in points for word in ("-p", point)), "---", program)
        return self.visits()

    def test_the_usual_expressions_with_each_compiler(self):
        for compiler, *flags in ("g++", "-O0"), ("g++",), ("g++", "-gdwarf-4", "-no-pie"), \
                ("g++", "-gsplit-dwarf"), ("clang++", "-O0"), ("clang++",):
            with self.subTest(compiler=compiler, flags=flags):
                self.assertEqual(
                    self.count(build("expressions.cpp", *flags, compiler=compiler), COUNTS), COUNTS)

    def test_an_argument_that_the_prologue_has_yet_to_store_is_refused(self):
        self.assertSays(self.coz("run", "-p", f"visit if {FIRST_HALF} == n", "---",
                                 build("expressions.cpp", "-O0"), status=125).stderr, "prologue")

    def test_a_librarys_global_that_the_program_has_a_copy_of(self):
        library = build("shares.c", "-DLIBRARY", "-shared", "-fPIC")
        self.assertEqual(self.count(build("shares.c", str(library)), ["some=work if level < 4"]),
                         {"some": 4})

    def test_rust(self):
        counts = {"serve if request.id.0 < 5": 5, "serve if request.id == 7": 1,
                  "serve if request.sizes.1 == 3": 25, "serve if ROUND >= 90": 10}
        self.assertEqual(self.count(build("clauses.rs"), counts), counts)

    def test_a_name_a_variable_called_key_and_an_exec(self):
        self.coz("run", "-p", "few=visit if n == 3", "---", "env", build("expressions.cpp"))
        self.assertEqual(self.visits(), {"few": 1})
        self.assertSays(self.refusal("visit if n == key && key"), "no variable key")

    def refusal(self, point, option="-p"):
        return self.coz("run", option, point, "---", build("expressions.cpp"), status=125).stderr

    def test_what_cannot_be_evaluated_is_refused_with_the_reason(self):
        for point, *phrases in [
                ("visit if tsak", "no variable tsak", "Did you mean task"),
                ("visit if task->nmae", "task has no member nmae", "name"),
                ("visit if task->weight > 1", "weight is no integer"),
                ("visit if both", "Name one of its members"),
                ("visit if twin", "several namespaces"),
                ("visit if made", "no variable made"),
                ("visit if green", "no variable green"),
                # GCC describes no such variable on AArch64.
                ("visit if mine", "thread-local" if ARCH == "x86_64" else "optimised out"),
                ("visit if strlen(task->name)", "cannot be called"),
                ('visit if task->name == "get"', "not understood"),
                ("visit if n <", "ends too soon"),
                ("visit if n = 1", "not understood"),
                ("visit if n[1]", "no array or pointer"),
                ("visit if $xmm0", "no register"),
                ("visit if", "nothing after `if`"),
                ("visit if n if n", "more than one `if`"),
                ("visit if " + "(" * 99 + "n" + ")" * 99, "too deeply"),
                ("visit if " + "!" * 9999 + "n", "over 1000 characters"),
                ("visit key n", "a progress point has neither"),
                ("Shop.java:4 if n", "Java")]:
            self.assertSays(self.refusal(point), *phrases)

    def test_a_key_on_one_side_alone_is_refused(self):
        self.assertSays(self.coz("run", "--begin", "visit key n", "--end", "job::run", "---",
                                 build("expressions.cpp"), status=125).stderr, "none in another")

    def test_without_debug_info_registers_serve(self):
        program = build("expressions.cpp", "-g0")
        self.assertEqual(self.count(program, [f"visit if *({SECOND} + 8) < 9"]),
                         {f"visit if *({SECOND} + 8) < 9": 9})
        self.assertSays(self.coz("run", "-p", "visit if n", "---", program, status=125).stderr,
                        "no debug info", FIRST)


class BadPointers(Case):
    def run_dangling(self, *arguments, status):
        self.coz("run", "-p", "seen=look if *number == 0", "---", build("dangling.c"), *arguments,
                 status=status)

    def test_a_page_that_goes_does_no_harm(self):
        self.run_dangling(status=0)
        self.assertGreaterEqual(self.visits()["seen"], 2)
        self.assertIn("condition-failed", self.warnings())

    def test_the_programs_own_crash_stays_its_own(self):
        self.run_dangling("crash", status=128 + signal.SIGSEGV)
        self.run_dangling("handled", status=42)
