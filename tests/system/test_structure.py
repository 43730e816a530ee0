"""Rules for the shape of the source."""
import graphlib
import re

from harness import SOURCE, Case

ARCHITECTURES = [path.parent.name for path in SOURCE.glob("runtime/*/abi.h")]
# A part includes only those before it.
LAYERS = [*(f"runtime/{name}/abi.h" for name in ARCHITECTURES), "runtime/bare_abi.h",
          "runtime/abi.h", "lib/base",
          "lib/linux", "lib/symbols", "lib/arch", *(f"lib/{name}" for name in ARCHITECTURES),
          "lib/expression",
          "lib/profile", "lib/analysis", "generated", "lib/report", "lib/page", "lib/code",
          "lib/control", "lib/attach", "lib/link", "lib/director", "lib/remote", "lib/session",
          "lib/track", "lib/doctor", "cli"]
# These live in other people's processes, and share nothing but the ABI.
GUESTS = ["runtime", "gdbext"]
PLUGIN_LAYERS = ["gdbext/gdb", "gdbext/state", "gdbext/commands", "gdbext"]


def part_of(path):
    return next(part for part in LAYERS + GUESTS if f"{path}/".startswith(f"{part}/"))


def may_include(part, other):
    if part in GUESTS or other in GUESTS:
        return other == part or other.endswith("abi.h")
    return LAYERS.index(other) <= LAYERS.index(part)


def includes():
    return [(str(path.relative_to(SOURCE)), included)
            for top in ("cli", "lib", *GUESTS) for path in (SOURCE / top).rglob("*.[ch]")
            for included in re.findall(r'^#include "(\w+/.*)"', path.read_text(), re.M)]


class Includes(Case):
    def test_includes_point_one_way(self):
        self.assertIn(("cli/run.c", "cli/front.h"), includes())
        self.assertEqual([(path, included) for path, included in includes()
                          if not may_include(part_of(path), part_of(included))], [])

    def test_only_an_architectures_folders_know_it(self):
        signs = re.compile(r"x86|amd64|aarch64|arm64|zydis|capstone|__builtin_ia32|"
                           r"\b(r[a-d]x|r[sd]i|r[sbi]p|x(29|30)|xmm\d*|int3|endbr64)\b|"
                           r"SYS(_|CALL\()(open|stat|poll|select|access|readlink|pause|fork)\b|"
                           r'__asm__ volatile\("(?!nop|")', re.I)
        knowing = {str(path.relative_to(SOURCE)) for top in ("cli", "lib", *GUESTS)
                   for path in (SOURCE / top).rglob("*.[ch]")
                   if path.parent.name not in ARCHITECTURES and
                   signs.search(path.read_text().replace("PATH_SYSCALL", ""))}
        # These only choose among them.
        self.assertEqual(knowing, {"runtime/abi.h", "runtime/arch.h", "lib/arch/architecture.c",
                                   "gdbext/state/architecture.c"})

    def test_only_the_session_sees_its_state(self):
        self.assertEqual({path.rpartition("/")[0] for path, included in includes()
                          if included == "lib/session/state.h"}, {"lib/session"})

    def test_the_plugin_has_layers_and_no_circle(self):
        order = graphlib.TopologicalSorter()
        for path, included in includes():
            if included.startswith("gdbext/") and path[:-2] != included[:-2]:
                above, below = (PLUGIN_LAYERS.index(name.rpartition("/")[0])
                                for name in (path, included))
                self.assertGreaterEqual(above, below, path)
                order.add(path[:-2], included[:-2])
        self.assertIn("gdbext/reader", list(order.static_order()))  # which raises on a circle
