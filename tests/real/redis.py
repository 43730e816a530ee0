"""Profiles a real redis-server on loopback, in GDB and from the shell.

It needs one with debug info: REDIS_SERVER, or else conda-forge's through micromamba.
"""
import csv
import os
import re
import subprocess
import sys
import time
import unittest
from pathlib import Path

from harness import (COZ, GDBS, GdbCase, conda_program, end_group, free_port, is_listening,
                     wait_until)

SERVER = os.environ.get("REDIS_SERVER") or conda_program("redis-server", "redis-server")
SECONDS = 30


class Redis(GdbCase):
    debugger = GDBS["Minimal"]

    def setUp(self):
        super().setUp()
        self.addCleanup(self.remove_folder)
        self.port = free_port()
        self.server = [SERVER, "--save", "", "--bind", "127.0.0.1", "--port", self.port,
                       "--logfile", "redis.log"]

    def under_load(self, *command):
        profiler = self.start(*command, env={**self.gdb_environment, "COLUMNS": "100"},
                              stderr=subprocess.STDOUT)
        wait_until(lambda: profiler.poll() is not None or is_listening(self.port), "redis-server")
        load = self.start("timeout", 2 * SECONDS, Path(SERVER).with_name("redis-benchmark"), "-p",
                          self.port, "-P", 16, "-t", "set,get", "-l", "-q",
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        output = profiler.communicate(timeout=3 * SECONDS)[0]
        end_group(load)
        print(output)
        self.assertEqual(profiler.returncode, 0)
        report = self.report()
        self.assertGreater(report["points"][0]["visits"], 100000)
        self.assertTrue(all(result["function"] for result in report["results"]))
        self.assertGreater(report["results"][0]["interval"][0], 0)
        return output

    def test_in_gdb(self):
        (self.folder / "script.gdb").write_text(
            f"break processCommand\ncoz progress\ncoz run {SECONDS}s\ncoz info\n")
        output = self.under_load(*self.gdb_command, "-batch", "-x", "script.gdb", "--args",
                                 *self.server)
        self.assertIn("continues process", output)

    def test_from_the_shell(self):
        self.under_load(COZ, "run", "-p", "processCommand", "--duration", SECONDS, "---",
                        *self.server)

    def answers(self, *profiler):
        """What the server says to a workload of many kinds of command."""
        server = self.start(*profiler, *self.server, "--enable-debug-command", "yes")
        wait_until(lambda: server.poll() is not None or is_listening(self.port), "redis-server")
        client = [Path(SERVER).with_name("redis-cli"), "-p", self.port]
        commands = "".join(
            f"set k{i} {i * i}\nincrbyfloat k{i} 0.5\nzadd z {i % 97} m{i}\nlpush l {i}\n"
            f"hset h f{i % 300} {i}\npfadd p {i}\nxadd s {i + 1}-0 f {i}\nzrange z -3 -1\n"
            f"eval 'return cjson.encode({{ARGV[1] * 2}})' 0 {i}\neval 'error(1)' 0\n"
            for i in range(1000))
        out = self.execute(*client, input=commands + "sort l limit 5 5\npfcount p\n"
                           "debug reload\ndebug digest\n").stdout
        self.execute(*client, "shutdown", "nosave")
        server.communicate(timeout=SECONDS)
        self.assertEqual(server.returncode, 0)
        (self.folder / "dump.rdb").unlink()
        return out

    def test_a_point_on_every_function_changes_nothing(self):
        entries = set(re.findall(r"^(\w+) \w+ [TtW] (?!\S*\.cold)",
                                 self.execute("nm", "-S", SERVER).stdout, re.M))
        points = [word for entry in entries for word in ("-p", f"*0x{entry}")]
        self.assertEqual(self.answers(COZ, "run", "-q", *points, "---"), self.answers())
        reached = sum(map(bool, self.visits().values()))
        print(f"The same answers with {len(entries)} points, of which {reached} were reached.")
        self.assertGreater(reached, 500)

    def test_percentiles_are_those_that_the_client_prints(self):
        for clients in 10, 50:
            self.profile.unlink(missing_ok=True)
            out = self.coz(
                "run", "-q", "--fixed-speedup", 0, "--begin", "writeHandler key privdata", "--end",
                "readHandler key privdata", "--load",
                f"{Path(SERVER).with_name('redis-benchmark')} -p {self.port} -c {clients} -t get "
                "-n 500000 --csv", "---", *self.server).stderr
            (row,) = csv.DictReader(line for line in out.splitlines() if line.startswith('"'))
            (point,) = self.report()["points"]
            for metric in "p50", "p99":
                theirs = 1e6 * float(row[f"{metric}_latency_ms"])
                print(f"{clients} clients, {metric}: {point[metric] / 1e3:.0f} us, "
                      f"and by the client {theirs / 1e3:.0f}")
                self.assertAlmostEqual(point[metric] / theirs, 1, delta=0.1)

    def test_with_no_load(self):
        began = time.monotonic()
        output = self.gdb("break processCommand\ncoz progress\ncoz run 3s", *self.server)
        print(f"With no load, GDB was back in {time.monotonic() - began:.1f} s, start included.")
        self.assertSays(output, "The point processCommand was never reached")


if __name__ == "__main__":
    if not SERVER or not Path(Redis.debugger).exists():
        sys.exit("Run ./quickstart check first, and install micromamba or set REDIS_SERVER.")
    unittest.main()
