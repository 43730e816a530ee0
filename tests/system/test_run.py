"""coz run, from the shell."""
import shutil
import signal

from harness import COZ, Case, build, line_of, records, wait_until

FOREVER = 10**9


class Profiling(Case):
    def test_ranks_the_heavy_line_first_and_shows_its_source(self):
        done = self.coz("run", "-p", "finish_round", "---", build("serial.c"), 3000)
        self.assertEqual(done.stdout, "3000 rounds\n")
        heavy = line_of("serial.c", "heavy")
        self.assertRegex(done.stderr, rf"{heavy} +heavy_step .*% .*helps .*WORK\(840\)")
        best = self.report()["results"][0]
        self.assertTrue(best["location"].endswith(heavy))
        self.assertEqual(self.visits(), {"finish_round": 3000})
        with self.unless_busy():
            self.assertAlmostEqual(best["slope"], 0.75, delta=0.25)

    def test_an_inlined_function_keeps_its_name(self):
        self.coz("run", "-p", "finish_round", "--fixed-line", line_of("serial.c", "light"), "--",
                 build("serial.c"), 1500)
        self.assertEqual([result["function"] for result in self.report()["results"]],
                         ["light_step"])

    def test_a_line_includes_what_it_calls(self):
        self.coz("run", "-p", "finish_round", "--fixed-line", line_of("serial.c", "call"), "---",
                 build("serial.c"), 2000)
        best = self.report()["results"][0]
        self.assertAlmostEqual(best["cpu_share"], 0.75, delta=0.2)
        with self.unless_busy():
            self.assertAlmostEqual(best["slope"], 0.75, delta=0.25)

    def test_a_fixed_speedup_alternates_with_baselines(self):
        heavy = line_of("serial.c", "heavy")
        self.coz("run", "-p", "finish_round", "--fixed-line", heavy, "--fixed-speedup", 35, "---",
                 build("serial.c"))
        self.assertEqual({record["speedup"] for record in self.experiments()}, {"0.00", "0.35"})
        self.assertTrue(all(record["selected"].endswith(heavy) for record in self.experiments()))

    def test_points_by_line_address_and_name(self):
        program = build("serial.c")
        symbols = self.execute("nm", program).stdout.split()
        address = "*0x" + symbols[symbols.index("heavy_step") - 2]
        finish = line_of("serial.c", "finish")
        self.coz("run", "-p", finish, "-p", address, "-p", "light=light_step", "---", program, 300)
        self.assertEqual(self.visits(), {finish: 300, address: 300, "light": 300})

    def test_a_point_slides_to_code_and_says_where(self):
        gap = line_of("serial.c", "a gap")
        done = self.coz("run", "-p", gap, "---", build("serial.c"), 100)
        self.assertRegex(done.stderr, rf"{gap} is at \S*serial.c:{int(gap.split(':')[1]) + 1}\n")
        self.assertEqual(self.visits(), {gap: 100})

    def test_cpp_names_cover_overloads_templates_and_inlined_copies(self):
        for name, visits in [("Till::ring", 200), ("shop::wrap", 400), ("wrap<int>", 200),
                             ("weigh", 400), ("stamp", 400)]:
            self.coz("run", "-p", name, "-o", "names.coz", "---", build("forms.cpp"))
            self.assertEqual(self.visits("names.coz")[name], visits, name)

    def test_runs_are_appended_and_add_up(self):
        for _ in range(2):
            self.coz("run", "-p", "finish_round", "-o", "my profile", "---", build("serial.c"), 200)
        self.assertEqual(self.visits("my profile"), {"finish_round": 400})
        self.assertFalse(self.profile.exists())

    def test_only_the_newest_build_is_reported(self):
        for flags, rounds in [((), 200), (("-O1",), 300)]:
            shutil.copy(build("serial.c", *flags), self.folder / "program")
            self.coz("run", "-p", "finish_round", "---", "./program", rounds)
        self.assertEqual(self.visits(), {"finish_round": 300})
        self.assertIn("other-builds", self.warnings())
        self.assertEqual(self.visits("--all"), {"finish_round": 500})

    def test_a_run_whose_samples_all_fall_in_a_shell_is_of_its_programs_build(self):
        script = 'i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; "$0" 0'
        for program, point in ((build("serial.c", "-g0"), ["-p", "finish_round"]),
                               (build("macros.c", "-g0"), [])):
            self.coz("run", *point, "---", program, 50)
            self.coz("run", *point, "---", "sh", "-c", script, program)
            self.assertEqual(set(self.visits().values()), {50} if point else {100})
            self.profile.unlink()

    def test_programs_without_build_ids_are_told_apart(self):
        for flags, rounds in [((), 200), (("-O1",), 300)]:
            self.coz("run", "-p", "finish_round", "---",
                     build("serial.c", "-Wl,--build-id=none", *flags), rounds)
        self.assertEqual(self.visits(), {"finish_round": 300})

    def test_end_to_end_does_not_read_an_output_that_is_no_file(self):
        for output in "-", "/dev/stdout":
            self.assertIn("kept", self.coz("run", "--end-to-end", "-o", output, "---", "cat",
                                           input="kept\n").stdout)

    def test_end_to_end_makes_one_experiment_of_each_execution(self):
        self.coz("run", "--end-to-end", "--fixed-line", line_of("serial.c", "heavy"),
                 "--fixed-speedup", 50, "---", build("serial.c"), 200)
        self.assertEqual([record["speedup"] for record in self.experiments()], ["0.50"])
        self.assertEqual([(record["name"], record["delta"]) for record in records(self.profile)
                          if record["type"] == "throughput-point"], [("end-to-end", "1")])


class Scopes(Case):
    def lines_ranked(self, *options):
        library = build("library.c", "-shared", "-fPIC")
        self.coz("run", "-p", "library_work", *options, "---", build("linked.c", str(library)))
        return {result["location"].rsplit("/", 1)[-1] for result in self.report()["results"]}

    def test_a_library_that_was_built_with_the_program_is_in_scope(self):
        self.assertIn(line_of("library.c", "in library"), self.lines_ranked())

    def test_time_in_another_library_goes_to_the_calling_line(self):
        self.assertIn(line_of("linked.c", "calls library"), self.lines_ranked("-b", "MAIN"))
        self.assertIn("outside-scope", self.warnings())

    def test_binary_scope_takes_a_library_in(self):
        self.assertIn(line_of("library.c", "in library"), self.lines_ranked("-b", "%/library"))

    def test_source_scope_leaves_other_files_out(self):
        tested = self.lines_ranked("-b", "MAIN", "-b", "%/library", "-s", "%/linked.c")
        self.assertEqual({line.split(":")[0] for line in tested}, {"linked.c"})


class TheProgramIsItsOwn(Case):
    def test_status_and_streams(self):
        done = self.coz("run", "---", "sh", "-c", "cat; exit 7", input="typed\n", status=7)
        self.assertEqual(done.stdout, "typed\n")

    def test_death_by_signal(self):
        self.coz("run", "---", "sh", "-c", "kill -SEGV $$", status=128 + signal.SIGSEGV)

    def test_its_options_are_not_ours(self):
        self.assertEqual(self.coz("run", "-q", "echo", "-p", "---").stdout, "-p ---\n")

    def test_a_signal_to_us_reaches_it_and_the_report_still_comes(self):
        process = self.start(COZ, "run", "-p", "finish_round", "---", build("serial.c"), FOREVER)
        wait_until(lambda: self.profile.exists() and "\nexperiment" in self.profile.read_text(),
                   "an experiment")
        process.terminate()
        self.assertIn("Throughput at finish_round", process.communicate()[1])
        self.assertEqual(process.returncode, 128 + signal.SIGTERM)

    def test_each_descendant_gets_one_sigterm(self):
        lingers = "trap 'echo TERM; n=10' TERM; n=-1; while [ $((n-=1)) != 0 ]; do sleep .1; done"
        done = self.coz("run", "--duration", 2, "---", "sh", "-c", 'sh -c "$0"; true', lingers)
        self.assertEqual(done.stdout, "TERM\n")

    def test_duration_ends_it_with_status_0(self):
        done = self.coz("run", "-p", "handle_request", "--duration", "700ms", "---",
                        build("idle.c"))
        self.assertSays(done.stderr, "The point handle_request was never reached")


class BadInput(Case):
    def refused(self, *arguments, says, status=125):
        done = self.coz("run", *arguments, status=status)
        self.assertEqual(done.stdout, "")
        self.assertSays(done.stderr, *says)

    def test_a_line_with_no_code(self):
        line = line_of("serial.c", "no code")
        for option in "-p", "--fixed-line":
            self.refused(option, line, "---", build("serial.c"),
                         says=[f"no code at {line}", "The nearest lines with code are"])

    def test_misspelt_names(self):
        self.refused("-p", "finish_ruond", "---", build("serial.c"),
                     says=["no function named finish_ruond", "Did you mean finish_round?"])
        self.refused("-p", "serail.c:8", "---", build("serial.c"), says=["Did you mean serial.c?"])
        self.refused("--fixed-lin", says=["needs a value"])
        self.refused("--fixd-line", "a.c:1", says=["Did you mean --fixed-line?"])
        self.refused("--fixed", "a.c:1", says=["could be --fixed-line or --fixed-function"])
        self.refused("--quiet=1", says=["--quiet takes no value"])

    def test_a_line_in_a_program_without_debug_info(self):
        self.refused("-p", "serial.c:8", "---", build("serial.c", "-g0"),
                     says=["no debug info", "-g"])

    def test_speedups_out_of_range(self):
        for speedup in "-1", "101", "half", "0.5":
            self.refused("--fixed-speedup", speedup, "---", "true", says=["from 0 to 100"])

    def test_an_output_that_cannot_be_written(self):
        self.refused("-o", "missing/p.coz", "---", "echo", "ran", says=["cannot write", "-o"])

    def test_an_output_that_is_something_else_is_left_alone(self):
        (self.folder / "main.c").write_text("int main;\n")
        self.refused("-o", "main.c", "---", "echo", "ran", says=["is not a profile"])
        self.assertEqual((self.folder / "main.c").read_text(), "int main;\n")

    def test_commands_that_cannot_run(self):
        (self.folder / "text").write_text("")
        self.refused("---", says=["no command"])
        self.refused("---", "no-such-program", says=["No such file"], status=127)
        self.refused("---", "./text", says=["Permission denied"], status=126)

    def test_no_progress_point_is_said_and_the_program_still_runs(self):
        done = self.coz("run", "---", build("serial.c"), 10, 3, status=3)
        self.assertEqual(done.stdout, "10 rounds\n")
        self.assertSays(done.stderr, "no progress point", "-p FUNCTION")
        self.assertIn("no-progress-point", self.warnings())


class Command(Case):
    def test_help_and_version(self):
        self.assertRegex(self.coz("--version").stdout, r"^coz \(gdb-coz\) \d+\.\d+\.\d+\n$")
        for command in "run", "report", "plot", "annotate", "prof", "diff", "track", "gdb":
            self.assertIn(f"  {command} ", self.coz("--help").stdout)
            self.assertIn(f"Usage: coz {command}", self.coz(command, "--help").stdout)

    def test_wrong_usage_is_2_and_bad_input_is_1(self):
        self.assertSays(self.coz("repotr", status=2).stderr, "Did you mean report?")
        self.assertSays(self.coz("report", "--jsno", status=2).stderr, "Did you mean --json?")
        self.assertSays(self.coz("report", status=1).stderr, "cannot read profile.coz")
        self.assertSays(self.coz("report", COZ, status=1).stderr, "not a profile")
