"""What only x86-64 has."""
import re

from harness import BUILD, Case, for_each_gdb


class Guests(Case):
    def test_a_visit_touches_no_vector_register_before_it_has_saved_them(self):
        listing = self.execute("objdump", "-d", "--no-show-raw-insn",
                               BUILD / "runtime/libcoz.so").stdout
        code = dict(re.findall(r"^[0-9a-f]+ <(.+)>:\n((?:.+\n)+)", listing, re.M))
        reached, waiting = set(), {"visit_entry"}
        while waiting:
            reached.add(name := waiting.pop())
            self.assertNotRegex(code[name], r"%([xyz]?mm|k)\d|%st", name)
            # It calls the kernel's own clock code, which is built without vector registers.
            if name != "wall_time":
                self.assertNotRegex(code[name], r"call +\*", name)
            if "xsave" not in code[name]:
                called = re.findall(r"\t(?:call|j\w+) +[0-9a-f]+ <([^+>]+)>", code[name])
                self.assertEqual([each for each in called if "@" in each], [], name)
                waiting |= set(called) - reached
        self.assertLessEqual({"condition_evaluate", "memory_is_readable"}, reached)

    def test_a_32_bit_program_is_refused(self):
        self.execute("gcc", "-m32", "-nostdlib", "-x", "c", "-", "-o", "narrow",
                     input="void _start(void) {}")
        for command, status in ("run", 125), ("doctor", 1):
            done = self.coz(command, "./narrow", status=status)
            self.assertSays(done.stdout + done.stderr, "32-bit")


class InGdb:
    def test_a_foreign_architecture(self):
        self.execute("gcc", "-m32", "-nostdlib", "-static", "-x", "c", "-", "-o", "narrow",
                     input="void _start(void) { for (;;); }")
        out = self.gdb("starti\necho STARTED\\n\ncoz run", "./narrow", status=1)
        if "STARTED" not in out:
            self.skipTest("this kernel runs no 32-bit program")
        self.assertSays(out, "x86-64 or AArch64", "i386")


for_each_gdb(InGdb, globals())
