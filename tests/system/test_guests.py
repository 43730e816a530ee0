"""The rules of the injected code."""
import re

from harness import ARCH, BUILD, LOADER, NEWER_GLIBC, SOURCE, TESTS, Case


class Rules(Case):
    def symbols(self, *arguments):
        lines = self.execute("nm", "--format=just-symbols", *arguments).stdout.split()
        return {line.split("@")[0] for line in lines if not line.endswith(":")}

    def test_guests_link_libc_alone(self):
        for library in "runtime/libcoz.so", "gdbext/libcoz-gdb.so", *BUILD.glob("*/libcoz-jvm.so"):
            needed = re.findall(r"NEEDED.*\[(.*)\]",
                                self.execute("readelf", "-d", BUILD / library).stdout)
            self.assertEqual(set(needed) - {LOADER}, {"libc.so.6"})

    def newest_version_needed(self, library):
        needs = self.execute("objdump", "-p", library).stdout.partition("Version References")[2]
        return max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", needs))

    def test_the_runtime_needs_no_more_than_glibc_2_35_whichever_built_it(self):
        self.assertEqual(self.newest_version_needed(BUILD / "runtime/libcoz.so"), 35)
        root = self.require(NEWER_GLIBC, "a newer glibc").resolve().parents[2]
        for name in "lib", "lib64":
            (self.folder / name).symlink_to(root / "usr" / name)
        (self.folder / "usr").symlink_to(root / "usr")
        self.execute(SOURCE / "configure", "-q")
        self.execute("make", "-j2", "runtime/libcoz.so", f"CFLAGS=--sysroot={self.folder}",
                     f"CPPFLAGS=-idirafter /usr/include -idirafter /usr/include/{ARCH}-linux-gnu",
                     f"LDFLAGS=-B{NEWER_GLIBC}")
        self.assertIn(f"{root}/usr/include/features.h",
                      self.execute("gcc", f"--sysroot={self.folder}", "-M", "-xc", "-",
                                   input="#include <features.h>").stdout)
        self.assertEqual(self.newest_version_needed("runtime/libcoz.so"), 35)

    def test_a_wrapper_has_each_version_that_glibc_has_of_its_function(self):
        def versions(library):
            found = {}
            for address, name, version in re.findall(
                    r"^(\w+) [TWi] (\w+)@*(\S*)$",
                    self.execute("nm", "-D", "--defined-only", library).stdout, re.M):
                found.setdefault(name, {})[version] = address
            return found

        ours = versions(BUILD / "runtime/libcoz.so")
        for libc in (self.execute("gcc", "-print-file-name=libc.so.6").stdout.strip(),
                     self.require(NEWER_GLIBC, "a newer glibc") / "libc.so.6"):
            differing = {name: set(each) for name, each in versions(libc).items()
                         if name in ours and len(set(each.values())) > 1}
            self.assertIn("pthread_cond_wait", differing)
            self.assertEqual(differing, {name: set(ours[name]) for name in differing})

    def test_signal_handlers_call_only_safe_functions(self):
        objects = [BUILD / path.relative_to(SOURCE).with_suffix(".o")
                   for part in ("signal", "clock")
                   for path in (SOURCE / "runtime" / part).glob("*.c")]
        objects += [BUILD / f"runtime/{ARCH}/{name}.o" for name in ("code", "frames", "guarded")]
        objects += [BUILD / "runtime/glibc/host.o"]
        called = self.symbols("-u", *objects) - self.symbols("--defined-only", *objects)
        self.assertIn("_dl_find_object", called)
        # The compiler's own helpers, for atomics and for the instruction cache.
        called = {name for name in called if not name.startswith((f"__{ARCH}_", "__clear_cache"))}
        self.assertEqual(called - set((TESTS / "system/signal-safe.txt").read_text().splitlines()),
                         set())

    def test_the_runtime_exports_only_wrappers_and_its_interface(self):
        libc = self.execute("gcc", "-print-file-name=libc.so.6").stdout.strip()
        own = (self.symbols("-D", "--defined-only", BUILD / "runtime/libcoz.so") -
               self.symbols("-D", "--defined-only", libc))
        self.assertEqual(own, {"_coz_get_counter", "_coz_add_delays", "_coz_pre_block",
                               "_coz_post_block", "_coz_time_visit", "_coz_time_keyed_visit",
                               "coz_runtime_ready", "coz_runtime_exit", "coz_runtime_attach",
                               "coz_runtime_adopt", "coz_runtime_release"})

    def test_the_plugin_never_ends_gdb_or_takes_its_signals(self):
        called = self.symbols("-D", "-u", BUILD / "gdbext/libcoz-gdb.so")
        self.assertEqual(called & {"exit", "_exit", "abort", "__assert_fail", "signal",
                                   "sigaction"}, set())
