"""However a program was built, the same line is on top."""
import functools
import http.server
import re
import shutil
import threading
from pathlib import Path

from harness import COZ, Case, line_of, source_of, without_sections

HEAVY = line_of("serial.c", "heavy")
GRID = [
    *(f"{compiler} {level}" for compiler in ("gcc", "clang")
      for level in ("-O0", "-O1", "-O2", "-O3", "-O2 -flto")),
    *(f"{compiler} -O2 {flags}" for compiler in ("gcc", "clang")
      for flags in ("-gdwarf-4", "-gdwarf-5", "-gz", "-gsplit-dwarf", "-gsplit-dwarf -gdwarf-4",
                    "-no-pie -fno-pie", "-fuse-ld=gold", "-fuse-ld=lld",
                    "-fuse-ld=lld -no-pie -fno-pie", "-fdebug-prefix-map={folder}=/remapped",
                    "-fdebug-prefix-map={folder}=.", "-Wl,--build-id=none")),
    "g++ -O2 -x c++", "clang++ -O2 -x c++", "g++ -O0 -x c++", "clang++ -O3 -flto -x c++",
]


class Grid(Case):
    def setUp(self):
        super().setUp()
        self.work = self.folder / "my project"
        (self.work / "some src").mkdir(parents=True)
        for name in "serial.c", "target.h":
            shutil.copy(source_of(name), self.work / "some src")
        self.program = self.work / "the program"

    def compile(self, line="gcc -O2"):
        words = [word.format(folder=self.work) for word in line.split()]
        if words[0].startswith("clang") and "-flto" in words:
            words.append("-fuse-ld=lld")
        self.execute(words[0], "-g", *words[1:], "-D_GNU_SOURCE=", "-pthread", "some src/serial.c",
                     "-o", self.program, cwd=self.work)

    def top(self, point="finish_round", rounds=600, **options):
        self.profile.unlink(missing_ok=True)
        for _ in range(8):  # a busy machine leaves fewer experiments in a run
            self.coz("run", "-p", point, "---", self.program, rounds, **options)
            # Early samples may, by chance, make main look like the place where the time goes.
            results = [result for result in self.report()["results"] if result["cpu_share"] < 0.95
                       or result["own_share"] > 0.5]
            # A disturbed run can leave a line undecided, so wait until most of the time is decided.
            decided = sum(each["own_share"] for each in results if each["verdict"] != "unsure")
            if decided > 0.6 and results[0]["verdict"] == "helps":
                break
        return results[0]

    def assertTopIsHeavy(self, **options):
        best = self.top(**options)
        self.assertEqual((Path(best["location"]).name, best["function"]), (HEAVY, "heavy_step"))

    def test_compilers_and_flags(self):
        for line in GRID:
            with self.subTest(line):
                self.compile(line)
                self.assertTopIsHeavy()

    def test_rust(self):
        self.require(shutil.which("rustc"), "rustc")
        for flags in (["-Copt-level=0"], ["-Copt-level=2"], ["-Copt-level=3", "-Clto"],
                      ["-Csymbol-mangling-version=v0"]):
            with self.subTest(flags):
                self.execute("rustc", "-g", *flags, source_of("rounds.rs"), "-o", self.program)
                self.assertRegex(self.top("Till::ring")["location"], r"rounds.rs:1[34]$")

    def split_off(self):
        self.compile()
        debug = self.work / "program.debug"
        self.execute("objcopy", "--only-keep-debug", self.program, debug)
        self.execute("strip", self.program)
        notes = self.execute("readelf", "-n", self.program).stdout
        return debug, re.search(r"Build ID: (\w+)", notes)[1]

    def test_dwz(self):
        self.compile()
        shutil.copy(self.program, self.work / "twin")
        self.execute("dwz", "-m", self.work / "common.debug", self.program, self.work / "twin")
        self.assertTopIsHeavy()

    def test_debuglink(self):
        self.execute("objcopy", f"--add-gnu-debuglink={self.split_off()[0]}", self.program)
        self.assertTopIsHeavy()

    def test_build_id(self):
        debug, build_id = self.split_off()
        place = self.folder / "debug/.build-id" / build_id[:2]
        place.mkdir(parents=True)
        debug.rename(place / f"{build_id[2:]}.debug")
        inside = ["unshare", "--mount", "sh", "-c",
                  'mount --bind debug /usr/lib/debug && exec "$@"', "sh"]
        if self.execute(*inside, "true", status=None).returncode:
            self.skipTest("needs /usr/lib/debug, and the right to make namespaces")
        plain = self.coz
        self.coz = lambda *words, **options: (
            self.execute(*inside, COZ, *words, **options) if words[0] == "run" else plain(*words))
        self.assertTopIsHeavy()

    def test_debuginfod(self):
        debug, build_id = self.split_off()
        place = self.folder / "served/buildid" / build_id
        place.mkdir(parents=True)
        debug.rename(place / "debuginfo")

        class Quiet(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *arguments):
                pass

        server = http.server.ThreadingHTTPServer(
            ("127.0.0.1", 0), functools.partial(Quiet, directory=self.folder / "served"))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.assertTopIsHeavy(env={"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
                                   "DEBUGINFOD_CACHE_PATH": str(self.folder / "cache"),
                                   "no_proxy": "127.0.0.1"})

    def test_symbols_alone_are_profiled_by_function(self):
        self.compile("gcc -O2 -g0")
        self.assertEqual(self.top()["function"], "heavy_step")
        self.assertSays(self.coz("report").stdout, "no debug info", "profiled by function")

    def test_a_stripped_program_names_functions_by_address(self):
        self.compile()
        addresses = {name: f"0x{int(address, 16):x}" for address, name in
                     re.findall(r"(\w+) t (\w+)", self.execute("nm", self.program).stdout)}
        self.execute("strip", self.program)
        self.assertEqual(self.top("*" + addresses["finish_round"])["function"],
                         "function_at_" + addresses["heavy_step"])

    def refused(self, *phrases):
        for command, status in ("run", 125), ("doctor", 1):
            done = self.coz(command, self.program, status=status)
            self.assertSays(done.stdout + done.stderr, *phrases)

    def test_a_static_program_with_no_section_headers(self):
        self.compile("gcc -static")
        without_sections(self.program, self.program)
        self.refused("no section headers", "upx -d")

    def test_set_uid(self):
        self.compile()
        if self.execute("chown", 65534, self.program, status=None).returncode:
            self.skipTest("needs root")
        self.program.chmod(0o4755)
        self.refused("set-uid")
