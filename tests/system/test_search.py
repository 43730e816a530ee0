"""Runs with nothing fixed, and the options that narrow them."""
from harness import Case, GDBS, GdbCase, build, line_of

NO_TAIL_CALLS = "-fno-optimize-sibling-calls"


class Searching:
    def trials(self):
        return [record for record in self.experiments() if float(record["speedup"])]

    def functions(self, *options):
        return {result["function"] for result in self.report("--by", "function",
                                                             *options)["results"]}


class Shell(Searching, Case):
    def search(self, *options, seconds=2):
        return self.coz("run", "-p", "finish_round", "--duration", seconds, *options, "---",
                        build("stages.c", NO_TAIL_CALLS)).stderr

    def test_the_outline_of_a_program_with_a_shared_helper(self):
        said = self.search(seconds=5)
        paths = {tuple(result["path"]): result for result in self.report("--by", "path")["results"]}
        paced, slack = paths["main", "encode", "helper"], paths["keep_house", "tidy", "helper"]
        self.assertEqual((paced["thread"], slack["thread"]), ("main", "janitor"))
        self.assertIn(self.trials()[0]["unit"], ("thread", "stage"))
        self.assertLess(len(said.splitlines()), 24)
        with self.unless_busy():
            # Really 17 and 0.
            self.assertGreater(paced["gain"], slack["gain"] + 0.05)
            self.assertSays(said, "The main thread sets the pace", "The janitor thread has slack")

    def test_an_idle_sleeper_gets_few_trials_and_does_not_hurt(self):
        said = self.search(seconds=4)
        sleeps = [record for record in self.trials() if "doze" in str(record)]
        self.assertLessEqual(len(sleeps), 1 + len(self.trials()) / 10)
        self.assertNotIn("doze", said)
        for result in self.report("--line", line_of("stages.c", "sleep"))["results"]:
            self.assertNotEqual(result["verdict"], "hurts")
            self.assertGreater(result["wait_share"], 0.9)

    def test_under_and_thread_narrow_a_run(self):
        for option in ("--under", "tidy"), ("--thread", "janitor-1"), ("--thread", "keep_%"):
            with self.subTest(option):
                self.profile.unlink(missing_ok=True)
                self.search(*option)
                self.assertLessEqual({"tidy", "helper"}, self.functions())
                self.assertNotIn("encode", self.functions())
                self.assertNotIn("stages/main", str(self.trials()))

    def test_a_focus_that_matches_nothing_says_so(self):
        self.assertSays(self.search("--thread", "janiter", seconds=1), "janiter", "janitor")
        self.assertIn("empty-focus", self.warnings())

    def test_a_dependency_is_charged_to_its_caller_until_it_is_asked_for(self):
        (self.folder / "third_party/spin").mkdir(parents=True)
        (self.folder / "third_party/spin/spin.c").write_text(
            "void spin(void) { for (volatile int i = 0; i < 300000; i++); }")
        (self.folder / "main.c").write_text(
            "void spin(void);\nvoid unit(void) { spin(); }\nint main(void) { for (;;) unit(); }")
        self.execute("gcc", "-g", "main.c", "third_party/spin/spin.c")
        for options, owner in ([], "unit"), (["-s", "%"], "spin"), \
                (["-s", "%", "--exclude", "spin"], "unit"):
            with self.subTest(options):
                self.profile.unlink(missing_ok=True)
                self.coz("run", "-q", "-p", "unit", "--duration", 1, *options, "---", "./a.out")
                self.assertEqual(max(self.report()["results"],
                                     key=lambda result: result["own_share"])["function"], owner)

    def test_abbreviations_of_the_first_release_keep_their_meaning(self):
        self.coz("run", "-q", "-p", "finish_round", "--un", "---", build("serial.c"), 600)
        self.assertEqual(len(self.report("--t", 1)["results"]), 1)
        self.assertTrue(self.report("--f", "heavy_step")["results"])


class Prompt(Searching, GdbCase):
    debugger = GDBS["Debian"]

    def test_the_scope_narrows_a_run_and_the_report_ranks_paths(self):
        said = self.gdb("coz progress finish_round\ncoz scope thread janitor\ncoz run 2s\n"
                        "coz report --by path --under helper", build("stages.c", NO_TAIL_CALLS))
        self.assertRegex(said, r"PATH .*\n +\[janitor\] .*\n +helper ")
        self.assertNotIn("encode", self.functions())
