"""The ways of installing, and what is installed beside the command."""
import shutil
import subprocess
from pathlib import Path

from harness import BUILD, COZ, SOURCE, Case, build, for_each_gdb
from java import AGENT, JAVA, classes

SESSION = ["-batch", "-ex", "coz progress finish_round", "-ex", "coz run", "--args"]
CMAKE_LISTS = """cmake_minimum_required(VERSION 3.10)
project(user C)
find_package(coz-profiler 0.1 REQUIRED)
find_package(coz-profiler REQUIRED)
add_executable(user user.c)
target_link_libraries(user PRIVATE coz::coz)
"""
USER = """#include <coz.h>
int main(void) { for (int i = 0; i < 7; i++) COZ_PROGRESS_NAMED("user"); }
"""


class Installing(Case):
    def unpack_tarball(self):
        self.execute("make", "-C", BUILD, "dist", f"TARBALL={self.folder}/source.tar.gz")
        self.execute("tar", "xf", "source.tar.gz")
        return next(self.folder.glob("gdb-coz-*"))

    def check_main_job(self, prefix):
        program = [build("serial.c"), 50]
        self.execute(prefix / "bin/coz", "run", "-p", "finish_round", "---", *program)
        self.execute(prefix / "bin/coz", "gdb", "-nx", *SESSION, *program)
        self.execute("gdb", "-nx", "-ex", f"source {prefix}/share/coz/coz.gdb", *SESSION, *program)
        self.assertEqual(self.visits(), {"finish_round": 150})
        if JAVA and AGENT.exists():
            self.execute(prefix / "bin/coz", "run", "-o", "java.coz", "-p", "Shop.tax", "---", JAVA,
                         "-cp", classes("java"), "com.acme.Shop", "count", 5)
            self.assertEqual(self.visits("java.coz"), {"Shop.tax": 10})

    def check_build_systems(self, prefix):
        (self.folder / "CMakeLists.txt").write_text(CMAKE_LISTS)
        (self.folder / "user.c").write_text(USER)
        self.execute("cmake", "-B", "made", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.execute("cmake", "--build", "made")
        flags = self.execute("pkg-config", "--cflags", "--libs", "coz",
                             env={"PKG_CONFIG_PATH": f"{prefix}/share/pkgconfig"}).stdout.split()
        self.execute("gcc", "-g", "user.c", *flags, "-o", "user")
        for program in "made/user", "./user":
            self.profile.unlink()
            self.execute(prefix / "bin/coz", "run", "---", program)
            self.assertEqual(self.visits(), {"user": 7})

    def test_the_tarball_builds_out_of_tree_installs_moves_and_uninstalls(self):
        objects = self.folder / "objects"
        objects.mkdir()
        self.execute(self.unpack_tarball() / "configure", "--prefix=/opt/coz", "CFLAGS=-O0",
                     cwd=objects)
        stage = f"DESTDIR={self.folder}/stage"
        self.execute("make", "-j2", "install", stage, cwd=objects)

        moved = self.folder / "moved: here"
        shutil.copytree(self.folder / "stage/opt/coz", moved)
        self.execute("make", "uninstall", stage, cwd=objects)
        self.assertEqual([path for path in (self.folder / "stage").rglob("*") if path.is_file()],
                         [])
        shutil.rmtree(objects)
        for path in "man/man1/coz.1", "man/man5/coz-profile.5", "bash-completion/completions/coz":
            self.assertTrue((moved / "share" / path).exists(), path)
        self.check_main_job(moved)
        self.check_build_systems(moved.rename(self.folder / "moved"))

    def test_the_debian_package_passes_lintian_and_profiles(self):
        self.require(shutil.which("lintian"), "lintian")
        self.execute("dpkg-buildpackage", "--no-sign", "-d", cwd=self.unpack_tarball(),
                     env={"DEB_BUILD_OPTIONS": "nocheck parallel=2"}, patience=5)
        self.execute("lintian", "--fail-on", "error,warning", *self.folder.glob("*.changes"))
        package = next(self.folder.glob("gdb-coz_*.deb"))
        version, conflicts = (self.execute("dpkg-deb", "-f", package, field).stdout.strip()
                              for field in ("Version", "Conflicts"))
        self.assertEqual(self.coz("--version").stdout.split()[-1], version)
        self.assertEqual(conflicts, "coz-profiler")
        self.execute("dpkg", "-x", package, "root")
        prefix = self.folder / "root/usr"
        self.assertIn("__jit_debug_descriptor",
                      self.execute("nm", *prefix.glob("lib/*/coz/libcoz.so")).stdout)
        self.check_main_job(prefix)
        self.check_build_systems(prefix)


class InitFile:
    def test_one_line_loads_the_commands_however_gdb_starts(self):
        (self.folder / ".gdbinit").write_text(f"source {BUILD}/gdbext/coz.gdb\n")
        environment = {**self.gdb_environment, "HOME": str(self.folder), "XDG_CONFIG_HOME": ""}
        for command in [self.debugger], [COZ, "gdb"]:
            done = self.execute(*command, *SESSION, build("serial.c"), 50, env=environment,
                                stderr=subprocess.STDOUT)
            self.assertNotIn("JIT reader", done.stdout)
        self.assertEqual(self.visits(), {"finish_round": 100})


for_each_gdb(InitFile, globals())


class Completion(Case):
    def complete(self, line, expected):
        self.type("C-u", "C-l", line, "Tab", "Tab")
        self.see(expected)

    def test_commands_options_values_and_files(self):
        library = self.require(Path("/usr/share/bash-completion/bash_completion"),
                               "bash-completion")
        (self.folder / "rc").write_text(f"PS1='ready> '; PATH='{COZ.parent}':$PATH\n"
                                        f". {library}; . '{SOURCE}/share/coz.bash'\n")
        for name in "a $(b).coz", "a.txt":
            (self.folder / name).touch()
        self.open_terminal("bash", "--rcfile", "rc")
        self.see("ready>")
        self.complete("coz ann", "coz annotate")
        self.complete("coz run --fixed-", "--fixed-function +--fixed-line +--fixed-speedup")
        self.complete("coz run --sampler ", "perf +timer")
        self.complete("coz report --by=f", "--by=function")
        self.complete("coz report a", r"coz report a\\ \\\$\\\(b\\\)\.coz")
        self.complete("coz run -o a.t", r"-o a\.txt")
        self.complete("coz run -p f --- whoam", "--- whoami")
        self.complete("coz track --follow-f", "--follow-fork")
        self.complete("coz prof whoam", "prof whoami")
        self.complete("coz run --load whoam", "--load whoami")
