"""Code and debug info that are not where they usually are, and functions in several parts."""
import http.server
import shutil
import threading

from harness import Case, build, copy_libraries, line_of, source_of

BOLT = "/usr/lib/llvm-16/bin/llvm-bolt"
LIGHT = line_of("serial.c", "light")


class Layouts(Case):
    def test_time_in_the_kernels_clock_code_has_its_whole_stack(self):
        self.coz("prof", build("reads_clock.c"))
        stacks = [line.rsplit(" ", 1) for line in self.coz("prof", "--folded").stdout.splitlines()]
        whole = sum(int(count) for stack, count in stacks if ";main;" in stack)
        self.assertGreater(whole, 0.95 * sum(int(count) for _, count in stacks), stacks)

    def compile(self, *flags, compiler="gcc"):
        self.execute(compiler, "-O2", "-g", *flags, source_of("serial.c"), "-o", "program")

    def assertCountsWhatIsInlined(self, program="./program"):
        self.profile.unlink(missing_ok=True)
        self.coz("run", "-p", "light_step", "-p", "finish_round", "---", program, 300)
        self.assertEqual(self.visits(), {"finish_round": 300, "light_step": 300})
        self.assertRegex(self.coz("prof").stdout, rf"{LIGHT} +light_step")

    def test_gaps_between_segments(self):
        self.compile("-Wl,-z,max-page-size=0x200000")
        self.assertCountsWhatIsInlined()
        stacks = self.coz("prof", "--folded", "./program", 300)
        self.assertRegex(stacks.stdout + stacks.stderr, r"main;heavy_step \d+")

    def test_packed_split_dwarf(self):
        for compiler, version, packer in ("gcc", 4, "dwp"), ("clang", 5, "llvm-dwp"):
            self.compile("-gsplit-dwarf", f"-gdwarf-{version}", compiler=compiler)
            self.execute(self.require(shutil.which(packer), packer), "-e", "program", "-o",
                         "program.dwp")
            for part in self.folder.glob("*.dwo"):
                part.unlink()
            self.assertCountsWhatIsInlined()

    def assertNamesTheCause(self, cause):
        self.assertSays(self.coz("doctor", "./program").stdout, "limited", cause)
        self.assertSays(self.coz("run", "-p", "finish_round", "./program", 100).stderr, cause)

    def test_missing_split_dwarf(self):
        self.compile("-gsplit-dwarf")
        next(self.folder.glob("*.dwo")).unlink()
        self.assertNamesTheCause(".dwo")

    def test_debug_info_that_libdw_cannot_unpack(self):
        self.compile()
        self.execute("objcopy", "--compress-debug-sections=zstd", "program")
        if "limited  debug info" in self.coz("doctor", "./program").stdout:
            self.assertNamesTheCause("zstd")
        else:
            self.assertCountsWhatIsInlined()

    def test_code_that_was_moved_after_linking(self):
        self.compile("-Wl,-q", "-gdwarf-4")
        (self.folder / "program").rename(self.folder / "linked")
        self.execute(self.require(BOLT, "BOLT"), "linked", "-o", "program", "-lite=0",
                     "-update-debug-sections")
        self.assertCountsWhatIsInlined()
        self.profile.unlink()
        self.execute(BOLT, "linked", "-o", "program", "-lite=0")
        self.assertNamesTheCause("BOLT")
        self.assertEqual(self.visits(), {"finish_round": 100})

    def test_a_coroutine_counts_once_for_each_call(self):
        for compiler in "g++", "clang++":
            for level in "-O0", "-O2", "-DINLINED":
                self.coz("run", "-p", "answer", "---",
                         build("resumes.cpp", level, compiler=compiler))
                self.assertEqual(self.visits(), {"answer": 200}, (compiler, level))
                self.profile.unlink()

    def test_fortran_by_the_names_that_gdb_takes(self):
        self.execute(self.require(shutil.which("gfortran"), "gfortran"), "-O2", "-g", "-fopenmp",
                     "-fno-inline", source_of("sweeps.f90"), "-o", "program")
        self.coz("run", "-p", "grid::finish_round", "-p", "Sweep", "---", "./program",
                 env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"})
        self.assertEqual(self.visits(), {"grid::finish_round": 300, "Sweep": 300})
        self.assertRegex(self.coz("annotate").stdout, r"grid::sweep .* sweeps.f90:13")

    def test_a_point_in_each_of_500_libraries(self):
        copy_libraries(self.folder, 500)
        self.coz("run", "-p", "small_work", "---", build("multitude.c"), 500, 0, 10)
        self.assertEqual(self.visits(), {"small_work": 5000})

    def test_a_debuginfod_that_never_answers_holds_up_nothing(self):
        is_over, asked = threading.Event(), []

        class Silent(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.path)
                is_over.wait()

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Silent)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for cleanup in server.server_close, server.shutdown, is_over.set:
            self.addCleanup(cleanup)
        self.compile("-g0")
        said = self.coz("run", "-p", "finish_round", "---", "./program", 2000, env={
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1",
            "DEBUGINFOD_CACHE_PATH": str(self.folder / "cache")}).stderr
        self.assertSays(said, "fetching the debug info of", "goes on without it")
        self.assertTrue(asked and self.experiments())
