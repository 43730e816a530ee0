"""What takes both this machine and the emulated one, whose folder is in MACHINE."""
import json
import os
import re
import shlex
import shutil
import unittest
from collections import Counter
from pathlib import Path

from harness import (ARCH, COZ, GOS, SOURCE, TESTS, Case, go_environment, line_of, source_of,
                     wait_until)

MACHINE = Path(os.environ["MACHINE"]).resolve()
EXCHANGE = MACHINE / "exchange"
VIEWS = [["report"], ["report", "--by", "path"], ["prof"], ["prof", "--folded"], ["annotate"],
         ["annotate", "--asm"], ["plot", "-o", "-"],
         *(["report", "--format", name] for name in ("json", "csv", "markdown", "folded"))]


def script_to_profile(name):
    return (f"cc -O2 -g {source_of('serial.c')} -o {name} && "
            f"$COZ run -q -o {name}.coz -p finish_round --duration 3s --- ./{name} 100000")


def script_to_view(names, side):
    lines = [f"$COZ {shlex.join(view)} {name}.coz >{side}-{name}-{number}"
             for name in names for number, view in enumerate(VIEWS)]
    lines += [f"$COZ report --format pprof -o {side}-{name}-pprof {name}.coz" for name in names]
    return " && ".join([*lines, f"$COZ diff {names[0]}.coz {names[1]}.coz >{side}-diff"])


class Across(Case):
    maxDiff = None

    def setUp(self):
        super().setUp()
        self.addCleanup(self.remove_folder)
        shutil.rmtree(EXCHANGE, ignore_errors=True)
        EXCHANGE.mkdir()

    def command_there(self, script):
        return (TESTS / "aarch64/boot", MACHINE, "plain", "env", f"COZ={MACHINE}/build/cli/coz",
                "LC_ALL=C.UTF-8", "COLUMNS=200", "sh", "-c", f"cd {EXCHANGE} && {script}")

    def here(self, script):
        self.execute("sh", "-c", script, cwd=EXCHANGE, env={"COZ": str(COZ)})

    def test_each_view_of_either_profile_is_the_same_on_both(self):
        names = [ARCH, "emulated"]
        self.here(script_to_profile(ARCH))
        self.execute(*self.command_there(
            f"{script_to_profile('emulated')} && {script_to_view(names, 'there')}"))
        self.here(script_to_view(names, "here"))
        for path in EXCHANGE.glob("here-*"):
            with self.subTest(path.name):
                self.assertGreater(path.stat().st_size, 20)
                self.assertEqual(path.read_text("latin-1"),
                                 (EXCHANGE / f"there{path.name[4:]}").read_text("latin-1"))
        self.assertSays((EXCHANGE / "here-emulated-5").read_text(), "b.ne")

    def test_a_gdb_here_profiles_through_gdbserver_there(self):
        debugger = self.require(shutil.which("gdb-multiarch"), "gdb-multiarch")
        program, line = EXCHANGE / "serial", self.folder / "line"
        self.execute("aarch64-linux-gnu-gcc", "-O2", "-g", source_of("serial.c"), "-o", program)
        board = self.start(*self.command_there(
            "mkdir -p /usr/local/bin /usr/local/lib/coz && cp $COZ /usr/local/bin && "
            f"cp {MACHINE}/build/runtime/libcoz.so /usr/local/lib/coz && "
            f"stty -F /dev/ttyS0 raw -echo && gdbserver --once /dev/ttyS0 {program} 100000"),
            env={"LINE": str(line)})
        while "Remote debugging" not in board.stdout.readline():
            self.assertIsNone(board.poll())
        wait_until(line.exists, "the serial line")
        commands = [f"set sysroot {MACHINE}/root", "set remotetimeout 60", f"target remote {line}",
                    "break finish_round if round % 2 == 0", "coz progress", "coz run 4s", "kill"]
        done = self.execute(COZ, "gdb", "-nx", "-batch",
                            *(word for command in commands for word in ("-ex", command)), program,
                            env={"COZ_GDB": debugger})
        self.assertSays(done.stdout + done.stderr, "Throughput at finish_round")
        self.assertBest(line_of("serial.c", "heavy"))

    def test_go_that_is_built_here_is_started_and_attached_to_there(self):
        for go in GOS.values():
            self.execute(self.require(go, "Go"), "build", "-o", EXCHANGE / "strained",
                         source_of("go/strained.go"),
                         env=go_environment(False) | {"GOARCH": "arm64"})
            self.execute(*self.command_there(
                "rm -f *.coz && "
                "$COZ run -o run.coz -p finishRound -p descend --- ./strained 12000 && "
                "{ sleep 15 | ./strained & sleep 2; } && for turn in 1 2; do "
                "$COZ attach -o attach.coz -p finishRound --duration 2s $! || exit; done && "
                "wait $!"))
            self.assertEqual(self.visits(EXCHANGE / "run.coz"),
                             {"finishRound": 12000, "descend": 1212000})
            self.assertGreater(self.visits(EXCHANGE / "attach.coz")["finishRound"], 0)
            # Its stack has moved as it grew.
            for name in "run.coz", "attach.coz":
                stacks = self.coz("prof", "--folded", EXCHANGE / name).stdout
                roots = Counter(re.findall(r"(?m)^(.*?)main\.descend", stacks))
                self.assertGreater(roots["main.makeRound.func1;"], 0.8 * roots.total(), roots)

    def test_the_demo_ranks_its_lines_from_the_shell_and_from_gdb(self):
        self.execute(*self.command_there(
            f"cc -O2 -g -pthread {SOURCE}/examples/demo.c -o demo && "
            "$COZ run -o shell.coz -p finish_batch --duration 30s --- ./demo && "
            "$COZ gdb -nx -batch -ex 'coz output gdb.coz' -ex 'break finish_batch' "
            "-ex 'coz progress' -ex 'coz run 30s' ./demo"))
        for name in "shell.coz", "gdb.coz":
            results = json.loads(self.coz("report", "--json", "--by", "line",
                                          EXCHANGE / name).stdout)["results"]
            print(name, [(each["function"], each["gain"], each["verdict"]) for each in results[:3]])
            # The emulator may run one loop at half the speed of its twin, so these two can tie.
            self.assertEqual({(each["function"], each["verdict"]) for each in results[:2]},
                             {("parse", "helps"), ("build_index", "helps")})
            self.assertEqual([each["verdict"] == "helps" for each in results
                              if each["function"] == "checksum"], [False])


if __name__ == "__main__":
    unittest.main()
