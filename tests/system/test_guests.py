"""The rules of the injected code, and the ways of building and installing."""
import re
import shutil
from pathlib import Path

from harness import BUILD, SOURCE, TESTS, Case, build


class Rules(Case):
    def symbols(self, *arguments):
        lines = self.execute("nm", "--format=just-symbols", *arguments).stdout.split()
        return {line.split("@")[0] for line in lines if not line.endswith(":")}

    def test_guests_link_libc_alone(self):
        for library in "runtime/libcoz.so", "gdbext/libcoz-gdb.so":
            needed = re.findall(r"NEEDED.*\[(.*)\]",
                                self.execute("readelf", "-d", BUILD / library).stdout)
            self.assertEqual(set(needed) - {"ld-linux-x86-64.so.2"}, {"libc.so.6"})

    def test_signal_handlers_call_only_safe_functions(self):
        objects = [BUILD / path.relative_to(SOURCE).with_suffix(".o")
                   for path in (SOURCE / "runtime/signal").glob("*.c")]
        called = self.symbols("-u", *objects) - self.symbols("--defined-only", *objects)
        self.assertIn("_dl_find_object", called)
        self.assertEqual(called - set((TESTS / "system/signal-safe.txt").read_text().splitlines()),
                         set())

    def test_the_runtime_exports_only_wrappers_and_its_interface(self):
        libc = self.execute("gcc", "-print-file-name=libc.so.6").stdout.strip()
        own = (self.symbols("-D", "--defined-only", BUILD / "runtime/libcoz.so") -
               self.symbols("-D", "--defined-only", libc))
        self.assertEqual(own, {"_coz_get_counter", "_coz_add_delays", "_coz_pre_block",
                               "_coz_post_block", "_coz_time_visit", "coz_runtime_ready",
                               "coz_runtime_exit", "coz_runtime_attach", "coz_runtime_release"})

    def test_the_plugin_never_ends_gdb_or_takes_its_signals(self):
        called = self.symbols("-D", "-u", BUILD / "gdbext/libcoz-gdb.so")
        self.assertEqual(called & {"exit", "_exit", "abort", "__assert_fail", "signal",
                                   "sigaction"}, set())


class Installing(Case):
    def test_the_tarball_builds_out_of_tree_installs_moves_and_uninstalls(self):
        self.execute("make", "-C", BUILD, "dist")
        tarball = shutil.move(next(BUILD.glob("gdb-coz-*.tar.gz")), self.folder)
        self.execute("tar", "xf", tarball)
        objects = self.folder / "objects"
        objects.mkdir()
        self.execute(Path(tarball.removesuffix(".tar.gz")) / "configure", "--prefix=/opt/coz",
                     "CFLAGS=-O0", cwd=objects)
        stage = f"DESTDIR={self.folder}/stage"
        self.execute("make", "-j2", "install", stage, cwd=objects)

        moved = self.folder / "moved: here"
        shutil.copytree(self.folder / "stage/opt/coz", moved)
        self.execute("make", "uninstall", stage, cwd=objects)
        self.assertEqual([path for path in (self.folder / "stage").rglob("*") if path.is_file()],
                         [])
        shutil.rmtree(objects)
        for path in "include/coz.h", "share/man/man1/coz.1", "share/man/man5/coz-profile.5":
            self.assertTrue((moved / path).exists(), path)

        program = [build("serial.c"), 50]
        session = ["-nx", "-batch", "-ex", "coz progress finish_round", "-ex", "coz run", "--args"]
        self.execute(moved / "bin/coz", "run", "-p", "finish_round", "---", *program)
        self.execute(moved / "bin/coz", "gdb", *session, *program)
        self.execute("gdb", "-ex", f"source {moved}/share/coz/coz.gdb", *session, *program)
        self.assertEqual(self.visits(), {"finish_round": 150})
