"""The commands at GDB's prompt."""
import re
import shutil

from harness import BUILD, build, for_each_gdb, line_of

FOREVER = 10**9
COMMANDS = ["progress", "begin", "end", "line", "function", "speedup", "scope", "output", "set",
            "run", "info", "delete", "reset", "report", "annotate", "plot", "prof", "diff",
            "track"]


class Commands:
    def test_a_breakpoint_becomes_a_point_and_the_program_lives_on(self):
        out = self.gdb("break finish_round\ncoz progress\ncoz run 3s\ncoz info\n"
                       "print finished\ncoz run 500ms\ncoz info\nprint finished",
                       build("serial.c"), FOREVER)
        self.assertRegex(out, line_of("serial.c", "heavy") + r" +heavy_step .*helps .*WORK\(840\)")
        self.assertIn("in 2 runs", out)
        self.assertNotIn("SIGSTOP", out)
        counted = [int(n) for n in re.findall(r'"finish_round" at .*, (\d+) visits', out)]
        rounds = [int(n) for n in re.findall(r"\$\d+ = (\d+)", out)]
        self.assertTrue(0 < counted[0] < counted[1] <= rounds[1], out)

    def test_every_form_of_location(self):
        inlined = line_of("forms.cpp", "inlined")
        for where, visits in [("shop::Till::ring", 200), ("weigh(double)", 200), ("weigh", 400),
                              ("'shop::wrap<int>'", 200), (inlined, 400), ("*stamp_again", 200),
                              ("forms.cpp:stamp_again", 200), ("-function stamp_again", 200),
                              ("-source forms.cpp -line " + inlined.split(":")[1], 400)]:
            out = self.gdb(f"coz progress {where}\ncoz run\ncoz info", build("forms.cpp"))
            self.assertRegex(out, rf'progress +"{re.escape(where)}" at .*, {visits} visits')

    def test_a_breakpoint_by_number_keeps_the_name_it_was_typed_with(self):
        finish = line_of("serial.c", "finish")
        self.gdb(f"break {finish}\nbreak never_called\nbreak heavy_step\ncoz progress 1\n"
                 "coz progress -name 'my steps' 3\ncoz run", build("serial.c"), 100)
        self.assertEqual(self.visits(), {finish: 100, "my steps": 100})

    def test_a_point_in_a_library(self):
        program = build("linked.c", str(build("library.c", "-shared", "-fPIC")))
        self.gdb("coz progress library_work\ncoz run", program, 100)
        self.assertEqual(self.visits(), {"library_work": 100})

    def test_line_speedup_and_output(self):
        light = line_of("serial.c", "light")
        self.profile = self.folder / "it's $(here); a.coz"
        self.gdb(f'coz progress finish_round\ncoz line {light}\ncoz speedup 40\n'
                 f'coz output "{self.profile.name}"\ncoz run', build("serial.c"))
        self.assertEqual({(record["selected"].rsplit("/")[-1], record["speedup"])
                          for record in self.experiments()}, {(light, "0.00"), (light, "0.40")})

    def test_scope(self):
        program = build("linked.c", str(build("library.c", "-shared", "-fPIC")))
        self.gdb("coz progress library_work\ncoz scope binary %/library\ncoz run", program)
        self.assertEqual({result["function"] for result in self.report()["results"]},
                         {"library_work"})

    def test_delete_gives_a_breakpoint_back(self):
        out = self.gdb("break finish_round\ncoz progress\ncoz progress heavy_step\ncoz run 300ms\n"
                       "coz delete\ncontinue\ninfo breakpoints", build("serial.c"), FOREVER)
        self.assertRegex(out, r"Breakpoint 1, finish_round")
        self.assertEqual(re.findall(r"^(\d+) +breakpoint +keep (.)", out, re.M), [("1", "y")])

    def test_another_breakpoint_ends_the_run(self):
        out = self.gdb("coz progress finish_round\nbreak printf\ncoz run 100s\nprint finished",
                       build("serial.c"), 100)
        self.assertSays(out, "100 visits", "$1 = 100")

    def test_reset_hides_earlier_runs_and_the_file_keeps_them(self):
        out = self.gdb("coz progress finish_round\ncoz run\ncoz reset\nset args 70\ncoz run\n"
                       "coz report --json", build("serial.c"), 100)
        self.assertIn('"visits": 70', out)
        self.assertEqual(self.visits(), {"finish_round": 170})

    def test_an_idle_program_is_stopped_and_the_point_was_never_reached(self):
        out = self.gdb("coz progress handle_request\ncoz run 1s\nbt", build("idle.c"))
        self.assertSays(out, "The point handle_request was never reached", " main ()")

    def test_end_to_end_alternates_baselines_and_trials(self):
        self.gdb("coz set end-to-end on\n" + "coz run\n" * 4, build("serial.c"), 100)
        self.assertEqual([float(record["speedup"]) > 0 for record in self.experiments()],
                         [False, True, False, True])

    def test_macros_need_no_point(self):
        self.gdb("coz run", build("macros.c"), 100)
        self.assertEqual(self.visits()["request"], 200)

    def test_help(self):
        out = self.gdb("help coz\n" + "".join(f"help coz {name}\n" for name in COMMANDS))
        for name in COMMANDS:
            self.assertIn(f"coz {name} -- ", out)
            self.assertIn(f"Usage: coz {name}", out)

    def test_sourcing_the_script_in_a_plain_gdb(self):
        load = f"source {BUILD}/gdbext/coz.gdb"
        out = self.execute(self.debugger, "-nx", "-batch", "-ex", load, "-ex", load, "-ex",
                           "coz progress finish_round", "-ex", "coz run", "--args",
                           build("serial.c"), 50)
        self.assertIn("50 visits", out.stdout)
        self.assertNotIn("rror", out.stderr)


class Sessions:
    def test_after_a_rebuild_the_new_build_is_reported(self):
        shutil.copy(build("serial.c"), self.folder / "program")
        self.gdb(f"coz progress finish_round\ncoz run\nshell rm program; sleep 1\n"
                 f"shell cp {build('serial.c', '-O1')} program\nset args 600\ncoz run",
                 "./program", 500)
        self.assertEqual(self.visits(), {"finish_round": 600})

    def test_a_stop_across_the_deadline_leaves_no_signal_behind(self):
        out = self.gdb("coz progress finish_round\n"
                       "tbreak heavy_step\ncommands\nshell sleep 1\nend\n"
                       "coz run 500ms\ntbreak heavy_step\ncontinue", build("serial.c"), FOREVER)
        self.assertNotIn("SIGSTOP", out)
        self.assertEqual(len(re.findall(r"Temporary breakpoint \d+, heavy_step", out)), 2)

    def test_a_failed_start_leaves_the_environment_as_it_was(self):
        commands = ["set environment LD_PRELOAD=libm.so.6", "set exec-wrapper /no/such/wrapper",
                    "coz progress main", "coz run", "coz info", "show environment"]
        out = self.batch(*(word for command in commands for word in ("-ex", command)),
                         build("serial.c"))
        self.assertIn("\nLD_PRELOAD=libm.so.6\n", out)
        self.assertNotIn("\nCOZ_SESSION", out)

    def test_a_stop_before_the_runtime_is_ready_is_kept(self):
        out = self.gdb("coz progress finish_round\ntcatch load libc\ncoz run\necho AT THE STOP\\n\n"
                       "coz run", build("serial.c"), 100)
        self.assertRegex(out, r"(?s)before profiling began.*AT THE STOP.*100 visits")

    def test_another_language_and_radix(self):
        out = self.gdb("coz progress finish_round\nset radix 16\nset language fortran\n"
                       "coz run 200ms\ncoz set load : 1 2 3 4 5 6 7 8 9 10 11\ncoz info\n"
                       "tbreak heavy_step\ncontinue", build("serial.c"), FOREVER)
        self.assertSays(out, ": 1 2 3 4 5 6 7 8 9 10 11", ", heavy_step")

    def test_backslashes_stay(self):
        command = r'grep "a\.b" | tr -d "\r"'
        self.assertIn(command, self.gdb(f"coz set load {command}\ncoz info"))

    def test_a_function_in_any_form(self):
        out = self.gdb(f"coz function -function stamp_again\ncoz function weigh(int)\n"
                       f"coz function {line_of('forms.cpp', 'inlined')}\ncoz progress main\n"
                       "coz run\ncoz info", build("forms.cpp"))
        self.assertEqual(re.findall(r"^\d+ +function +(.*)", out, re.M),
                         ["stamp_again", "weigh", "stamp"])


class Mistakes:
    def test_each_is_explained_and_ends_neither_gdb_nor_the_program(self):
        mistakes = {
            "coz progress 99": "there is no breakpoint 99",
            "coz progress serial.c:9999": "no code at serial.c:9999",
            "coz progress finish_ruond": "Did you mean finish_round?",
            "coz progress 1": "already used",
            "coz speedup 101": "from 0 to 100",
            "coz speedup": "needs a value",
            "coz output /no/such/folder/p.coz": "cannot write the profile",
            "coz scope everything": "Usage: coz scope",
            "coz set sampler magic": "Choose perf or timer",
            "coz run soon": "is not a duration",
            "coz run 0": "cannot last for no time",
            "coz progress heavy_step thread 1": "counts every visit",
            "coz delete 7": "not one of coz's",
            "coz report --jsno": "Did you mean --json?",
            "coz rum": 'there is no command "rum"',
        }
        commands = ["coz progress finish_round", "coz run 200ms", *mistakes, "coz run 200ms",
                    "info breakpoints", "print finished > 0"]
        out = self.batch(*(word for command in commands for word in ("-ex", command)), "--args",
                         build("serial.c"), FOREVER)
        self.assertSays(out, *mistakes.values(), "$1 = 1")
        self.assertEqual(len(re.findall(r"^\d+ +(break|catch)point", out, re.M)), 1)

    def test_a_command_takes_any_number_of_words(self):
        words = " ".join(f"w{number}" for number in range(200))
        self.assertSays(self.gdb(f"coz set load {words}\ncoz info"), words)

    def test_a_mistake_fails_a_script(self):
        out = self.gdb("coz progress\necho went on", build("serial.c"), status=1)
        self.assertIn("there is no breakpoint yet", out)
        self.assertNotIn("went on", out)

    def test_a_line_with_no_code(self):
        line = line_of("serial.c", "no code")
        self.assertSays(self.gdb(f"coz line {line}", build("serial.c"), status=1),
                        f"no code at {line}", "nearest lines")

    def test_no_debug_info(self):
        out = self.gdb("coz progress serial.c:8", build("serial.c", "-g0"), status=1)
        self.assertSays(out, "no debug info", "-g")

    def test_no_progress_point(self):
        out = self.gdb("coz run", build("serial.c"), 10, status=1)
        self.assertSays(out, "there is no progress point", "coz progress")
        self.assertNotIn("10 rounds", out)

    def test_no_program(self):
        self.assertSays(self.gdb("coz run", status=1), "there is no program")

    def test_text_never_reaches_a_shell(self):
        self.batch("-ex", "coz output a @coz-pipe@ touch ran | touch ran; `touch ran` #", "-ex",
                   "coz progress main @coz-pipe@ touch ran #", build("serial.c"), status=None)
        self.assertFalse((self.folder / "ran").exists())


for_each_gdb(Commands, globals())
for_each_gdb(Sessions, globals())
for_each_gdb(Mistakes, globals())
