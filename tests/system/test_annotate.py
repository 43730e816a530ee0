"""coz annotate, and the views at GDB's prompt."""
import re
import shutil

from harness import ARCH, Case, build, for_each_gdb, line_of, source_of
from profiles import write_profile

HEAVY, FINISH = line_of("serial.c", "heavy"), line_of("serial.c", "finish")


def titles(text):
    return re.findall(r"^(\w+) (?:at|in) \S+: [\d,]+ samples?", text, re.M)


class Annotate(Case):
    def compile(self, *flags):
        self.execute("gcc", "-O2", "-g", "serial.c", "-o", "serial", *flags)

    def record(self, *flags, rounds=1000):
        for name in "serial.c", "target.h":
            shutil.copy(source_of(name), self.folder)
        self.compile(*flags)
        self.coz("run", "-p", FINISH, "--fixed-line", HEAVY, "---", "./serial", rounds)

    def edit(self, old, new):
        source = self.folder / "serial.c"
        source.write_text(source.read_text().replace(old, new))

    def test_a_summary_and_then_source_with_samples_gain_and_visits(self):
        self.record()
        done = self.coz("annotate")
        self.assertRegex(done.stdout, rf"(?s)Hottest functions\n[^\n]*\n  heavy_step .*"
                                      rf"Hottest lines\n[^\n]*\n  {HEAVY} ")
        self.assertRegex(done.stdout, r"\{\n +[\d,]+ +\d\d.\d% +(<=)?[-+]\S+% ±\S+ +8 +"
                                      r"WORK\(840\).*\n +9  }\n\n")
        self.assertRegex(done.stdout, r" 1,000 +20 +finished = round \+ 1;")
        self.assertEqual(titles(done.stdout)[:2], ["heavy_step", "light_step"])
        self.assertIn("finish_round", titles(done.stdout))
        self.assertNotIn("too many rounds", done.stdout)
        self.assertNotIn("changed", done.stderr)
        for arguments in ["-A"], ["serial", "profile.coz"], ["profile.coz", "./serial"]:
            self.assertEqual(self.coz("annotate", *arguments).stdout, done.stdout)
        self.assertIn("too many rounds", self.coz("annotate", "--print-all-code").stdout)

        timed = self.coz("annotate", "--time-passes")
        self.assertEqual(timed.stdout, done.stdout)
        self.assertEqual(len(re.findall(r"\d ms  \w", timed.stderr)), 5)

    def test_places(self):
        self.record(rounds=300)
        for place, expected in [("light_step", ["light_step"]), (HEAVY, ["heavy_step"]),
                                ("serial.c:never_called", ["never_called"]),
                                (f"{HEAVY},13", ["heavy_step", "light_step"])]:
            self.assertEqual(titles(self.coz("annotate", "--at", place).stdout), expected)
        self.assertSays(self.coz("annotate", "--at", "heavy_stop", status=1).stderr, "heavy_step")
        self.coz("annotate", "--at", "serial.c:9999", status=1)

    def test_instructions_by_basic_block(self):
        self.record(rounds=500)
        out = self.coz("annotate", "--asm", "--at", "heavy_step").stdout
        total = int(re.search(r"heavy_step in serial: ([\d,]+)", out)[1].replace(",", ""))
        blocks, instructions = [
            [int(count.replace(",", ""))
             for count in re.findall(rf"([\d,]+) +[\d.]+% +{start}", out)]
            for start in ("block", "0x")]
        self.assertEqual((sum(blocks), sum(instructions)), (total, total))
        self.assertGreater(max(blocks), 0.9 * total)
        self.assertRegex(out, r"(?s)block (0x\w+)\n.*WORK\(840\).*(mul|madd) .*"
                              r"(jn[ez] |b\.ne #)\1\n.*block.*ret")
        listed = self.execute("objdump", "--disassemble=heavy_step", "--no-show-raw-insn", "serial")
        self.assertEqual(re.findall(r" 0x(\w+)  ", out),
                         re.findall(r"^ +(\w+):", listed.stdout, re.M))
        self.assertEqual(titles(self.coz("annotate", "--asm").stdout)[:2], ["heavy_step", "main"])

    def test_calls_through_the_plt_are_named(self):
        for flags in [], *{"x86_64": [["-fno-plt"], ["-fcf-protection", "-Wl,-z,ibtplt"]],
                           "aarch64": [["-no-pie"]]}[ARCH]:
            self.coz("prof", build("serial.c", *flags), 20)
            self.assertRegex(self.coz("annotate", "--asm", "--at", "main").stdout,
                             r"(call|bl) .*printf")

    def test_instructions_of_a_function_with_no_debug_info(self):
        self.coz("prof", build("serial.c", "-g0"), 100)
        self.assertEqual(titles(self.coz("annotate", "--asm", "--at", "never_called").stdout),
                         ["never_called"])

    def test_a_changed_source(self):
        self.record()
        (self.folder / "serial.c").touch()
        self.assertNotIn("Source", self.coz("annotate").stderr)
        self.edit("static volatile", "\n\nstatic volatile")
        self.assertSays(self.coz("annotate").stderr, "Source changed since it was profiled")
        self.assertRegex(self.coz("report").stdout, HEAVY + r" .*WORK\(840\)")
        self.edit("840", "830")
        self.assertNotIn("WORK", self.coz("report").stdout)
        self.profile.unlink()
        self.coz("prof", "./serial", 100)
        self.assertSays(self.coz("annotate").stderr, "Source is newer than the program")
        (self.folder / "serial.c").unlink()
        done = self.coz("annotate")
        self.assertRegex(done.stdout, r"\(source not found\)\n.*\n.*% .* 8\n")
        self.assertSays(done.stderr, "Source not found")

    def test_a_changed_or_moved_binary(self):
        for flags in [], ["-Wl,--build-id=none"]:
            self.profile.unlink(missing_ok=True)
            self.record(*flags, rounds=300)
            shutil.move(self.folder / "serial", self.folder / "kept")
            self.assertSays(self.coz("annotate").stderr, "serial is gone")
            self.assertSays(self.coz("annotate", "--asm", status=1).stderr,
                            "cannot read the program")
            self.compile("-O1", *flags)
            for program in [], ["serial"]:
                done = self.coz("annotate", "--asm", *program)
                self.assertSays(done.stderr, "serial has changed since it was profiled")
                self.assertNotIn("block", done.stdout)
            self.coz("prof", "./serial", 100)
            done = self.coz("annotate", "--asm", "kept")
            self.assertSays(done.stdout, "block 0x", "300 visits")
            self.assertNotIn("changed", done.stderr)

    def test_what_cannot_be_loaded(self):
        write_profile(self.profile, {"a.c:1": (0.5, 100)})
        (self.folder / "torn").write_bytes(build("serial.c").read_bytes()[:40])
        for operands in ["torn"], ["none", "profile.coz"], [build("serial.c"), "none.coz"]:
            self.assertSays(self.coz("annotate", *operands, status=1).stderr, "cannot read")

    def test_the_program_gives_functions_to_another_profilers_lines(self):
        write_profile(self.profile, {f"targets/{HEAVY}": (0.5, 100)})
        out = self.coz("annotate", build("serial.c")).stdout
        self.assertEqual(titles(out), ["heavy_step"])
        self.assertRegex(out, r"100 +100% +\+2\d.\d% ±\S+ +8 +WORK\(840\)")


class Views:
    def test_they_print_what_the_shell_does(self):
        self.gdb("coz progress finish_round\ncoz run", build("serial.c"), 600)
        for view in ["report", "--csv"], ["annotate", "--asm", "-n", "1"], ["prof", "-fn"], \
                ["diff", "profile.coz", "profile.coz"], ["plot", "--no-browser"]:
            shell = self.coz(*view)
            self.assertEqual(self.gdb("set width 200\ncoz " + " ".join(view)),
                             shell.stdout + shell.stderr)

    def test_annotate_takes_a_location_as_list_does(self):
        self.coz("prof", build("serial.c"), 300)
        for where, expected in [("heavy_step", ["heavy_step"]), (HEAVY, ["heavy_step"]),
                                ("13", ["light_step"]), ("*heavy_step+4", ["heavy_step"]),
                                ("-function heavy_step", ["heavy_step"]), ("8,", ["heavy_step"]),
                                ("heavy_step,serial.c:13", ["heavy_step", "light_step"]),
                                ("-An 2 ,13", ["light_step"]),
                                ("8, 13", ["heavy_step", "light_step"]),
                                ("serial.c:heavy_step profile.coz", ["heavy_step"])]:
            out = self.gdb(f"list heavy_step\ncoz annotate {where}", build("serial.c"))
            self.assertEqual(titles(out), expected)
        self.assertIn("main", titles(self.gdb("coz annotate serial.c", build("serial.c"))))
        self.assertSays(self.gdb("coz annotate nowhere", build("serial.c"), status=1), "nowhere")

    def test_prof_needs_no_point(self):
        out = self.gdb("set breakpoint pending on\nbreak exit\ncoz start\nrun\ncoz prof",
                       build("serial.c"))
        self.assertRegex(out, rf"SAMPLES .*\n.* {HEAVY} ")
        self.assertIn("status 3", self.gdb(f"coz prof {build('serial.c')} 200 3"))


for_each_gdb(Views, globals())
