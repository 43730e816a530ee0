"""A hundred attaches each, from the shell and in GDB, to programs under load."""
import re
import sys
import unittest
from pathlib import Path

from harness import GDBS, GdbCase, build, end_group, free_port, is_listening, wait_until
from processes import descriptors, footprint
from real.redis import SERVER

CYCLES = int(sys.argv.pop(1)) if sys.argv[1:2] and sys.argv[1].isdigit() else 100


class Cycles(GdbCase):
    debugger = GDBS["Debian"]

    def cycle(self, process, program, point, open_files):
        self.addCleanup(self.remove_folder)
        before, files = footprint(process.pid, program), open_files()
        for _ in range(CYCLES):
            self.coz("attach", "-q", "-p", point, "--duration", "100ms", process.pid)
            self.assertEqual(footprint(process.pid, program), before)
        for done in range(0, CYCLES, 10):
            self.gdb(f"coz progress {point}\n" + f"attach {process.pid}\ncoz run 100ms\ndetach\n" *
                     min(10, CYCLES - done), program)
            self.assertEqual(footprint(process.pid, program), before)
        wait_until(lambda: open_files() == files, "the same descriptors")
        self.assertEqual(self.profile.read_text().count("startup\t"), 2 * CYCLES)
        print(f"{2 * CYCLES} attaches to {Path(program).name}: {self.visits()[point]:,} visits")

    def test_redis_under_load(self):
        port = free_port()
        server = self.start(SERVER, "--save", "", "--bind", "127.0.0.1", "--port", port,
                            "--logfile", "redis.log")
        wait_until(lambda: is_listening(port), "redis-server")
        client = [Path(SERVER).with_name("redis-cli"), "-p", port]
        with open(self.folder / "replies", "w") as replies:
            load = self.start("timeout", 1200, *client, "-r", -1, "incr", "n", stdout=replies)
        wait_until(lambda: self.execute(*client, "get", "n").stdout.strip(), "the load")
        self.cycle(server, SERVER, "processCommand", lambda: len(
            [file for file in descriptors(server.pid)
             if not Path(f"/proc/{server.pid}/fd/{file}").is_socket()]))
        self.assertIsNone(load.poll())
        end_group(load)
        numbers = (self.folder / "replies").read_text().split("\n")[:-1]
        self.assertTrue(numbers == [str(n + 1) for n in range(len(numbers))])
        self.assertTrue(re.search(r"total_error_replies:0\b",
                                  self.execute(*client, "info").stdout))
        print(f"{len(numbers):,} requests, all answered in order")

    def test_malloc_and_dlopen(self):
        program = build("churn.c")
        process = self.start(program, build("library.c", "-shared", "-fPIC"))
        process.stdout.readline()
        self.cycle(process, program, "finish_round", lambda: descriptors(process.pid))


if __name__ == "__main__":
    unittest.main()
